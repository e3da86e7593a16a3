; llvm-mc makes the same code of our text where a literal has an unusual spelling, or none.

; RUN: %harness reassemble --lanewise lanewise -mcpu=gfx942 %s
; RUN: %harness reassemble --lanewise lanewise -mcpu=gfx1030 %s
; RUN: %harness reassemble --lanewise lanewise -mcpu=gfx1100 %s
; RUN: %harness reassemble --lanewise lanewise -mcpu=gfx1201 -mattr=+wavefrontsize64 %s

; The tool notices text that means something else.
; RUN: printf '#!/bin/bash\nlanewise "$@" && if [[ ${!#} = *.s ]]; then sed -i s/1e999/3.0/ "${!#}"; fi\n' > %t
; RUN: chmod +x %t
; RUN: not %harness reassemble --lanewise %t -mcpu=gfx1100 %s | FileCheck %s
; CHECK: from llvm-mc

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @doubles(ptr addrspace(1) %p) {
  %x = load volatile double, ptr addrspace(1) %p
  %infinity = fsub double %x, 0x7FF0000000000000
  store volatile double %infinity, ptr addrspace(1) %p
  %nan = fsub double %x, 0x7FF8000000000000
  store volatile double %nan, ptr addrspace(1) %p
  %tiny = fmul double %x, 0x0000000800000000
  store volatile double %tiny, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @mixed(ptr addrspace(1) %p) {
  %h = load volatile half, ptr addrspace(1) %p
  %x = fpext half %h to float
  %y = fmul float %x, 0.25
  store volatile float %y, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @packed(ptr addrspace(1) %p) {
  %x = load volatile <2 x i16>, ptr addrspace(1) %p
  %y = add <2 x i16> %x, <i16 0, i16 16256>
  store volatile <2 x i16> %y, ptr addrspace(1) %p
  ret void
}
