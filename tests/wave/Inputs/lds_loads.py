"""lds_loads.py: runs loads into LDS with each source of M0 and each kind of offset, and checks the words."""

import sys

import numpy as np

import lanewise

KERNEL = """
target triple = "amdgcn-amd-amdhsa"
@tile = internal addrspace(3) global [4096 x i32] poison, align 16
define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %o)
    "amdgpu-flat-work-group-size"="64,64" {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %bytes = shl i32 %id, 2
  %mine = getelementptr inbounds i8, ptr addrspace(1) %p, i32 %bytes
  %far = getelementptr inbounds i8, ptr addrspace(1) %mine, i32 256
  %odd = getelementptr inbounds i8, ptr addrspace(1) %mine, i32 2
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(
    ptr addrspace(1) %p, i16 0, i64 16384, i32 131072)
  %second = getelementptr i8, ptr addrspace(3) @tile, i32 512
  %address = ptrtoint ptr addrspace(3) %second to i32
  {body}
  call void asm sideeffect "s_waitcnt vmcnt(0)", "~{{memory}}"()
  %row = getelementptr i8, ptr addrspace(3) @tile, i32 {at}
  %slot = getelementptr i8, ptr addrspace(3) %row, i32 %bytes
  %word = load i32, ptr addrspace(3) %slot
  %out = getelementptr i8, ptr addrspace(1) %o, i32 %bytes
  store i32 %word, ptr addrspace(1) %out
  ret void
}}
"""


def from_global(source, to, offset=0, size=4):
    pointers = f"ptr addrspace(1) {source}, ptr addrspace(3) {to}"
    return f"call void @llvm.amdgcn.global.load.lds({pointers}, i32 {size}, i32 {offset}, i32 0)\n"


def from_buffer(to, offset=0):
    pointers = f"ptr addrspace(8) %buffer, ptr addrspace(3) {to}"
    rest = f"i32 4, i32 %bytes, i32 0, i32 {offset}, i32 0"
    return f"call void @llvm.amdgcn.raw.ptr.buffer.load.lds({pointers}, {rest})\n"


def set_m0(clobbers=""):
    return f'call void asm sideeffect "s_mov_b32 m0, $0\\0As_nop 0", "s{clobbers}"(i32 %address)\n'


# The wave has one M0, so lane 0 sees what the others set.
BRANCH = (
    "%others = icmp ne i32 %id, 0\nbr i1 %others, label %then, label %end\nthen:\n{}br label %end\nend:\n"
)
ASSEMBLY_LOAD = (
    'call void asm sideeffect "buffer_load_dword $0, $1, 0 offen lds", "v,s"'
    "(i32 %bytes, ptr addrspace(8) %buffer)\n"
)

words = np.arange(4096, dtype="u4") * 0x10003
CASES = [  # The loads, where in LDS the result is, and what it is.
    (from_global("%far", "@tile"), 0, words[64:128]),
    (from_global("%odd", "%second", size=2), 512, words[:64] >> 16),
    (from_global("%mine", "@tile", 256), 256, words[64:128]),
    (from_global("%far", "%second", -256), 256, words[:64]),
    (from_global("%mine", "@tile", 8192), 8192, words[2048:2112]),
    (from_buffer("%second", 256), 768, words[64:128]),
    (from_buffer("@tile", 8192), 8192, words[2048:2112]),
    (set_m0() + from_buffer("null"), 512, words[:64]),
    (
        set_m0() + from_global("%far", "addrspacecast (ptr null to ptr addrspace(3))", 256),
        768,
        words[128:192],
    ),
    (BRANCH.format(set_m0()) + from_buffer("null"), 512, words[:64]),
    (BRANCH.format(set_m0()) + ASSEMBLY_LOAD, 512, words[:64]),
    (set_m0() + from_buffer("@tile"), 0, words[:64]),
    (set_m0(",~{m0}") + from_buffer("null"), 0, words[:64]),
]

for processor in ("gfx90a", "gfx942", "gfx950", "gfx1030"):
    for level in ("-O0", "-O3"):
        for body, at, expected in CASES:
            if processor == "gfx1030" and "buffer" in body:
                continue
            code = lanewise.compile(
                KERNEL.format(body=body, at=at), processor, [level, "--verify", "-mattr=+wavefrontsize64"]
            )
            out = np.zeros(64, "u4")
            lanewise.run(code, "k", words, out, global_size=64, local_size=64)
            if (out != expected).any() or lanewise.check(code):
                sys.exit(f"{processor} {level}: {body}gives {out[:4]} and {lanewise.check(code)}")
