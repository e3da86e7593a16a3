"""Shapes of addresses, accesses and private variables."""

import random

from harness.bench.shapes.writing import (
    GLOBAL,
    LOCAL,
    PRIVATE,
    Lines,
    begin,
    end,
    keep,
    nests,
    phi,
    shape,
    shape_for,
    test,
)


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


def addresses(size: int, *steps: str, in_loop: bool = False) -> Lines:
    """Loads from %base at the indices {new}, each of which `steps` make from the last, {old}."""
    count = size // (len(steps) + 3)
    yield from begin()
    yield "br label %loop\nloop:"
    yield phi("%k", [(0, "entry"), ("%next", "loop")][: 1 + in_loop])
    yield "%i0 = add nsw i32 %id, %k\n%v0 = add i32 %x, 1"
    for i in range(count):
        yield from (step.format(old=f"%i{i}", new=f"%i{i + 1}", t=f"%t{i}.", i=i) for step in steps)
        yield f"%a{i} = getelementptr inbounds i32, {GLOBAL} %base, i32 %i{i + 1}"
        yield f"%b{i} = load i32, {GLOBAL} %a{i}"
        yield f"%v{i + 1} = xor i32 %v{i}, %b{i}"
    yield "%next = add nsw i32 %k, 1\n%more = icmp slt i32 %next, %n"
    yield "br i1 %more, label %loop, label %exit" if in_loop else "br label %exit"
    yield "exit:"
    yield from end(f"%v{count}")


@shape
def strided_addresses(size: int) -> Lines:
    return addresses(size, "{new} = add nsw i32 {old}, %n")


@shape
def strided_addresses_in_loop(size: int) -> Lines:
    return addresses(size, "{new} = add nsw i32 {old}, %n", in_loop=True)


@shape
def addresses_of_many_terms(size: int) -> Lines:
    return addresses(size, "{t}a = xor i32 %n, {i}", "{new} = add nsw i32 {old}, {t}a", in_loop=True)


@shape
def addresses_of_products(size: int) -> Lines:
    return addresses(size, "{t}a = mul nsw i32 {old}, %n", "{new} = add nsw i32 {t}a, {old}", in_loop=True)


@shape
def addresses_of_many_strides(size: int) -> Lines:
    return addresses(size, "{t}a = mul nsw i32 %k, {i}", "{new} = add nsw i32 {t}a, %x", in_loop=True)


@shape
def pointer_chain(size: int) -> Lines:
    count = size // 2
    yield from begin()
    yield f"%a0 = addrspacecast {GLOBAL} %p to ptr"
    for i in range(count):
        yield f"%a{i + 1} = getelementptr inbounds i32, ptr %a{i}, i32 {'%n' if i % 4 else 1}"
        yield f"store i32 %x, ptr %a{i + 1}"
    yield from end("%x")


