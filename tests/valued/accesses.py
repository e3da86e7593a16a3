"""Loads, stores, transfers, atomics and barriers."""

import math

from .addresses import WINDOW, address, element_pointer, object_of
from .float_math import from_bits, to_bits
from .integer_math import EXTREMES, LOGIC, evaluate
from .integers import binary
from .ir_types import FAT_BUFFER, size_of, space_of
from .memory import READ, WRITE
from .operands import constant, pick


def alignment(b, pointer, size):
    b.require(all(pointer.at[lane] for lane in b.lanes))
    best = min(math.gcd(pointer.at[lane].offset, 16) for lane in b.lanes)
    return b.one_of(best, best, min(best, size & -size), 1)


def reading(b, result, pointer, align=1):
    def run(lanes):
        for lane in lanes:
            bits = b.memory.read(pointer.at[lane], size_of(result.ty), lane, align=align)
            result.at[lane] = from_bits(result.ty, bits)

    return run


def writing(b, value, pointer, align=1):
    def run(lanes):
        for lane in lanes:
            bits = to_bits(value.ty, value.at[lane])
            b.memory.write(pointer.at[lane], size_of(value.ty), lane, bits, align=align)

    return run


def load(b, ty, pointer, volatility=0.02):
    result, align = b.new_value(ty), alignment(b, pointer, size_of(ty))
    text = f"load {'volatile ' * b.chance(volatility)}{ty}, {pointer}, align {align}"
    return b.define(result, text, reading(b, result, pointer, align))


def store(b, value, pointer):
    align = alignment(b, pointer, size_of(value.ty))
    b.add(f"store {value}, {pointer}, align {align}", writing(b, value, pointer, align))


def write_access(b):
    ty = b.one_of(*b.style.integers * 2, *b.style.vectors, *b.style.floats)
    pointer = address(b, size_of(ty))
    if b.chance(0.55):
        load(b, ty, pointer)
        b.note("load")
    else:
        store(b, pick(b, ty, constants=0.2), pointer)
        b.note("store")
    b.scope.pointers.append(pointer)


def write_transfer(b):
    name, to = b.one_of("memcpy", "memmove", "memmove", "memset"), address(b, 4)
    source = pick(b, "i8", constants=0.5) if name == "memset" else address(b, 4)
    b.require(name != "memmove" or FAT_BUFFER not in (space_of(to.ty), space_of(source.ty)))
    if b.chance(0.6):
        size = constant(b, "i32", b.dice.randrange(34))
    else:
        size = binary(b, "and", pick(b, "i32"), b.one_of(7, 31))

    def run(lanes):
        for lane in lanes:
            b.require(size.at[lane] is not None)
            places = b.memory.claim(to.at[lane], size.at[lane], lane, WRITE)
            if name == "memset":
                values = [source.at[lane]] * len(places)
            else:
                read = b.memory.claim(source.at[lane], len(places), lane, READ)
                b.require(name == "memmove" or read == places or set(read).isdisjoint(places))
                values = b.memory.read_bytes(source.at[lane].object, read)
            b.memory.write_bytes(places, values)

    b.add(f"call void @llvm.{name}({to}, {source}, {size}, i1 false)", run)
    b.note("transfer")


def write_atomic(b):
    """Contended ones too. Those of one kind commute, so the final value is known.

    What they return is known only where the order is: the emulator takes the lanes of a wave in turn.
    """
    ty, op = b.one_of("i32", "i32", "i64", "i16", "i8"), b.one_of("add", "add", "sub", *LOGIC, *EXTREMES)
    size = size_of(ty)
    if b.chance(0.6):
        root = b.roots[b.one_of("first", "second", "lds" if "lds" in b.style.objects else "first")]
        pointer = element_pointer(b, root, b.group_size * WINDOW + 8 * b.dice.randrange(4), 1)
    else:
        pointer = address(b, size)
    b.require(size >= 4 or space_of(pointer.ty) != FAT_BUFFER)
    operand, result = pick(b, ty, constants=0.3), b.new_value(ty)
    in_order = b.group_size == 1 or (b.group_size <= b.wave_size and size >= 4 and b.depth == 0)

    def run(lanes):
        for lane in lanes:
            old, x = b.memory.read(pointer.at[lane], size, lane, op + ty, align=size), operand.at[lane]
            b.require(not pointer.at[lane].object.private)
            new = None if None in (old, x) else evaluate(op, size * 8, old, x)
            b.memory.write(pointer.at[lane], size, lane, new, op + ty)
            result.at[lane] = old if in_order else None

    name = op.removeprefix("s") if op in EXTREMES else op
    order = b.one_of("monotonic", "seq_cst")
    b.define(result, f"atomicrmw {name} {pointer}, {operand} {order}, align {size}", run)
    b.note("atomic")


def write_barrier(b):
    def run(lanes):
        b.memory.barriers += 1

    b.require(b.depth == 0)
    fence = 'fence syncscope("workgroup")'
    b.add(f"{fence} release\ncall void @llvm.amdgcn.s.barrier()\n{fence} acquire", run)
    b.note("barrier")


def own_elements(b, root, ty):
    """Pointers to the elements of the part of an LDS or private object that each lane has to itself."""
    target = object_of(root)
    start = root if target.private else element_pointer(b, root, b.id, WINDOW)
    for index in range(min(WINDOW, target.size) // size_of(ty)):
        yield element_pointer(b, start, index, size_of(ty))


def fill(b, root):
    ty = b.one_of("i32", "i64")
    for pointer in own_elements(b, root, ty):
        store(b, constant(b, ty, b.dice.getrandbits(64)), pointer)


def dump(b, root):
    for pointer in own_elements(b, root, "i32"):
        b.output(load(b, "i32", pointer))
