import numpy as np

import lanewise

STEPS = 70
ACTIVE = 20
START = 5

steps = "".join(
    f"""%lane{i} = add i32 %start, {7 * i}
%to{i} = and i32 %lane{i}, 31
%v{i + 1} = call i32 @llvm.amdgcn.writelane(i32 %s{i}, i32 %to{i}, i32 %v{i})
%r{i} = call i32 @llvm.amdgcn.readlane(i32 %v{i + 1}, i32 %to{max(i - 25, i % 3)})
%s{i + 1} = add i32 %s{i}, %r{i}
"""
    for i in range(STEPS)
)
text = f"""define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %start) {{
%v0 = call i32 @llvm.amdgcn.workitem.id.x()
%s0 = add i32 %start, 1
{steps}%place = getelementptr i32, ptr addrspace(1) %out, i32 %v0
store i32 %v{STEPS}, ptr addrspace(1) %place
ret void
}}"""

lanes, total = list(range(32)), START + 1
for i in range(STEPS):
    lanes[(START + 7 * i) % 32] = total
    total = (total + lanes[(START + 7 * max(i - 25, i % 3)) % 32]) % 2**32

for processor in ("gfx1100", "gfx942"):
    out = np.zeros(ACTIVE, np.uint32)
    compiled = lanewise.compile(text, processor, "--verify")
    lanewise.run(compiled, "k", out, np.uint32(START), global_size=ACTIVE, local_size=ACTIVE)
    assert list(out) == lanes[:ACTIVE], processor
