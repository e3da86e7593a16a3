; The stack pointers cut a budget of 64 SGPRs into runs that are too short for all 32 elements.
; RUN: for cpu in gfx900 gfx1030 gfx1100; do lanewise %s -mcpu=$cpu --max-sgprs=64 --verify -filetype=asm -o - | FileCheck %s || exit 1; done
; CHECK: s_movrels_b32

define void @f() noinline {
  call void asm sideeffect "", ""()
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %index) {
  %all = load <32 x i32>, ptr addrspace(4) %in
  %one = extractelement <32 x i32> %all, i32 %index
  store i32 %one, ptr addrspace(1) %out
  call void @f()
  ret void
}
