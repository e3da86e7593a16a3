"""LLVM IR of any size, in the shapes that make a compiler's passes go quadratic.

Each shape is a function from a count of instructions to the lines of a module with about that many.
"""

import random
from collections.abc import Callable, Iterator

Lines = Iterator[str]
SHAPES: dict[str, Callable[[int], Lines]] = {}

OPERATIONS = ("add", "xor", "mul", "sub")
GLOBAL = "ptr addrspace(1)"
NEST_DEPTH = 1000
MOST_LIVE = 50_000  # A lane's scratch holds 65,534.


def shape(make: Callable[[int], Lines]) -> Callable[[int], Lines]:
    SHAPES[make.__name__.replace("_", "-")] = make
    return make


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


@shape
def long_block(size: int) -> Lines:
    yield from begin()
    yield from arithmetic(size)
    yield from end(f"%v{size}")


@shape
def branch_chain(size: int) -> Lines:
    """One divergent `if` after another."""
    count = size // 6
    yield from begin()
    yield "br label %b0"
    yield "b0:"
    yield "%v0 = add i32 %x, 1"
    for i in range(count):
        yield f"%c{i} = icmp ult i32 %v{i}, {i * 7919}"
        yield f"br i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:"
        yield f"%w{i} = mul i32 %v{i}, %x"
        yield f"store i32 %w{i}, {GLOBAL} %p"
        yield f"br label %b{i + 1}"
        yield f"b{i + 1}:"
        yield f"%v{i + 1} = phi i32 [%v{i}, %b{i}], [%w{i}, %t{i}]"
    yield from end(f"%v{count}")


@shape
def branch_ladder(size: int) -> Lines:
    """Each block goes, divergently, to the next or to the one after it."""
    count = size // 5
    yield from begin()
    yield "br label %b0"
    for i in range(count + 2):
        yield f"b{i}:"
        sources = [f"[%w{j}, %b{j}]" for j in (i - 2, i - 1) if j >= 0 and (j < count or j == i - 1)]
        yield f"%v{i} = phi i32 {', '.join(sources or ['[%x, %entry]'])}"
        yield f"%w{i} = mul i32 %v{i}, %x"
        yield f"store i32 %w{i}, {GLOBAL} %p"
        if i < count:
            yield f"%c{i} = icmp ult i32 %w{i}, {i * 7919 + 5}"
            yield f"br i1 %c{i}, label %b{i + 1}, label %b{i + 2}"
        elif i == count:
            yield f"br label %b{i + 1}"
    yield from end("%x")


@shape
def early_exits(size: int) -> Lines:
    """Each block may leave for one wide phi."""
    count = size // 5
    yield from begin()
    yield "%v0 = add i32 %x, 1"
    yield "br label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield f"%w{i} = mul i32 %v{i}, %x"
        yield f"%v{i + 1} = xor i32 %w{i}, {i}"
        yield f"store i32 %w{i}, {GLOBAL} %base"
        yield f"%c{i} = icmp eq i32 %w{i}, %n"
        yield f"br i1 %c{i}, label %exit, label %b{i + 1}"
    yield f"b{count}:"
    yield "br label %exit"
    yield "exit:"
    yield "%r = phi i32 " + ", ".join(f"[%v{min(i + 1, count)}, %b{i}]" for i in range(count + 1))
    yield from end("%r")


