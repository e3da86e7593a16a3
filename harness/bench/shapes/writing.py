"""The list of shapes, and the pieces of LLVM IR that many of them share."""

import random
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

Lines = Iterator[str]
Writer = Callable[[int], Lines]

OPERATIONS = ("add", "xor", "mul", "sub")
GLOBAL = "ptr addrspace(1)"
LOCAL = "ptr addrspace(3)"
PRIVATE = "ptr addrspace(5)"
NEST_DEPTH = 1000


class Shape(NamedTuple):
    write: Writer
    processor: str | None = None  # For a shape that not every processor can run.
    is_spirv: bool = False


SHAPES: dict[str, Shape] = {}


def shape_for(processor: str | None = None, is_spirv: bool = False) -> Callable[[Writer], Writer]:
    def add(write: Writer) -> Writer:
        SHAPES[write.__name__.replace("_", "-")] = Shape(write, processor, is_spirv)
        return write

    return add


shape = shape_for()


def begin(name: str = "k") -> Lines:
    """Defines %p, which is the lane's own pointer, the divergent %x, and the uniform %n."""
    yield f"define amdgpu_kernel void @{name}({GLOBAL} %base, i32 %n) {{"
    yield "entry:"
    yield "%id = call i32 @llvm.amdgcn.workitem.id.x()"
    yield f"%p = getelementptr i32, {GLOBAL} %base, i32 %id"
    yield f"%x = load i32, {GLOBAL} %p"


def end(result: str) -> Lines:
    yield f"store i32 {result}, {GLOBAL} %p"
    yield "ret void"
    yield "}"


def arithmetic(count: int, first: str = "%x", v: str = "%v") -> Lines:
    """Defines {v}0 to {v}{count}, each from the one before it and another recent one."""
    draw = random.Random(count)
    yield f"{v}0 = add i32 {first}, 1"
    yield f"{v}1 = mul i32 {first}, {v}0"
    for i in range(2, count + 1):
        yield f"{v}{i} = {OPERATIONS[i % 4]} i32 {v}{i - 1}, {v}{max(0, i - draw.randint(2, 24))}"


def phi(name: str, sources: Iterable[tuple[object, str]], kind: str = "i32") -> str:
    return f"{name} = phi {kind} " + ", ".join(f"[{value}, %{block}]" for value, block in sources)


def fetch(name: str, kind: str = "i32") -> str:
    """A divergent value that no pass can foresee."""
    return f"{name} = load volatile {kind}, {GLOBAL} %p"


def keep(value: object, kind: str = "i32") -> str:
    return f"store volatile {kind} {value}, {GLOBAL} %p"


def test(name: object, if_true: str, if_false: str, uniform: bool = False) -> Lines:
    """Ends a block with a branch on a new value, %l{name}."""
    yield f"%l{name} = load volatile i32, {GLOBAL} %base" if uniform else fetch(f"%l{name}")
    yield f"%c{name} = icmp eq i32 %l{name}, %n"
    yield f"br i1 %c{name}, label %{if_true}, label %{if_false}"


def nests(size: int, per_level: int) -> Iterator[list[str]]:
    """Names for the levels of nests that follow each other, each at most NEST_DEPTH deep."""
    depth = min(NEST_DEPTH, size // per_level)
    for nest in range(size // (per_level * depth)):
        yield [f"{nest}.{level}" for level in range(depth)]
