"""Floating-point operations whose results are specified exactly."""

import math
from fractions import Fraction

from . import float_math
from .float_math import from_bits, rounded, to_bits
from .integer_math import ones, signed
from .integers import binary, select
from .ir_types import FLOATS, width
from .operands import constant, integer_type, pick

PREDICATES = [order + relation for order in "ou" for relation in ("eq", "ne", "lt", "le", "gt", "ge")]


def bitcast(b, x, ty):
    return b.compute(ty, f"bitcast {x} to {ty}", [x], lambda value: from_bits(ty, to_bits(x.ty, value)))


def float_binary(b, op, x, y):
    ty = x.ty
    flags = {"nnan": lambda *operands: all(math.isfinite(value) and value != 0 for value in operands)}
    text = f"{op} {x}, {y.name}"
    return b.compute(ty, text, [x, y], lambda x, y: float_math.arithmetic(op, ty, x, y), flags)


def arithmetic(b, ty, x, y):
    float_binary(b, b.one_of("fmul", *float_math.ARITHMETIC), x, y)


def sign_change(b, ty, x, y):
    if b.chance(0.5):
        b.compute(ty, f"fneg {x}", [x], lambda x: -x)
    else:
        b.intrinsic(ty, "fabs", [x], abs)


def copy_sign(b, ty, x, y):
    b.intrinsic(ty, "copysign", [x, y], lambda x, y: None if math.isnan(y) else math.copysign(x, y))


def fused(b, ty, x, y):
    b.intrinsic(ty, "fma", [x, y, pick(b, ty, constants=0.3)], lambda *row: float_math.fma(ty, *row))


def extremes(b, ty, x, y):
    """Up to three in a row, which may form a median or a clamp."""
    for _ in range(b.dice.randint(1, 3)):
        name = b.one_of("min", "max") + b.one_of("num", "num", "imum", "imumnum")
        x = b.intrinsic(ty, name, [x, y], lambda x, y, name=name: float_math.extreme(name, x, y))
        y = b.one_of(pick(b, ty, constants=0.5), constant(b, ty, 1.0), constant(b, ty, 0.0))


def unary(b, ty, x, y):
    name = b.one_of(*float_math.TO_INTEGRAL, "canonicalize", "sqrt")
    b.intrinsic(ty, name, [x], lambda x: float_math.unary(name, ty, x))


def to_other_float(b, ty, x, y):
    other = b.dice.choice([other for other in FLOATS if other != ty])
    op = "fpext" if width(other) > width(ty) else "fptrunc"
    b.compute(other, f"{op} {x} to {other}", [x], lambda x: rounded(other, x))


def selection(b, ty, x, y):
    predicate = b.one_of(*PREDICATES)
    text = f"fcmp {predicate} {x}, {y.name}"
    holds = b.compute("i1", text, [x, y], lambda x, y: float_math.compare(predicate, x, y))
    if b.chance(0.2):
        holds = binary(b, "xor", holds, 1)
    select(b, holds, *b.dice.sample([x, y, pick(b, ty, constants=0.5)], 2))


def from_integer(b, ty, x, y):
    source, op = pick(b, b.one_of(*b.style.integers, "i1"), constants=0.1), b.one_of("sitofp", "uitofp")

    def evaluate(x):
        return rounded(ty, Fraction(signed(x, width(source.ty)) if op == "sitofp" else x)) if x else 0.0

    b.compute(ty, f"{op} {source} to {ty}", [source], evaluate)


def to_integer(b, ty, x, y):
    result, op = integer_type(b), b.one_of("fptosi", "fptoui")
    bits = width(result)
    low, high = (-(1 << bits - 1), ones(bits - 1)) if op == "fptosi" else (0, ones(bits))

    def exact(x):
        return int(x) & ones(bits) if math.isfinite(x) and low <= int(x) <= high else None

    def saturating(x):
        return 0 if math.isnan(x) else int(max(low, min(x, high))) & ones(bits)

    if b.chance(0.5):
        b.compute(result, f"{op} {x} to {result}", [x], exact)
    else:
        b.intrinsic(result, f"{op}.sat", [x], saturating)


def through_bits(b, ty, x, y):
    sign = 1 << width(ty) - 1
    op, operand = b.one_of(("xor", sign), ("or", sign), ("and", sign - 1), ("add", 1))
    bitcast(b, binary(b, op, bitcast(b, x, f"i{width(ty)}"), operand), ty)


WEIGHTS = {
    arithmetic: 4,
    sign_change: 2,
    copy_sign: 1,
    fused: 1,
    extremes: 1,
    unary: 1,
    to_other_float: 1,
    selection: 1,
    from_integer: 1,
    to_integer: 1,
    through_bits: 1,
}


def write_float(b):
    ty = b.dice.choice(b.style.floats)
    x, y = pick(b, ty), pick(b, ty, constants=0.4)
    if b.chance(0.15):
        x, y = y, x
    b.dice.choices(list(WEIGHTS), list(WEIGHTS.values()))[0](b, ty, x, y)
    b.note("float")
