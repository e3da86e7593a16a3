"""crowds.py COUNT [FIRST]: runs random programs of many blocks, and compares with Python's walk.

A lane has a number, a flag, a counter that only uniform values decide, and fuel that ends its loops.
"""

import random
import subprocess
import sys
from typing import NamedTuple

import numpy as np

import lanewise

PROCESSORS = ("gfx1100", "gfx942", "gfx1030", "gfx1201", "gfx803", "gfx90a")
LANES = 70
FUEL = 12
VARIABLES = {"number": "i32", "flag": "i1", "counter": "i32", "fuel": "i32"}


class Block(NamedTuple):
    factor: int
    odds: int  # It takes `taken` if these bits of its test are 0.
    tests_counter: bool
    taken: int
    calls: bool


def draw_blocks(dice):
    """A loop is a range of blocks that is entered at its first. Few lanes take each far edge."""
    count = dice.randint(120, 260)
    loops = []
    for _ in range(dice.choice((0, 1, 3, 6))):
        first, last = sorted(dice.sample(range(1, count), 2))
        if all(last < a or b < first or a < first < last < b or first < a < b < last for a, b in loops):
            loops.append((first, last))
    uniform_share, near_share = dice.choice((0, 0.2, 0.7)), dice.choice((0, 0.3))
    blocks = []
    for i in range(count):
        taken = (
            min(i + dice.randint(2, 4), count) if dice.random() < near_share else dice.randint(i + 1, count)
        )
        taken = min([taken, *(first for first, last in loops if i < first < taken <= last)])
        taken = next((first for first, last in loops if last == i), taken)
        odds = 1 if taken <= i + 4 else 31
        uniform = dice.random() < uniform_share
        blocks.append(Block(dice.getrandbits(31) | 1, odds, uniform, taken, dice.random() < 0.02))
    return blocks


def walk(blocks, lane, counter):
    number, flag, fuel, at = lane, False, FUEL, 0
    while at < len(blocks):
        block = blocks[at]
        number = (number * block.factor + (counter if flag else at)) % 2**32
        counter = (counter * 5 + block.factor) % 2**32
        flag ^= number >> 31 == 1
        takes = (counter if block.tests_counter else number) >> 9 & block.odds == 0
        if block.taken <= at:
            fuel -= 1
            takes &= fuel > 0
        at = block.taken if takes else at + 1
    return number


def write_block(i, block):
    yield f"b{i}:"
    yield from (f"%{name}{i} = load {kind}, ptr addrspace(5) %{name}" for name, kind in VARIABLES.items())
    product = (
        f"call i32 @times(i32 %number{i}, i32 {block.factor})"
        if block.calls
        else f"mul i32 %number{i}, {block.factor}"
    )
    yield f"""%product{i} = {product}
%term{i} = select i1 %flag{i}, i32 %counter{i}, i32 {i}
%new.number{i} = add i32 %product{i}, %term{i}
%five{i} = mul i32 %counter{i}, 5
%new.counter{i} = add i32 %five{i}, {block.factor}
%sign{i} = icmp slt i32 %new.number{i}, 0
%new.flag{i} = xor i1 %flag{i}, %sign{i}
%new.fuel{i} = sub i32 %fuel{i}, {int(block.taken <= i)}
%bits{i} = and i32 %new.{"counter" if block.tests_counter else "number"}{i}, {block.odds << 9}
%zero{i} = icmp eq i32 %bits{i}, 0
%left{i} = icmp sgt i32 %new.fuel{i}, 0
%again{i} = and i1 %zero{i}, %left{i}"""
    yield from (f"store {kind} %new.{name}{i}, ptr addrspace(5) %{name}" for name, kind in VARIABLES.items())
    yield f"br i1 %{'again' if block.taken <= i else 'zero'}{i}, label %b{block.taken}, label %b{i + 1}"


def write(blocks, is_callee):
    """A callee is called by two lanes in three, and the others keep a value across the call."""
    yield "define internal i32 @times(i32 %a, i32 %b) noinline {\n%c = mul i32 %a, %b\nret i32 %c\n}"
    yield f"define internal i32 @walk(i32 %lane, i32 %seed) {'noinline' if is_callee else ''} {{"
    for (name, kind), first in zip(VARIABLES.items(), ("%lane", 0, "%seed", FUEL), strict=True):
        yield f"%{name} = alloca {kind}, addrspace(5)\nstore {kind} {first}, ptr addrspace(5) %{name}"
    yield "br label %b0"
    for i, block in enumerate(blocks):
        yield from write_block(i, block)
    yield f"""b{len(blocks)}:
%result = load i32, ptr addrspace(5) %number
ret i32 %result
}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %seed) {{
entry:
%lane = call i32 @llvm.amdgcn.workitem.id.x()
%third = urem i32 %lane, 3
%skips = icmp eq i32 %third, 0
br i1 %skips, label %end, label %walk
walk:
%walked = call i32 @walk(i32 %lane, i32 %seed)
br label %end
end:
%result = phi i32 [%lane, %entry], [%walked, %walk]
%place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
store i32 %result, ptr addrspace(1) %place
ret void
}}"""


def is_crowded(assembly):
    """Only the gathering of a crowd compares right after it turns on all lanes and moves a VGPR."""
    lines = [
        line.split()[0] + line[-3:]
        for line in assembly.splitlines()
        if line.startswith("\t") and "s_delay" not in line
    ]
    windows = (
        " ".join(lines[i : i + 4])
        for i, line in enumerate(lines)
        if line.startswith("s_mov") and line.endswith("-1")
    )
    return any("v_cmp_eq_u32" in window for window in windows)


def try_seed(seed):
    dice = random.Random(seed)
    blocks = draw_blocks(dice)
    text = "\n".join(write(blocks, dice.random() < 0.4))
    text = subprocess.run(
        ["opt", "-S", "-passes=mem2reg"], input=text, text=True, stdout=subprocess.PIPE, check=True
    ).stdout
    processor = PROCESSORS[seed % len(PROCESSORS)]
    options = [
        "--verify",
        f"-O{dice.choice('0233')}",
        *dice.choice(([], ["--max-sgprs=64", "--max-vgprs=64"])),
    ]
    if processor.startswith("gfx1") and dice.random() < 0.4:
        options.append("-mattr=+wavefrontsize64")
    compiled = lanewise.compile(text, processor, options, assembly=True)
    assert not lanewise.check(compiled), seed
    for counter in (dice.getrandbits(32) for _ in range(3)):
        out = np.zeros(LANES, np.uint32)
        lanewise.run(compiled, "k", out, np.uint32(counter), global_size=LANES, local_size=LANES)
        assert list(out) == [walk(blocks, lane, counter) if lane % 3 else lane for lane in range(LANES)], seed
    return is_crowded(compiled.assembly)


def main(count, first=0):
    crowded = sum(map(try_seed, range(first, first + count)))
    print(f"{count} programs agree, and {crowded} had a crowd")
    assert crowded >= count // 3


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
