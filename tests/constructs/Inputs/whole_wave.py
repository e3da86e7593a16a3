"""Whole-wave code across blocks, in loops, through memory and on 64 bits. usage: SCRIPT FOLDER

Only the items whose input is odd enter, so the others' lanes are off and take the value of `set.inactive`.
"""

import random
import struct

from kernels import check

dice = random.Random(2)
INPUTS = [dice.getrandbits(12) for _ in range(64)]
SWAP = (
    "call {0} @llvm.amdgcn.update.dpp({0} poison, {0} {1}, i32 177, i32 15, i32 15, i1 true)"  # Neighbours.
)


def whole_wave(name, body, model, top=""):
    """`body` makes %r from %filled. `model(values of all lanes, lane, input)` gives it."""

    def result(inputs, item, wave):
        lanes = [x if x % 2 else 5 for x in inputs[item - item % wave :][:wave]]
        return model(lanes, item % wave, inputs[item]) % 2**32 if inputs[item] % 2 else None

    text = f"""%x = load i32, ptr addrspace(1) %io
        %odd = trunc i32 %x to i1
        br i1 %odd, label %start, label %end
      start:
        %filled = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 5)
        {body}
        store i32 %r, ptr addrspace(1) %io
        br label %end
      end:"""
    check(name, text, INPUTS, result, top)


def swapped(value):
    return SWAP.format("i32", value)


def ending(value):
    return f"%r = call i32 @llvm.amdgcn.strict.wwm(i32 {value})"


whole_wave(
    "into-a-branch",
    f"""%tripled = mul i32 %filled, %three
    %large = icmp ugt i32 %filled, 2000
    %bit = and i32 %x, 2
    %go = icmp ne i32 %bit, 0
    br i1 %go, label %then, label %end
  then:
    %chosen = select i1 %large, i32 %tripled, i32 %filled
    %y = {swapped("%chosen")}
    {ending("%y")}""",
    lambda lanes, i, x: lanes[i ^ 1] * (3 if lanes[i ^ 1] > 2000 else 1) if x & 2 else x,
)

whole_wave(
    "uniform-phi",
    f"""%go = icmp eq i32 %three, 3
    br i1 %go, label %then, label %join
  then:
    %other = {swapped("%filled")}
    %sum = add i32 %other, %filled
    br label %join
  join:
    %either = phi i32 [%sum, %then], [7, %start]
    %y = {swapped("%either")}
    {ending("%y")}""",
    lambda lanes, i, _: lanes[i] + lanes[i ^ 1],
)

whole_wave(
    "divergent-phi",
    f"""%bit = and i32 %x, 2
    %go = icmp ne i32 %bit, 0
    br i1 %go, label %then, label %join
  then:
    %other = {swapped("%filled")}
    br label %join
  join:
    %either = phi i32 [%other, %then], [%filled, %start]
    %y = add i32 %either, 1
    {ending("%y")}""",
    lambda lanes, i, x: lanes[i ^ 1 if x & 2 else i] + 1,
)

BUTTERFLY = f"""%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
    %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
    br label %loop
  loop:
    %step = phi i32 [0, %start], [%next, %loop]
    %total = phi i32 [%filled, %start], [%sum, %loop]
    %distance = shl i32 1, %step
    %partner = xor i32 %lane, %distance
    %address = shl i32 %partner, 2
    %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %total)
    BETWEEN
    %sum = add i32 %total, %other
    %next = add i32 %step, 1
    %again = icmp ult i32 %next, %three
    br i1 %again, label %loop, label %done
  done:
    {ending("%sum")}"""
IDLE = 'define void @idle() noinline { call void asm sideeffect "v_mov_b32 v33, 0", "~{v33}"()\nret void }'
for name, between in (("loop", ""), ("loop-with-a-call", "call void @idle()")):
    whole_wave(
        name, BUTTERFLY.replace("BETWEEN", between), lambda lanes, i, _: sum(lanes[i & ~7 :][:8]), top=IDLE
    )

whole_wave(
    "lanes-leave-in-turn",
    f"""%rounds = and i32 %x, 6
    br label %loop
  loop:
    %step = phi i32 [0, %start], [%next, %loop]
    %total = phi i32 [%filled, %start], [%sum, %loop]
    %other = {swapped("%filled")}
    %sum = add i32 %total, %other
    %next = add i32 %step, 1
    %again = icmp ult i32 %step, %rounds
    br i1 %again, label %loop, label %done
  done:
    {ending("%sum")}""",
    lambda lanes, i, x: x + ((x & 6) + 1) * lanes[i ^ 1],
)

whole_wave(
    "wide-and-narrow-phis",
    f"""%first = zext i32 %filled to i64
    %low = icmp ult i32 %filled, 2000
    br label %loop
  loop:
    %step = phi i32 [0, %start], [%next, %loop]
    %wide = phi i64 [%first, %start], [%product, %loop]
    %flag = phi i1 [%low, %start], [%opposite, %loop]
    %product = mul i64 %wide, 3000000019
    %opposite = xor i1 %flag, true
    %next = add i32 %step, 1
    %again = icmp ult i32 %next, %three
    br i1 %again, label %loop, label %done
  done:
    %high = lshr i64 %product, 32
    %short = trunc i64 %high to i32
    %chosen = select i1 %flag, i32 %short, i32 1
    %y = {swapped("%chosen")}
    {ending("%y")}""",
    lambda lanes, i, _: lanes[i ^ 1] * 3000000019**3 >> 32 if lanes[i ^ 1] < 2000 else 1,
)

whole_wave(
    "loaded",
    f"""%index = and i32 %filled, 7
    %place = getelementptr i32, ptr addrspace(1) @squares, i32 %index
    %square = load i32, ptr addrspace(1) %place
    store i32 0, ptr addrspace(1) %io
    %y = {swapped("%square")}
    {ending("%y")}""",
    lambda lanes, i, _: (lanes[i ^ 1] % 8) ** 2,
    top=f"@squares = addrspace(1) global [8 x i32] [{', '.join(f'i32 {n * n}' for n in range(8))}]",
)

whole_wave(
    "uniform-operand",
    f"""%seven = load volatile i32, ptr addrspace(1) @seven
    %product = mul i32 %filled, %seven
    %y = {swapped("%product")}
    {ending("%y")}""",
    lambda lanes, i, _: 7 * lanes[i ^ 1],
    top="@seven = addrspace(1) global i32 7",
)

whole_wave(
    "doubles",
    f"""%number = uitofp i32 %filled to double
    %square = fmul double %number, %number
    %other = {SWAP.format("double", "%square")}
    %sum = call double @llvm.fma(double %other, double %number, double %square)
    %back = {SWAP.format("double", "%sum")}
    %whole = call double @llvm.amdgcn.strict.wwm(double %back)
    %single = fptrunc double %whole to float
    %r = bitcast float %single to i32""",
    lambda lanes, i, _: struct.unpack(
        "I", struct.pack("f", lanes[i] ** 2 * lanes[i ^ 1] + lanes[i ^ 1] ** 2)
    )[0],
)


def chain(x):
    for n in range(600):
        x = (x * x + n) % 2**32
    return x


whole_wave(
    "long",
    "%v0 = add i32 %filled, 0\n"
    + "".join(f"%s{n} = mul i32 %v{n}, %v{n}\n%v{n + 1} = add i32 %s{n}, {n}\n" for n in range(600))
    + f"%mixed = xor i32 %v600, %filled\n%y = {swapped('%mixed')}\n{ending('%y')}",
    lambda lanes, i, _: chain(lanes[i ^ 1]) ^ lanes[i ^ 1],
)
