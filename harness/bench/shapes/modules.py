"""Shapes of whole modules: many kernels, functions, variables and debug locations."""

from collections.abc import Callable

from harness.bench.shapes.writing import (
    GLOBAL,
    LOCAL,
    Lines,
    arithmetic,
    begin,
    end,
    fetch,
    keep,
    shape,
    test,
)

MOST_FRAMES = 8000  # Half of what a lane's scratch holds.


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


def function(name: str, callees: list[str], work: str = "", attribute: str = "noinline") -> Lines:
    yield f"define internal i32 @{name}(i32 %v0) {attribute} {{\n{work}"
    yield from (f"%v{i + 1} = call i32 {callee}(i32 %v{i})" for i, callee in enumerate(callees))
    yield f"%r = mul i32 %v{len(callees)}, %v0\nret i32 %r\n}}"


def caller(name: str, callee: str, work: str = "") -> Lines:
    yield from begin(name)
    yield f"{work}\n%r = call i32 {callee}(i32 %x)"
    yield from end("%r")


def lds_variable(name: object, dwords: int = 1) -> str:
    return f"@lds{name} = internal addrspace(3) global [{dwords} x i32] poison, align 4"


def touch_lds(name: object) -> str:
    return f"store volatile i32 1, {LOCAL} @lds{name}"


def shared_chain(
    count: int,
    entered_at: Callable[[int], int],
    in_function: Callable[[int], str] = lambda _: "",
    in_kernel: Callable[[int], str] = lambda _: "",
    attribute: str = "noinline",
) -> Lines:
    """As many kernels as functions, each of which calls the one before it."""
    for i in range(count):
        yield from function(f"f{i}", [f"@f{i - 1}"] if i % MOST_FRAMES else [], in_function(i), attribute)
        yield from caller(f"k{i}", f"@f{entered_at(i)}", in_kernel(i))


