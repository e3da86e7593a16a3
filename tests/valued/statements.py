"""A program is a tree of statements, which can write themselves as IR and run for a list of lanes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from .errors import Undefined

NAME = re.compile(r"[%@][\w.]+")
MOST_ROUNDS = 12


@dataclass(eq=False)
class Value:
    ty: str
    name: str
    at: list
    """For each lane an int, a float or a Pointer, or None for poison and for what is not specified."""
    uniform: bool = False
    """A compiler can tell that the active lanes of a wave agree."""
    whole_wave: bool = False
    """`at` holds for the lanes that are off too."""

    def __str__(self):
        return f"{self.ty} {self.name}"

    @property
    def is_constant(self):
        return self.name[0] not in "%@"


@dataclass
class Wave:
    """One wave's part of a list of lanes. Its own lanes count from 0."""

    first: int
    size: int
    active: list

    def read(self, value):
        """The value in each lane of the wave, as far as it is known."""
        column = value.at[self.first : self.first + self.size]
        if value.whole_wave:
            return column
        active = set(self.active)
        return [x if lane in active else None for lane, x in enumerate(column)]


def waves_of(lanes, size):
    firsts = sorted({lane - lane % size for lane in lanes})
    return [Wave(first, size, [k - first for k in lanes if first <= k < first + size]) for first in firsts]


def split(condition, lanes):
    """The lanes for which the condition holds, and the others."""
    if any(condition.at[lane] is None for lane in lanes):
        raise Undefined
    return [k for k in lanes if condition.at[k]], [k for k in lanes if not condition.at[k]]


class Listing:
    def __init__(self):
        self.lines, self.label = [], "entry"

    def add(self, text):
        self.lines += [f"  {line}" for line in text.splitlines()]

    def start(self, label):
        self.label = label
        self.lines.append(f"{label}:")


class Block(list):
    """Statements in a row."""

    def write(self, listing):
        for statement in self:
            statement.write(listing)

    def run(self, lanes):
        for statement in self if lanes else ():
            statement.run(lanes)

    def walk(self):
        """Each statement and phi at any depth, with the list that holds it."""
        for statement in self:
            yield self, statement
            for phi in statement.phis:
                yield statement.phis, phi
            for block in statement.blocks:
                yield from block.walk()


@dataclass(eq=False)
class Instructions:
    """One instruction, or a few that stand and fall together."""

    text: str
    run: Callable
    result: Value | None = None
    features: list = field(default_factory=list)
    phis = blocks = ()

    def write(self, listing):
        listing.add(self.text)


@dataclass(eq=False)
class Phi:
    result: Value
    incoming: list
    features: list = field(default_factory=list)

    def spell(self, labels):
        pairs = (f"[{value.name}, %{label}]" for value, label in zip(self.incoming, labels, strict=True))
        return f"{self.result.name} = phi {self.result.ty} {', '.join(pairs)}"


def follow_edge(phis, edge, lanes, wave_size):
    """Gives all the phis their values at once. Whole-wave ones stand only where a wave goes one way."""
    for wave in waves_of(lanes, wave_size):
        columns = [wave.read(phi.incoming[edge]) for phi in phis]
        for phi, column in zip(phis, columns, strict=True):
            for lane in range(wave_size) if phi.result.whole_wave else wave.active:
                phi.result.at[wave.first + lane] = column[lane]


@dataclass(eq=False)
class Branch:
    """if (condition) blocks[0] else blocks[1], and then the phis."""

    name: str
    wave_size: int
    condition: Value
    blocks: list
    phis: list
    features: list = field(default_factory=list)

    def write(self, listing):
        listing.add(f"br {self.condition}, label %{self.name}.then, label %{self.name}.else")
        ends = []
        for side, block in zip(("then", "else"), self.blocks, strict=True):
            listing.start(f"{self.name}.{side}")
            block.write(listing)
            listing.add(f"br label %{self.name}.join")
            ends.append(listing.label)
        listing.start(f"{self.name}.join")
        for phi in self.phis:
            listing.add(phi.spell(ends))

    def run(self, lanes):
        for block, part in zip(self.blocks, split(self.condition, lanes), strict=True):
            block.run(part)
        self.join(lanes)

    def join(self, lanes):
        for edge, part in enumerate(split(self.condition, lanes)):
            follow_edge(self.phis, edge, part, self.wave_size)


@dataclass(eq=False)
class Loop:
    """do { the phis; blocks[0]; if (leave) break; blocks[1]; } while (repeat)"""

    name: str
    wave_size: int
    phis: list
    blocks: list = field(default_factory=list)
    leave: Value | None = None
    repeat: Value | None = None
    features: list = field(default_factory=list)

    def write(self, listing):
        head, rest, after = (f"{self.name}.{part}" for part in ("head", "rest", "after"))
        before = listing.label
        listing.add(f"br label %{head}")
        listing.start(head)
        place = len(listing.lines)
        self.blocks[0].write(listing)
        listing.add(f"br {self.leave}, label %{after}, label %{rest}" if self.leave else f"br label %{rest}")
        listing.start(rest)
        self.blocks[1].write(listing)
        listing.add(f"br {self.repeat}, label %{head}, label %{after}")
        listing.lines[place:place] = [f"  {phi.spell([before, listing.label])}" for phi in self.phis]
        listing.start(after)

    def staying(self, lanes):
        return split(self.leave, lanes)[1] if self.leave else lanes

    def run_round(self, edge, lanes):
        follow_edge(self.phis, edge, lanes, self.wave_size)
        self.blocks[0].run(lanes)
        lanes = self.staying(lanes)
        self.blocks[1].run(lanes)
        return lanes

    def run_later_rounds(self, lanes):
        for _ in range(MOST_ROUNDS):
            lanes = split(self.repeat, lanes)[0]
            if not lanes:
                return
            lanes = self.run_round(1, lanes)
        raise Undefined

    def run(self, lanes):
        self.run_later_rounds(self.run_round(0, lanes))
