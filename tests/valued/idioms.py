"""Trees of integer operations for which the hardware has one instruction, and their near misses."""

from .integer_math import LOGIC, ORDERINGS, UNARY, ones
from .integers import binary, icmp, resize, select
from .ir_types import width
from .operands import constant, integer_type, pick


def shifted_field(b, bits, x, y, z):
    binary(b, b.one_of("lshr", "ashr"), binary(b, "shl", x, b.dice.randrange(bits)), b.dice.randrange(bits))


def masked_field(b, bits, x, y, z):
    shifted = binary(b, b.one_of("lshr", "ashr", "shl"), x, b.dice.randrange(bits))
    binary(b, "and", shifted, ones(b.dice.randrange(bits)) << b.one_of(0, 0, 2, 8))


def narrow_product(b, bits, x, y, z):
    def narrowed(value):
        kept = b.one_of(8, 16, 23, 24, 25, 31, 32, 33)
        if b.chance(0.5):
            return binary(b, "and", value, ones(kept))
        return binary(b, b.one_of("ashr", "lshr"), value, max(bits - kept, 0))

    product = binary(b, "mul", narrowed(x), narrowed(y), b.style.risk)
    if b.chance(0.5):
        binary(b, "add", product, z)
    else:
        binary(b, b.one_of("lshr", "ashr"), product, bits // 2)


def logic_tree(b, bits, x, y, z):
    def tree(depth):
        if depth and b.chance(0.8):
            return binary(b, b.one_of("and", *LOGIC), tree(depth - 1), tree(depth - 1))
        leaf = b.one_of(x, y, z)
        return binary(b, "xor", leaf, -1) if b.chance(0.3) else leaf

    binary(b, b.one_of(*LOGIC), tree(b.one_of(1, 2)), tree(b.one_of(1, 2)))


def clamp(b, bits, x, y, z):
    sign = b.one_of("s", "u")
    inner = binary(b, sign + b.one_of("min", "max"), x, b.one_of(y, constant(b, x.ty)))
    binary(b, b.one_of(sign, sign, "s") + b.one_of("min", "max"), inner, b.one_of(z, constant(b, x.ty)))


def selected_extreme(b, bits, x, y, z):
    select(b, icmp(b, b.one_of(*ORDERINGS), x, y), *b.dice.sample([x, y], 2))


def funnel_shift(b, bits, x, y, z):
    name = b.one_of("fshl", "fshr")

    def evaluate(high, low, count):
        return (high << bits | low) >> (bits - count % bits if name == "fshl" else count % bits) & ones(bits)

    b.intrinsic(x.ty, name, [x, b.one_of(x, y), z], evaluate)


def bit_count(b, bits, x, y, z):
    name = b.one_of(*UNARY)
    b.require(name != "bswap" or bits > 8)
    poison_at_edge = ", i1 false" if name in ("abs", "ctlz", "cttz") else ""
    b.intrinsic(x.ty, name, [x], lambda x: UNARY[name](bits, x), poison_at_edge)


def carry(b, bits, x, y, z):
    total = binary(b, b.one_of("add", "sub"), x, y)
    carried = icmp(b, b.one_of("ult", "ugt"), b.one_of(total, y), x)
    binary(b, b.one_of("add", "sub"), z, resize(b, carried, x.ty))


def packing(b, bits, x, y, z):
    low = b.dice.choice([k for k in (4, 8, 16, 32) if k < bits])
    binary(b, b.one_of("or", "or", "add", "xor"), binary(b, "shl", x, low), binary(b, "and", y, ones(low)))


def freeze(b, bits, x, y, z):
    b.compute(x.ty, f"freeze {x}", [x], lambda x: x)


def chain(b, bits, x, y, z):
    for _ in range(3):
        operands = b.dice.sample([x, pick(b, x.ty, constants=0.4)], 2)
        x = binary(b, b.one_of("add", "add", "sub", "mul", *LOGIC), *operands, b.style.risk)


IDIOMS = (
    shifted_field,
    masked_field,
    narrow_product,
    logic_tree,
    clamp,
    selected_extreme,
    funnel_shift,
    bit_count,
    carry,
    packing,
    freeze,
    chain,
)


def write_idiom(b):
    ty = integer_type(b)
    b.one_of(*IDIOMS)(b, width(ty), pick(b, ty), pick(b, ty, constants=0.2), pick(b, ty, constants=0.3))
    b.note("idiom")
