"""Inputs for what the pages on LLVM IR call refused, by page and by the page's own words."""

from case import Case, call, intrinsic, kept, kernel

OBJECT = "-mcpu=gfx1100 -filetype=obj"
CALLEE = "define void @f() { ret void }"
FAT = "%b = addrspacecast ptr addrspace(8) %r to ptr addrspace(7) / "
FILLED = "%id = load volatile i32, ptr %p / %x0 = call i32 @llvm.amdgcn.set.inactive(i32 %id, i32 0) / "
BUFFER = "ptr addrspace(8) %r, i32 %i, i32 0, i32 0"
IMAGE = "<8 x i32> splat (i32 1)"
ON = "<2 x i1> splat (i1 true)"


def whole_wave(body, message):
    """`body` makes %y from %x0, which has a value in the lanes that are off."""
    return Case(kernel(f"{FILLED}{body} / {call('i32', 'amdgcn.strict.wwm', 'i32 %y')}"), message)


def space(number):
    body = f"%q = inttoptr i32 %i to ptr addrspace({number}) / load volatile i32, ptr addrspace({number}) %q"
    return Case(kernel(body), f"address space {number} is not supported")


def callee_with(attribute, name=None):
    top = f"define void @f() noinline {attribute} {{ ret void }}"
    return Case(kernel("call void @f()", top), f"'{name or attribute}' is not supported")


def feature(name, message="is not supported", flags="-mcpu=gfx1100"):
    return Case(kernel(attributes=f'"target-features"="{name}"'), f"'.{name[1:]}' {message}", flags)


def nested_loops(depth):
    heads = "".join(f"br label %h{n} / h{n}: / " for n in range(depth))
    latch = "%c{0} = load volatile i1, ptr addrspace(1) %g / br i1 %c{0}, label %h{0}, label %e{0} / e{0}: / "
    return kernel(heads + "".join(latch.format(n) for n in reversed(range(depth))))


def lds(size):
    return kernel("store i8 0, ptr addrspace(3) @a", f"@a = addrspace(3) global [{size} x i8] undef")


def scratch(size):
    return kernel(f"%v = alloca [{size} x i8], addrspace(5) / store volatile ptr addrspace(5) %v, ptr %p")


