"""Check that llvm-mc assembles lanewise's text to the code in lanewise's own code object.

Each PATH is a module (.bc, .ll or .spv) or a folder to search for them. Options that this tool does not
know, such as -mcpu=gfx942, go to lanewise. Exit status 1 if a module differs, if either tool refuses one,
or if there is none.
"""

import re
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from harness.common.paths import LANEWISE, find_files
from harness.common.process import Failure, run


def code_of(elf: Path, relocated: list[int]) -> bytes:
    """With zeros for the literals that hold addresses, since a linker has a layout of its own."""
    run("llvm-objcopy-22", "--output-target=binary", "--only-section=.text", elf, elf.with_suffix(".bin"))
    code = bytearray(elf.with_suffix(".bin").read_bytes())
    for offset in relocated:
        code[offset : offset + 4] = bytes(4)
    return bytes(code)


def relocated_literals(relocatable: Path) -> list[int]:
    rows = re.findall(
        r"^([0-9a-f]{16}) R_AMDGPU_REL32", run("llvm-objdump-22", "--reloc", relocatable), re.MULTILINE
    )
    return [int(offset, 16) for offset in rows]


def assemble(source: Path, relocatable: Path) -> None:
    text = source.read_text(errors="replace")
    processor = re.findall(r'\.amdgcn_target "amdgcn-amd-amdhsa--([^:"]+)', text)[0]
    features = re.findall(r":(xnack|sramecc)([+-])", text.partition("\n")[0])
    flags = [f"-mattr={sign}{name}" for name, sign in features]
    if ".amdhsa_wavefront_size32 0" in text:
        flags.append("-mattr=+wavefrontsize64")
    flags += ["-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}", "-filetype=obj", "--fatal-warnings"]
    run("llvm-mc-22", *flags, source, "-o", relocatable)


def difference(module: Path, lanewise: str, options: list[str], folder: Path) -> str:
    """Empty if there is none."""
    try:
        run(lanewise, module, *options, "-o", folder / "ours.hsaco")
        run(lanewise, module, *options, "-filetype=asm", "-o", folder / "text.s")
        assemble(folder / "text.s", folder / "theirs.o")
    except Failure as failure:
        return str(failure)
    relocated = relocated_literals(folder / "theirs.o")
    ours, theirs = code_of(folder / "ours.hsaco", relocated), code_of(folder / "theirs.o", relocated)
    if ours == theirs:
        return ""
    place = next(
        (i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), min(len(ours), len(theirs))
    )
    place -= place % 4
    near = slice(place, place + 8)
    return f".text+{place:#x} is {ours[near].hex()}, and {theirs[near].hex()} from llvm-mc"


def main(parser: ArgumentParser, words: list[str]) -> int:
    parser.add_argument("paths", metavar="PATH", type=Path, nargs="+")
    parser.add_argument("--lanewise", default=LANEWISE, help="the program to check")
    arguments, options = parser.parse_known_args(words)
    modules = find_files(arguments.paths, ".bc", ".ll", ".spv")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for module in modules:
            if problem := difference(module, arguments.lanewise, options, Path(folder)):
                print(f"{module}: {problem}", flush=True)
                failures += 1
    print(f"{len(modules) - failures} of {len(modules)} modules assemble to the same code")
    return 1 if failures else 0
