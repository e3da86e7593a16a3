"""Build the Triton suite of the corpus, as OUT/PROCESSOR/triton/NAME.bc.

    PYTHON=build/clients/bin/python scripts/harness build-triton -mcpu gfx942

Each module is the LLVM IR that Triton hands to its back end for a kernel of harness/kernels/triton_corpus.
"""

from argparse import ArgumentParser
from functools import partial

from harness.common.process import run_binary
from harness.common.triton_compiler import Module, compile_module
from harness.corpus.builder import add_options, build_modules
from harness.kernels.triton_corpus import MODULES


def build(module: Module, processor: str) -> bytes:
    return run_binary("llvm-as-22", "-o", "-", stdin=compile_module(module, processor).asm["llir"].encode())


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_options(parser)
    options = parser.parse_args(words)
    builders = {f"triton/{name}": partial(build, module, options.mcpu) for name, module in MODULES.items()}
    return build_modules(builders, options)
