"""The rarer address spaces, branches and calls. usage: SCRIPT FOLDER"""

import random

from kernels import RECORD, TARGETS, address_of_records, check, each

dice = random.Random(3)
WORDS = [dice.getrandbits(32) for _ in range(40)]
LOAD = "%x = load i32, ptr addrspace(1) %io\n"
STORE = "\nstore i32 %r, ptr addrspace(1) %io"
RESOURCE = """%b = call ptr addrspace({}) @llvm.amdgcn.make.buffer.rsrc(
    ptr addrspace(1) %all, i16 {}, i64 {}, i32 u0x31027000)
"""

check(
    "short-pointers",
    LOAD
    + """%short = inttoptr i32 %x to ptr addrspace(6)
    %next = getelementptr i16, ptr addrspace(6) %short, i32 %three
    %long = addrspacecast ptr addrspace(6) %next to ptr
    %again = addrspacecast ptr %long to ptr addrspace(6)
    store ptr %long, ptr addrspace(1) %io
    store ptr addrspace(6) %again, ptr addrspace(1) %io""",
    WORDS,
    each(lambda x: 0x1234 << 32 | (x + 6) % 2**32),
    attributes='"amdgpu-32bit-address-high-bits"="0x1234"',
)

# A first run finds out where the emulator puts one record. More would cross into the next 4 GiB.
check(
    "load-through-a-short-pointer",
    """%short = addrspacecast ptr addrspace(1) %io to ptr addrspace(6)
    %x = load i16, ptr addrspace(6) %short
    %r = zext i16 %x to i32"""
    + STORE,
    WORDS[:1],
    each(lambda x: x % 2**16),
    attributes=f'"amdgpu-32bit-address-high-bits"="{address_of_records() >> 32}"',
    targets=TARGETS[3:],
)

check(
    "unassigned-space",
    """%tracked = addrspacecast ptr addrspace(1) %io to ptr addrspace(10)
    %x = load i32, ptr addrspace(10) %tracked
    %r = add i32 %x, 1"""
    + STORE,
    WORDS,
    each(lambda x: x + 1),
)

# The index of a strided pointer lies above its offset.
check(
    "strided-pointers",
    RESOURCE.format(9, RECORD, 2**20)
    + """%bits = ptrtoint ptr addrspace(9) %b to i192
    %wide = zext i32 %id to i192
    %index = shl i192 %wide, 32
    %both = or i192 %bits, %index
    %mine = inttoptr i192 %both to ptr addrspace(9)
    %x = load i32, ptr addrspace(9) %mine
    %second = getelementptr i32, ptr addrspace(9) %mine, i32 1
    store i32 %x, ptr addrspace(9) %second
    atomicrmw xor ptr addrspace(9) %mine, i32 255 monotonic""",
    WORDS,
    each(lambda x: x << 32 | x ^ 255),
)

check(
    "narrow-buffer-atomics",
    RESOURCE.format(7, 0, 2**20)
    + f"""%byte = getelementptr [{RECORD} x i8], ptr addrspace(7) %b, i32 %id, i32 1
    %half = getelementptr i8, ptr addrspace(7) %byte, i32 1
    atomicrmw add ptr addrspace(7) %byte, i8 200 monotonic
    atomicrmw umax ptr addrspace(7) %half, i16 30000 monotonic
    cmpxchg ptr addrspace(7) %half, i16 30000, i16 9 monotonic monotonic""",
    WORDS,
    each(lambda x: (x >> 16 if x >> 16 > 30000 else 9) << 16 | (x + (200 << 8)) & 0xFFFF),
)

check(
    "gather-through-fat-pointers",
    RESOURCE.format(7, 0, 2**20)
    + f"""%mine = getelementptr [{RECORD} x i8], ptr addrspace(7) %b, i32 %id
    %both = getelementptr i16, ptr addrspace(7) %mine, <2 x i32> <i32 1, i32 0>
    %v = call <2 x i16> @llvm.masked.gather(
        <2 x ptr addrspace(7)> align 2 %both, <2 x i1> splat (i1 1), <2 x i16> poison)
    %r = bitcast <2 x i16> %v to i32"""
    + STORE,
    WORDS,
    each(lambda x: x >> 16 | x % 2**16 << 16),
    targets=TARGETS[3:],
)

check(
    "other-types-than-the-callee",
    LOAD
    + """%pair = insertelement <2 x i32> <i32 0, i32 2>, i32 %x, i32 0
    %low = call i32 @wide(<2 x i32> %pair, i32 77)
    %float = bitcast i32 %low to float
    %same = call float @next(float %float)
    %bits = bitcast float %same to i32
    call void @next(i32 0)
    %r = call i32 (...) @alias(i32 %bits)
    %s = call i32 @alias(i32 %bits, double 1.0)
    store i32 %s, ptr addrspace(1) %io""",
    WORDS,
    each(lambda x: ((2 << 32 | x) // 3 + 2) % 2**32),
    top="""define internal i64 @wide(i64 %x) { %y = udiv i64 %x, 3 ret i64 %y }
    define internal i32 @next(i32 %x) { %y = add i32 %x, 1 ret i32 %y }
    @alias = internal alias i32 (i32), ptr @next""",
)

check(
    "va-arg",
    LOAD + "%r = call i32 (i32, ...) @third(i32 0, i8 1, double 2.0, i32 %x)\n%s = xor i32 %r, 1\n"
    "store i32 %s, ptr addrspace(1) %io",
    WORDS,
    each(lambda x: x ^ 1),
    top="""define internal i32 @third(i32 %unused, ...) {
      %list = alloca ptr, addrspace(5)
      call void @llvm.va_start(ptr addrspace(5) %list)
      %a = va_arg ptr addrspace(5) %list, i8
      %b = va_arg ptr addrspace(5) %list, double
      %c = va_arg ptr addrspace(5) %list, i32
      ret i32 %c
    }""",
)

check(
    "invoke",
    LOAD
    + """%y = invoke i32 @twice(i32 %x) to label %join unwind label %caught
  caught:
    %thrown = landingpad i8 cleanup
    br label %join
  join:
    %r = phi i32 [%y, %entry], [0, %caught]"""
    + STORE,
    WORDS,
    each(lambda x: 2 * x % 2**32),
    top="declare i32 @personality()\ndefine internal i32 @twice(i32 %x) { %y = shl i32 %x, 1 ret i32 %y }",
    attributes="personality ptr @personality",
)

check(
    "computed-goto",
    LOAD
    + """%index = urem i32 %x, 3
    %place = getelementptr ptr, ptr addrspace(4) @labels, i32 %index
    %label = load ptr, ptr addrspace(4) %place
    indirectbr ptr %label, [label %one, label %two, label %one, label %join]
  one:
    indirectbr ptr blockaddress(@k, %join), [label %two, label %join]
  two:
    br label %join
  join:
    %r = phi i32 [0, %entry], [1, %one], [2, %two]"""
    + STORE,
    WORDS,
    each(lambda x: x % 3),
    top="@labels = internal addrspace(4) constant [3 x ptr] "
    "[ptr blockaddress(@k, %join), ptr blockaddress(@k, %one), ptr blockaddress(@k, %two)]",
)
