"""What the builders of the bitcode corpus share: their options, and going through their modules."""

import fnmatch
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from pathlib import Path

from harness.common.options import add_processor
from harness.common.paths import ROOT
from harness.common.process import Failure


def add_options(parser: ArgumentParser) -> None:
    add_processor(parser)
    parser.add_argument("--out", type=Path, default=ROOT / "build/corpus", help="default: build/corpus")
    parser.add_argument("--only", default="*", metavar="GLOB", help="build only the matching SUITE/NAME")


def build_modules(builders: Mapping[str, Callable[[], bytes]], options: Namespace) -> int:
    """Writes what the builder of each SUITE/NAME gives, and returns the exit status."""
    names = fnmatch.filter(builders, options.only)
    if not names:
        raise Failure(f"no module matches {options.only}")
    failed = 0
    for name in names:
        out = options.out / options.mcpu / f"{name}.bc"
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            out.write_bytes(builders[name]())
            print(f"ok   {name}", flush=True)
        except Failure as failure:
            print(f"FAIL {name}: {failure}", flush=True)
            failed += 1
    return 1 if failed else 0
