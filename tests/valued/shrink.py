"""Cuts a failing program down. After each edit it is run again, so it stays defined and its results known."""

import re
from collections import Counter
from dataclasses import replace

from .builds import Build
from .errors import Failure, Undefined
from .ir_types import is_pointer
from .judge import judge
from .operands import spell_input
from .statements import NAME, Branch, Instructions, Listing, Loop, Phi

DEFINITION = re.compile(r"(%[\w.]+) = ")


def text_of(statement):
    if isinstance(statement, Phi):
        return statement.spell(["edge"] * len(statement.incoming))
    listing = Listing()
    statement.write(listing)
    return "\n".join(listing.lines)


class Shrinker:
    def __init__(self, program, build, compiler, failure):
        self.program, self.build, self.compiler, self.failure = program, build, compiler, failure
        self.needed = set()

    def still_fails(self):
        try:
            self.program.run_again()
            judge(self.program, self.build, self.compiler)
        except Undefined:
            return False
        except Failure as failure:
            if failure.kind == self.failure.kind:
                self.failure = failure
                return True
        return False

    def unused(self):
        """The statements whose results nothing else uses, each with the list that holds it."""
        counts = Counter(NAME.findall(self.program.body_text()))
        for holder, statement in self.program.body.walk():
            text = text_of(statement)
            own = NAME.findall(text)
            if statement not in self.needed and all(
                counts[x] == own.count(x) for x in DEFINITION.findall(text)
            ):
                yield holder, statement

    def remove(self, candidates):
        """Removes as many of them as the failure allows, by halves."""
        candidates = [(holder, statement) for holder, statement in candidates if statement in holder]
        if not candidates:
            return
        saved = [(holder, list(holder)) for holder, _ in candidates]
        for holder, statement in candidates:
            holder.remove(statement)
        if self.still_fails():
            return
        for holder, statements in saved:
            holder[:] = statements
        if len(candidates) == 1:
            self.needed.add(candidates[0][1])
        else:
            self.remove(candidates[len(candidates) // 2 :])
            self.remove(candidates[: len(candidates) // 2])

    def remove_unused(self):
        while candidates := list(self.unused()):
            self.remove(candidates)

    def replace_by_input(self, holder, statement):
        """Loads what the statement computed last, which frees its operands."""
        value = statement.result
        if value is None or value.whole_wave or is_pointer(value.ty):
            return
        self.program.run_again()
        if value.uniform and len(set(value.at[: self.program.style.group_size])) > 1:
            return
        place = holder.index(statement)
        holder[place] = Instructions(spell_input(self.program.builder, value), lambda lanes: None)
        if self.still_fails():
            self.remove_unused()
        else:
            holder[place] = statement

    def break_cycle(self, phi):
        """A loop's phi and its next value keep each other alive."""
        before, phi.incoming = phi.incoming, [phi.incoming[0]] * 2
        if before != phi.incoming and not self.still_fails():
            phi.incoming = before

    def flatten(self, holder, construct):
        """Puts the statements of a branch or a loop in its place."""
        before, place = list(holder), holder.index(construct)
        holder[place : place + 1] = [statement for block in construct.blocks for statement in block]
        if not self.still_fails():
            holder[:] = before

    def simplify(self, holder, statement):
        if isinstance(statement, Instructions):
            self.replace_by_input(holder, statement)
        elif isinstance(statement, Loop):
            for phi in statement.phis:
                self.break_cycle(phi)
            self.remove_unused()
        if isinstance(statement, Branch | Loop) and not statement.phis and statement in holder:
            self.flatten(holder, statement)

    def simplify_build(self):
        default = Build("plain", self.build.level)
        for name, value in vars(default).items():
            before, self.build = self.build, replace(self.build, **{name: value})
            if self.build != before and not self.still_fails():
                self.build = before

    def shrink(self):
        self.simplify_build()
        self.remove_unused()
        for _ in range(2):
            for _, statement in reversed(list(self.program.body.walk())):
                holders = [holder for holder, other in self.program.body.walk() if other is statement]
                if holders:
                    self.simplify(holders[0], statement)
            self.needed.clear()
            self.remove_unused()
        self.simplify_build()


def shrink(program, build, compiler, failure):
    """Edits the program. Returns the build and the failure as they are in the end."""
    shrinker = Shrinker(program, build, compiler, failure)
    shrinker.shrink()
    return shrinker.build, shrinker.failure
