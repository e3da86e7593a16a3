"""Ballots, reads of other lanes, and reductions, among the lanes that are on."""

from functools import partial, reduce

from .integer_math import EXTREMES, LOGIC, evaluate, ones
from .integers import binary
from .ir_types import width
from .operands import constant, pick


def of_active_lanes(b, ty, call, operand, function):
    """A uniform result, of the active lanes and their values. It is known only if all of those are."""

    def broadcast(active, column):
        values = [column[lane] for lane in active]
        return [None if None in values else function(active, values)] * b.wave_size

    return b.across_lanes(ty, f"call {ty} @llvm.amdgcn.{call}", [operand], broadcast, uniform=True)


def read_lane(b, value, lane):
    def evaluate(active, values, lanes):
        index = lanes[active[0]]
        b.require(index is not None)
        return [values[index]] * b.wave_size

    text = f"call {value.ty} @llvm.amdgcn.readlane({value}, {lane})"
    return b.across_lanes(value.ty, text, [value, lane], evaluate, uniform=True)


def ballot(b, value):
    def mask_of(active, bits):
        return sum(bit << lane for lane, bit in zip(active, bits, strict=True))

    condition = pick(b, "i1", constants=0.2)
    of_active_lanes(b, f"i{b.wave_size}", f"ballot({condition})", condition, mask_of)
    b.note("ballot")


def read_first_lane(b, value):
    of_active_lanes(b, value.ty, f"readfirstlane({value})", value, lambda active, values: values[0])
    b.note("readfirstlane")


def read_active_lane(b, value):
    read_lane(b, value, constant(b, "i32", b.dice.choice(b.lanes) % b.wave_size))
    b.note("readlane")


def reduction(b, value):
    op = b.one_of("add", *LOGIC, *EXTREMES)
    combine = partial(evaluate, op, width(value.ty))
    call = f"wave.reduce.{op.removeprefix('s')}({value}, i32 0)"
    of_active_lanes(b, value.ty, call, value, lambda active, values: reduce(combine, values))
    b.note("wave-reduce")


def backward_permute(b, value):
    """Within a half of the wave, which is as far as it reaches on gfx10 and gfx11."""
    b.require(b.processor.has_dpp)
    value, own = pick(b, "i32"), binary(b, "and", b.id, b.wave_size - 1)
    address = binary(b, "shl", binary(b, "xor", own, b.one_of(1, 2, 3, 4, 16)), 2)

    def permuted(active, addresses, values):
        return [None if address is None else values[address // 4] for address in addresses]

    b.across_lanes(
        "i32", f"call i32 @llvm.amdgcn.ds.bpermute({address}, {value})", [address, value], permuted
    )
    b.note("bpermute")


def count_lower_bits(b, value):
    mask, start = pick(b, "i32", constants=0.3), pick(b, "i32", constants=0.3)
    half, first = ("hi", 32) if b.wave_size == 64 and b.chance(0.5) else ("lo", 0)

    def count(lane, mask, start):
        return None if None in (mask, start) else (mask & ones(lane) >> first).bit_count() + start & ones(32)

    text = f"call i32 @llvm.amdgcn.mbcnt.{half}({mask}, {start})"
    b.across_lanes("i32", text, [mask, start], lambda _, *columns: list(map(count, range(64), *columns)))
    b.note("mbcnt")


def write_cross_lane(b):
    write = b.one_of(ballot, read_first_lane, read_active_lane, reduction, backward_permute, count_lower_bits)
    write(b, pick(b, b.one_of("i32", "i32", "i64"), constants=0.1))