@shape
def pointers_through_ifs(size: int) -> Lines:
    yield from begin()
    yield f"%a0 = addrspacecast {GLOBAL} %p to ptr\nbr label %b0\nb0:"
    for i in range(size // 7):
        yield from test(i, f"t{i}", f"b{i + 1}")
        yield f"t{i}:\nstore i32 %x, ptr %a{i}\n%s{i} = getelementptr inbounds i32, ptr %a{i}, i32 1"
        yield f"br label %b{i + 1}\nb{i + 1}:"
        yield phi(f"%a{i + 1}", [(f"%a{i}", f"b{i}"), (f"%s{i}", f"t{i}")], "ptr")
    yield from end("%x")


@shape
def addresses_in_nests(size: int) -> Lines:
    """Each level adds its counter to the index of the level outside it."""
    yield from begin()
    before = "entry"
    for names in nests(size, 9):
        index = "%id"
        for name in names:
            yield f"br label %head{name}\nhead{name}:"
            yield phi(f"%i{name}", [(0, before), (f"%j{name}", f"latch{name}")])
            yield f"%s{name} = add nsw i32 {index}, %i{name}"
            yield f"%a{name} = getelementptr inbounds i32, {GLOBAL} %base, i32 %s{name}"
            yield f"store i32 %x, {GLOBAL} %a{name}"
            before, index = f"head{name}", f"%s{name}"
        for name in reversed(names):
            yield f"br label %latch{name}\nlatch{name}:\n%j{name} = add nsw i32 %i{name}, 1"
            yield f"%c{name} = icmp slt i32 %j{name}, %n"
            yield f"br i1 %c{name}, label %head{name}, label %after{name}\nafter{name}:"
            before = f"after{name}"
    yield from end("%x")


def load_into(place: str) -> str:
    return f"call void @llvm.amdgcn.global.load.lds({GLOBAL} %p, {LOCAL} {place}, i32 4, i32 0, i32 0)"


def lds_loads(size: int, buffers: int, per_step: str = "", in_loop: bool = False) -> Lines:
    """Loads into LDS, each before a read of another buffer. `per_step` may end a block and start another."""
    yield from (
        f"@lds{i} = internal addrspace(3) global [{8192 // buffers} x i32] poison" for i in range(buffers)
    )
    yield from begin()
    yield "br label %loop\nloop:"
    for i in range(size // 6):
        offset = i * 64 % (8192 // buffers)
        yield f"%a{i} = getelementptr inbounds i32, {LOCAL} @lds{i % buffers}, i32 {offset}"
        yield load_into(f"%a{i}")
        yield per_step.format(i=i)
        yield f"%r{i} = getelementptr inbounds i32, {LOCAL} @lds{(i + 1) % buffers}, i32 %id"
        yield f"%v{i} = load i32, {LOCAL} %r{i}"
        yield f"store i32 %v{i}, {GLOBAL} %p"
    yield from test("", "loop" if in_loop else "exit", "exit", uniform=True)
    yield "exit:"
    yield from end("%x")


@shape_for("gfx942")
def lds_load_run(size: int) -> Lines:
    return lds_loads(size, 4)


@shape_for("gfx942")
def lds_loads_of_many_buffers(size: int) -> Lines:
    return lds_loads(size, min(size // 12, 8192), in_loop=True)


@shape_for("gfx942")
def lds_loads_between_ifs(size: int) -> Lines:
    branch = "\n".join(
        [*test("{i}", "t{i}", "b{i}", uniform=True), "t{i}:", keep(1), "br label %b{i}\nb{i}:"]
    )
    return lds_loads(size // 2, 16, branch, in_loop=True)


@shape_for("gfx942")
def lds_loads_between_loops(size: int) -> Lines:
    loop = "\n".join(["br label %t{i}\nt{i}:", *test("{i}", "t{i}", "b{i}", uniform=True), "b{i}:"])
    return lds_loads(size // 2, 16, loop, in_loop=True)


@shape_for("gfx942")
def lds_pointers_rotate(size: int) -> Lines:
    count = min(size // 4, 15_000)  # Each takes two spill slots, and a lane of wave64 has 32,764.
    yield "@lds = internal addrspace(3) global [8192 x i32] poison"
    yield from begin()
    yield "br label %loop\nloop:"
    for i in range(count):
        first = f"getelementptr (i32, {LOCAL} @lds, i32 {i * 64 % 8192})"
        yield phi(f"%a{i}", [(first, "entry"), (f"%a{(i + 1) % count}", "loop")], LOCAL)
    for i in range(count):
        yield load_into(f"%a{i}")
        yield f"%v{i} = load i32, {LOCAL} %a{(i + 2) % count}\n{keep(f'%v{i}')}"
    yield from test("", "loop", "exit", uniform=True)
    yield "exit:"
    yield from end("%x")


@shape_for("gfx942")
def alias_scopes(size: int) -> Lines:
    """Each load into LDS has a scope of its own, which the read after it is outside."""
    count = size // 4
    yield "@lds = external addrspace(3) global [0 x i32]"
    yield from begin()
    yield f"%r = getelementptr inbounds i32, {LOCAL} @lds, i32 %x"
    for i in range(count):
        yield f"call void @llvm.experimental.noalias.scope.decl(metadata !{2 * i + 2})"
        yield f"{load_into('@lds')}, !alias.scope !{2 * i + 2}"
        yield f"%v{i} = load i32, {LOCAL} %r, !noalias !{2 * i + 2}\n{keep(f'%v{i}')}"
    yield from end("%x")
    yield "!0 = distinct !{!0}"
    for i in range(count):
        yield f"!{2 * i + 1} = distinct !{{!{2 * i + 1}, !0}}\n!{2 * i + 2} = !{{!{2 * i + 1}}}"


def variables(size: int, count: int, early_return: bool = False) -> Lines:
    """As clang writes at -O0: a chain of `if`s, each of which sets one variable from another."""
    yield from begin()
    for i in range(count):
        yield f"%s{i} = alloca i32, addrspace(5)\nstore i32 %x, {PRIVATE} %s{i}"
    for i in range(size // 10):
        yield from test(i, f"t{i}", f"b{i}")
        yield f"t{i}:\n%v{i} = load i32, {PRIVATE} %s{(i + 1) % count}\n%w{i} = mul i32 %v{i}, %l{i}"
        yield f"store i32 %w{i}, {PRIVATE} %s{i % count}\n{keep(f'%w{i}')}"
        yield f"br label %{'exit' if early_return else f'b{i}'}\nb{i}:"
    yield "br label %exit\nexit:"
    for i in range(count):
        yield f"%r{i} = load i32, {PRIVATE} %s{i}\n{keep(f'%r{i}')}"
    yield from end("%x")


@shape
def few_variables(size: int) -> Lines:
    return variables(size, 8)


@shape
def many_variables(size: int) -> Lines:
    return variables(size, min(size // 40, 10_000))


@shape
def variables_at_one_exit(size: int) -> Lines:
    return variables(size, min(size // 40, 10_000), early_return=True)


@shape
def private_arrays(size: int) -> Lines:
    """Each lives briefly, and has to stay in memory."""
    count = min(size // 8, 20_000)
    yield from begin()
    yield from (f"%s{i} = alloca [2 x i32], addrspace(5)" for i in range(count))
    for i in range(count):
        yield f"call void @llvm.lifetime.start({PRIVATE} %s{i})"
        yield f"%a{i} = getelementptr inbounds i32, {PRIVATE} %s{i}, i32 %x"
        yield f"store volatile i32 %x, {PRIVATE} %a{i}"
        yield f"call void @llvm.lifetime.end({PRIVATE} %s{i})"
        yield from test(i, f"b{i}", "exit")
        yield f"b{i}:"
    yield "br label %exit\nexit:"
    yield from end("%x")


@shape
def barriers(size: int) -> Lines:
    yield "@lds = internal addrspace(3) global [1024 x i32] poison"
    yield from begin()
    for i in range(size // 6):
        yield f"%a{i} = getelementptr inbounds i32, {LOCAL} @lds, i32 %id"
        yield f'store i32 %x, {LOCAL} %a{i}\nfence syncscope("workgroup") acq_rel'
        yield f"call void @llvm.amdgcn.s.barrier()\n%v{i} = load i32, {LOCAL} @lds\n{keep(f'%v{i}')}"
    yield from end("%x")
