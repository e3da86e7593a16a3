"""A kernel's launch, and running it with `lanewise run`."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.common.elements import Array, decode
from harness.common.paths import LANEWISE
from harness.common.process import TIMEOUT_SECONDS, run

LATENCIES = ("100", "320", "1000")  # of memory, for which the profile estimates cycles
# The profile's counts of instructions, in groups. Hints are left out.
INSTRUCTION_COUNTS = {
    "vector": ("vector_alu", "transcendental", "matrix"),
    "scalar": ("scalar_alu", "branch", "scalar_memory", "control"),
    "memory": ("vector_memory",),
    "LDS": ("lds",),
}


@dataclass
class Buffer:
    data: Array
    element: str = ""  # needed only for the types that NumPy lacks
    is_image: bool = False
    undefined_channels: Sequence[int] = ()  # of each four elements; they are not to be compared

    @property
    def values(self) -> Array:
        return decode(self.data, self.element)


# An array is passed by value, an int as i32, a float as f32, and text as a word of `lanewise run`.
Argument = Buffer | Array | int | float | str


@dataclass
class Launch:
    kernel: str
    grid: Sequence[int]  # in work-items
    group: Sequence[int]
    arguments: list[Argument]
    dynamic_lds: int = 0

    def buffers(self) -> dict[int, Buffer]:
        return {index: each for index, each in enumerate(self.arguments) if isinstance(each, Buffer)}


@dataclass
class Run:
    results: dict[int, Array]  # what each buffer holds afterwards, flattened
    profile: dict[str, Any]

    @property
    def cycles(self) -> list[int]:
        return [self.profile["estimated_cycles"][latency] for latency in LATENCIES]

    @property
    def instructions_issued(self) -> int:
        return sum(self.profile[key] for keys in INSTRUCTION_COUNTS.values() for key in keys)

    def cycles_over(self, other: "Run") -> list[float]:
        return [own / theirs for own, theirs in zip(self.cycles, other.cycles, strict=True)]

    def changes(self, launch: Launch) -> bool:
        return any(self.results[at].tobytes() != each.data.tobytes() for at, each in launch.buffers().items())


def grid_of(groups: Sequence[int], group: Sequence[int]) -> list[int]:
    """The work-items of that many groups. Counts that are missing are 1."""
    return [size * count for size, count in zip(group, [*groups, 1, 1], strict=False)]


def commas(sizes: Iterable[int]) -> str:
    return ",".join(map(str, sizes))


def word_for(argument: Argument, file: Path) -> str:
    """Writes a buffer to `file`, with the suffix that it needs."""
    if isinstance(argument, Buffer) and argument.is_image:
        np.save(file.with_suffix(".npy"), argument.data)
        return f"image:{file}.npy"
    if isinstance(argument, Buffer):
        argument.data.tofile(file.with_suffix(".bin"))
        return f"buffer:{file}.bin"
    if isinstance(argument, np.ndarray):
        return f"hex:{argument.tobytes().hex()}"
    if isinstance(argument, str):
        return argument
    return f"{'i32' if isinstance(argument, int) else 'f32'}:{argument}"


def run_words(code: Path, launch: Launch, folder: Path) -> list[str]:
    """The words after `lanewise`. The inputs are written to `folder`, and the results will go there."""
    words = ["run", str(code), launch.kernel, f"--out-dir={folder}"]
    words += [f"--global={commas(launch.grid)}", f"--local={commas(launch.group)}"]
    words += [f"--dynamic-lds={launch.dynamic_lds}"] if launch.dynamic_lds else []
    return words + [word_for(each, folder / f"in{index}") for index, each in enumerate(launch.arguments)]


def take_result(buffer: Buffer, file: Path) -> Array:
    """Removes the file, so that a later run that writes none cannot pass on this one's."""
    file = file.with_suffix(".npy" if buffer.is_image else ".bin")
    data = np.load(file).ravel() if buffer.is_image else np.fromfile(file, buffer.data.dtype)
    file.unlink()
    for channel in buffer.undefined_channels:
        data[channel::4] = buffer.data.ravel()[channel::4]
    return data


def emulate(
    code: Path,
    launch: Launch,
    folder: Path,
    *options: str,
    runner: Sequence[str] = (LANEWISE,),
    timeout: float = TIMEOUT_SECONDS,
) -> Run:
    """The run has a profile if the options ask for one, with --profile=json."""
    printed = run(*runner, *run_words(code, launch, folder), *options, timeout=timeout)
    results = {index: take_result(each, folder / f"arg{index}") for index, each in launch.buffers().items()}
    return Run(results, json.loads(printed) if "--profile=json" in options else {})
