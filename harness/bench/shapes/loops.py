"""Shapes of loops: with many exits or latches, nested deeply, or irreducible."""

import random

from harness.bench.shapes.writing import (
    GLOBAL,
    NEST_DEPTH,
    Lines,
    begin,
    end,
    fetch,
    keep,
    nests,
    phi,
    shape,
    test,
)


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


def exits(size: int, *leave: str, uniform_from: int | None = None, outer: bool = False) -> Lines:
    """One loop of many tests. Each has an exit of its own, which runs `leave` with {i} as its number."""
    count = size // (3 + len(leave))
    yield from begin()
    yield "br label %top\ntop:\nbr label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield from test(i, f"e{i}", f"b{(i + 1) % count}", uniform_from is not None and i >= uniform_from)
    for i in range(count):
        yield f"e{i}:"
        yield from (line.format(i=i, next=f"e{i + 1}") for line in leave)
    yield f"e{count}:\nbr label %exit\nexit:"
    yield from test("", "top" if outer else "last", "last")
    yield "last:"
    yield from end("%x")


@shape
def loop_exits(size: int) -> Lines:
    return exits(size, keep("{i}"), "br label %exit")


@shape
def loop_exits_with_values(size: int) -> Lines:
    return exits(size, keep("%l{i}"), "br label %exit")


@shape
def uniform_loop_exits(size: int) -> Lines:
    return exits(size, keep("%l{i}"), "br label %exit", uniform_from=0)


@shape
def one_divergent_exit(size: int) -> Lines:
    return exits(size, keep("%l{i}"), "br label %exit", uniform_from=1)


@shape
def inner_loop_exits(size: int) -> Lines:
    return exits(size, keep("%l{i}"), "br label %exit", outer=True)


@shape
def loop_returns(size: int) -> Lines:
    return exits(size, keep("%l{i}"), "ret void")


@shape
def loop_exits_fall_through(size: int) -> Lines:
    return exits(size, keep("{i}"), "br label %{next}")


@shape
def loop_exits_with_flags(size: int) -> Lines:
    return exits(size, "%r{i} = select i1 %c0, i32 %l{i}, i32 %l0", keep("%r{i}"), "br label %exit")


def to_one_block(size: int, target: str) -> Lines:
    count = size // 4
    values = [(f"%l{i}", f"b{i}") for i in range(count)]
    yield from begin()
    yield "br label %top\ntop:"
    yield phi("%v", [("%x", "entry"), (0, f"b{count}"), *(values if target == "top" else [])])
    yield f"{keep('%v')}\nbr label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield from test(i, target, f"b{i + 1}")
    yield f"b{count}:"
    yield from test(count, "top", "exit")
    yield "exit:"
    yield phi("%r", [(0, f"b{count}"), *(values if target == "exit" else [])])
    yield from end("%r")


@shape
def breaks(size: int) -> Lines:
    return to_one_block(size, "exit")


@shape
def continues(size: int) -> Lines:
    return to_one_block(size, "top")


@shape
def interpreter(size: int) -> Lines:
    """A loop round a divergent switch, a third of whose cases leave it."""
    count = size // 4
    yield from begin()
    yield "br label %top\ntop:"
    yield phi("%v", [("%x", "entry"), *((f"%w{i}", f"b{i}") for i in range(count) if i % 3)])
    yield fetch("%code")
    yield f"switch i32 %code, label %exit [{' '.join(f'i32 {i}, label %b{i}' for i in range(count))}]"
    for i in range(count):
        yield f"b{i}:\n%w{i} = mul i32 %v, {i + 3}\n{keep(f'%w{i}')}"
        yield "br label %top" if i % 3 else "br label %exit"
    yield "exit:"
    yield from end("%v")


@shape
def loop_after_loop(size: int) -> Lines:
    """What each makes is read after the last."""
    count = size // 4
    yield from begin()
    yield "br label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield from test(i, f"b{i}", f"b{i + 1}")
    yield f"b{count}:"
    yield from (keep(f"%l{i}") for i in range(count))
    yield from end("%x")


