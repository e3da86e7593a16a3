"""Operations on short vectors, which the hardware packs. One unknown element makes a vector unknown."""

from functools import partial

from . import float_math, integer_math
from .float_math import from_bits, to_bits
from .floats import bitcast
from .integer_math import LOGIC, SHIFTS
from .integers import binary
from .ir_types import FLOATS, element_of, length_of, width
from .operands import constant, elements_of, pick, vector_of

INTEGER_OPERATIONS = ("add", "sub", "mul", *LOGIC, *SHIFTS, "umin", "smax", "uadd.sat", "ssub.sat")


def for_each_element(ty, function):
    element = element_of(ty)

    def of_elements(*bits):
        operands = [from_bits(element, x) for x in bits]
        return None if None in operands else to_bits(element, function(*operands))

    return lambda *vectors: vector_of(ty, list(map(of_elements, *(elements_of(ty, x) for x in vectors))))


def float_arithmetic(b, ty, x, y):
    element, each = element_of(ty), partial(for_each_element, ty)
    op = b.one_of("fadd", "fsub", "fmul", "fneg", "fabs", "fma", "minnum", "maximum")
    if op == "fneg":
        b.compute(ty, f"fneg {x}", [x], each(lambda x: -x))
    elif op == "fabs":
        b.intrinsic(ty, op, [x], each(abs))
    elif op == "fma":
        b.intrinsic(ty, op, [x, y, pick(b, ty, constants=0.3)], each(partial(float_math.fma, element)))
    elif op in float_math.ARITHMETIC:
        b.compute(ty, f"{op} {x}, {y.name}", [x, y], each(partial(float_math.arithmetic, op, element)))
    else:
        b.intrinsic(ty, op, [x, y], each(partial(float_math.extreme, op)))


def integer_arithmetic(b, ty, x, y):
    op, bits = b.one_of(*INTEGER_OPERATIONS), width(element_of(ty))
    if op in SHIFTS:
        y = constant(b, ty, vector_of(ty, [b.dice.randrange(bits) for _ in range(length_of(ty))]))
    evaluate = for_each_element(ty, partial(integer_math.evaluate, op, bits))
    b.compute(ty, integer_math.spell(op, x, y), [x, y], evaluate)


def shuffle(b, ty, x, y):
    order = [b.dice.randrange(2 * length_of(ty)) for _ in range(length_of(ty))]
    mask = f"<{len(order)} x i32> <{', '.join(f'i32 {k}' for k in order)}>"

    def evaluate(x, y):
        both = elements_of(ty, x) + elements_of(ty, y)
        return vector_of(ty, [both[k] for k in order])

    b.compute(ty, f"shufflevector {x}, {y}, {mask}", [x, y], evaluate)


def element_index(b, ty):
    if b.chance(0.7):
        return constant(b, "i32", b.dice.randrange(length_of(ty)))
    return binary(b, "urem", pick(b, "i32"), length_of(ty))


def extract(b, ty, x, y):
    element, index = element_of(ty), element_index(b, ty)
    text = f"extractelement {x}, {index}"
    b.compute(element, text, [x, index], lambda x, index: from_bits(element, elements_of(ty, x)[index]))


def insert(b, ty, x, y):
    new, index = pick(b, element_of(ty), constants=0.2), element_index(b, ty)

    def evaluate(x, new, index):
        elements = elements_of(ty, x)
        elements[index] = to_bits(element_of(ty), new)
        return vector_of(ty, elements)

    b.compute(ty, f"insertelement {x}, {new}, {index}", [x, new, index], evaluate)


def reinterpret(b, ty, x, y):
    b.require(width(ty) in (16, 32, 64))
    if b.chance(0.5):
        bitcast(b, x, f"i{width(ty)}")
    else:
        bitcast(b, pick(b, f"i{width(ty)}"), ty)


def write_vector(b):
    ty = b.dice.choice(b.style.vectors)
    arithmetic = float_arithmetic if element_of(ty) in FLOATS else integer_arithmetic
    write = b.one_of(*[arithmetic] * 3, shuffle, extract, insert, reinterpret, reinterpret)
    write(b, ty, pick(b, ty), pick(b, ty, constants=0.3))
    b.note("vector")
