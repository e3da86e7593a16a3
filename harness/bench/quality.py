"""The quality gate: compare the code for our own kernels with tests/quality/baseline.txt.

It fails if any figure of any kernel has grown by more than 2%, if a kernel is missing from either side, or if
a kernel is refused, faults or gives other results than llc's code, as `replay` judges them. Gains of more
than 2% are listed and pass.

  instructions  in the kernel's code
  issued        instructions that the launch runs, those of callees too, hints apart
  vgprs, agprs, sgprs
  scratch       bytes for each lane
  cycles@N      estimated for the launch, where memory takes N cycles
"""

from argparse import ArgumentParser
from pathlib import Path

from harness.bench.baseline import MARGIN_PERCENT, REFRESH, Table, changes, read_table, write_table
from harness.bench.replay import Replay, replay
from harness.common.options import add_filter, add_flag
from harness.common.paths import ROOT
from harness.common.process import Failure
from harness.kernels.workloads import Workload, opencl_workloads, tuned_workloads

# One each of GCN, CDNA and RDNA 2 to 4.
OPENCL_PROCESSORS = ("gfx906", "gfx942", "gfx1030", "gfx1100", "gfx1201")


def figures_of(done: Replay) -> list[int]:
    resources = [done.statistics[key] for key in ("vgprs", "agprs", "sgprs", "scratch_bytes")]
    return [done.statistics["instructions"], done.ours.instructions_issued, *resources, *done.ours.cycles]


def measure(workloads: list[Workload], flags: list[str]) -> Table:
    """Reports the kernels that fail, and leaves them out."""
    table = {}
    for workload in workloads:
        try:
            table[workload.name] = figures_of(replay(workload, flags))
        except Failure as failure:
            print(f"FAIL {workload.name}: {failure}", flush=True)
    return table


def report(baseline: Table, measured: Table, names: set[str]) -> bool:
    """Prints what has changed, and tells whether the baseline still holds."""
    unmatched = sorted(names ^ baseline.keys())
    for name in unmatched:
        print(f"MISSING {name}: {'not in the baseline' if name in names else 'only in the baseline'}")
    found = sorted(changes(baseline, measured), key=lambda change: change.is_loss)
    for change in found:
        print(change)
    worse, better = ({change.kernel for change in found if change.is_loss == side} for side in (True, False))
    print(
        f"{len(names)} launches: {len(names) - len(measured)} failed, {len(unmatched)} missing, "
        f"{len(worse)} worse and {len(better)} better by more than {MARGIN_PERCENT}% in some figure"
    )
    return not unmatched and not worse


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("--refresh", action="store_true", help="write the figures, unless a kernel fails")
    parser.add_argument("--baseline", type=Path, default=ROOT / "tests/quality/baseline.txt", metavar="FILE")
    add_filter(parser, "launches")
    add_flag(parser)
    options = parser.parse_args(words)

    workloads = [each for processor in OPENCL_PROCESSORS for each in opencl_workloads(processor)]
    workloads = [each for each in workloads + tuned_workloads() if options.filter.search(each.name)]
    if not workloads:
        parser.error("no launch matches the filter")
    whole = {} if options.refresh and not options.baseline.exists() else read_table(options.baseline)
    baseline = {name: row for name, row in whole.items() if options.filter.search(name)}

    measured = measure(workloads, options.flag)
    holds = report(baseline, measured, {workload.name for workload in workloads})
    if len(measured) < len(workloads):
        return 1
    if options.refresh:
        kept = {name: row for name, row in whole.items() if name not in baseline}
        write_table(kept | measured, options.baseline)
        print(f"Wrote {options.baseline}")
        return 0
    if not holds:
        print(f"If that is intended, run `{REFRESH}` and say why in the commit.")
    elif any(changes(baseline, measured)):
        print(f"GAIN: run `{REFRESH}`, so that the gate keeps what was gained.")
    return 0 if holds else 1