SUPPORTED = {
    "Other triples": [Case(kernel(top='target triple = "amdgcn-amd-amdpal"'), "amdpal")],
    "other code object versions": [
        Case(
            kernel(top='!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"amdhsa_code_object_version", i32 300}'),
            "version 3",
        ),
    ],
    "a kernel whose `target-cpu` or wave size contradicts the options": [
        Case(kernel(attributes='"target-cpu"="gfx942"'), "compiled for gfx942, not for gfx1100"),
        Case(
            kernel(attributes='"target-features"="+wavefrontsize32"'),
            "compiled for wave32",
            "-mcpu=gfx1100 -mattr=+wavefrontsize64",
        ),
    ],
    "undefined functions and variables, except in an object": [
        Case(kernel("call void @f()", "declare void @f()"), "'f' is not defined"),
        Case(
            kernel("store i8 0, ptr addrspace(1) @a", "@a = external addrspace(1) global i8"),
            "'a' is not defined",
        ),
    ],
    "Arithmetic and conversions on `fp128` and other formats, "
    "which can only be moved and have their sign changed": [
        Case(kernel(kept(kind, f"fpext double %d to {kind}")), f"the type {kind}")
        for kind in ("fp128", "x86_fp80", "ppc_fp128")
    ],
    "Scalable vectors": [
        Case(kernel(kept("<vscale x 2 x i32>", "load <vscale x 2 x i32>, ptr addrspace(1) %g")), "vscale")
    ],
    "one value of more than 4,096 scalars": [
        Case(kernel(kept("[4097 x i32]", "load [4097 x i32], ptr addrspace(1) %g")), "4096")
    ],
    "Accesses to the region (2), of which HSA gives a kernel none": [space(2)],
    "variables in 5 to 9": [
        Case(f"@a = addrspace({number}) global i8 0", message)
        for number, message in (
            (5, "private"),
            (6, "space 6"),
            (7, "space 7"),
            (8, "space 8"),
            (9, "space 9"),
        )
    ],
    "Initial values in LDS": [
        Case(
            kernel("store i8 0, ptr addrspace(3) @a", "@a = addrspace(3) global i8 1"),
            "cannot have an initial value",
        )
    ],
    "initial values that hold the address of LDS that is not placed": [
        Case(
            "@a = addrspace(3) global i8 undef\n@b = addrspace(1) global ptr addrspace(3) @a", "initial value"
        ),
    ],
    "thread-local variables": [Case("@a = thread_local addrspace(1) global i8 0", "thread_local")],
    "Calls to kernels": [
        Case(
            kernel("call void @other()", "define amdgpu_kernel void @other() { ret void }"),
            "call to .*'other'",
        )
    ],
    "recursion through indirect `musttail` calls with `inreg` arguments or arguments in memory": [
        Case(
            kernel(
                "call void @f(ptr inreg @f)",
                "define void @f(ptr inreg %g) {\nmusttail call void %g(ptr inreg %g)\nret void\n}",
            ),
            "recursion through indirect musttail",
        )
    ],
    "passing on variadic arguments by `musttail`": [
        Case(
            kernel(
                "call void (ptr, ...) @f(ptr null, i32 1)",
                "define void @f(ptr %g, ...) {\nmusttail call void (ptr, ...) %g(ptr null, ...)\nret void\n}",
            ),
            "variadic arguments by a musttail call",
        )
    ],
    "OpenCL's `printf` with a format that is not a literal": [
        Case(
            kernel("call i32 (ptr, ...) @printf(ptr %p)", "declare i32 @printf(ptr, ...)"), "string literal"
        ),
    ],
    "Wider or misaligned atomics": [
        Case(kernel("atomicrmw xchg ptr %p, i128 1 monotonic, align 16"), "128 bits"),
        Case(kernel("atomicrmw add ptr %p, i32 1 monotonic, align 2"), "not aligned"),
    ],
    "Element-wise atomic forms": [
        intrinsic("void", "memset.element.unordered.atomic", "ptr align 4 %p, i8 0, i32 %i, i32 4")
    ],
    "`vp.*`": [intrinsic("<2 x i32>", "vp.add", f"<2 x i32> poison, <2 x i32> poison, {ON}, i32 %i")],
    "Those last six on `double`": [
        intrinsic("double", "pow", "double %d, double %d"),
        *(
            Case(kernel(call("double", name, "double %d")), "of a double")
            for name in ("exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos")
        ),
        Case(kernel(call("{double, double}", "sincos", "double %d")), "of a double"),
    ],
    "`tan`, and the inverse and hyperbolic functions. The device libraries have them all": [
        intrinsic("float", "atan2", "float %f, float %f"),
        *(
            intrinsic("float", name, "float %f")
            for name in ("tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
        ),
    ],
    "`reset.fpenv` and `reset.fpmode`": [intrinsic("void", f"reset.{name}") for name in ("fpenv", "fpmode")],
    "Cluster ids": [intrinsic("i32", "amdgcn.cluster.id.x")],
    "Whole-quad mode": [intrinsic("i32", "amdgcn." + name, "i32 %i") for name in ("wqm", "strict.wqm")],
    "On the way from `set.inactive` to `wwm`: calls, matrix instructions, "
    "and atomic, volatile, buffer or image accesses": [
        whole_wave(body, "whole-wave")
        for body in (
            "%y = call i32 %p(i32 %x0)",
            "%y = atomicrmw add ptr addrspace(3) %l, i32 %x0 monotonic",
            "%q = getelementptr i32, ptr %p, i32 %x0 / %y = load volatile i32, ptr %q",
            "%y = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %r, i32 %x0, i32 0, i32 0)",
        )
    ],
    "named barriers": [
        Case(kernel(call("void", "amdgcn.s.barrier.join", "ptr addrspace(3) %l")), "lacks", "-mcpu=gfx1201"),
        Case(kernel(call("void", "amdgcn.s.barrier.signal", "i32 1")), "barrier 1", "-mcpu=gfx1201"),
    ],
    "Those that only gfx1250 has": [
        intrinsic("half", "amdgcn.cvt.f16.fp8", "i32 %i, i32 0", "-mcpu=gfx1201")
    ],
    "`flat_scratch` by name": [intrinsic("i64", "read_register", 'metadata !{!"flat_scratch"}')],
    "the global data share": [intrinsic("i32", "amdgcn.ds.add.gs.reg.rtn", "i32 %i, i32 0")],
    "gfx1250's forms": [
        intrinsic(
            "<8 x float>",
            "amdgcn.wmma.f32.16x16x4.f32",
            "i1 0, <2 x float> poison, i1 0, <2 x float> poison, i16 0, <8 x float> poison, i1 0, i1 0",
        ),
    ],
    "`tanh`": [intrinsic("float", "amdgcn.tanh", "float %f")],
    "Loop nesting: 2,048 deep": [Case(nested_loops(2049), "the limit is 2048", "-mcpu=gfx1100 -O0")],
    "Nesting of types and constant expressions: 200 deep": [
        Case(kernel(f"load {'{' * 201}i8{'}' * 201}, ptr %p"), "more than 200 deep")
    ],
    "LDS of a work-group: 65,536 bytes; 163,840 on gfx950": [
        Case(lds(65537), "65536"),
        Case(lds(163841), "163840", "-mcpu=gfx950"),
    ],
    "Scratch of a lane, with its spills: The processor's: "
    "on gfx1100, 262,136 bytes in wave32 and 131,068 in wave64": [
        Case(scratch(262140), "262136"),
        Case(scratch(131072), "131068", "-mcpu=gfx1100 -mattr=+wavefrontsize64"),
    ],
    "Kernel arguments: 1 MiB": [
        Case(kernel(parameters="ptr addrspace(4) byref([1048577 x i8]) %a"), "1048576 bytes")
    ],
    "One variable: Less than 2 GiB": [
        Case("@a = addrspace(1) global [2147483648 x i8] zeroinitializer", "2 GiB")
    ],
    "Register caps: Whatever one instruction needs, and the ABI: "
    "a wave32 kernel on gfx1100 starts with 16 SGPRs": [
        Case(
            kernel(kept("i32", "call i32 @llvm.amdgcn.workgroup.id.x()")),
            "16",
            "-mcpu=gfx1100 --max-sgprs=15",
        ),
    ],
}

IMAGES = {
    "Ray tracing": [
        intrinsic(
            "<4 x i32>",
            "amdgcn.image.bvh.intersect.ray",
            "i32 %i, float %f, <3 x float> poison, <3 x float> poison, <3 x float> poison, <4 x i32> poison",
        ),
    ],
    "forms that the processor lacks": [
        Case(
            kernel(
                call(
                    "<4 x float>",
                    "amdgcn.image.gather4.l.o.2d",
                    f"i32 1, i32 0, float %f, float %f, float %f, "
                    f"{IMAGE}, <4 x i32> poison, i1 0, i32 0, i32 0",
                )
            ),
            "which gfx1100 lacks",
        ),
    ],
    "Offsets from them, and accesses through them": [
        Case(
            kernel(kept("ptr addrspace(8)", "getelementptr i8, ptr addrspace(8) %r, i32 %i")),
            "offsets from a buffer resource",
        ),
        Case(kernel("store i32 0, ptr addrspace(8) %r"), "address space 8"),
    ],
    "A `memmove` of more than 128 bytes or of a variable length": [
        Case(
            kernel(FAT + call("void", "memmove", f"ptr addrspace(7) %b, ptr %p, i32 {size}, i1 0")),
            "memmove of this length",
        )
        for size in (129, "%i")
    ],
}

ATTRIBUTES = {
    "Unknown features": [feature("+warp-drive", "is unknown")],
    "switching off what the processor has and lanewise may choose, as `-dpp` or `-mai-insts`": [
        feature("-dpp"),
        feature("-mai-insts", flags="-mcpu=gfx942"),
    ],
    "switching on a work-around that the processor does not need, or a trait of another processor": [
        feature("+lds-misaligned-bug"),
        feature("+gfx12"),
    ],
    "`naked`, `split-stack`": [
        Case(kernel(parameters="", attributes="naked"), "'naked'"),
        callee_with('"split-stack"', "split-stack"),
    ],
    "`inalloca`, `preallocated`": [
        Case(f"define void @f(ptr {name}(i32) %a) {{ ret void }}", f"'{name}'", OBJECT)
        for name in ("inalloca", "preallocated")
    ],
    "`instrument-function-*`, `fentry-call`": [
        callee_with(f'"{name}"="true"', name) for name in ("instrument-function-entry", "fentry-call")
    ],
    "`enqueued-block`, `amdgpu-dynamic-vgpr-block-size`": [
        callee_with(f'"{name}"="16"', name) for name in ("enqueued-block", "amdgpu-dynamic-vgpr-block-size")
    ],
    "flushing operands to `positive-zero`, as the hardware keeps the sign": [
        Case(kernel(attributes='"denormal-fp-math"="ieee,positive-zero"'), "not to positive-zero")
    ],
    "Shaders' calling conventions": [Case("define amdgpu_cs void @main() { ret void }", "'amdgpu_cs'")],
    "ifuncs": [
        Case(
            kernel("call void @a()", "@a = ifunc void (), ptr @f\ndefine ptr @f() { ret ptr null }"),
            "the symbol 'a'",
        )
    ],
    "`prefix` and `prologue` data": [callee_with(f"{name} i32 1", name) for name in ("prefix", "prologue")],
    "operand bundles such as `deopt`": [Case(kernel('call void %p() ["deopt"()]'), "'deopt'")],
}

CALLS = {
    "A cap below 35 SGPRs": [Case(kernel("call void %p()"), "35", "-mcpu=gfx1100 --max-sgprs=34")],
    "one below 41 VGPRs if an SGPR must be spilled across a call that may clobber v32–v39": [
        Case(kernel("call void %p() / call void %p()"), "41", f"{OBJECT} --max-vgprs=40 --max-sgprs=36"),
    ],
    "`amdgpu_gfx` functions, whose arguments llc passes in other registers": [
        Case("define amdgpu_gfx void @f() { ret void }", "'amdgpu_gfx'", OBJECT)
    ],
}

PAGES = {"supported.md": SUPPORTED, "images.md": IMAGES, "attributes.md": ATTRIBUTES, "calls.md": CALLS}