@shape
def loop_nests(size: int) -> Lines:
    """Nests of divergent loops, each NEST_DEPTH deep, one after another."""
    depth = min(NEST_DEPTH, size // 10)
    yield from begin()
    before = "entry"
    for nest in range(size // (10 * depth)):
        names = [f"{nest}.{level}" for level in range(depth)]
        for name in names:
            yield f"br label %head{name}"
            yield f"head{name}:"
            yield f"%i{name} = phi i32 [0, %{before}], [%j{name}, %latch{name}]"
            yield f"%a{name} = load i32, {GLOBAL} %p"
            yield f"%b{name} = add i32 %a{name}, %i{name}"
            yield f"store i32 %b{name}, {GLOBAL} %p"
            before = f"head{name}"
        for name in reversed(names):
            yield f"br label %latch{name}"
            yield f"latch{name}:"
            yield f"%j{name} = add i32 %i{name}, 1"
            yield f"%c{name} = icmp ult i32 %j{name}, %x"
            yield f"br i1 %c{name}, label %head{name}, label %after{name}"
            yield f"after{name}:"
            yield f"store i32 %j{name}, {GLOBAL} %p"
            before = f"after{name}"
    yield from end("%x")


@shape
def nested_ifs(size: int) -> Lines:
    """Nests of divergent `if`s, each NEST_DEPTH deep, with work after each level."""
    depth = min(NEST_DEPTH, size // 8)
    yield from begin()
    for nest in range(size // (8 * depth)):
        names = [f"{nest}.{level}" for level in range(depth)]
        for name in names:
            yield f"%a{name} = load i32, {GLOBAL} %p"
            yield f"%c{name} = icmp ult i32 %a{name}, %n"
            yield f"br i1 %c{name}, label %then{name}, label %after{name}"
            yield f"then{name}:"
            yield f"store i32 %a{name}, {GLOBAL} %base"
        for name in reversed(names):
            yield f"br label %after{name}"
            yield f"after{name}:"
            yield f"%b{name} = mul i32 %a{name}, %x"
            yield f"%d{name} = xor i32 %b{name}, %n"
            yield f"store i32 %d{name}, {GLOBAL} %p"
    yield from end("%x")


@shape
def irreducible(size: int) -> Lines:
    """One tangle: each block goes to the next, or to any within 20 of it, earlier or later."""
    count = size // 6
    draw = random.Random(size)
    others = [
        draw.choice([j for j in range(max(0, i - 20), min(count, i + 20)) if j != i + 1])
        for i in range(count)
    ]
    sources: list[list[str]] = [["[%x, %entry]"]] + [[f"[%w{i}, %b{i}]"] for i in range(count)]
    for i, other in enumerate(others):
        sources[other].append(f"[%w{i}, %b{i}]")
    yield from begin()
    yield "br label %b0"
    for i, other in enumerate(others):
        yield f"b{i}:"
        yield f"%v{i} = phi i32 {', '.join(sources[i])}"
        yield f"%m{i} = mul i32 %v{i}, %x"
        yield f"%w{i} = add i32 %m{i}, {i}"
        yield f"store i32 %w{i}, {GLOBAL} %p"
        yield f"%c{i} = icmp ult i32 %w{i}, %n"
        yield f"br i1 %c{i}, label %b{other}, label %b{i + 1}"
    yield f"b{count}:"
    yield from end(f"%w{count - 1}")


def switch(size: int, selector: str) -> Lines:
    count = size // 4
    yield from begin()
    cases = " ".join(f"i32 {3 * i}, label %b{i}" for i in range(count))
    yield f"switch i32 {selector}, label %exit [{cases}]"
    for i in range(count):
        yield f"b{i}:"
        yield f"%w{i} = mul i32 %x, {i + 3}"
        yield f"%v{i} = xor i32 %w{i}, %n"
        yield f"store i32 %w{i}, {GLOBAL} %base"
        yield "br label %exit"
    yield "exit:"
    yield "%r = phi i32 [0, %entry], " + ", ".join(f"[%v{i}, %b{i}]" for i in range(count))
    yield from end("%r")


@shape
def uniform_switch(size: int) -> Lines:
    return switch(size, "%n")


@shape
def divergent_switch(size: int) -> Lines:
    return switch(size, "%x")


@shape
def all_live(size: int) -> Lines:
    """One block that makes up to MOST_LIVE values before it uses any for the last time, and then again."""
    count = min(size // 2, MOST_LIVE)
    yield from begin()
    last = "%x"
    for run in range(size // (2 * count)):
        yield from arithmetic(count, last, f"%v{run}.")
        last = "%n"
        for i in reversed(range(count + 1)):
            yield f"%r{run}.{i} = {OPERATIONS[i % 2]} i32 {last}, %v{run}.{i}"
            last = f"%r{run}.{i}"
    yield from end(last)


@shape
def live_across_branches(size: int) -> Lines:
    """One value in 25 lives through a chain of divergent `if`s, which read them here and there."""
    live = size // 25
    count = size // 26
    draw = random.Random(size)
    yield from begin()
    yield from arithmetic(live)
    yield "br label %b0"
    yield "b0:"
    yield "%s0 = add i32 %x, %n"
    for i in range(count):
        yield f"%c{i} = icmp ult i32 %s{i}, {i * 7919 + 5}"
        yield f"br i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:"
        last = f"%s{i}"
        for j in range(19):
            yield f"%w{i}.{j} = {OPERATIONS[j % 2]} i32 {last}, %v{draw.randrange(live)}"
            last = f"%w{i}.{j}"
        yield f"store i32 {last}, {GLOBAL} %p"
        yield f"br label %b{i + 1}"
        yield f"b{i + 1}:"
        yield f"%s{i + 1} = phi i32 [%s{i}, %b{i}], [{last}, %t{i}]"
    last = f"%s{count}"
    for i in range(live):
        yield f"%r{i} = {OPERATIONS[i % 2]} i32 {last}, %v{i}"
        last = f"%r{i}"
    yield from end(last)


@shape
def memory_run(size: int) -> Lines:
    """One block of loads and stores that may alias, in global memory and LDS."""
    count = size // 9
    draw = random.Random(size)
    yield "@lds = internal addrspace(3) global [8192 x i32] poison"
    yield from begin()
    yield "%l = getelementptr i32, ptr addrspace(3) @lds, i32 %id"
    yield "%v0 = add i32 %x, 1"
    for i in range(count):
        yield f"%a{i} = getelementptr inbounds i32, {GLOBAL} %p, i32 {i}"
        yield f"%b{i} = load i32, {GLOBAL} %a{i}"
        yield f"%c{i} = getelementptr inbounds i32, ptr addrspace(3) %l, i32 {draw.randrange(4096)}"
        yield f"%d{i} = load i32, ptr addrspace(3) %c{i}"
        yield f"store i32 %b{i}, ptr addrspace(3) %c{i}"
        yield f"%e{i} = mul i32 %d{i}, %v{i}"
        yield f"%v{i + 1} = xor i32 %e{i}, %b{i}"
        yield f"%f{i} = getelementptr inbounds i32, {GLOBAL} %base, i32 {i}"
        yield f"store i32 %e{i}, {GLOBAL} %f{i}"
    yield from end(f"%v{count}")


@shape
def many_kernels(size: int) -> Lines:
    for kernel in range(size // 50):
        yield from begin(f"k{kernel}")
        yield from arithmetic(44)
        yield from end("%v44")


def call_chain(size: int, attribute: str) -> Lines:
    """A lane's scratch holds the frames of 16,383 calls."""
    count = size // 80
    for i in range(count):
        yield f"define internal i32 @f{i}(i32 %x) {attribute} {{"
        yield from arithmetic(76)
        yield f"%c = call i32 @f{i - 1}(i32 %v76)" if i else "%c = add i32 %v76, 7"
        yield "%r = xor i32 %c, %x"
        yield "ret i32 %r"
        yield "}"
    yield from begin()
    yield f"%r = call i32 @f{count - 1}(i32 %x)"
    yield from end("%r")


@shape
def deep_calls(size: int) -> Lines:
    return call_chain(size, "noinline")


@shape
def deep_inlining(size: int) -> Lines:
    return call_chain(size, "alwaysinline")
