"""The named figures that end a report, and the bounds that --need puts on them."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Need(NamedTuple):
    figure: str
    at_least: bool
    bound: float

    def holds(self, figures: Mapping[str, float]) -> bool:
        if self.figure not in figures:
            return False
        return figures[self.figure] >= self.bound if self.at_least else figures[self.figure] <= self.bound


def add_need(parser: ArgumentParser) -> None:
    def need(text: str) -> Need:
        parts = re.fullmatch(r"(\w+)([<>])=(\d+\.?\d*)", text)
        if not parts:
            raise ArgumentTypeError(f"{text} is not FIGURE<=N or FIGURE>=N")
        return Need(parts[1], parts[2] == ">", float(parts[3]))

    text = "exit with 1 unless this, or FIGURE>=N, holds for a figure of the last line"
    parser.add_argument("--need", action="append", default=[], type=need, metavar="FIGURE<=N", help=text)


def shown(figures: Mapping[str, float]) -> str:
    return " ".join(
        f"{name}={value:{'d' if isinstance(value, int) else '.3g'}}" for name, value in figures.items()
    )


def conclude(figures: Mapping[str, float], needs: Sequence[Need]) -> bool:
    """Prints the figures last, and tells whether they meet the needs."""
    unmet = [need for need in needs if not need.holds(figures)]
    for need in unmet:
        print(f"FAIL needs {need.figure}{'>' if need.at_least else '<'}={need.bound:g}")
    print(shown(figures))
    return not unmet


def scratch_ratio(pairs: Iterable[tuple[int, int]]) -> float:
    """Of the sums of the two sides' bytes, with one added to each, since either may be zero."""
    ours, theirs = map(sum, zip((1, 1), *pairs, strict=True))
    return ours / theirs
