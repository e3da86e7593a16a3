"""Compile our launches in Triton, and write the IR and the description of each.

    PYTHON=build/clients/bin/python scripts/harness build-launches

Run this after changing a kernel or a launch in harness/kernels/triton. It rewrites the folder `built` there,
which is checked in so that the quality gate needs no Triton. With --out it writes the HIP launches too, and
each one's IR from before LLVM's -O3, for `replay --raw`.
"""

import re
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from unittest import mock

import triton
from triton.backends.amd.compiler import llvm

from harness.common.compilers import CONTRACT
from harness.common.options import add_filter
from harness.common.process import run
from harness.common.triton_compiler import Module, compile_module, empty_cache
from harness.kernels.recipes import Input, Triton
from harness.kernels.triton import attention, matmul, rows
from harness.kernels.workloads import BUILT_TRITON, describe, hip_workloads, stored_module, write_description

LAUNCHES = attention.LAUNCHES | matmul.LAUNCHES | rows.LAUNCHES
TRITON_TYPES = {"f32": "fp32", "f16": "fp16", "e4m3": "fp8e4nv", "e4m3fnuz": "fp8e4b8"}


def type_of(argument: Input) -> str:
    """With the hints that Triton would derive from the value."""
    if isinstance(argument, dict):
        return f"*{TRITON_TYPES.get(argument['type'], argument['type'])}:DS"
    if isinstance(argument, int):
        return "i32" if argument % 16 else "i32:D"
    return "fp32"


def compile_to_ir(recipe: Triton, processor: str) -> tuple[Any, str]:
    """Gives the kernel, compiled as far as the back end, and its IR from before LLVM's -O3."""
    optimize, raw = llvm.optimize_module, []

    def keep_and_optimize(module: Any, *settings: Any) -> None:
        raw.append(str(module))
        optimize(module, *settings)

    def skip_back_end(_backend: Any, stages: dict[str, Any], *_: Any) -> None:
        stages["amdgcn"] = lambda _ir, metadata: metadata.setdefault("name", recipe.kernel.__name__)
        stages["hsaco"] = lambda _text, _metadata: b""

    triton.knobs.runtime.add_stages_inspection_hook = skip_back_end
    triton.knobs.compilation.disable_line_info = True
    triton.knobs.amd.use_async_copy = "async" in recipe.tags.split()
    triton.knobs.amd.use_block_pingpong = "ping-pong" in recipe.tags.split()
    module = Module(recipe.kernel, " ".join(map(type_of, recipe.arguments)), recipe.constants, recipe.options)
    with empty_cache(), mock.patch.object(llvm, "optimize_module", keep_and_optimize):
        return compile_module(module, processor), raw[0]


def write_bitcode(ir: str, out: Path) -> None:
    """Leaves out all that tells where it was built."""
    ir = re.sub(r"^(source_filename|!llvm\.ident) = .*\n", "", ir, flags=re.MULTILINE)
    run("opt-22", "-strip-debug", "-o", out, stdin='source_filename = ""\n' + ir)


def write_triton(recipe: Triton, file: Path, with_raw: bool) -> None:
    processor = file.parent.name
    kernel, raw = compile_to_ir(recipe, processor)
    threads = kernel.metadata.num_warps * kernel.metadata.target.warp_size
    description = describe(recipe, processor, [threads], CONTRACT) | {"dynamic_lds": kernel.metadata.shared}
    # Triton appends two pointers to scratch buffers, which these kernels do not use.
    description["arguments"] += [None, None]
    write_description(description, file)
    write_bitcode(kernel.asm["llir"], stored_module(file, raw=False))
    if with_raw:
        write_bitcode(raw, stored_module(file, raw=True))


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("--out", type=Path, metavar="DIR", help="write DIR/PROCESSOR/NAME.* instead")
    add_filter(parser, "launches")
    options = parser.parse_args(words)

    hip = {workload.name: workload for workload in hip_workloads()} if options.out else {}
    names = sorted(filter(options.filter.search, [*LAUNCHES, *hip]))
    if not names:
        parser.error("no launch matches the filter")
    for name in names:
        file = (options.out or BUILT_TRITON) / f"{name}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        if name in hip:
            write_description(hip[name].description, file)
            for raw in (False, True):
                shutil.copyfile(hip[name].module(raw), stored_module(file, raw))
        else:
            write_triton(LAUNCHES[name], file, with_raw=bool(options.out))
        print(name, flush=True)
    return 0
