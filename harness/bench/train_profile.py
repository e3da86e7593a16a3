"""Write cmake/lanewise.profdata, the profile that the build optimises with.

    harness train-profile CORPUS/gfx1100 CORPUS/gfx942 SHADERS

This builds an instrumented lanewise in build/train. A folder of bitcode must be named after its processor;
shaders are compiled for gfx1100. Only every third file is used, so that the others show whether the gain is
general.
"""

import os
import shutil
from argparse import ArgumentParser
from pathlib import Path

from harness.common.paths import ROOT, find_files
from harness.common.process import run

BUILD = ROOT / "build/train"
BUILD_SECONDS = 3600


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    files = {folder: find_files([folder], ".bc", ".spv")[2::3] for folder in parser.parse_args(words).folders}

    run(ROOT / "scripts/install-packages", "libclang-rt-22-dev")
    settings = ["-DLANEWISE_PROFILE=generate", "-DLANEWISE_TESTS=OFF"]
    run("cmake", "-S", ROOT, "-B", BUILD, "--preset", "default", *settings)
    print(f"Building in {BUILD}", flush=True)
    run("cmake", "--build", BUILD, "--target", "lanewise", timeout=BUILD_SECONDS)

    shutil.rmtree(BUILD / "counts", ignore_errors=True)
    os.environ["LLVM_PROFILE_FILE"] = f"{BUILD}/counts/%m.profraw"
    for folder, modules in files.items():
        for module in modules:
            processor = "gfx1100" if module.suffix == ".spv" else folder.absolute().name
            run(BUILD / "lanewise", module, f"-mcpu={processor}", "-j1", "-o", BUILD / "trained.hsaco")
    # Code that never ran is left out, so that the emulator and the checkers are not compiled as cold.
    run("llvm-profdata-22", "merge", "--sparse", BUILD / "counts", "-o", ROOT / "cmake/lanewise.profdata")
    return 0
