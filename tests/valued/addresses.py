"""The objects that a program has, and pointers into them."""

from typing import NamedTuple

from .indices import nudged, solve, take_steps
from .integer_math import signed
from .integers import condition, select
from .ir_types import CONSTANT, FAT_BUFFER, GLOBAL, LDS, PRIVATE, index_width, pointer_to, space_of, width
from .memory import Object, Pointer
from .operands import constant
from .statements import Value

WINDOW = 64  # An object that lanes share has this many bytes for each,
COMMON = 512  # and then this many for all.
BUFFERS = ("first", "second", "table")
FAR_INDICES = (0, 0, 0, 1, -1, 5, -16, 1024, -1024, 4096, -(1 << 20), 1 << 30, -(1 << 31))


class Indexing(NamedTuple):
    """The address of root[steps(start) + bias], in elements of `scale` bytes."""

    root: Value
    scale: int
    bias: int
    start: Value
    steps: list


def pointer_at_start(b, space, name, target):
    return b.same_everywhere(pointer_to(space), name, Pointer(target, 0))


def new_alloca(b, name, ty, size):
    b.allocas[f"%{name}"] = f"%{name} = alloca {ty}, align 16, addrspace(5)"
    return pointer_at_start(b, PRIVATE, f"%{name}", Object(name, size, private=True))


def new_lds(b, name, size):
    b.lds_bytes += size
    b.globals[f"@{name}"] = f"@{name} = internal addrspace(3) global [{size} x i8] poison, align 16"
    return pointer_at_start(b, LDS, f"@{name}", Object(name, size))


def create_objects(b):
    size = b.group_size * WINDOW + COMMON
    spaces = GLOBAL, b.one_of(GLOBAL, FAT_BUFFER), b.one_of(GLOBAL, CONSTANT)
    for name, space in zip(BUFFERS, spaces, strict=True):
        buffer = Object(name, size, read_only=name == "table", initial=b.dice.randbytes(size))
        b.roots[name] = pointer_at_start(b, space, "%fat" if space == FAT_BUFFER else f"%{name}", buffer)
    b.roots["lds"] = new_lds(b, "lds", size)
    private_size = b.one_of(8, 16, 32, 64, 64, 256, 600)
    for name in ("stack", "other_stack"):
        b.roots[name] = new_alloca(b, name, f"[{private_size} x i8]", private_size)


def object_of(root):
    return root.at[0].object


def element_pointer(b, pointer, index, scale):
    """`index` may be a number."""
    if isinstance(index, int):
        index = constant(b, "i32" if abs(index) < 1 << 31 else "i64", index)
    pointer_bits, index_bits = index_width(pointer.ty), width(index.ty)

    def exact_offset(index):
        return signed(index, index_bits) * scale

    def moved(start, index):
        return Pointer(start.object, signed(start.offset + exact_offset(index), pointer_bits))

    def stays_inside(start, index):
        return start.in_bounds and 0 <= start.offset + exact_offset(index) <= start.object.size

    flags = {
        "inbounds": stays_inside,
        "nuw": lambda start, index: stays_inside(start, index) and exact_offset(index) >= 0,
    }
    text = f"getelementptr [{scale} x i8], {pointer}, {index}"
    return b.compute(pointer.ty, text, [pointer, index], moved, flags)


def flat(b, pointer):
    """A 32-bit pointer that has left its object does not get back to it as a flat one."""
    if pointer.ty == "ptr":
        return pointer
    b.require(space_of(pointer.ty) != FAT_BUFFER)
    return b.compute(
        "ptr", f"addrspacecast {pointer} to ptr", [pointer], lambda p: p if p.in_bounds else None
    )


def wanted_elements(b, target, size, scale):
    """For each lane, an element that it can probably access without a race."""
    if target.private:
        elements = [b.dice.randrange(max(target.size - size, 0) // scale + 1) for _ in range(b.lane_count)]
        return elements[:1] * b.lane_count if b.chance(0.3) else elements
    if b.group_size == 1 or b.chance(0.7 if target.read_only else 0.25):
        return [(b.group_size * WINDOW + b.dice.randrange(64, 300)) // scale] * b.lane_count
    offset = b.dice.randrange(8, 24)
    return [(lane * WINDOW + offset) // scale + 1 for lane in range(b.lane_count)]


def new_indexing(b, size):
    root, scale = b.roots[b.dice.choice(b.style.objects)], b.one_of(size, size, size, 1, 4, 12)
    bias, bits = b.one_of(*FAR_INDICES), index_width(root.ty)
    wanted = [element - bias for element in wanted_elements(b, object_of(root), size, scale)]
    ty = b.one_of("i32", f"i{bits}", f"i{bits}", "i64")
    return Indexing(root, scale, bias, *solve(b, ty, wanted, b.dice.randrange(6)))


def address(b, size):
    """A pointer for an access of this size: near an earlier one, a choice of two, or a new one."""
    roll = b.dice.random()
    if b.scope.pointers and roll < 0.4:
        pointer = b.dice.choice(b.scope.pointers[-3:])
        index = b.one_of(0, 0, 1, 1, 2, 3, -1, -2, b.dice.randint(-8, 8))
        return element_pointer(b, pointer, index, b.one_of(size, size, 4, 1)) if index else pointer
    if b.scope.pointers and roll < 0.45:
        return select(b, condition(b), *(flat(b, p) for p in b.dice.choices(b.scope.pointers, k=2)))
    if b.scope.indices and roll < 0.8:
        earlier = b.dice.choice(b.scope.indices[-2:])
        indexing = earlier._replace(steps=nudged(b, earlier.steps))
    else:
        indexing = new_indexing(b, size)
    b.scope.indices.append(indexing)
    indices = [take_steps(b, indexing.start, indexing.steps)]
    if indexing.bias:
        indices.insert(b.dice.randrange(2), constant(b, "i64", indexing.bias))
    pointer = flat(b, indexing.root) if b.chance(0.15) else indexing.root
    for index in indices:
        pointer = element_pointer(b, pointer, index, indexing.scale)
    return pointer
