"""Where operands come from: constants, inputs that a compiler cannot see through, and earlier results."""

import math

from .builder import SLOT
from .float_math import from_bits, rounded, to_bits
from .integer_math import compare, ones, signed
from .ir_types import FLOATS, element_of, is_vector, length_of, size_of, width

EDGE_FLOATS = (0.0, 0.0, 1.0, 1.0, 0.5, 2.0, 4.0, 1.5, 2.5, 255.0, 65504.0, 2.0**31, 2.0**32, 2.0**63)


def elements_of(vector, bits):
    """A vector is held as the integer of its bits."""
    step = width(element_of(vector))
    return [bits >> k * step & ones(step) for k in range(length_of(vector))]


def vector_of(vector, elements):
    step = width(element_of(vector))
    return None if None in elements else sum(x << k * step for k, x in enumerate(elements))


def edge_float(dice, ty):
    form = FLOATS[ty]
    denormal, least_normal = dice.getrandbits(form.digits - 1), 1 << form.digits - 1
    by_bits = [from_bits(ty, bits) for bits in (denormal, least_normal, dice.getrandbits(form.bits - 2))]
    x = dice.choice([*EDGE_FLOATS, math.inf, math.nan, dice.uniform(0, 9), dice.uniform(0, 1), *by_bits])
    return rounded(ty, -x if dice.random() < 0.3 else x)


def edge_integer(dice, bits):
    k = dice.choice([dice.randrange(bits + 1), 8, 16, 23, 24, 31, 32, bits - 1, bits])
    small = [dice.randrange(4), dice.randrange(70), -dice.randrange(70)]
    near_power = [ones(k), 1 << k, -(1 << k), (1 << k) + dice.randint(-9, 9)]
    others = [dice.getrandbits(k), dice.getrandbits(bits), 0xFF << 8 * dice.randrange(4)]
    return dice.choice(small + near_power + others) & ones(bits)


def edge_number(dice, ty):
    if is_vector(ty):
        element = element_of(ty)
        return vector_of(
            ty, [to_bits(element, edge_number(dice, element)) or 0 for _ in range(length_of(ty))]
        )
    return edge_float(dice, ty) if ty in FLOATS else edge_integer(dice, width(ty))


def spell_constant(ty, x):
    if is_vector(ty):
        element = element_of(ty)
        elements = (spell_constant(element, from_bits(element, bits)) for bits in elements_of(ty, x))
        return "<" + ", ".join(f"{element} {text}" for text in elements) + ">"
    if ty == "half":
        return "0xH7E00" if math.isnan(x) else f"0xH{to_bits(ty, x):04X}"
    if ty in FLOATS:
        return "0x7FF8000000000000" if math.isnan(x) else f"0x{to_bits('double', x):016X}"
    return ("false", "true")[x] if ty == "i1" else str(signed(x, width(ty)))


def constant(b, ty, x=None):
    if x is None:
        x = edge_number(b.dice, ty)
    elif ty not in FLOATS:
        x &= ones(width(ty))
    return b.same_everywhere(ty, spell_constant(ty, x), x)


def slot_bytes(ty, x):
    if x is None:
        return bytes(SLOT)
    bits = to_bits(ty, x)
    quiet_nan = ones(width(ty) - 1)
    return (quiet_nan if bits is None else bits).to_bytes(SLOT, "little")


def spell_input(b, value):
    """Adds the value to the buffer of inputs, and returns the instructions that load it."""
    base = "%in" if value.uniform else "%in.mine"
    address = f"{value.name}.at = getelementptr i8, ptr addrspace(4) {base}, i64 {len(b.inputs)}"
    for x in value.at[: 1 if value.uniform else b.group_size]:
        b.inputs += slot_bytes(value.ty, x)
    return f"{address}\n{value.name} = load {value.ty}, ptr addrspace(4) {value.name}.at"


def opaque(b, ty, column, uniform=False):
    """An argument or a load that has these values. If the active lanes agree, it is mostly uniform."""
    agree = len({slot_bytes(ty, column[lane]) for lane in b.lanes}) == 1
    value = b.new_value(ty, uniform=uniform or (agree and b.chance(0.9)))
    value.at = [column[b.lanes[0]]] * b.lane_count if value.uniform else list(column)
    if value.uniform and not is_vector(ty) and b.chance(0.4):
        b.arguments.append((value, slot_bytes(ty, value.at[0])[: size_of(ty)]))
    else:
        b.add(spell_input(b, value))
    b.scope.values.append(value)
    return value


def opaque_uniform(b, ty, x):
    return opaque(b, ty, [x] * b.lane_count, uniform=True)


def fresh(b, ty=None):
    ty = ty or integer_type(b)
    if ty == "i1":
        x, y = pick(b, "i32"), pick(b, "i32", constants=0.5)
        return b.compute(ty, f"icmp slt {x}, {y.name}", [x, y], lambda x, y: compare("slt", 32, x, y))
    count = 1 if b.chance(b.style.uniform_share) else b.one_of(2, 4, 12)
    few = [edge_number(b.dice, ty) for _ in range(count)]
    return opaque(b, ty, b.dice.choices(few, k=b.lane_count))


def integer_type(b):
    return b.dice.choice(b.style.integers)


def recent(b, candidates):
    return candidates[-1 - int(b.dice.expovariate(0.4)) % len(candidates)]


def pick(b, ty, constants=0.0):
    """A value that is known in some active lane, or with the probability `constants` a constant."""
    if b.chance(constants):
        return constant(b, ty)
    found = [v for v in b.scope.values if v.ty == ty and any(v.at[lane] is not None for lane in b.lanes)]
    return recent(b, found) if found and b.chance(0.92) else fresh(b, ty)


def pick_uniform(b, ty, constants=0.0):
    if b.chance(constants):
        return constant(b, ty)
    found = [v for v in b.scope.values if v.ty == ty and v.uniform and v.at[b.lanes[0]] is not None]
    return recent(b, found) if found and b.chance(0.8) else opaque_uniform(b, ty, edge_number(b.dice, ty))


def hole(b, ty):
    return b.same_everywhere(ty, b.one_of("poison", "undef"), None)


def pick_or_hole(b, ty):
    return hole(b, ty) if b.chance(b.style.hole_rate) else pick(b, ty, constants=0.3)


def type_in_scope(b):
    return b.dice.choice(b.scope.values).ty
