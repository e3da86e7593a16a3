"""Runs udiv, urem, sdiv and srem on the emulator, and compares them with Python's integers."""

import itertools
import subprocess
import sys
from pathlib import Path

WIDTHS = [*range(1, 66), 96, 127, 128, 129, 200]
OPERATIONS = ["udiv", "urem", "sdiv", "srem"]
CELL_BYTES = 32
# A quotient taken from a float reciprocal of these is one too high.
CLOSE_CALL = (0xE3170D, 0xC32)
# The group's id is uniform, and the work-item's is not.
IDS = {"uniform": "workgroup", "divergent": "workitem"}


def signed(value: int, width: int) -> int:
    return value - (value >> (width - 1) << width)


def operand_pairs(width: int) -> list[tuple[int, int]]:
    top, middle = 1 << (width - 1), 1 << (width // 2)
    edges = [0, 1, 2, 3, -1, -3, top, top - 1, top + 1, middle - 1, middle + 1, top // 3 * 2, *CLOSE_CALL]
    values = sorted({edge % (2 * top) for edge in edges})
    pairs = {(a, b) for a, b in itertools.product(values, values) if b != 0}
    # An estimate is most easily off by one at the largest multiple of the divisor, and just below it.
    pairs |= {((2 * top - 1) // b * b - less, b) for b in values if b != 0 for less in (0, 1)}
    return sorted(pairs)


def expected(a: int, b: int, width: int) -> list[int]:
    """Where signed division would overflow, the kernel divides 0 instead."""
    x, y = signed(a, width), signed(b, width)
    if x == -(1 << (width - 1)) and y == -1:
        x, y = 0, -1
    quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    return [a // b, a % b, quotient % (1 << width), (x - quotient * y) % (1 << width)]


def kernel(mode: str, width: int) -> str:
    t, cell = f"i{width}", f"i{8 * CELL_BYTES}"
    text = f"""define amdgpu_kernel void @{mode}{width}(ptr addrspace(4) %in, ptr addrspace(1) %out) {{
  %id = call i32 @llvm.amdgcn.{IDS[mode]}.id.x()
"""
    for place, name in enumerate("ab"):
        text += f"""  %{name}.at = getelementptr [2 x {cell}], ptr addrspace(4) %in, i32 %id, i32 {place}
  %{name}.cell = load {cell}, ptr addrspace(4) %{name}.at
  %{name} = trunc {cell} %{name}.cell to {t}
"""
    text += f"""  %lowest = icmp eq {t} %a, {-(1 << (width - 1))}
  %negates = icmp eq {t} %b, -1
  %overflows = and i1 %lowest, %negates
  %safe = select i1 %overflows, {t} 0, {t} %a
"""
    for place, name in enumerate(OPERATIONS):
        text += f"""  %{name} = {name} {t} {"%safe" if name[0] == "s" else "%a"}, %b
  %{name}.cell = zext {t} %{name} to {cell}
  %{name}.at = getelementptr [4 x {cell}], ptr addrspace(1) %out, i32 %id, i32 {place}
  store {cell} %{name}.cell, ptr addrspace(1) %{name}.at
"""
    return text + "  ret void\n}\n"


def check(folder: Path, mode: str, width: int) -> None:
    pairs = operand_pairs(width)
    (folder / "in").write_bytes(b"".join(n.to_bytes(CELL_BYTES, "little") for pair in pairs for n in pair))
    (folder / "out").write_bytes(bytes(len(pairs) * len(OPERATIONS) * CELL_BYTES))
    launch = [f"--global={len(pairs)}", f"--local={1 if mode == 'uniform' else len(pairs)}", "--out-dir=."]
    command = ["lanewise", "run", "k.hsaco", f"{mode}{width}", *launch, "buffer:in", "buffer:out"]
    subprocess.run(command, cwd=folder, check=True)
    data = (folder / "arg1.bin").read_bytes()
    cells = [int.from_bytes(data[i : i + CELL_BYTES], "little") for i in range(0, len(data), CELL_BYTES)]
    for index, (a, b) in enumerate(pairs):
        got = cells[len(OPERATIONS) * index : len(OPERATIONS) * (index + 1)]
        assert got == expected(a, b, width), f"{mode} i{width} {a:#x}, {b:#x} gave {got}"


def main() -> None:
    assert CLOSE_CALL in operand_pairs(24) and expected(*CLOSE_CALL, 24)[0] == 4766
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    cases = list(itertools.product(IDS, WIDTHS))
    (folder / "k.ll").write_text("".join(kernel(mode, width) for mode, width in cases))
    subprocess.run(["lanewise", "k.ll", "-mcpu=gfx1100", "--verify", "-o", "k.hsaco"], cwd=folder, check=True)
    for mode, width in cases:
        check(folder, mode, width)


if __name__ == "__main__":
    main()
