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
    "quality": ("bench.quality", "the gate: compare the code for our kernels with the checked-in baseline"),
    "replay": ("bench.replay", "results and cycles of our launches, beside llc"),
    "barriers": ("bench.barriers", "how many removed barriers --sanitize finds, and what it costs"),
    "run-time": ("bench.run_time", "counts and cycles of the corpus's kernels, beside llc"),
    "scorecard": ("bench.scorecard", "coverage, ABI, compile time and code size, beside llc"),
    "speed": ("bench.speed", "compile time by level, by pass, on two threads and in process"),
    "emulation": ("bench.emulation", "the emulator's speed, beside host code and on two threads"),
    "cliffs": ("bench.cliffs", "growth of compile time, memory and output with the input's size"),
    "triton-time": ("bench.triton_time", "Triton's compile time with and without lanewise"),
    "beside-aco": ("bench.aco", "compile time and code of the shaders, beside RADV and ACO"),
    "train-profile": ("bench.train_profile", "refresh the profile that the build optimises with"),
    "piglit": ("reference.piglit.command", "piglit's OpenCL tests, against their expected values"),
    "compare-corpus": ("reference.applications.command", "the corpus's OpenCL kernels, against llc's code"),
    "triton-reference": ("reference.triton.command", "the corpus's Triton kernels, against NumPy"),
    "shader-reference": ("reference.shaders.command", "the shaders, against Mesa's lavapipe or NumPy"),
    "reassemble": ("reference.reassemble", "lanewise's assembly text through llvm-mc, against its own code"),
    "outside-run": (
        "reference.outside.command",
        "`lanewise run` on tinygrad's emulator, for piglit --runner",
    ),
    "build-corpus": ("corpus.opencl", "the corpus's OpenCL: darktable, hashcat, CLBlast and Mandelbulber"),
    "build-hip": ("corpus.hip.command", "the corpus's HIP: rocPRIM, rocRAND, Cycles and others"),
    "build-triton": ("corpus.triton", "the corpus's Triton"),
    "build-shaders": ("corpus.shaders.command", "the shaders: llama.cpp, VkFFT and RADV"),
    "build-launches": ("corpus.launches", "the checked-in IR of our launches in Triton"),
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
