"""Shapes that are one long block of arithmetic, or that keep many values live."""

import random

from harness.bench.shapes.writing import (
    GLOBAL,
    OPERATIONS,
    Lines,
    arithmetic,
    begin,
    end,
    fetch,
    keep,
    phi,
    shape,
    shape_for,
    test,
)

MOST_LIVE = 50_000  # A lane's scratch holds 65,534.


@shape
def long_block(size: int) -> Lines:
    yield from begin()
    yield from arithmetic(size)
    yield from end(f"%v{size}")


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


def live_of_type(size: int, kind: str, operation: str) -> Lines:
    """Runs of values that are all loaded before the first is used."""
    count = min(size // 3, MOST_LIVE // 8)
    yield from begin()
    for run in range(size // (3 * count)):
        yield from (fetch(f"%v{run}.{i}", kind) for i in range(count))
        for i in range(count):
            yield f"%w{run}.{i} = {operation} {kind} %v{run}.{i}, %v{run}.{count - 1 - i}"
            yield keep(f"%w{run}.{i}", kind)
    yield from end("%x")


@shape
def live_tuples(size: int) -> Lines:
    return live_of_type(size, "<4 x i32>", "add")


@shape
def live_halves(size: int) -> Lines:
    return live_of_type(size, "half", "fmul")


@shape
def live_masks(size: int) -> Lines:
    count = size // 5
    yield from begin()
    for i in range(count):
        yield fetch(f"%v{i}")
        yield f"%c{i} = icmp ult i32 %v{i}, %n"
    for i in range(count):
        yield f"%w{i} = select i1 %c{i}, i32 %x, i32 {i}"
        yield keep(f"%w{i}")
    yield from end("%x")


@shape
def mixed_tuples(size: int) -> Lines:
    """Tuples of many widths live for different times, so that the register file is full and fragmented."""
    draw = random.Random(size)
    live: list[tuple[str, str]] = []
    yield from begin()
    for i in range(size // 2):
        live.append((f"%v{i}", f"<{draw.choice((1, 2, 3, 4))} x i32>"))
        yield fetch(*live[-1])
        if len(live) > 98:
            yield keep(*live.pop(draw.randrange(len(live))))
    yield from end("%x")


@shape
def rotating_phis(size: int) -> Lines:
    """One loop whose phis each take the value of the next."""
    count = min(size // 2, MOST_LIVE // 3)
    yield from begin()
    yield "br label %loop\nloop:"
    for i in range(count):
        yield phi(f"%v{i}", [(i, "entry"), (f"%v{i + 1}" if i + 1 < count else "%l0", "loop")])
    yield keep("%v0")
    yield from test(0, "loop", "exit")
    yield "exit:"
    yield from (keep(f"%v{i}") for i in range(count))
    yield from end("%x")


def chain(size: int, *steps: str) -> Lines:
    """Repeats steps that make {new} from {old}. {t} starts the names of temporaries, and {i} counts."""
    count = size // len(steps)
    yield from begin()
    yield "%v0 = add i32 %x, 1"
    for i in range(count):
        yield from (step.format(old=f"%v{i}", new=f"%v{i + 1}", t=f"%t{i}.", i=i) for step in steps)
    yield from end(f"%v{count}")


@shape
def long_sum(size: int) -> Lines:
    return chain(size, fetch("{t}a"), "{new} = add i32 {old}, {t}a")


@shape
def select_chain(size: int) -> Lines:
    return chain(size, "{t}c = icmp eq i32 %x, {i}", "{new} = select i1 {t}c, i32 %n, i32 {old}")


@shape
def bit_fields(size: int) -> Lines:
    return chain(
        size,
        "{t}a = shl i32 {old}, 8",
        "{t}b = lshr i32 {old}, 24",
        "{t}c = or i32 {t}a, {t}b",
        "{new} = xor i32 {t}c, {i}",
    )


@shape
def divisions(size: int) -> Lines:
    return chain(
        size // 8, "{t}a = udiv i32 {old}, %n", "{t}b = urem i32 {t}a, %x", "{new} = add i32 {t}b, {i}"
    )


@shape
def wide_divisions(size: int) -> Lines:
    widen = "{t}a = sext i32 {old} to i64", "{t}b = sext i32 %x to i64", "{t}c = mul i64 {t}a, {t}a"
    return chain(size // 16, *widen, "{t}d = udiv i64 {t}c, {t}b", "{new} = trunc i64 {t}d to i32")


@shape
def lane_writes(size: int) -> Lines:
    read = "{t}a = call i32 @llvm.amdgcn.readlane(i32 {old}, i32 3)"
    return chain(size, read, "{new} = call i32 @llvm.amdgcn.writelane(i32 {t}a, i32 %n, i32 {old})")


@shape
def whole_wave_regions(size: int) -> Lines:
    return chain(
        size // 2,
        "{t}a = call i32 @llvm.amdgcn.set.inactive(i32 {old}, i32 0)",
        "{t}b = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 {t}a, i32 273, i32 15, i32 15, i1 false)",
        "{t}c = add i32 {t}a, {t}b",
        "{new} = call i32 @llvm.amdgcn.strict.wwm(i32 {t}c)",
    )


@shape
def assembly_statements(size: int) -> Lines:
    return chain(size, '{new} = call i32 asm sideeffect "v_xor_b32 $0, $1, $2", "=v,v,v"(i32 {old}, i32 %x)')


@shape
def atomics(size: int) -> Lines:
    return chain(size // 16, f"{{new}} = atomicrmw add {GLOBAL} %base, i32 {{old}} monotonic")


def product(result: str, left: str, right: str, addend: str) -> str:
    operands = f"<4 x half> {left}, <4 x half> {right}, <4 x float> {addend}, i32 0, i32 0, i32 0"
    return f"{result} = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16({operands})"


def matrix_products(size: int, accumulators: int, hint: str = "", in_loop: bool = False) -> Lines:
    """Each product has a load and some arithmetic of its own, for the scheduler to put between them."""
    count = max(size // 6, accumulators)
    yield from begin()
    yield "br label %loop\nloop:"
    for i in range(accumulators):
        sources = [("zeroinitializer", "entry"), (f"%m{count + i}", "loop")]
        yield phi(f"%m{i}", sources[: 1 + in_loop], "<4 x float>")
    yield "%v0 = add i32 %x, 1"
    for i in range(count):
        yield f"%a{i} = getelementptr <4 x half>, {GLOBAL} %p, i32 {i}"
        yield f"%b{i} = load <4 x half>, {GLOBAL} %a{i}"
        yield product(f"%m{i + accumulators}", f"%b{i}", f"%b{i // 2 * 2}", f"%m{i}")
        yield f"%w{i} = mul i32 %v{i}, %x"
        yield f"%v{i + 1} = xor i32 %w{i}, {i}"
    yield from (hint for _ in range(count if hint else 0))
    yield from test(0, "loop", "exit", uniform=True) if in_loop else ["br label %exit"]
    yield "exit:"
    yield from (keep(f"%m{count + i}", "<4 x float>") for i in range(accumulators))
    yield from end(f"%v{count}")


@shape_for("gfx942")
def matrix_run(size: int) -> Lines:
    return matrix_products(size, 8)


@shape_for("gfx942")
def matrix_loop(size: int) -> Lines:
    return matrix_products(size, 100, in_loop=True)


@shape_for("gfx942")
def matrix_accumulators(size: int) -> Lines:
    return matrix_products(size, min(size // 12, 2000), in_loop=True)


@shape_for("gfx942")
def matrix_groups(size: int) -> Lines:
    groups = (f"call void @llvm.amdgcn.sched.group.barrier(i32 {mask}, i32 1, i32 0)" for mask in (8, 32, 2))
    return matrix_products(size, 8, "\n".join(groups), in_loop=True)


@shape_for("gfx942")
def matrix_loops(size: int) -> Lines:
    """Many small loops hand 80 accumulators on."""
    kind, width = "<4 x float>", 80
    yield from begin()
    yield fetch("%h", "<4 x half>")
    held = ["zeroinitializer"] * width
    before = "entry"
    yield "br label %b0"
    count = size // 20
    for i in range(count):
        yield f"b{i}:"
        chosen = [(8 * i + j) % width for j in range(8)]
        yield from (phi(f"%a{i}.{j}", [(held[j], before), (f"%m{i}.{j}", f"b{i}")], kind) for j in chosen)
        for j in chosen:
            held[j] = f"%m{i}.{j}"
            yield product(held[j], "%h", "%h", f"%a{i}.{j}")
        yield from test(i, f"b{i}", f"b{i + 1}", uniform=True)
        before = f"b{i}"
    yield f"b{count}:"
    yield from (keep(value, kind) for value in held)
    yield from end("%x")