@shape
def loops_that_return(size: int) -> Lines:
    count = size // 8
    yield from begin()
    yield "br label %b0"
    for i in range(count):
        yield f"b{i}:"
        yield from test(i, f"e{i}", f"t{i}")
        yield f"e{i}:\n{keep(f'%l{i}')}\nret void\nt{i}:"
        yield from test(f"t{i}", f"b{i}", f"b{i + 1}")
    yield f"b{count}:"
    yield from end("%x")


def values_leave(size: int, uniform: bool, from_innermost: bool) -> Lines:
    """Nests with a value for each level, which are all read after the nest."""
    yield from begin()
    for names in nests(size, 6):
        for name in names:
            yield f"br label %head{name}\nhead{name}:\n{fetch(f'%a{name}')}"
        yield from (fetch(f"%b{name}") for name in names if from_innermost)
        for name in reversed(names):
            yield from test(name, f"head{name}", f"after{name}", uniform)
            yield f"after{name}:"
        yield from (keep(f"%b{name}" if from_innermost else f"%l{name}") for name in names)
    yield from end("%x")


@shape
def values_leave_nests(size: int) -> Lines:
    return values_leave(size, uniform=False, from_innermost=False)


@shape
def values_leave_uniform_nests(size: int) -> Lines:
    return values_leave(size, uniform=True, from_innermost=False)


@shape
def values_leave_innermost(size: int) -> Lines:
    return values_leave(size, uniform=False, from_innermost=True)


@shape
def values_enter_nests(size: int) -> Lines:
    """The innermost loop reads a value from each level."""
    yield from begin()
    for names in nests(size, 6):
        for name in names:
            yield f"br label %head{name}\nhead{name}:\n{fetch(f'%a{name}')}"
        yield from (keep(f"%a{name}") for name in names)
        for name in reversed(names):
            yield from test(name, f"head{name}", f"after{name}")
            yield f"after{name}:"
    yield from end("%x")


def jumps_out(size: int, target: str) -> Lines:
    """Nests with one more jump for each level: from that level out of the nest, or from the innermost."""
    yield from begin()
    for names in nests(size, 8):
        for name in names:
            yield f"br label %head{name}\nhead{name}:\n{keep(1)}"
            if not target:
                yield from test(f"a{name}", f"after{names[0]}", f"in{name}")
                yield f"in{name}:"
        for name in names if target else ():
            yield from test(f"a{name}", target + name, f"in{name}")
            yield f"in{name}:"
        for name in reversed(names):
            yield from test(name, f"head{name}", f"after{name}")
            yield f"after{name}:"
    yield from end("%x")


@shape
def each_level_leaves_nest(size: int) -> Lines:
    return jumps_out(size, "")


@shape
def breaks_to_each_level(size: int) -> Lines:
    return jumps_out(size, "after")


@shape
def continues_of_each_level(size: int) -> Lines:
    return jumps_out(size, "head")


@shape
def state_machine(size: int) -> Lines:
    """Each block goes to the next, or to any other."""
    count = size // 4
    draw = random.Random(size)
    yield from begin()
    yield "br label %b0"
    for i in range(count):
        yield f"b{i}:\n{keep(i)}"
        yield from test(i, f"b{draw.randrange(count)}", f"b{i + 1}")
    yield f"b{count}:"
    yield from end("%x")


@shape
def duffs_device(size: int) -> Lines:
    """A switch that jumps into a loop."""
    count = size // 4
    yield from begin()
    yield f"switch i32 %x, label %b0 [{' '.join(f'i32 {i}, label %b{i}' for i in range(1, count))}]"
    for i in range(count):
        yield f"b{i}:"
        yield phi(f"%v{i}", [(i, "entry"), (f"%w{(i - 1) % count}", f"b{i - 1}" if i else f"b{count}")])
        yield f"%w{i} = mul i32 %v{i}, %x\n{keep(f'%w{i}')}\nbr label %b{i + 1}"
    yield f"b{count}:"
    yield from test(0, "b0", "exit")
    yield "exit:"
    yield from end("%x")
