"""Rebuild the SPIR-V corpus: real Vulkan compute shaders, as DIR/SUITE/NAME.spv.

  suite  origin                                                         licence
  ggml   SPIR-V embedded in libggml-vulkan.so of conda-forge's          MIT, the ggml authors
         llama.cpp 9222 (build cpu_mkl_h261e0c4_0)
  vkfft  kernels that Debian's libvkfft-dev 1.2.26+ds1-1 generates      MIT, Dmitrii Tolmachev
         for an AMD GPU, compiled by glslang 12.0.0
  radv   BVH builders and radix sort embedded in libvulkan_radeon.so    MIT, the Mesa authors; the
         of Debian's mesa-vulkan-drivers 22.3.6-1+deb12u2               sort BSD-style, Fuchsia

Specialisation constants are frozen, so workgroup sizes, tiles and trip counts are plain constants;
no other optimisation is applied here. The ggml values are modelled on llama.cpp's for a GPU with
32-wide subgroups: a ggml module that uses subgroups compiles for wave64 too, but its results may
hold only in wave32. The radv radix sort is built for wave64 in the same way.
Every module passes spirv-val for Vulkan 1.3 with scalar block layout.

Needs: micromamba, clang-22, binutils, spirv-tools 2023.1, libvkfft-dev, glslang-dev, libvulkan-dev,
mesa-vulkan-drivers.
"""

import shutil
from argparse import ArgumentParser
from pathlib import Path

from harness.common.process import run
from harness.corpus.shaders import ggml, radv, vkfft

SUITES = {"ggml": ggml.shaders, "vkfft": vkfft.shaders, "radv": radv.shaders}


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("dir", type=Path, help="where the suites go")
    root = parser.parse_args(words).dir
    for suite, shaders in SUITES.items():
        modules = dict(shaders())
        folder = root / suite
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, module in modules.items():
            path = folder / f"{name}.spv"
            path.write_bytes(module)
            run("spirv-val", "--target-env", "vulkan1.3", "--scalar-block-layout", path)
        print(f"{folder}: {len(modules)} modules, {sum(map(len, modules.values()))} bytes")
    return 0
