"""What LLVM's integer operations give. A number is unsigned, and None is poison."""

import operator

from .errors import Undefined

SHIFTS = ("shl", "lshr", "ashr")
DIVISIONS = ("udiv", "urem", "sdiv", "srem")
EXTREMES = ("umin", "umax", "smin", "smax")
SATURATING = ("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat")
LOGIC = ("and", "or", "xor")
ORDERINGS = ("ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")

WRAPPING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


def ones(bits):
    return (1 << bits) - 1


def signed(x, bits):
    x &= ones(bits)
    return x - (1 << bits) if x >> bits - 1 else x


def fits_signed(x, bits):
    return -(1 << bits - 1) <= x < 1 << bits - 1


def saturated(x, bits):
    return max(-(1 << bits - 1), min(x, ones(bits - 1)))


def divided(op, bits, x, y):
    if op[0] == "s":
        x, y = signed(x, bits), signed(y, bits)
    if y == 0 or (y == -1 and x == -(1 << bits - 1)):
        raise Undefined
    quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    return quotient if op.endswith("div") else x - quotient * y


UNWRAPPED = {
    "add": lambda bits, x, y: x + y,
    "sub": lambda bits, x, y: x - y,
    "mul": lambda bits, x, y: x * y,
    "and": lambda bits, x, y: x & y,
    "or": lambda bits, x, y: x | y,
    "xor": lambda bits, x, y: x ^ y,
    "shl": lambda bits, x, y: x << y,
    "lshr": lambda bits, x, y: x >> y,
    "ashr": lambda bits, x, y: signed(x, bits) >> y,
    "umin": lambda bits, x, y: min(x, y),
    "umax": lambda bits, x, y: max(x, y),
    "smin": lambda bits, x, y: min(signed(x, bits), signed(y, bits)),
    "smax": lambda bits, x, y: max(signed(x, bits), signed(y, bits)),
    "uadd.sat": lambda bits, x, y: min(x + y, ones(bits)),
    "usub.sat": lambda bits, x, y: max(x - y, 0),
    "sadd.sat": lambda bits, x, y: saturated(signed(x, bits) + signed(y, bits), bits),
    "ssub.sat": lambda bits, x, y: saturated(signed(x, bits) - signed(y, bits), bits),
}

UNARY = {
    "abs": lambda bits, x: abs(signed(x, bits)),
    "bitreverse": lambda bits, x: int(f"{x:0{bits}b}"[::-1], 2),
    "bswap": lambda bits, x: int.from_bytes(x.to_bytes(bits // 8, "big"), "little"),
    "ctlz": lambda bits, x: bits - x.bit_length(),
    "ctpop": lambda bits, x: x.bit_count(),
    "cttz": lambda bits, x: (x & -x).bit_length() - 1 if x else bits,
}


def evaluate(op, bits, x, y):
    if op in DIVISIONS:
        return divided(op, bits, x, y) & ones(bits)
    if op in SHIFTS and y >= bits:
        return None
    return UNWRAPPED[op](bits, x, y) & ones(bits)


def compare(predicate, bits, x, y):
    if predicate[0] == "s":
        x, y = signed(x, bits), signed(y, bits)
    return int(getattr(operator, predicate[-2:])(x, y))


def flags_of(op, bits):
    """The flags that the operation may have, each with the test of whether it holds for two operands."""
    if op in WRAPPING:
        exact = WRAPPING[op]
        return {
            "nuw": lambda x, y: 0 <= exact(x, y) <= ones(bits),
            "nsw": lambda x, y: fits_signed(exact(signed(x, bits), signed(y, bits)), bits),
        }
    if op == "shl":
        return {
            "nuw": lambda x, y: y < bits and x << y <= ones(bits),
            "nsw": lambda x, y: y < bits and fits_signed(signed(x, bits) << y, bits),
        }
    if op in SHIFTS:
        return {"exact": lambda x, y: y < bits and x & ones(y) == 0}
    if op == "udiv":
        return {"exact": lambda x, y: y and x % y == 0}
    if op == "sdiv":
        return {"exact": lambda x, y: y and signed(x, bits) % signed(y, bits) == 0}
    if op == "or":
        return {"disjoint": lambda x, y: not x & y}
    return {}


def spell(op, x, y):
    """The operation on two values, as an instruction or as a call of an intrinsic."""
    if op in EXTREMES or op in SATURATING:
        return f"call {x.ty} @llvm.{op}({x}, {y})"
    return f"{op} {x}, {y.name}"
