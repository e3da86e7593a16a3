"""Branches and loops, uniform and divergent, with phis of values, pointers and lane tables."""

from dataclasses import replace

from .addresses import element_pointer
from .integers import binary, comparison, condition, icmp, resize
from .ir_types import width
from .lane_tables import read_table, table_or_start, table_type, write_lane
from .operands import constant, integer_type, pick, pick_or_hole, pick_uniform, type_in_scope
from .statements import Branch, Loop, Phi, follow_edge, split

MOST_DEPTH, MOST_LOOP_DEPTH = 3, 2


def carries_table(b, uniform):
    return uniform and b.allows("writelane-phi") and b.chance(b.style.table_phi_rate)


def add_construct(b, construct, feature, *conditions):
    b.block.append(construct)
    b.used.update(value.name for phi in construct.phis for value in phi.incoming)
    b.used.update(value.name for value in conditions if value)
    b.note(feature)


def write_branch(b):
    b.require(b.depth < MOST_DEPTH)
    if b.chance(0.3):
        taken = comparison(b, pick_uniform)
    else:
        taken = pick(b, "i1") if b.chance(0.4) else condition(b)
    phis = [Phi(b.new_value(type_in_scope(b)), []) for _ in range(b.dice.randint(0, 3))]
    tables = []
    if carries_table(b, taken.uniform):
        start = table_or_start(b, table_type(b))
        tables.append(Phi(b.new_value(start.ty, whole_wave=True), [], ["writelane-phi"]))
    blocks = []
    for lanes in split(taken, b.lanes):
        with b.nested(lanes) as block, b.own_scope():
            first = len(b.scope.values)
            b.write_statements(b.one_of(0, 0, 1, 2, 6))
            if b.chance(0.5):
                b.output_unused(first)
            for phi in phis:
                phi.incoming.append(pick_or_hole(b, phi.result.ty))
            for phi in tables:
                phi.incoming.append(write_lane(b, start) if b.chance(0.7) else start)
        blocks.append(block)
    branch = Branch(f"if{next(b.numbers)}", b.wave_size, taken, blocks, phis + tables)
    branch.join(b.lanes)
    add_construct(b, branch, "uniform-branch" if taken.uniform else "divergent-branch", taken)
    b.scope.values += [phi.result for phi in phis]
    for phi in tables:
        offer_table(b, phi.result)


def offer_table(b, table):
    b.scope.tables.append(table)
    b.attempt(lambda b: read_table(b, table))


def loop_bounds(b, stride, source):
    """A counter's first value and its limit, often either side of a power of two."""
    ty, rounds = integer_type(b), b.one_of(1, 2, 3, 4, 5, 9)
    edge = b.one_of(0, 1 << width(ty) - 1, 1 << 32, 1 << 31)
    if b.chance(0.6):
        begin = constant(b, ty, b.one_of(0, 0, edge - rounds * stride, edge - stride, edge))
    else:
        begin = source(b, ty)
    if begin.is_constant and b.chance(0.7):
        return begin, constant(b, ty, begin.at[0] + rounds * stride)
    rounds = binary(b, "add", binary(b, "and", source(b, ty), 3), 1)
    return begin, binary(b, "add", begin, binary(b, "mul", rounds, stride))


class LoopWriter:
    def __init__(self, b):
        self.b, self.source = b, pick_uniform if b.chance(0.3) else pick
        self.stride = b.one_of(1, 1, 1, -1, 2, 4, -3, 16)
        begin, self.end = loop_bounds(b, self.stride, self.source)
        self.counter = self.new_phi(begin, uniform=begin.uniform)
        self.values = [self.new_phi(pick_or_hole(b, type_in_scope(b))) for _ in range(b.dice.randint(0, 3))]
        self.pointers, self.tables = [], []
        if b.scope.pointers and b.chance(0.5):
            self.pointers.append(self.new_phi(b.dice.choice(b.scope.pointers)))
        if carries_table(b, begin.uniform and self.end.uniform):
            self.source = pick_uniform
            self.tables.append(self.new_phi(table_or_start(b, table_type(b)), whole_wave=True))
            self.tables[0].features.append("writelane-loop")
        phis = [self.counter, *self.values, *self.pointers, *self.tables]
        self.loop = Loop(f"loop{next(b.numbers)}", b.wave_size, phis)

    def new_phi(self, start, **properties):
        return Phi(self.b.new_value(start.ty, **properties), [start])

    def write_head(self):
        b, counter = self.b, self.counter.result
        b.scope.values += [phi.result for phi in (self.counter, *self.values)]
        b.scope.pointers += [phi.result for phi in self.pointers]
        b.scope.tables += [phi.result for phi in self.tables]
        b.write_statements(b.one_of(0, 2, 6))
        for phi in self.tables:
            lane = binary(b, "and", resize(b, counter, "i32"), b.wave_size - 1)
            phi.incoming.append(write_lane(b, phi.result, lane))
        if b.chance(0.4):
            self.loop.leave = condition(b) if self.source is pick else comparison(b, pick_uniform)
        elif b.chance(0.3):
            self.loop.leave = icmp(b, "eq", counter, self.end)

    def write_rest(self):
        b, first = self.b, len(self.b.scope.values)
        b.write_statements(b.one_of(0, 2, 5))
        b.output_unused(first)
        self.counter.incoming.append(binary(b, "add", self.counter.result, self.stride))
        for phi in self.values:
            phi.incoming.append(pick(b, phi.result.ty))
        for phi in self.pointers:
            phi.incoming.append(element_pointer(b, phi.result, b.one_of(1, -1), b.one_of(1, 4)))
        predicate = b.one_of("ne", "ne", *(("slt", "ult") if self.stride > 0 else ("sgt", "ugt")))
        self.loop.repeat = icmp(b, predicate, self.counter.incoming[1], self.end)

    def write(self):
        """What the head makes can be used after the loop."""
        b, loop = self.b, self.loop
        before = b.scope.copy()
        follow_edge(loop.phis, 0, b.lanes, b.wave_size)
        with b.nested(b.lanes, in_loop=True) as head:
            self.write_head()
        staying = loop.staying(b.lanes)
        with b.nested(staying, in_loop=True) as rest, b.own_scope():
            self.write_rest()
        loop.blocks = [head, rest]
        loop.run_later_rounds(staying)
        uniform = loop.repeat.uniform and (loop.leave is None or loop.leave.uniform)
        add_construct(b, loop, "uniform-loop" if uniform else "divergent-loop", loop.leave, loop.repeat)
        if not uniform:  # Lanes leave in different rounds, each with the values of its own last one.
            b.scope.tables = before.tables
            made = b.scope.values[len(before.values) :]
            b.scope.values = before.values + [replace(value, uniform=False) for value in made]
            b.scope.operations, b.scope.indices = before.operations, before.indices
        for phi in self.tables:
            offer_table(b, phi.incoming[1])


def write_loop(b):
    b.require(b.depth < MOST_DEPTH and b.loop_depth < MOST_LOOP_DEPTH)
    LoopWriter(b).write()
