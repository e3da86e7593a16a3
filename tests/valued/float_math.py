"""What LLVM's floating-point operations give. None is a result that is poison or not specified."""

import math
import operator
import struct
from fractions import Fraction

from .ir_types import FLOATS, size_of


def rounded(ty, x):
    """A float or an exact Fraction, rounded to the type."""
    form = FLOATS[ty]
    try:
        if isinstance(x, Fraction):
            exponent = abs(x).numerator.bit_length() - x.denominator.bit_length()
            exponent -= Fraction(2) ** exponent > abs(x)
            unit = Fraction(2) ** (max(exponent, form.least_exponent) - form.digits + 1)
            x = math.copysign(float(round(x / unit) * unit), -1 if x < 0 else 1)
        return struct.unpack(form.code, struct.pack(form.code, x))[0]
    except OverflowError:
        return math.inf if x > 0 else -math.inf


def to_bits(ty, x):
    """The bits of a value of any type. Those of a NaN are not known."""
    if ty not in FLOATS or x is None:
        return x
    return None if math.isnan(x) else int.from_bytes(struct.pack("<" + FLOATS[ty].code, x), "little")


def from_bits(ty, bits):
    """The value of any type that has these bits. A signalling NaN has no sure results, so it is not known."""
    if ty not in FLOATS or bits is None:
        return bits
    x = struct.unpack("<" + FLOATS[ty].code, bits.to_bytes(size_of(ty), "little"))[0]
    quiet = bits >> FLOATS[ty].digits - 2 & 1
    return None if math.isnan(x) and not quiet else x


def quotient(x, y):
    if y != 0:
        return x / y
    return math.nan if x == 0 or math.isnan(x) else math.copysign(math.inf, x) * math.copysign(1, y)


ARITHMETIC = {"fadd": operator.add, "fsub": operator.sub, "fmul": operator.mul, "fdiv": quotient}


def arithmetic(op, ty, x, y):
    """A double has over twice the digits of the narrower types, so rounding twice does no harm."""
    return rounded(ty, ARITHMETIC[op](x, y))


def fma(ty, x, y, z):
    if not (math.isfinite(x) and math.isfinite(y)):
        return x * y + z
    if not math.isfinite(z):
        return z
    exact = Fraction(x) * Fraction(y) + Fraction(z)
    return rounded(ty, exact) if exact else x * y + z


def extreme(name, x, y):
    """minnum, minimum and minimumnum, and their maxima."""
    if math.isnan(x) or math.isnan(y):
        return math.nan if name.endswith("mum") else y if math.isnan(x) else x
    if x == y == 0 and math.copysign(1, x) != math.copysign(1, y):
        return None if name in ("minnum", "maxnum") else -0.0 if name.startswith("min") else 0.0
    return min(x, y) if name.startswith("min") else max(x, y)


TO_INTEGRAL = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "rint": round,
    "round": lambda x: math.floor(abs(Fraction(x)) + Fraction(1, 2)),
}


def unary(name, ty, x):
    if name in TO_INTEGRAL:
        return math.copysign(float(TO_INTEGRAL[name](x)), x) if math.isfinite(x) else x
    if name == "sqrt":
        return rounded(ty, math.sqrt(x)) if x >= 0 else math.nan
    return {"fabs": abs(x), "canonicalize": x}[name]


def compare(predicate, x, y):
    if math.isnan(x) or math.isnan(y):
        return int(predicate[0] == "u")
    return int(getattr(operator, predicate[1:])(x, y))
