"""Indices that come out right although the arithmetic on the way wraps.

Each function here takes the numbers that the lanes are to end with. It returns random steps and the numbers
that those turn into the wanted ones, or None if there are none.
"""

from typing import NamedTuple

from .integer_math import evaluate, ones, signed
from .integers import binary, resize
from .ir_types import width
from .operands import edge_number, opaque, pick


class Step(NamedTuple):
    op: str
    operand: object  # A number, a Value, or the type to extend or truncate to.


def some_number(b, ty):
    dice = b.dice
    return b.one_of(dice.randint(1, 9), dice.randint(-9, 9), dice.randint(0, 300), edge_number(dice, ty))


def undo_constant(b, ty, wanted):
    op, inverse = b.one_of(*[("add", "sub")] * 3, ("sub", "add"), ("xor", "xor"))
    k = some_number(b, ty)
    return [Step(op, k)], ty, [evaluate(inverse, width(ty), x, k) for x in wanted]


def undo_variable(b, ty, wanted):
    other = pick(b, ty)
    if any(other.at[lane] is None for lane in b.lanes):
        return None
    return [Step("add", other)], ty, [x - (y or 0) for x, y in zip(wanted, other.at, strict=True)]


def undo_product(b, ty, wanted):
    odd = some_number(b, ty) | 1
    return [Step("mul", odd)], ty, [x * pow(odd, -1, 1 << width(ty)) for x in wanted]


def undo_left_shift(b, ty, wanted):
    bits, count = width(ty), b.dice.randint(1, 3)
    low = {x & ones(count) for x in wanted}
    if len(low) != 1:
        return None
    steps = [Step("shl", count), Step(b.one_of("or", "add"), low.pop())]
    if b.chance(0.5):
        return steps, ty, [signed(x, bits) >> count for x in wanted]
    lost = b.one_of(0, b.dice.getrandbits(count)) << bits - count
    return steps, ty, [x >> count | lost for x in wanted]


def undo_right_shift(b, ty, wanted):
    bits, count, op = width(ty), b.dice.randint(1, 3), b.one_of("lshr", "ashr")
    if any(evaluate(op, bits, x << count & ones(bits), count) != x for x in wanted):
        return None
    return [Step(op, count)], ty, [x << count for x in wanted]


def undo_mask(b, ty, wanted):
    mask = ones(max(max(wanted).bit_length(), 1))
    junk = b.dice.getrandbits(width(ty)) & ~mask
    return [Step("and", mask)], ty, [x | junk for x in wanted]


def undo_resize(b, ty, wanted):
    bits, op = b.one_of(16, 32, 32, 32, 64), b.one_of("sext", "zext")
    extended = [(signed(x, bits) if op == "sext" else x & ones(bits)) & ones(width(ty)) for x in wanted]
    return None if bits == width(ty) or extended != wanted else ([Step(op, ty)], f"i{bits}", wanted)


UNDOINGS = (
    *[undo_constant] * 5,
    *[undo_variable, undo_left_shift, undo_resize] * 2,
    undo_product,
    undo_right_shift,
    undo_mask,
)


def solve(b, ty, wanted, step_count):
    """An input, and the steps that make the wanted numbers of it."""
    steps, wanted = [], [x & ones(width(ty)) for x in wanted]
    for _ in range(step_count):
        if undone := b.one_of(*UNDOINGS)(b, ty, wanted):
            earlier, ty, numbers = undone
            steps, wanted = earlier + steps, [x & ones(width(ty)) for x in numbers]
    return opaque(b, ty, wanted), steps


def take_steps(b, value, steps):
    for op, operand in steps:
        value = resize(b, value, operand, op) if op in ("sext", "zext") else binary(b, op, value, operand)
    return value


def nudged(b, steps):
    """The same steps with another constant, so that two addresses may seem to be neighbours."""
    place = b.dice.randrange(len(steps) + 1)
    before, after = steps[:place], steps[place:]
    if after and after[0].op in ("add", "sub", "or", "xor") and isinstance(after[0].operand, int):
        return [*before, Step(after[0].op, after[0].operand + b.dice.randint(-3, 3)), *after[1:]]
    return [*before, Step("add", b.one_of(1, 1, 2, 3, -1, 4, 8)), *after]
