"""Prints a module whose kernel keeps 48 values across the calls in a loop.

usage: crowded.py kernel | callees

`light` needs few registers. `guarded` returns at once in most lanes, and else keeps 48 values across a call.
"""

import sys

VALUES = range(48)


def hash_of(prefix, start):
    lines = [f"%h0 = add i32 {start}, 0"]
    return lines + [f"%h{k + 1} = call i32 @mix(i32 %h{k}, i32 %{prefix}{k})" for k in VALUES]


kernel = [
    'define amdgpu_kernel void @crowded(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,128" {',
    "entry:",
    "%item = call i32 @item()",
    *(f"%s{k} = mul i32 %item, {2 * k + 3}" for k in VALUES),
    "br label %loop",
    "loop:",
    "%i = phi i32 [0, %entry], [%next, %loop]",
    *(f"%v{k} = phi i32 [%s{k}, %entry], [%w{k}, %loop]" for k in VALUES),
    "%first = call i32 @light(i32 %v0, i32 %i)",
    "%second = call i32 @guarded(i32 %first, ptr addrspace(1) %out)",
    *(f"%w{k} = call i32 @mix(i32 %v{k}, i32 %second)" for k in VALUES),
    "%next = add i32 %i, 1",
    "%more = icmp ult i32 %next, 5",
    "br i1 %more, label %loop, label %end",
    "end:",
    *hash_of("w", "%item"),
    "call void @put(ptr addrspace(1) %out, i32 %h48)",
    "ret void }",
]
callees = [
    "define i32 @light(i32 %x, i32 %y) noinline {",
    "%result = call i32 @mix(i32 %x, i32 %y)",
    "ret i32 %result }",
    "define i32 @guarded(i32 %x, ptr addrspace(1) %out) noinline {",
    "%low = and i32 %x, 127",
    "%is_rare = icmp eq i32 %low, 3",
    "br i1 %is_rare, label %rare, label %usual",
    "usual: ret i32 %x",
    "rare:",
    "%zeros = getelementptr i32, ptr addrspace(1) %out, i32 1000",
    *(f"%v{k} = load volatile i32, ptr addrspace(1) %zeros" for k in VALUES),
    "%inner = call i32 @light(i32 %x, i32 9)",
    *hash_of("v", "%inner"),
    "ret i32 %h48 }",
]
print("\n".join({"kernel": kernel, "callees": callees}[sys.argv[1]]))
