"""Shapes of control flow that has no loop."""

import random

from harness.bench.shapes.writing import GLOBAL, NEST_DEPTH, Lines, begin, end, fetch, keep, phi, shape, test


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
def sparse_switch_to_two_targets(size: int) -> Lines:
    """Each comparison takes the selector as a tuple, and that is live in every other block."""
    yield from begin()
    cases = " ".join(f"i64 {3 * i * i}, label %b{i % 2}" for i in range(size // 4))
    yield f"%w = zext i32 %x to i64\nswitch i64 %w, label %exit [{cases}]"
    yield from (f"b{i}:\n{keep(i)}\nbr label %exit" for i in range(2))
    yield "exit:"
    yield from end("%x")


def fall_through(size: int, selector: str, breaks: bool = False) -> Lines:
    count = size // (7 if breaks else 4)
    yield from begin()
    yield f"switch i32 {selector}, label %b0 [{' '.join(f'i32 {i}, label %b{i}' for i in range(1, count))}]"
    for i in range(count):
        yield f"b{i}:"
        yield phi(f"%v{i}", [(i, "entry"), (f"%w{i - 1}", f"b{i - 1}")][: 1 + (i > 0)])
        yield f"%w{i} = mul i32 %v{i}, %n"
        yield keep(f"%w{i}")
        yield from test(i, "exit", f"b{i + 1}") if breaks else [f"br label %b{i + 1}"]
    yield f"b{count}:\nbr label %exit\nexit:"
    yield from end("%x")


@shape
def divergent_fall_through(size: int) -> Lines:
    return fall_through(size, "%x")


@shape
def uniform_fall_through(size: int) -> Lines:
    return fall_through(size, "%n")


@shape
def fall_through_or_break(size: int) -> Lines:
    return fall_through(size, "%x", breaks=True)


@shape
def uniform_fall_through_or_break(size: int) -> Lines:
    return fall_through(size, "%n", breaks=True)


def cleanups(size: int, reverse: bool, uniform: bool = False, kind: str = "i32") -> Lines:
    """Each test may jump into a chain of blocks that fall through, as C's `goto fail` does."""
    count = size // 7
    order = list(range(count))[:: -1 if reverse else 1]
    yield from begin()
    yield "br label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield from test(i, f"e{i}", f"b{i + 1}", uniform)
    yield f"b{count}:"
    before, value = f"b{count}", "0"
    for i in order:
        yield f"br label %e{i}\ne{i}:"
        yield phi(f"%v{i}", [(value, before), (f"%l{i}" if kind == "i32" else i % 2, f"b{i}")], kind)
        yield keep(f"%v{i}", kind)
        before, value = f"e{i}", f"%v{i}"
    yield from end("%x")


@shape
def nested_cleanups(size: int) -> Lines:
    return cleanups(size, reverse=True)


@shape
def crossed_cleanups(size: int) -> Lines:
    return cleanups(size, reverse=False)


@shape
def uniform_crossed_cleanups(size: int) -> Lines:
    return cleanups(size, reverse=False, uniform=True)


@shape
def crossed_cleanups_of_flags(size: int) -> Lines:
    return cleanups(size, reverse=False, kind="i1")


def guarded(size: int, guard_first: bool, returns: bool) -> Lines:
    """A chain of tests, each with a block of its own that then leaves the chain."""
    count = size // 6
    yield from begin()
    yield "br label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield from test(i, f"t{i}", f"b{i + 1}") if guard_first else test(i, f"b{i + 1}", f"t{i}")
        yield f"t{i}:"
        yield keep(f"%l{i}")
        yield "ret void" if returns else "br label %exit"
    yield f"b{count}:\nbr label %exit\nexit:"
    yield phi("%r", [(0, f"b{count}"), *((f"%l{i}", f"t{i}") for i in range(0 if returns else count))])
    yield from end("%r")


@shape
def else_ifs(size: int) -> Lines:
    return guarded(size, guard_first=True, returns=False)


@shape
def ifs_with_elses(size: int) -> Lines:
    return guarded(size, guard_first=False, returns=False)


@shape
def early_returns(size: int) -> Lines:
    return guarded(size, guard_first=True, returns=True)


@shape
def late_returns(size: int) -> Lines:
    return guarded(size, guard_first=False, returns=True)


@shape
def assertions(size: int) -> Lines:
    yield from begin()
    for i in range(size // 5):
        yield from test(i, f"b{i}", f"t{i}")
        yield f"t{i}:\ncall void @llvm.trap()\nunreachable\nb{i}:"
    yield from end("%x")


@shape
def jumps_ahead(size: int) -> Lines:
    """Each block goes to the next, or to any later one."""
    count = size // 5
    draw = random.Random(size)
    targets = [draw.randrange(i + 2, count + 2) for i in range(count)]
    sources = [[("%x", "entry")]] + [[(f"%l{i}", f"b{i}")] for i in range(count)] + [[("%x", f"b{count}")]]
    for i, target in enumerate(targets):
        sources[target].append((f"%v{i}", f"b{i}"))
    yield from begin()
    yield "br label %b0"
    for i in range(count + 2):
        yield f"b{i}:"
        yield phi(f"%v{i}", sources[i])
        yield keep(f"%v{i}")
        if i <= count:
            yield from test(i, f"b{targets[i]}", f"b{i + 1}") if i < count else [f"br label %b{i + 1}"]
    yield from end("%x")


@shape
def switch_after_switch(size: int) -> Lines:
    """Each case of one switch goes on to one of two cases of the next."""
    count = size // 7
    yield from begin()
    yield f"switch i32 %x, label %a0 [{' '.join(f'i32 {i}, label %a{i}' for i in range(1, count))}]"
    for i in range(count):
        yield f"a{i}:"
        yield from test(i, f"b{i}", f"b{(i + count // 2) % count}")
        yield f"b{i}:"
        yield keep(i)
        yield "br label %exit"
    yield "exit:"
    yield from end("%x")


@shape
def shared_cases(size: int) -> Lines:
    """Many cases lead to few blocks, which have phis."""
    yield from begin()
    cases = " ".join(f"i32 {3 * i}, label %b{i % 3}" for i in range(size // 2))
    yield f"switch i32 %x, label %exit [{cases}]"
    for i in range(3):
        yield f"b{i}:\n{keep(i)}\nbr label %exit"
    yield "exit:"
    yield phi("%r", [("%n", "entry"), *((i, f"b{i}") for i in range(3))])
    yield from end("%r")


@shape
def small_ifs(size: int) -> Lines:
    """Each is cheap enough to become a select."""
    count = size // 5
    yield from begin()
    yield "br label %b0\nb0:\n%v0 = add i32 %x, 1"
    for i in range(count):
        yield f"%c{i} = icmp ult i32 %v{i}, {i * 7919 + 5}"
        yield f"br i1 %c{i}, label %t{i}, label %b{i + 1}"
        yield f"t{i}:\n%w{i} = mul i32 %v{i}, %x\nbr label %b{i + 1}\nb{i + 1}:"
        yield phi(f"%v{i + 1}", [(f"%v{i}", f"b{i}"), (f"%w{i}", f"t{i}")])
    yield from end(f"%v{count}")


def used_at_end(size: int, uniform: bool) -> Lines:
    """Each of a chain of `if`s leaves a value that only the last block reads."""
    count = size // 7
    yield from begin()
    yield "br label %b0\nb0:"
    for i in range(count):
        yield from test(i, f"t{i}", f"b{i + 1}", uniform)
        yield f"t{i}:\n{fetch(f'%w{i}')}\nbr label %b{i + 1}\nb{i + 1}:"
        yield phi(f"%v{i}", [(0, f"b{i}"), (f"%w{i}", f"t{i}")])
    yield from (keep(f"%v{i}") for i in range(count))
    yield from end("%x")


@shape
def values_of_ifs(size: int) -> Lines:
    return used_at_end(size, uniform=False)


@shape
def values_of_uniform_ifs(size: int) -> Lines:
    return used_at_end(size, uniform=True)
