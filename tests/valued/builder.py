"""Writes statements at the end of a program, and runs each at once for the lanes that get there."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass, field, fields

from .errors import Undefined
from .ir_types import is_pointer
from .memory import Memory
from .statements import NAME, Block, Instructions, Value, waves_of

SLOT = 16  # The bytes that each lane has for one input or output.


@dataclass
class Scope:
    """What the next statement may use, oldest first."""

    values: list = field(default_factory=list)
    pointers: list = field(default_factory=list)
    operations: list = field(default_factory=list)
    indices: list = field(default_factory=list)
    arrays: list = field(default_factory=list)
    tables: list = field(default_factory=list)

    def copy(self):
        return Scope(*(list(getattr(self, member.name)) for member in fields(self)))


class Builder:
    def __init__(self, dice, style):
        self.dice, self.style = dice, style
        self.processor, self.wave_size, self.group_size = style.processor, style.wave_size, style.group_size
        self.lane_count = -(-self.group_size // self.wave_size) * self.wave_size
        self.lanes = list(range(self.group_size))
        self.block, self.scope, self.memory = Block(), Scope(), Memory()
        self.depth = self.loop_depth = 0
        self.numbers, self.slots = itertools.count(1), itertools.count()
        self.used = set()
        self.inputs = bytearray()
        self.arguments = []  # Values, each with its bytes.
        self.allocas, self.globals = {}, {}  # Their definitions, by name.
        self.lds_bytes = 0
        self.roots = {}  # A pointer to each object, by its name.
        self.id = Value("i32", "%tid", list(range(self.lane_count)))

    def chance(self, probability):
        return self.dice.random() < probability

    def one_of(self, *choices):
        return self.dice.choice(choices)

    def require(self, condition):
        if not condition:
            raise Undefined

    def allows(self, feature):
        return feature not in self.style.without

    def note(self, feature, statement=None):
        """Says what the last statement is an instance of."""
        self.require(self.allows(feature))
        (statement or self.block[-1]).features.append(feature)

    def new_value(self, ty, **properties):
        return Value(ty, f"%v{next(self.numbers)}", [None] * self.lane_count, **properties)

    def same_everywhere(self, ty, name, x):
        return Value(ty, name, [x] * self.lane_count, uniform=True)

    def add(self, text, run=lambda lanes: None, result=None):
        if self.chance(self.style.hint_rate):
            self.block.append(Instructions(self.dice.choice(self.style.hints), lambda lanes: None))
            self.block[-1].features.append("hint")
        self.used.update(NAME.findall(text.partition(" = ")[2] if result else text))
        self.block.append(Instructions(text, run, result))
        run(self.lanes)

    def define(self, result, text, run, offer=True):
        """Adds an instruction with a result. Later statements may pick that, if it is offered."""
        self.add(f"{result.name} = {text}", run, result)
        if offer and not is_pointer(result.ty):
            self.scope.values.append(result)
        return result

    def compute(self, ty, text, operands, function, flags=None, risk=0.0, sees_poison=False):
        """Adds an instruction that works lane by lane, and gives poison for poison unless it sees that.

        `flags` has a test for each flag that may follow the opcode. One that fails here is written with the
        probability `risk`, and gives poison in those lanes.
        """
        result = self.new_value(ty, uniform=all(operand.uniform for operand in operands))
        chosen = self.choose_flags(flags, operands, risk) if flags else {}

        def run(lanes):
            for lane in lanes:
                row = [operand.at[lane] for operand in operands]
                x = function(*row) if sees_poison or None not in row else None
                result.at[lane] = x if x is not None and all(test(*row) for test in chosen.values()) else None

        opcode, rest = text.split(" ", 1)
        return self.define(result, " ".join([opcode, *chosen, rest]), run)

    def choose_flags(self, flags, operands, risk):
        rows = [[operand.at[lane] for operand in operands] for lane in self.lanes]
        known = [row for row in rows if None not in row]
        return {
            flag: test
            for flag, test in flags.items()
            if self.chance(0.7 if all(test(*row) for row in known) else risk)
        }

    def intrinsic(self, ty, name, operands, function, immediates=""):
        text = f"call {ty} @llvm.{name}({', '.join(map(str, operands))}{immediates})"
        return self.compute(ty, text, operands, function)

    def across_lanes(self, ty, text, operands, function, offer=True, **properties):
        """Adds an instruction that sees the whole wave.

        `function` gets the active lanes and each operand's column of values, and returns the result's.
        """
        result = self.new_value(ty, **properties)

        def run(lanes):
            for wave in waves_of(lanes, self.wave_size):
                columns = [wave.read(operand) for operand in operands]
                column = function(wave.active, *columns)
                for lane in range(wave.size) if result.whole_wave else wave.active:
                    result.at[wave.first + lane] = column[lane]

        return self.define(result, text, run, offer and not result.whole_wave)

    def output(self, value):
        """Stores the value where it will be compared."""
        slot = next(self.slots)

        def run(lanes):
            for lane in lanes:
                self.memory.put(self.memory.outputs, (slot, lane), (value.ty, value.name, value.at[lane]))

        offset = slot * SLOT * self.group_size
        address = f"%out{slot} = getelementptr i8, ptr addrspace(1) %out.mine, i64 {offset}"
        self.add(f"{address}\nstore {value}, ptr addrspace(1) %out{slot}", run)

    def attempt(self, write):
        """Takes back all that `write` did if it turns out to be undefined."""
        block, length, scope, mark = self.block, len(self.block), self.scope.copy(), self.memory.mark()
        try:
            write(self)
        except Undefined:
            del block[length:]
            self.scope = scope
            self.memory.roll_back(mark)

    def write_statements(self, count):
        writers, weights = zip(*self.style.weights.items(), strict=True)
        for _ in range(count):
            self.attempt(self.dice.choices(writers, weights)[0])

    def output_unused(self, first):
        """Keeps alive the values of the scope from this index on."""
        for value in self.scope.values[first:]:
            if value.name not in self.used or self.chance(0.03):
                self.output(value)

    @contextmanager
    def nested(self, lanes, in_loop=False):
        """Gives a new block for some lanes. With none, it is written for all and its run forgotten."""
        outer = self.block, self.lanes, self.depth, self.loop_depth
        mark = self.memory.mark()
        self.block, self.lanes = Block(), lanes or self.lanes
        self.depth += 1
        self.loop_depth += in_loop
        try:
            yield self.block
        finally:
            self.block, self.lanes, self.depth, self.loop_depth = outer
            if not lanes:
                self.memory.roll_back(mark)

    @contextmanager
    def own_scope(self):
        outer, self.scope = self.scope, self.scope.copy()
        try:
            yield
        finally:
            self.scope = outer
