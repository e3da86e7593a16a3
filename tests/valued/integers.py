"""Integer arithmetic, casts, comparisons and selects, with every flag that holds."""

from . import integer_math
from .errors import Undefined
from .integer_math import DIVISIONS, EXTREMES, LOGIC, ORDERINGS, SATURATING, SHIFTS, ones, signed
from .ir_types import width
from .operands import constant, integer_type, pick, pick_or_hole, type_in_scope

OPERATIONS = (
    *"add add add sub sub mul mul and or".split(),
    *LOGIC,
    *SHIFTS * 2,
    *DIVISIONS,
    *EXTREMES,
    *SATURATING,
)


def binary(b, op, x, y, risk=0.0):
    """`y` may be a number."""
    if isinstance(y, int):
        y = constant(b, x.ty, y)
    bits = width(x.ty)

    def evaluate(left, right):
        if left is not None and right is not None:
            return integer_math.evaluate(op, bits, left, right)
        if op in DIVISIONS:
            raise Undefined
        return None

    flags = integer_math.flags_of(op, bits)
    return b.compute(x.ty, integer_math.spell(op, x, y), [x, y], evaluate, flags, risk, sees_poison=True)


def resize(b, x, ty, extension=None, risk=0.0):
    old, new = width(x.ty), width(ty)
    if new == old:
        return x
    if new < old:
        flags = {"nuw": lambda x: x <= ones(new), "nsw": lambda x: signed(x, new) == signed(x, old)}
        return b.compute(ty, f"trunc {x} to {ty}", [x], lambda x: x & ones(new), flags, risk)
    if (extension or b.one_of("sext", "zext")) == "sext":
        return b.compute(ty, f"sext {x} to {ty}", [x], lambda x: signed(x, old) & ones(new))
    return b.compute(ty, f"zext {x} to {ty}", [x], lambda x: x, {"nneg": lambda x: not x >> old - 1}, risk)


def icmp(b, predicate, x, y):
    bits = width(x.ty)
    text = f"icmp {predicate} {x}, {y.name}"
    return b.compute("i1", text, [x, y], lambda x, y: integer_math.compare(predicate, bits, x, y))


def select(b, condition, x, y):
    def choose(condition, x, y):
        return None if condition is None else x if condition else y

    return b.compute(x.ty, f"select {condition}, {x}, {y}", [condition, x, y], choose, sees_poison=True)


def comparison(b, source=pick):
    """Half of these compare with a number near some lane's, so that lanes and edge cases differ."""
    x = source(b, integer_type(b))
    near = x.at[b.dice.choice(b.lanes)]
    if near is not None and b.chance(0.5):
        y = constant(b, x.ty, near + b.dice.randint(-1, 1))
    else:
        y = source(b, x.ty, constants=0.4)
    return icmp(b, b.one_of("eq", "ne", *ORDERINGS), x, y)


def condition(b):
    result = comparison(b)
    if b.chance(0.15):
        return select(b, result, *b.dice.sample([pick(b, "i1"), constant(b, "i1")], 2))
    if b.chance(0.15):
        return binary(b, b.one_of(*LOGIC), result, pick(b, "i1", constants=0.2))
    return result


def shift_count(b, ty):
    bits = width(ty)
    if b.chance(0.7):
        count = constant(b, ty, b.one_of(b.dice.randrange(bits), 1, 2, 8, 16, 24, 32, bits - 1) % bits)
    else:
        count = pick(b, ty, constants=0.5)
        if b.chance(0.9):
            count = binary(b, b.one_of("and", "and", "umin"), count, b.one_of(bits - 1, bits // 2 - 1, 3))
    return binary(b, "or", count, 32) if bits == 64 and b.chance(0.1) else count


def write_arithmetic(b):
    op, x = b.one_of(*OPERATIONS), pick(b, integer_type(b), constants=0.05)
    y = shift_count(b, x.ty) if op in SHIFTS else pick(b, x.ty, constants=0.5)
    b.scope.operations.append((op, x, y))
    binary(b, op, x, y, b.style.risk)
    b.note("integer")


def write_repeat(b):
    """An earlier operation with other flags, for value numbering to join."""
    b.require(b.scope.operations)
    binary(b, *b.dice.choice(b.scope.operations), risk=b.one_of(0, 0, 0.5))
    b.note("integer-repeated")


def write_cast(b):
    x, ty = pick(b, b.one_of(*b.style.integers, "i1")), b.one_of(*b.style.integers * 3, "i1")
    b.require(ty != x.ty)
    resize(b, x, ty, risk=b.style.risk)
    b.note("cast")


def write_select(b):
    ty = type_in_scope(b)
    select(b, condition(b) if b.chance(0.7) else pick(b, "i1"), pick_or_hole(b, ty), pick_or_hole(b, ty))
    b.note("select")
