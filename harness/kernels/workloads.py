"""A workload is a module with a launch of one of its kernels.

On disk it is NAME.bc, perhaps NAME.raw.bc from before LLVM's -O3, and NAME.json. That holds the kernel,
processor, tags, flags, grid (in groups), group, dynamic_lds, tolerance and arguments. An argument is null,
a number (type, value) or a buffer (type, length, and one of: random, a range without its end, with a seed;
constant; values).
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.common.compilers import CONTRACT, with_clang
from harness.common.elements import encode, is_integer
from harness.common.launch import Argument, Buffer, Launch, grid_of
from harness.common.paths import find_files
from harness.kernels.hip import launches as hip
from harness.kernels.opencl import launches as opencl
from harness.kernels.recipes import Hip, Input, Recipe

HERE = Path(__file__).parent
BUILT_TRITON = HERE / "triton/built"
Description = dict[str, Any]


@dataclass
class Workload:
    name: str  # PROCESSOR/NAME
    description: Description
    module: Callable[[bool], Path]  # Its argument asks for the IR from before LLVM's -O3.

    @property
    def flags(self) -> list[str]:
        """For either compiler."""
        return [f"-mcpu={self.description['processor']}", *self.description["flags"]]

    def launch(self) -> Launch:
        fields = self.description
        arguments = [argument_for(each) for each in fields["arguments"]]
        grid = grid_of(fields["grid"], fields["group"])
        return Launch(fields["kernel"], grid, fields["group"], arguments, fields["dynamic_lds"])


def argument_for(fields: Description | None) -> Argument:
    if fields is None:
        return "null"
    element = fields["type"]
    if "value" in fields:
        return f"{element}:{fields['value']}"
    if "random" in fields:
        # RandomState's sequence is the same in every version of NumPy.
        low, high = fields["random"]
        values = np.random.RandomState(fields["seed"]).uniform(low, high, fields["length"])
    else:
        values = np.resize(fields["values"] if "values" in fields else fields["constant"], fields["length"])
    return Buffer(encode(np.floor(values) if is_integer(element) else values, element), element)


def describe_input(argument: Input, seed: int) -> Description:
    if isinstance(argument, dict):
        return argument | {"seed": seed} if "random" in argument else argument
    return {"type": "i32" if isinstance(argument, int) else "f32", "value": argument}


def describe(recipe: Recipe, processor: str, group: Sequence[int], flags: Sequence[str]) -> Description:
    return {
        "kernel": getattr(recipe.kernel, "__name__", recipe.kernel),
        "processor": processor,
        "tags": [type(recipe).__name__.lower(), *recipe.tags.split()],
        "flags": flags,
        "grid": [*recipe.grid, 1, 1][:3],
        "group": [*group, 1, 1][:3],
        "dynamic_lds": 0,
        "tolerance": recipe.tolerance,
        "arguments": [describe_input(each, seed) for seed, each in enumerate(recipe.arguments, 1)],
    }


def write_description(description: Description, file: Path) -> None:
    """With a line for each field and each argument."""
    lines = [f'  "{key}": {json.dumps(value)}' for key, value in description.items() if key != "arguments"]
    arguments = ",\n".join(f"    {json.dumps(each)}" for each in description["arguments"])
    file.write_text("{\n" + ",\n".join([*lines, f'  "arguments": [\n{arguments}\n  ]']) + "\n}\n")


def stored_module(description: Path, raw: bool) -> Path:
    return description.with_suffix(".raw.bc" if raw else ".bc")


def read_workloads(paths: Iterable[Path]) -> list[Workload]:
    workloads = []
    for file in find_files(paths, ".json"):
        fields = json.loads(file.read_text())
        workloads.append(Workload(f"{fields['processor']}/{file.stem}", fields, partial(stored_module, file)))
    return workloads


def compile_source(source: Path, flags: list[str], raw: bool) -> Path:
    level = ["-O3", "-Xclang", "-disable-llvm-passes"] if raw else ["-O3"]
    return with_clang(source, [*flags, "-nogpulib", *level], sorted(source.parent.glob("*.h")))


def opencl_workloads(processor: str) -> list[Workload]:
    flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={processor}"]
    module = partial(compile_source, HERE / "opencl/kernels.cl", flags)
    return [
        Workload(f"{processor}/cl_{recipe.kernel}", describe(recipe, processor, recipe.group, []), module)
        for recipe in opencl.LAUNCHES
    ]


def hip_workload(name: str, recipe: Hip) -> Workload:
    processor = name.partition("/")[0]
    flags = ["-x", "hip", f"--offload-arch={processor}", "--offload-device-only", "-nogpuinc", "-std=c++20"]
    flags += ["-fuse-cuid=none", *(f"-D{macro}={value}" for macro, value in recipe.macros.items())]
    module = partial(compile_source, HERE / f"hip/{recipe.kernel}.hip", flags)
    return Workload(name, describe(recipe, processor, [recipe.threads], CONTRACT), module)


def hip_workloads() -> list[Workload]:
    return [hip_workload(name, recipe) for name, recipe in hip.LAUNCHES.items()]


def tuned_workloads() -> list[Workload]:
    """Those in Triton and HIP, each of which is written for one processor."""
    return sorted([*read_workloads([BUILT_TRITON]), *hip_workloads()], key=lambda workload: workload.name)
