"""Launches for the applications' kernels, made from their metadata and recipes.toml."""

import functools
import re
import tomllib
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.common.code_object import Kernel
from harness.common.elements import Array
from harness.common.launch import Argument, Buffer, Launch, emulate, grid_of
from harness.common.process import ProgramError

Table = dict[str, Any]

STEP_LIMIT = 3_000_000
# The range of the integers that no recipe gives, for each try: they are modes, flags, radii and offsets.
INTEGERS = ((1, 1), (2, 2), (0, 3), (0, 0), (4, 8), (0, 1), (1, 4), (16, 16))
# hashcat's arguments
BITMAPS, DIGESTS, PARAMETERS = 6, 15, 24
IL_CNT, GID_MAX = 6, 14


@functools.cache
def recipes() -> list[Table]:
    return tomllib.loads(Path(__file__).with_name("recipes.toml").read_text())["recipe"]


def find_recipe(name: str) -> Table:
    """`name` is SUITE/MODULE:KERNEL."""
    merged: Table = {"types": {}, "arguments": {}}
    for recipe in recipes():
        if re.search(recipe["kernels"], name):
            for key, value in recipe.items():
                merged[key] = merged[key] | value if isinstance(value, dict) else value
    return merged


def fill(rule: Table, dtype: str, count: int, random: np.random.Generator) -> Array:
    """An array as a recipe's rule describes it."""
    count = rule.get("count", count)
    period = rule.get("period", count)
    low, high = rule.get("range", (0, 1) if "float" in dtype else (0, 3))
    if "values" in rule:
        data = np.resize(np.array(rule["values"], dtype), period)
    elif "float" in dtype:
        data = random.uniform(low, high, period).astype(dtype)
    else:
        data = random.integers(low, high, period, endpoint=True).astype(dtype)
    for index, word in rule.get("words", {}).items():
        data.view(np.float32 if isinstance(word, float) else np.int32)[int(index)] = word
    return np.resize(data, count)


def make_launch(kernel: Kernel, recipe: Table, attempt: int) -> Launch:
    random = np.random.default_rng([zlib.crc32(kernel.name.encode()), attempt])
    integers = list(recipe.get("integers", []))
    arguments: list[Argument] = []
    for index, keys in enumerate(kernel.arguments):
        name, size, kind = keys["type_name"], int(keys["size"]), keys["value_kind"]
        rule: Table = {}
        for pattern, entry in recipe["types"].items():
            rule = entry if re.search(pattern, name) else rule
        rule = rule | recipe["arguments"].get(str(index), {})
        dtype = rule.get("type", "int32").replace("real", recipe["real"])
        undefined = rule.get("undefined_channels", [])
        if kind == "dynamic_shared_pointer":
            arguments.append(f"local:{recipe['local_bytes']}")
        elif kind == "image":
            width, height = recipe["image"]
            data = fill(rule, dtype, height * width * 4, random).reshape(height, width, 4)
            arguments.append(Buffer(data, is_image=True, undefined_channels=undefined))
        elif kind == "global_buffer":
            arguments.append(
                Buffer(fill(rule, dtype, recipe["elements"], random), undefined_channels=undefined)
            )
        else:
            if name in ("int", "uint") and integers and "values" not in rule:
                rule = {"values": [integers.pop(0)]}
            elif "float" not in dtype:
                rule = {"range": INTEGERS[attempt % len(INTEGERS)]} | rule
            arguments.append(fill(rule, dtype, size // np.dtype(dtype).itemsize, random))
    group = kernel.required_group or recipe["group"]
    return Launch(kernel.name, grid_of(recipe["groups"], group), group, arguments)


def results_of(code: Path, launch: Launch, work: Path, steps: int = STEP_LIMIT) -> dict[int, Array]:
    return emulate(code, launch, work, f"--step-limit={steps}").results


def plant_digest(code: Path, launch: Launch, words: list[int], work: Path) -> None:
    """Makes hashcat's first candidate a hit, as the kernels write nothing otherwise.

    The kernels for many hashes look up each half of four digest words in one of eight bitmaps. Given
    a bitmap of one word, llc's code faults at an offset that tells that half.
    """
    parameters = launch.buffers()[PARAMETERS].data.copy()
    parameters[[IL_CNT, GID_MAX]] = 1
    digest = np.zeros(4, np.uint32)
    for bitmap in range(8):
        probe = replace(launch, kernel=re.sub(r"_s(..)$", r"_m\1", launch.kernel))
        probe.arguments = list(launch.arguments)
        probe.arguments[PARAMETERS] = Buffer(parameters)
        probe.arguments[BITMAPS + bitmap] = Buffer(np.full(1, -1, np.int32))
        try:
            results_of(code, probe, work)
            if bitmap == 0:
                return  # the kernel is empty, or does not use the bitmaps
        except ProgramError as fault:
            if not (offset := re.search(r"offset (\d+) of .*, which has 4 bytes", fault.reason)):
                return
            digest[bitmap % 4] |= int(offset[1]) // 4 << bitmap // 4 * 16
    launch.buffers()[DIGESTS].data[words] = digest
