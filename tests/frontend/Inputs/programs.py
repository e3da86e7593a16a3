"""programs.py PROGRAMS.ll FOLDER: runs the kernels of programs.ll and checks what they leave in memory."""

import random
import struct
import sys
from pathlib import Path

from launch import compile_ir, run

FOLDER = Path(sys.argv[2])
NOISE = random.Random(1).randbytes(4096)


def expect(
    kernel: str, layout: str, before: list[object], after: list[object], *more: str, items: int = 1
) -> None:
    found = struct.unpack("<" + layout, run(FOLDER, kernel, items, struct.pack("<" + layout, *before), *more))
    assert list(found) == after, f"{kernel}: {found}, not {after}"


def expect_edits(kernel: str, edits: list[tuple[int, bytes]], *more: str) -> None:
    wanted = bytearray(NOISE)
    for offset, data in edits:
        wanted[offset : offset + len(data)] = data
    assert run(FOLDER, kernel, 1, NOISE, *more) == wanted, f"{kernel} {more}"


compile_ir(FOLDER, Path(sys.argv[1]).read_text())

for to, source, size in [(5, 9, 0), (5, 9, 3), (9, 5, 70), (5, 9, 70), (100, 300, 32)]:
    arguments = f"u32:{to}", f"u32:{source}", f"u32:{size}"
    expect_edits("move", [(to, NOISE[source : source + size])], *arguments)
    expect_edits("fill", [(to, bytes([source % 256]) * size)], *arguments)
expect_edits(
    "fixed_sizes", [(1, NOISE[100:139]), (203, NOISE[200:223]), (304, NOISE[300:503]), (2000, b"\7" * 1027)]
)
expect_edits("masked", [(16, NOISE[0:4]), (24, b"\xff" * 4)], "u8:3", "u8:5")

record = struct.pack("<BIH", 7, 0x11223344, 0x5566).hex()
values = "u8:200", "u16:65000", "u8:1", f"hex:{record}", "hex:01020300", "hex:0500000006000000"
expect("arguments", "6i", [0] * 6, [-56, 65000, 1, 0x11223344, 3, 6], *values)
expect("calls", "4i", [3, 0, 0, 0], [3, 30, 33, 4])
expect("variables", "4i", [1, 0, 0, 0], [1, 30, -1, 0x21])
expect("choices", "4q", [0, 200, 5, 1 << 40], [11, 22, 11, 44], items=4)
expect("vector_loop", "4B2e", [1, 2, 3, 4, 1, 2], [8, 16, 24, 32, 8, 16], "u32:3")
expect("atomics", "4B2eI2H", [250, 1, 2, 3, 1, 2, 7, 9, 0], [2, 1, 2, 3, 5, 10, 1, 77, 1], items=4)
expect("powers", "4fi", [2, 0, 0, -2.75, -3], [32, 0.125, -0.75, -2, -3])
expect("waves", "8I", [0] * 8, [5, 12, 15, 2, 3, 1, 32, 0x00FFFFFF], "u32:16777215", items=4)
expect("shifts", "4b", [100, -100, 3, 0], [127, -128, 12, -1], "u8:2")
