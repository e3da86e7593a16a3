"""Small private arrays of records that can live in registers, with indices whose products wrap."""

from typing import NamedTuple

from .accesses import load, store
from .addresses import element_pointer, new_alloca
from .indices import Step, solve, take_steps
from .integer_math import signed
from .ir_types import size_of
from .operands import constant, pick
from .statements import Value

MOST_ARRAYS = 6


class Array(NamedTuple):
    root: Value
    ty: str
    records: int
    fields: int

    @property
    def stride(self):
        return self.fields * size_of(self.ty)


def new_array(b):
    b.require(len(b.allocas) < MOST_ARRAYS)
    ty, fields = b.one_of("i32", "i32", "i32", "float", "i64", "i16"), b.one_of(1, 1, 2, 2, 3, 4)
    records = b.one_of(2, 3, 4, 5, 8)
    size = records * fields * size_of(ty)
    root = new_alloca(b, f"array{next(b.numbers)}", f"[{records} x [{fields} x {ty}]]", size)
    for index in range(records * fields):
        value = (
            pick(b, ty)
            if b.chance(0.3)
            else constant(b, ty, b.dice.getrandbits(15) * (1.0 if ty == "float" else 1))
        )
        store(b, value, element_pointer(b, root, index, size_of(ty)))
    b.scope.arrays.append(Array(root, ty, records, fields))
    return b.scope.arrays[-1]


def field_address(b, array):
    """Private addresses have 32 bits, so an index may be off by any amount that a constant makes up for."""
    records = [b.dice.randrange(array.records) for _ in range(b.lane_count)]
    if b.chance(0.4):
        records = records[:1] * b.lane_count
    power = 1 << b.dice.randint(26, 31)
    excess = b.one_of(
        0, b.dice.randint(-9, 9), power, -power, power * b.dice.randint(1, 7), b.dice.getrandbits(32)
    )
    start, steps = solve(
        b, b.one_of("i32", "i32", "i64"), [k + excess for k in records], b.one_of(0, 0, 1, 2)
    )
    offset = b.dice.randrange(array.fields) * size_of(array.ty)
    if b.chance(0.5):
        steps = [*steps, b.one_of(Step("sub", excess), Step("add", -excess))]
    else:
        offset = signed(offset - excess * array.stride, 32)
    terms = [(take_steps(b, start, steps), array.stride), (offset, 1)]
    pointer = array.root
    for index, scale in b.dice.sample(terms, 2):
        pointer = element_pointer(b, pointer, index, scale)
    return pointer, abs(excess * array.stride) >= 1 << 31


def write_array_access(b):
    array = b.dice.choice(b.scope.arrays) if b.scope.arrays and b.chance(0.8) else new_array(b)
    for stores in [True] * b.chance(0.4) + [False]:
        pointer, wraps = field_address(b, array)
        if stores:
            store(b, pick(b, array.ty, constants=0.2), pointer)
        else:
            load(b, array.ty, pointer, volatility=0)
        b.note("array-index-wraps" if wraps else "array-index")
