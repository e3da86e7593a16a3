"""narrow_loops.py COUNT: prints kernels that carry COUNT halves or bytes round a loop."""

import sys

GLOBAL = "ptr addrspace(1)"
# The type, what makes a start from the low bits of an i32, and the step from %a and %b.
KERNELS = {
    "halves": ("half", "uitofp", "fsub half %a, %b"),
    "shorts": ("i16", "trunc", "add i16 %a, %b"),
    "bytes": ("i8", "trunc", "add i8 %a, %b"),
}


def kernel(name, count):
    kind, start, step = KERNELS[name]
    yield f'define amdgpu_kernel void @{name}({GLOBAL} %out) "amdgpu-flat-work-group-size"="1,64" {{'
    yield "entry:\n%id = call i32 @llvm.amdgcn.workitem.id.x()"
    yield f"%own = getelementptr {kind}, {GLOBAL} %out, i32 %id"
    yield f"%zero = load volatile i32, {GLOBAL} %out\n%turns = add i32 %zero, 3"
    for k in range(count):
        yield f"%p{k} = getelementptr {kind}, {GLOBAL} %own, i32 {16 * k}"
        yield f"%n{k} = mul i32 %id, {k * k % 61 + 1}\n%c{k} = {start} i32 %n{k} to {kind}"
        yield f"store volatile {kind} %c{k}, {GLOBAL} %p{k}"
    for k in range(count):
        yield f"%s{k} = load volatile {kind}, {GLOBAL} %p{k}"
    yield "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]"
    for k in range(count):
        yield f"%v{k} = phi {kind} [%s{k}, %entry], [%w{k}, %loop]"
    for k in range(count):
        yield f"%w{k} = " + step.replace("%a", f"%v{k}").replace("%b", f"%v{(k + 1) % count}")
    yield "%next = add i32 %i, 1\n%more = icmp ult i32 %next, %turns"
    yield "br i1 %more, label %loop, label %done\ndone:"
    for k in range(count):
        yield f"store {kind} %w{k}, {GLOBAL} %p{k}"
    yield "ret void\n}"


print('target triple = "amdgcn-amd-amdhsa"')
for name in KERNELS:
    print(*kernel(name, int(sys.argv[1])), sep="\n")
