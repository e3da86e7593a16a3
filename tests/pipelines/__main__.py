"""Compiles random pipelines of loads into LDS, runs them on the emulator, and compares with known results.

    PYTHONPATH=build/python:tests python3 -m pipelines --count 1000 --out-dir failures

Exits with 1 if any program fails.
"""

import sys
from functools import partial

import numpy as np
from seeds import Trial, make_parser, try_each

import lanewise

from .annotate import annotate
from .generate import generate
from .simulate import inputs_of, simulate
from .text import text_of

FAULTS = {
    "vmcnt": "each wait before an LDS access leaves one more load in flight",
    "lgkmcnt": "each wait before a load from memory leaves one more LDS access in flight",
    "declarations": "scopes lose their declarations, and so seem to hold from one iteration to the next",
}
WAIT, DS, FLAT, MUBUF = 0xBF8C, 0x36, 0x37, 0x38  # The first bits of each, on gfx9 and gfx10.


def loosened(code, counter):
    words = np.frombuffer(code[: len(code) // 4 * 4], "<u4").copy()
    shift, followers = (0, [DS]) if counter == "vmcnt" else (8, [FLAT, MUBUF])
    is_planted = (
        (words >> 16 == WAIT) & (words >> shift & 15 < 14) & np.isin(np.roll(words, -1) >> 26, followers)
    )
    words[is_planted] += 1 << shift
    return words.tobytes() + code[4 * len(words) :]


def options_for(program):
    return [f"-mcpu={program.processor}", f"-mattr=+wavefrontsize{program.wave_size}", f"-O{program.level}"]


def complaint(program, source, expected, fault):
    """Empty if all is well."""
    output = np.zeros(program.group_size, np.uint32)
    try:
        code = lanewise.compile(source, options=[*options_for(program), "--verify"]).output
        if fault in ("vmcnt", "lgkmcnt"):
            code = loosened(code, fault)
        size, options = program.group_size, [f"--dynamic-lds={program.variables.get('dynamic', 0)}"]
        arguments = inputs_of(program), output, np.int32(program.argument)
        lanewise.run(code, "k", *arguments, global_size=size, local_size=size, options=options)
    except lanewise.Error as error:
        return " ".join(str(error).split())
    if wrong := np.flatnonzero(output != expected).tolist():
        return f"work-item {wrong[0]} has {output[wrong[0]]:#x}, not {expected[wrong[0]]:#x}"
    # The checker sees no scope and no argument, so it cannot always tell that two addresses stay apart.
    findings = [finding for finding in lanewise.check(code) if "LDS overtaking" not in str(finding)]
    return str(findings[0]) if findings else ""


def try_seed(seed, processor, fault):
    program = generate(seed, processor)
    expected, runs = simulate(program)
    annotate(program, runs)
    source = text_of(program, declares_scopes=fault != "declarations")
    return Trial(complaint(program, source, expected, fault), source, options_for(program), program.features)


def main():
    parser = make_parser("pipelines", __doc__, "gfx942,gfx950,gfx1030,gfx90a,gfx950")
    effects = "\n".join(f"{name}: {effect}" for name, effect in FAULTS.items())
    parser.add_argument("--plant", choices=FAULTS, help=effects)
    arguments = parser.parse_args()
    return try_each(arguments, partial(try_seed, fault=arguments.plant))


if __name__ == "__main__":
    sys.exit(main())
