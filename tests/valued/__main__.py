"""Compiles random kernels whose values are known, runs them on the emulator, and compares.

    PYTHONPATH=build/python:tests python3 -m valued --count 1000 --out-dir failures --shrink

Exits with 1 if any program fails.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .campaign import Campaign
from .compilers import COMPILERS
from .processors import ONE_OF_EACH_KIND, Processor


def processor_list(text):
    return [Processor(name) for name in text.split(",")]


def positive_number(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(
        "valued", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1, metavar="N", help="the first seed; 1 by default")
    add("--count", type=positive_number, default=100, metavar="N", help="how many programs; 100 by default")
    add("--mcpu", type=processor_list, default=ONE_OF_EACH_KIND, metavar="LIST", help="those that take turns")
    add("--compiler", choices=COMPILERS, default="lanewise", help="llc tests the generator itself")
    add("--without", default="", metavar="LIST", help="features to leave out, as --features names them")
    add("--out-dir", type=Path, metavar="DIR", help="saves each failure, with the commands that repeat it")
    add("--shrink", action="store_true", help="first cuts each failure down")
    add("--features", action="store_true", help="prints how often each feature was generated")
    add("-j", "--jobs", type=positive_number, default=1, metavar="N", help="processes; 1 by default")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    without = frozenset(filter(None, arguments.without.split(",")))
    compiler = COMPILERS[arguments.compiler]
    campaign = Campaign(arguments.mcpu, compiler, without, arguments.out_dir, arguments.shrink)
    instances, programs, failed = Counter(), Counter(), 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for outcome in pool.map(campaign.try_seed, range(arguments.seed, arguments.seed + arguments.count)):
            instances.update(outcome.features)
            programs.update(outcome.features.keys())
            if outcome.failure:
                failed += 1
                print(outcome.failure, flush=True)
    if arguments.features:
        print(f"{'feature':28} {'programs':>9} {'instances':>10}")
        for name in sorted(instances):
            print(f"{name:28} {programs[name]:9} {instances[name]:10}")
    print(f"{arguments.count} programs, {failed} failed")
    return failed != 0


if __name__ == "__main__":
    sys.exit(main())
