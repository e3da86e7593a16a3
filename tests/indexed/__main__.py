"""Compiles random kernels that index arrays, runs them on the emulator, and compares with known results.

    PYTHONPATH=build/python:tests python3 -m indexed --count 1000 --out-dir failures

Exits with 1 if any program fails.
"""

import random
import re
import sys

import numpy as np
from seeds import Trial, make_parser, try_each

import lanewise

from .generate import LANES, Generator

PROCESSORS = "gfx700,gfx803,gfx900,gfx908,gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1201"
SEQUENCES = ["s_movrels", "s_movreld", "v_movrels", "v_movreld", r"gpr_idx\(SRC0\)", r"gpr_idx\(DST\)"]


def options_for(seed, processor):
    dice = random.Random(-seed)
    options = [f"-mcpu={processor}", f"-O{dice.choice([0, 1, 2, 2, 2, 3])}"]
    if processor.startswith("gfx1") and dice.random() < 0.5:
        options.append("-mattr=+wavefrontsize64")
    if dice.random() < 0.4:
        options += [
            f"--max-vgprs={dice.choice([24, 32, 40, 64, 72])}",
            f"--max-sgprs={dice.choice([32, 48, 64, 80])}",
        ]
    return options


def complaint(program, options, sanitizes):
    """Empty if all is well. Adds to the program's features."""
    expected = program.expected()
    results = [np.zeros_like(each) for each in expected]
    buffers = [buffer for pair in zip(program.inputs, results[1:], strict=True) for buffer in pair]
    try:
        compiled = lanewise.compile(program.text(), options=[*options, "--verify"], assembly=True)
        arguments = np.array([*program.table, 0], "u4"), results[0], *buffers
        lanewise.run(compiled, "k", *arguments, global_size=LANES, local_size=LANES, sanitize=sanitizes)
    except lanewise.Error as error:
        return " ".join(str(error).split())
    found = {re.sub(r"\\", "", pattern) for pattern in SEQUENCES if re.search(pattern, compiled.assembly)}
    program.features = program.features | found if found else set()
    if found and len(program.arrays) == 1:
        array = program.arrays[0]
        program.features.add(f"{'private' if array.is_private else 'vector'}-i{array.bits}")
        if not array.is_private and compiled.kernels["k"].scratch_bytes:
            program.features.add("spilled")
    for number, (result, wanted) in enumerate(zip(results, expected, strict=True)):
        if wrong := np.argwhere(result != wanted).tolist():
            return f"result {number} is wrong at {wrong[0]}"
    return next(map(str, lanewise.check(compiled)), "")


def try_seed(seed, processor):
    """Features count only in programs that got an indexed move."""
    program, options = Generator(seed), options_for(seed, processor)
    said = complaint(program, options, sanitizes=seed % 3 == 0)
    features = {processor, *program.features} if program.features and not said else set()
    return Trial(said, program.text(), options, features)


if __name__ == "__main__":
    sys.exit(try_each(make_parser("indexed", __doc__, PROCESSORS).parse_args(), try_seed))
