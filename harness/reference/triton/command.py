"""Run Triton kernels on the emulator and compare their results with NumPy's.

    harness triton-reference -mcpu gfx942 build/corpus/gfx942/triton

The folder holds the bitcode that build-triton makes. The kernels run on small sizes, ragged where they allow
it; other modules are passed over. An error is relative to the largest expected value, and the limit follows
from the narrowest type that the kernel rounds to. Exit status 1 if any module fails or none runs.
"""

import tempfile
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

from harness.common.compilers import CONTRACT, with_lanewise, with_llc
from harness.common.launch import emulate
from harness.common.options import add_compiler, add_filter, add_flag, add_processor
from harness.common.paths import find_files
from harness.common.process import Failure, run
from harness.reference.triton.cases import case_for, has_case


def judge(module: Path, options: Namespace, work: Path) -> float:
    flags = [f"-mcpu={options.mcpu}", *CONTRACT, *options.flag]
    if options.compiler == "llc":
        code = with_llc(module, flags)
    else:
        with_lanewise(module, flags, code := work / "lanewise.hsaco")
    case = case_for(module.stem)
    return case.judge(emulate(code, case.launch(code), work).results, run("llvm-dis-22", module, "-o", "-"))


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("folder", type=Path)
    add_processor(parser)
    add_compiler(parser)
    add_flag(parser)
    add_filter(parser, "modules")
    options = parser.parse_args(words)
    passed = failed = 0
    for module in find_files([options.folder], ".bc"):
        if not has_case(module.stem) or not options.filter.search(module.stem):
            continue
        start = time.monotonic()
        try:
            with tempfile.TemporaryDirectory() as work:
                share = judge(module, options, Path(work))
            print(
                f"PASS {module.stem}: {share:.0%} of the limit, {time.monotonic() - start:.1f} s", flush=True
            )
            passed += 1
        except Failure as failure:
            print(f"FAIL {module.stem}: {failure}", flush=True)
            failed += 1
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0