@shape
def kernels_share_chain(size: int) -> Lines:
    return shared_chain(size // 10, lambda _: min(size // 10, MOST_FRAMES) - 1)


@shape
def kernels_enter_chain(size: int) -> Lines:
    return shared_chain(size // 10, lambda i: i)


@shape
def kernels_share_inlinable_chain(size: int) -> Lines:
    return shared_chain(size // 10, lambda i: i, attribute="")


@shape
def chain_shares_lds(size: int) -> Lines:
    yield lds_variable("")
    yield from shared_chain(size // 10, lambda i: i, lambda _: touch_lds(""))


@shape
def chain_of_lds_variables(size: int) -> Lines:
    count = size // 12
    yield from (lds_variable(i) for i in range(count))
    yield from shared_chain(count, lambda _: min(count, MOST_FRAMES) - 1, touch_lds)


@shape
def kernels_enter_chain_of_lds_variables(size: int) -> Lines:
    count = size // 12
    yield from (lds_variable(i) for i in range(count))
    yield from shared_chain(count, lambda i: i, touch_lds)


@shape
def kernels_add_lds_variables(size: int) -> Lines:
    """Each kernel has a variable of its own, beside the many that their callees share."""
    count = size // 14
    for i in range(count):
        yield f"{lds_variable(i)}\n{lds_variable(f'k{i}', 1 + i % 7)}"
    yield from shared_chain(
        count, lambda _: min(count, MOST_FRAMES) - 1, touch_lds, lambda i: touch_lds(f"k{i}")
    )


@shape
def kernels_share_lds(size: int) -> Lines:
    """One function touches many variables."""
    count = size // 10
    names = range(min(count, MOST_FRAMES))
    yield from (lds_variable(i) for i in names)
    yield from function("f", [], "\n".join(map(touch_lds, names)))
    for i in range(count):
        yield from caller(f"k{i}", "@f")


@shape
def kernel_pairs_share_lds(size: int) -> Lines:
    """Two kernels, far apart in the module, disagree on the address of each variable."""
    count = size // 20
    yield lds_variable("", 4)
    for i in range(count):
        yield lds_variable(i)
        yield from function(f"f{i}", [], touch_lds(i))
        yield from caller(f"k{i}", f"@f{i}")
    for i in reversed(range(count)):
        yield from caller(f"other{i}", f"@f{i}", touch_lds(""))


@shape
def kernels_call_through_table(size: int) -> Lines:
    count = size // 14
    yield lds_variable("")
    yield f"@table = addrspace(1) constant [{count} x ptr] [{', '.join(f'ptr @f{i}' for i in range(count))}]"
    choose = f"%a = getelementptr ptr, {GLOBAL} @table, i32 %n\n%f = load ptr, {GLOBAL} %a"
    for i in range(count):
        yield from function(f"f{i}", [], touch_lds(""))
        yield from caller(f"k{i}", "%f", choose)


@shape
def kernels_share_recursion(size: int) -> Lines:
    count = size // 10
    for i in range(count):
        yield from function(f"f{i}", [f"@f{(i + 1) % count}"])
        yield from caller(f"k{i}", f"@f{i}")


@shape
def kernels_share_one_body(size: int) -> Lines:
    """The input does not say whether to inline it."""
    yield "define internal i32 @f(i32 %x) {"
    yield from arithmetic(size // 2)
    yield f"ret i32 %v{size // 2}\n}}"
    for i in range(size // 20):
        yield from caller(f"k{i}", "@f")


@shape
def doubling_calls(size: int) -> Lines:
    """Each function calls the one before it twice."""
    count = min(size // 5, MOST_FRAMES)
    for run in range(size // (5 * count)):
        for i in range(count):
            yield from function(f"f{run}.{i}", [f"@f{run}.{i - 1}"] * (2 if i else 0), attribute="")
        yield from caller(f"k{run}", f"@f{run}.{count - 1}")


@shape
def many_callees(size: int) -> Lines:
    count = size // 4
    for i in range(count):
        yield from function(f"f{i}", [])
    yield from function("all", [f"@f{i}" for i in range(count)])
    yield from caller("k", "@all")


@shape
def values_across_calls(size: int) -> Lines:
    count = min(size // 3, 20_000)
    yield from function("f", [])
    yield from begin()
    for run in range(size // (3 * count)):
        yield from (f"%v{run}.{i} = call i32 @f(i32 {i})" for i in range(count))
        yield from (keep(f"%v{run}.{i}") for i in range(count))
    yield from end("%x")


@shape
def divergent_indirect_calls(size: int) -> Lines:
    yield from begin()
    for i in range(size // 16):
        yield f"{fetch(f'%f{i}', 'ptr')}\ncall void %f{i}(i32 %x)"
    yield from end("%x")


@shape
def inlined_early_returns(size: int) -> Lines:
    """Each function may return before it calls the next."""
    count = size // 7
    for i in range(count):
        yield f"define internal void @f{i}({GLOBAL} %p, i32 %n) alwaysinline {{"
        yield from test(0, "exit", "more")
        yield "more:"
        yield f"call void @f{i - 1}({GLOBAL} %p, i32 %n)" if i else keep(1)
        yield "br label %exit\nexit:\nret void\n}"
    yield from begin()
    yield f"call void @f{count - 1}({GLOBAL} %p, i32 %n)"
    yield from end("%x")


@shape
def linked_globals(size: int) -> Lines:
    count = size // 2
    for i in range(count):
        yield f"@g{i} = internal addrspace(1) global {GLOBAL} @g{(i + 1) % count}"
    yield from begin()
    yield from (keep(f"@g{i}", GLOBAL) for i in range(count))
    yield from end("%x")


def located(size: int, node: Callable[[int], str]) -> Lines:
    """Instruction i has the location !{2 * i + 12}. `node(i)` defines it, and perhaps the one before."""
    count = size // 2
    yield from (line.replace(") {", ") !dbg !3 {") for line in begin())
    yield "%v0 = add i32 %x, 1"
    yield from (f"%v{i + 1} = mul i32 %v{i}, %v{i}, !dbg !{2 * i + 12}" for i in range(count))
    yield from end(f"%v{count}")
    yield "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}"
    yield "!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)"
    yield '!1 = !DIFile(filename: "a.c", directory: ".")\n!2 = !{i32 2, !"Debug Info Version", i32 3}'
    yield '!3 = distinct !DISubprogram(name: "k", file: !1, unit: !0, type: !4, spFlags: DISPFlagDefinition)'
    yield "!4 = !DISubroutineType(types: !{})"
    yield "!9 = distinct !DILexicalBlock(scope: !3, file: !1)\n!10 = !DILocation(line: 1, scope: !3)"
    yield from map(node, range(count))


@shape
def inlined_locations(size: int) -> Lines:
    return located(
        size, lambda i: f"!{2 * i + 12} = !DILocation(line: {i + 2}, scope: !3, inlinedAt: !{2 * i + 10})"
    )


def located_in(size: int, scope: Callable[[int], str]) -> Lines:
    return located(
        size,
        lambda i: (
            f"!{2 * i + 11} = {scope(i)}\n!{2 * i + 12} = !DILocation(line: {i + 2}, scope: !{2 * i + 11})"
        ),
    )


@shape
def nested_scopes(size: int) -> Lines:
    return located_in(size, lambda i: f"distinct !DILexicalBlock(scope: !{2 * i + 9}, file: !1)")


@shape
def many_files(size: int) -> Lines:
    file = '!DIFile(filename: "{}.h", directory: ".")'
    return located_in(
        size, lambda i: f"!DILexicalBlockFile(scope: !3, file: {file.format(i)}, discriminator: 0)"
    )
