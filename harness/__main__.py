"""Builds corpora, compares results with references, and measures. Each command has --help.

The program under test is $LANEWISE, or build/lanewise. Packages that are fetched, and what LLVM's tools make,
are kept in $XDG_CACHE_HOME/lanewise, by default ~/.cache/lanewise.
"""

import argparse
import importlib
import sys

from harness.common.process import Failure

# A command's module is imported only to run it, since some need Triton. It has `main(parser, words)`, which
# returns the exit status, and its docstring is the command's help.
COMMANDS = {
    "build-launches": ("corpus.launches", "compile our launches in Triton and HIP"),
    "quality": ("bench.quality", "compare the code for our kernels with the checked-in baseline"),
    "replay": ("bench.replay", "compare results and cycles of launches with llc's"),
}


def parser_for(name: str, description: str | None) -> argparse.ArgumentParser:
    formatter = argparse.RawDescriptionHelpFormatter
    return argparse.ArgumentParser(name, None, description, formatter_class=formatter, allow_abbrev=False)


def main() -> int:
    parser = parser_for("harness", __doc__)
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.epilog = "\n".join(f"  {name:18}{summary}" for name, (_, summary) in COMMANDS.items())
    command = parser.parse_args(sys.argv[1:2] or ["--help"]).command
    module = importlib.import_module(f"harness.{COMMANDS[command][0]}")
    try:
        return module.main(parser_for(f"harness {command}", module.__doc__), sys.argv[2:])
    except (Failure, OSError) as error:
        sys.exit(f"harness {command}: {error}")


if __name__ == "__main__":
    sys.exit(main())
