"""The file of figures that the quality gate compares with, and that comparison."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.common.launch import LATENCIES
from harness.common.process import Failure

FIGURES = (
    "instructions",
    "issued",
    "vgprs",
    "agprs",
    "sgprs",
    "scratch",
    *(f"cycles@{n}" for n in LATENCIES),
)
MARGIN_PERCENT = 2
REFRESH = "scripts/harness quality --refresh"

Table = dict[str, list[int]]  # each kernel's FIGURES; less is better in all


class Change(NamedTuple):
    kernel: str
    figure: str
    before: int
    after: int

    @property
    def is_loss(self) -> bool:
        return self.after > self.before

    def __str__(self) -> str:
        share = f" ({self.after / self.before - 1:+.1%})" if self.before else ""
        verdict = "LOSS" if self.is_loss else "GAIN"
        return f"{verdict} {self.kernel}: {self.figure} went from {self.before} to {self.after}{share}"


def changes(baseline: Table, measured: Table) -> Iterator[Change]:
    """Those beyond the margin, in kernels that both have."""
    for kernel in sorted(baseline.keys() & measured.keys()):
        for figure, before, after in zip(FIGURES, baseline[kernel], measured[kernel], strict=True):
            if 100 * abs(after - before) > MARGIN_PERCENT * before:
                yield Change(kernel, figure, before, after)


def read_table(file: Path) -> Table:
    table = {}
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if words := line.partition("#")[0].split():
            kernel, *figures = words
            if kernel in table or len(figures) != len(FIGURES) or not all(map(str.isdecimal, figures)):
                raise Failure(f"{file}:{number}: expected a new kernel's name and {len(FIGURES)} counts")
            table[kernel] = [int(figure) for figure in figures]
    return table


def write_table(table: Table, file: Path) -> None:
    """The columns have fixed widths, so that a kernel's change touches only its own line."""
    lines = [f"# Written by `{REFRESH}`, whose --help explains the columns."]
    for kernel, cells in [("# kernel", FIGURES), *sorted(table.items())]:
        columns = (f"{cell:>{max(len(name), 7)}}" for name, cell in zip(FIGURES, cells, strict=True))
        lines.append(" ".join([f"{kernel:36}", *columns]))
    file.write_text("\n".join(lines) + "\n")
