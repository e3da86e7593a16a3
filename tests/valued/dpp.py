"""DPP moves, alone and as an operand of the instruction that a compiler would fold them into."""

from collections.abc import Callable
from typing import NamedTuple

from .floats import float_binary
from .integer_math import EXTREMES, LOGIC, SHIFTS
from .integers import binary, icmp
from .ir_types import width
from .operands import constant, hole, pick


class Control(NamedTuple):
    code: int
    source: Callable  # The lane that a lane reads, or None if that is out of range.
    rows: int = 15


def controls(b):
    k, quad = b.dice.randint(1, 15), b.dice.randrange(256)
    result = [
        Control(quad, lambda lane: lane & ~3 | quad >> 2 * (lane & 3) & 3),
        Control(0x100 + k, lambda lane: lane + k if lane % 16 + k < 16 else None),  # row_shl
        Control(0x110 + k, lambda lane: lane - k if lane % 16 >= k else None),  # row_shr
        Control(0x120 + k, lambda lane: lane & ~15 | lane - k & 15),  # row_ror
        Control(0x140, lambda lane: lane ^ 15),  # row_mirror
        Control(0x141, lambda lane: lane ^ 7),  # row_half_mirror
    ]
    if b.processor.is_rdna:
        return result + [
            Control(0x150 + k, lambda lane: lane & ~15 | k),  # row_share
            Control(0x160 + k, lambda lane: lane ^ k),  # row_xmask
        ]
    return result + [
        Control(0x138, lambda lane: lane - 1 if lane else None),  # wave_shr
        Control(0x134, lambda lane: lane + 1 & 63),  # wave_rol
        Control(0x142, lambda lane: (lane & ~15) - 1, rows=0b1010),  # row_bcast:15
        Control(0x143, lambda lane: 31, rows=0b1100),  # row_bcast:31
    ]


def update_dpp(b, old, value, offer=True):
    """A move of a whole-wave value is one too, and has all lanes on."""
    b.require(b.processor.has_dpp)
    control, zero_fill = b.dice.choice(controls(b)), b.chance(0.5)
    rows, banks = (b.one_of(15, 15, 15, 15, b.dice.randrange(16)) for _ in range(2))
    rows &= control.rows
    zero = constant(b, value.ty, 0.0 if value.ty == "float" else 0).at[0]

    def evaluate(active, olds, values):
        on = range(b.wave_size) if value.whole_wave else set(active)

        def moved(lane):
            if not rows >> lane // 16 & banks >> lane // 4 % 4 & 1:
                return olds[lane]
            if control.source(lane) in on:
                return values[control.source(lane)]
            return zero if zero_fill else olds[lane]

        return [moved(lane) for lane in range(b.wave_size)]

    immediates = f"i32 {control.code}, i32 {rows}, i32 {banks}, i1 {str(zero_fill).lower()}"
    text = f"call {value.ty} @llvm.amdgcn.update.dpp({old}, {value}, {immediates})"
    return b.across_lanes(value.ty, text, [old, value], evaluate, offer, whole_wave=value.whole_wave)


def move_dpp8(b, value, offer):
    sources = [b.dice.randrange(8) for _ in range(8)]
    selector = sum(source << 3 * k for k, source in enumerate(sources))

    def evaluate(active, values):
        return [values[lane & ~7 | sources[lane & 7]] for lane in range(b.wave_size)]

    text = f"call {value.ty} @llvm.amdgcn.mov.dpp8({value}, i32 {selector})"
    return b.across_lanes(value.ty, text, [value], evaluate, offer)


def neighbour(b, value, offer=False):
    """A compiler folds only a move with one use, and mostly only if its old value is 0 or does not matter."""
    if b.processor.is_rdna and value.ty == "i32" and b.chance(0.15):
        return move_dpp8(b, value, offer)
    zero = constant(b, value.ty, 0.0 if value.ty == "float" else 0)
    old = b.one_of(zero, zero, zero, hole(b, value.ty), value, None) or pick(b, value.ty, constants=0.5)
    return update_dpp(b, old, value, offer)


def plain_move(b):
    neighbour(b, pick(b, b.one_of("i32", "i32", "i64"), constants=0.1), offer=True)
    b.note("dpp")


def into_commutative(b):
    ty = b.one_of("i32", "i32", "i64")
    operands = b.dice.sample([pick(b, ty), neighbour(b, pick(b, ty))], 2)
    binary(b, b.one_of("add", *LOGIC, *EXTREMES), *operands)
    b.note("dpp-commutative")


def into_subtraction(b):
    ty, place = b.one_of("i32", "i32", "i32", "i16", "i64", "float"), b.dice.randrange(2)
    operands = [pick(b, ty), pick(b, ty)]
    operands[place] = neighbour(b, operands[place])
    if ty == "float":
        float_binary(b, "fsub", *operands)
    else:
        binary(b, b.one_of("sub", "sub", "sub", "usub.sat"), *operands)
    b.note(("dpp-minuend", "dpp-subtrahend")[place])
    if ty != "float" and b.chance(0.2):
        icmp(b, "ult", *operands)  # The borrow.


def into_shift(b):
    ty, place = b.one_of("i32", "i32", "i32", "i16", "i64"), b.dice.randrange(2)
    operands = [pick(b, ty), binary(b, "and", pick(b, ty), width(ty) - 1)]
    operands[place] = neighbour(b, operands[place])
    binary(b, b.one_of(*SHIFTS), *operands)
    b.note(("dpp-shifted", "dpp-shift-count")[place])


def write_dpp(b):
    b.one_of(plain_move, into_commutative, *[into_subtraction, into_shift] * 2)(b)
