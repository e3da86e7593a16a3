"""shapes.py SHAPE N: prints a large kernel `k`. shapes.py SHAPE N RESULT: checks what 40 work-items left."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

LANES = 40
MASK = 2**32 - 1


def ladder(n: int) -> Iterator[str]:
    """2n blocks of divergent ifs."""
    yield "br label %b0\nb0:\n%x0 = add i32 %id, 0"
    for i in range(n):
        yield f"%c{i} = icmp ult i32 %id, {i % 64}\nbr i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:\n%y{i} = add i32 %x{i}, {i}\nstore volatile i32 %y{i}, ptr addrspace(1) %own"
        yield f"br label %b{i + 1}"
        yield f"b{i + 1}:\n%x{i + 1} = phi i32 [%x{i}, %b{i}], [%y{i}, %t{i}]"
    yield f"%result = add i32 %x{n}, 0"


def nest(n: int) -> Iterator[str]:
    """Loops n deep. Each adds 1 on the way in, and goes round again only for a sum that no lane has."""
    yield "br label %h0\nh0:\n%s0 = add i32 %id, 0"
    for i in range(1, n + 1):
        yield f"br label %h{i}\nh{i}:\n%p{i} = phi i32 [%s{i - 1}, %h{i - 1}], [%s{n}, %l{i}]"
        yield f"%s{i} = add i32 %p{i}, 1"
    yield f"br label %l{n}"
    for i in range(n, 0, -1):
        yield f"l{i}:\n%c{i} = icmp eq i32 %s{n}, {i - n - 1}\nbr i1 %c{i}, label %h{i}, label %l{i - 1}"
    yield f"l0:\n%result = add i32 %s{n}, 0"


def long_loop(n: int) -> Iterator[str]:
    """A loop too long for a short branch, run twice, with more uniform values live than there are SGPRs."""
    yield "%group = call i32 @llvm.amdgcn.workgroup.id.x()"
    yield from (f"%u{i} = add i32 %group, {1000 + i}" for i in range(120))
    yield f"br label %loop\nloop:\n%x0 = phi i32 [%id, %entry], [%x{n}, %loop]"
    yield "%first = phi i1 [1, %entry], [0, %loop]"
    for i in range(n):
        yield f"%m{i} = mul i32 %x{i}, {2 * i + 1001}\n%x{i + 1} = xor i32 %m{i}, %u{i % 120}"
    yield f"br i1 %first, label %loop, label %done\ndone:\n%result = add i32 %x{n}, 0"


def long_loop_result(n: int, lane: int) -> int:
    for i in [*range(n)] * 2:
        lane = (lane * (2 * i + 1001) & MASK) ^ (1000 + i % 120)
    return lane


SHAPES: dict[str, tuple[Callable[[int], Iterator[str]], Callable[[int, int], int]]] = {
    "ladder": (ladder, lambda n, lane: (lane + sum(i for i in range(n) if lane < i % 64)) & MASK),
    "nest": (nest, lambda n, lane: lane + n),
    "long_loop": (long_loop, long_loop_result),
}


def main(shape: str, size: str, result: str = "") -> None:
    body, expected = SHAPES[shape]
    if result:
        wanted = b"".join(expected(int(size), lane).to_bytes(4, "little") for lane in range(LANES))
        sys.exit(0 if Path(result).read_bytes() == wanted else f"{shape} gives wrong values")
    print('target triple = "amdgcn-amd-amdhsa"')
    print("define amdgpu_kernel void @k(ptr addrspace(1) %out) {\nentry:")
    print("%id = call i32 @llvm.amdgcn.workitem.id.x()")
    print("%own = getelementptr i32, ptr addrspace(1) %out, i32 %id")
    print(*body(int(size)), "store i32 %result, ptr addrspace(1) %own\nret void\n}", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
