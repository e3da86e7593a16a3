"""Build the OpenCL application corpus: optimised amdgcn-amd-amdhsa bitcode.

Writes OUT/PROCESSOR/SUITE/NAME.bc. Each module is compiled by clang-22 -O3 with
the application's own defines, has ROCm's device library linked in, carries no debug
info, and is checked with `llc-22 -O3 -mcpu=...` and `ld.lld-22 -shared --no-undefined`.

  suite         package             version       licence
  darktable     darktable           4.2.1-4       GPL-3.0-or-later
  hashcat       hashcat-data        6.2.6+ds1-1   MIT
  clblast       libclblast1         1.5.3-3       Apache-2.0
  mandelbulber  mandelbulber2-data  2.20-2        GPL-3.0-or-later
  (linked in)   rocm-device-libs    6.4.3         NCSA

The applications are Debian 12 packages; the device library is conda-forge's. A module
is a derived work of its sources and keeps their licence: it is test input, never part
of the product.

Targets without image instructions (gfx94x, gfx950) get image2d_t as a plain buffer
(soft_images.cl); the kernels are otherwise unchanged. Only modules named *-asm
hold inline assembly. A few hashcat kernels (m08, m16, s08, s16) are empty in the source.

Needs clang-22, llvm-22, lld-22, apt-get (after `apt-get update`) and micromamba.
"""

import tempfile
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from harness.common.compilers import with_llc
from harness.common.packages import device_library_flag
from harness.common.process import run
from harness.corpus.applications import SUITES, Module
from harness.corpus.builder import add_options, build_modules

UNOPTIMIZED = {
    "O0": ["-O0", "-Xclang", "-disable-O0-optnone"],
    "O3": ["-O3", "-Xclang", "-disable-llvm-passes"],
}
NO_IMAGE_TARGETS = ("gfx94", "gfx95", "gfx9-4")


def build(module: Module, processor: str, unoptimized: str | None) -> bytes:
    source = module.source
    if module.uses_images and processor.startswith(NO_IMAGE_TARGETS):
        source = Path(__file__).with_name("soft_images.cl").read_text() + source
    clang = ["clang-22", "--target=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-mcode-object-version=5"]
    clang += [*(UNOPTIMIZED[unoptimized] if unoptimized else ["-O3"]), "-g0", "-w", device_library_flag()]
    clang += ["-mllvm", "-amdgpu-internalize-symbols", "-I.", *module.flags, "-emit-llvm", "-c", "-x", "cl"]
    with tempfile.TemporaryDirectory() as work:
        bitcode = Path(work, "module.bc")
        # The source comes from stdin and includes are relative, so no path reaches the module.
        run(*clang, "-", "-o", bitcode, cwd=module.include_dir or bitcode.parent, stdin=source)
        if not unoptimized:
            with_llc(bitcode, ["-O3", f"-mcpu={processor}"])
        return bitcode.read_bytes()


def main(parser: ArgumentParser, words: list[str]) -> int:
    add_options(parser)
    parser.add_argument(
        "--unoptimized", choices=UNOPTIMIZED, help="O0 leaves out optnone; O3 runs none of LLVM's passes"
    )
    options = parser.parse_args(words)
    builders = {
        f"{suite.__name__}/{module.name}": partial(build, module, options.mcpu, options.unoptimized)
        for suite in SUITES
        for module in suite()
    }
    return build_modules(builders, options)
