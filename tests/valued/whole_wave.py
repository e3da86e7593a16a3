"""Whole-wave regions: from `set.inactive`, through work with all lanes on, to `strict.wwm`."""

from . import integer_math
from .accesses import write_access, write_atomic
from .calls import call, write_call
from .dpp import update_dpp
from .hints import through_assembly
from .integer_math import EXTREMES, LOGIC, ones
from .integers import write_arithmetic
from .operands import constant, pick, recent

NEIGHBOURS = (write_atomic, write_atomic, write_call, write_access, write_arithmetic)


def constant_in_all_lanes(b, x=None):
    value = constant(b, "i32", x)
    value.whole_wave = True
    return value


def set_inactive(b, value):
    """Its result diverges even if its operand does not. Assembly hides from a compiler which that is."""
    if not b.allows("set-inactive-of-uniform"):
        value = through_assembly(b, value)
    filler = constant(b, "i32", b.one_of(0, 0, -1, 7, None))

    def evaluate(active, column):
        return [x if lane in active else filler.at[0] for lane, x in enumerate(column)]

    text = f"call i32 @llvm.amdgcn.set.inactive({value}, {filler})"
    result = b.across_lanes("i32", text, [value], evaluate, whole_wave=True)
    if value.uniform:
        b.note("set-inactive-of-uniform")
    return result


def combine(b, x, y):
    op = b.one_of("add", "add", "add", "sub", "mul", *LOGIC, *EXTREMES)

    def one_lane(x, y):
        return None if None in (x, y) else integer_math.evaluate(op, 32, x, y)

    def evaluate(active, *columns):
        return list(map(one_lane, *columns))

    return b.across_lanes("i32", integer_math.spell(op, x, y), [x, y], evaluate, whole_wave=True)


def broadcast(b, value):
    lane = b.one_of(15, 31, b.wave_size - 1, b.dice.randrange(b.wave_size))
    text = f"call i32 @llvm.amdgcn.readlane({value}, i32 {lane})"
    return b.across_lanes(
        "i32", text, [value], lambda _, column: [column[lane]] * b.wave_size, whole_wave=True
    )


def step(b, values):
    last = values[-1]
    if b.processor.has_dpp and b.chance(0.7):
        old = constant_in_all_lanes(b, b.one_of(0, 0, -1)) if b.chance(0.8) else recent(b, values)
        other = update_dpp(b, old, last)
    elif b.chance(0.4):
        other = broadcast(b, last)
    else:
        other = constant_in_all_lanes(b) if b.chance(0.4) else b.dice.choice(values)
    return combine(b, *b.dice.sample([last, other], 2))


def leave_region(b, value):
    text = f"call i32 @llvm.amdgcn.strict.wwm({value})"
    b.across_lanes("i32", text, [value], lambda active, column: column)


def region(b, source, feature):
    """Writes a region, and yields between its parts so that others can be woven in."""
    values = [set_inactive(b, source)]
    if b.chance(0.2):
        values.append(combine(b, values[0], set_inactive(b, pick(b, "i32"))))
    for _ in range(b.one_of(1, 1, 2, 4, 6)):
        yield True
        values.append(step(b, values))
    if len(values) > 2 and b.chance(0.2):
        leave_region(b, b.dice.choice(values[1:-1]))
    leave_region(b, values[-1])
    b.note(feature)


def in_a_row(b):
    """Regions that may share their input, with other work between them."""
    source, count = pick(b, "i32"), b.one_of(1, 2, 2, 3)
    for k in range(count):
        if k and b.chance(0.7):
            b.attempt(b.one_of(*NEIGHBOURS))
        for _ in region(b, source, "whole-wave-in-a-row" if k else "whole-wave"):
            pass
        if b.chance(0.5):
            source = pick(b, "i32")


def woven(b):
    """Two regions at once, and unrelated work among their instructions."""
    unfinished = [region(b, source, "whole-wave-woven") for source in (pick(b, "i32"), pick(b, "i32"))]
    while unfinished:
        chosen = b.dice.choice(unfinished)
        if not next(chosen, False):
            unfinished.remove(chosen)
        if b.chance(0.15):
            b.attempt(b.one_of(*NEIGHBOURS))


def in_callee(b):
    """The callee must leave alone what its caller keeps in the lanes that are off."""
    b.require(b.processor.has_dpp)
    value = pick(b, "i32")
    body = [
        "%all = call i32 @llvm.amdgcn.set.inactive(i32 %a, i32 7)",
        "%mirrored = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 320, i32 15, i32 15, i1 false)",
        "%sum = add i32 %all, %mirrored",
        "%result = call i32 @llvm.amdgcn.strict.wwm(i32 %sum)",
        "ret i32 %result",
    ]

    def evaluate(active, column):
        filled = [x if lane in active else 7 for lane, x in enumerate(column)]
        pairs = [(x, filled[lane ^ 15]) for lane, x in enumerate(filled)]
        return [None if None in pair else sum(pair) & ones(32) for pair in pairs]

    b.across_lanes("i32", call(b, "i32", "add.mirrored", [value], body), [value], evaluate)
    b.note("whole-wave-in-callee")


def write_whole_wave(b):
    b.one_of(*[in_a_row] * 6, woven, woven, in_callee)(b)
