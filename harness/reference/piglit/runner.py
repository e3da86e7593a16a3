"""Building one of piglit's files and running its tests."""

import functools
import math
import re
import shlex
import tempfile
import tomllib
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harness.common.compilers import with_clang, with_llc
from harness.common.launch import Argument, Buffer, Launch, commas, emulate
from harness.common.packages import device_library_flag
from harness.common.paths import LANEWISE
from harness.common.process import Failure, ProgramError, run
from harness.reference.piglit.header import Skip, Test, compare, parse_arg, parse_file

MAX_GROUP = 256  # clang's limit for an OpenCL kernel that names no group size
POISON = b"\xcd"  # fills output buffers, so that a missing store shows


class Outcome(NamedTuple):
    verdict: str  # passed, known, failed or skipped
    test: str = ""  # empty for all of the file's
    reason: str = ""
    tests: int = 1


@functools.cache
def known_failures() -> list[dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("known_failures.toml").read_text())["test"]


def known_failure(kernel: str) -> dict[str, str] | None:
    return next((row for row in known_failures() if re.fullmatch(row["kernel"], kernel)), None)


def build_bitcode(path: Path, config: dict[str, str], processor: str, options: Namespace) -> Path:
    if "need_image_support" in config:
        raise Skip("uses images")
    standard = "CL2.0" if int(config.get("clc_version_min", 10)) >= 20 else "CL1.2"
    flags = ["-x", "cl", f"-cl-std={standard}", "--target=amdgcn-amd-amdhsa", f"-mcpu={processor}"]
    flags += [f"-O{options.level}", device_library_flag(), *["-mwavefrontsize64"] * options.wave64]
    flags += shlex.split(config.get("build_options", ""))
    flags += ["-w", "-Wno-incompatible-pointer-types", "-Wno-int-conversion"]
    try:
        return with_clang(path.with_name(config.get("program_source_file", path.name)), flags)
    except ProgramError as refusal:
        raise Skip(str(refusal)) from None


def build_code_object(bitcode: Path, processor: str, options: Namespace, work: Path) -> Path:
    target = [f"-mcpu={processor}", *["-mattr=+wavefrontsize64"] * options.wave64]

    def by_llc(flags: list[str]) -> Path:
        try:
            return with_llc(bitcode, [*target, *flags])
        except ProgramError as refusal:
            raise Skip(str(refusal)) from None

    if options.compiler == "llc":
        return by_llc(options.flag)
    code = work / "lanewise.hsaco"
    try:
        run(LANEWISE, bitcode, *target, *options.flag, "-o", code, timeout=options.timeout)
    except Failure:
        by_llc([])  # a skip if llc cannot build it either
        raise
    return code


def is_local(bitcode: Path, kernel: str, index: int) -> bool:
    text = run("llvm-dis-22", bitcode, "-o", "-")
    node = re.findall(rf"^define .* @{kernel}\(.*!kernel_arg_addr_space (!\d+)", text, re.M)[0]
    return re.findall(rf"^{node} = !{{(.*)}}", text, re.M)[0].split(", ")[index] == "i32 3"


def sizes(keys: dict[str, str], key: str, default: str = "") -> list[int]:
    return [int(word) for word in keys.get(key, default).split()[: int(keys.get("dimensions", 1))]]


def group_for(keys: dict[str, str], grid: list[int]) -> list[int]:
    if re.match(r"test_\d+_\w+_local_", keys["kernel_name"]):
        return [1] * len(grid)  # These race: a whole group shares one local result variable.
    group = sizes(keys, "local_size")
    if not group:
        for size in grid:
            room = MAX_GROUP // math.prod(group)
            group.append(max(n for n in range(1, room + 1) if size % n == 0))
    if math.prod(group) > MAX_GROUP:
        raise Skip(f"work-group larger than {MAX_GROUP}")
    return group


def run_test(test: Test, bitcode: Path, code: Path, options: Namespace, work: Path) -> None:
    kernel, grid = test.keys["kernel_name"], sizes(test.keys, "global_size", "1 1 1")
    group, offset = group_for(test.keys, grid), sizes(test.keys, "global_offset")
    inputs = {arg.index: arg for arg in map(parse_arg, test.inputs)}
    outputs = {arg.index: arg for arg in map(parse_arg, test.outputs)}
    arguments: list[Argument] = []
    for index, arg in sorted((outputs | inputs).items()):
        if not arg.is_buffer:
            arguments.append(np.frombuffer(arg.data(), np.uint8))
        elif arg.elements is None:
            arguments.append(f"local:{arg.size}" if is_local(bitcode, kernel, index) else "null")
        else:
            data = arg.data() if index in inputs else POISON * arg.size
            arguments.append(Buffer(np.frombuffer(data, np.uint8)))
    launch, more = Launch(kernel, grid, group, arguments), [f"--offset={commas(offset)}"] if offset else []
    results = emulate(code, launch, work, *more, runner=options.runner, timeout=options.timeout).results
    for index, arg in outputs.items():
        compare(arg, results[index].tobytes() if index in results else b"")


def judge(test: Test, bitcode: Path, code: Path, options: Namespace, work: Path) -> Outcome:
    name = test.keys["name"]
    known = known_failure(test.keys["kernel_name"])
    if known and "failure" not in known:
        return Outcome("skipped", name, known["cause"])
    try:
        run_test(test, bitcode, code, options, work)
    except Skip as skip:
        return Outcome("skipped", name, str(skip))
    except Failure as failure:
        if known and re.search(known["failure"], str(failure)):
            return Outcome("known", name, known["cause"])
        return Outcome("failed", name, str(failure))
    return Outcome("passed", name)


def run_file(path: Path, processor: str, options: Namespace) -> list[Outcome]:
    config, tests = parse_file(path)
    with tempfile.TemporaryDirectory() as work:
        try:
            bitcode = build_bitcode(path, config, processor, options)
            code = build_code_object(bitcode, processor, options, Path(work))
        except (Skip, Failure) as problem:
            return [
                Outcome("skipped" if isinstance(problem, Skip) else "failed", "", str(problem), len(tests))
            ]
        return [judge(test, bitcode, code, options, Path(work)) for test in tests]
