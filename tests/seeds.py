"""The command line and the loop that the packages `indexed` and `pipelines` share."""

import argparse
from collections import Counter
from pathlib import Path
from typing import NamedTuple


class Trial(NamedTuple):
    complaint: str
    source: str
    options: list[str]
    features: set[str]


def make_parser(name, description, processors):
    parser = argparse.ArgumentParser(
        name, description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, metavar="N", help="the first seed; 1 by default")
    add("--count", type=int, default=100, metavar="N", help="how many programs; 100 by default")
    add("--mcpu", default=processors, metavar="LIST", help="those that take turns")
    add("--out-dir", type=Path, metavar="DIR", help="saves each failure as SEED.ll")
    add("--features", action="store_true", help="prints how many programs had each feature")
    return parser


def try_each(arguments, try_seed):
    """Calls try_seed(seed, processor) for a Trial of each. Returns whether any failed."""
    processors, features, failed = arguments.mcpu.split(","), Counter(), 0
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        processor = processors[seed % len(processors)]
        trial = try_seed(seed, processor)
        features.update(trial.features)
        if trial.complaint:
            failed += 1
            print(f"seed {seed} on {processor}: {trial.complaint}", flush=True)
            if arguments.out_dir:
                arguments.out_dir.mkdir(parents=True, exist_ok=True)
                header = f"; {trial.complaint}\n; lanewise {seed}.ll {' '.join(trial.options)}\n"
                (arguments.out_dir / f"{seed}.ll").write_text(header + trial.source)
    if arguments.features:
        print("\n".join(f"{name:24} {features[name]:6}" for name in sorted(features)))
    print(f"{arguments.count} programs, {failed} failed")
    return failed != 0
