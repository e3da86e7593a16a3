"""LLVM's types, as the strings that spell them."""

from typing import NamedTuple


class FloatFormat(NamedTuple):
    code: str  # For the struct module.
    bits: int
    digits: int
    least_exponent: int


FLOATS = {
    "half": FloatFormat("e", 16, 11, -14),
    "float": FloatFormat("f", 32, 24, -126),
    "double": FloatFormat("d", 64, 53, -1022),
}

FLAT, GLOBAL, LDS, CONSTANT, PRIVATE, FAT_BUFFER = 0, 1, 3, 4, 5, 7


def is_vector(ty):
    return ty[0] == "<"


def is_pointer(ty):
    return ty.startswith("ptr")


def length_of(vector):
    return int(vector[1 : vector.index(" ")])


def element_of(vector):
    return vector[vector.rindex(" ") + 1 : -1]


def width(ty):
    if is_vector(ty):
        return length_of(ty) * width(element_of(ty))
    return FLOATS[ty].bits if ty in FLOATS else int(ty[1:])


def size_of(ty):
    return width(ty) // 8


def pointer_to(space):
    return "ptr" if space == FLAT else f"ptr addrspace({space})"


def space_of(pointer):
    return FLAT if pointer == "ptr" else int(pointer[-2])


def index_width(pointer):
    return 32 if space_of(pointer) in (LDS, PRIVATE, FAT_BUFFER) else 64
