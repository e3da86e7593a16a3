; s_endpgm ends the wave from within a callee, and a statement that never ends leaves valid code.
; RUN: rm -rf %t && mkdir %t && cd %t && head -c 4 /dev/zero > zero.bin
; RUN: lanewise %s -mcpu=gfx1201 --verify -o k.hsaco && lanewise check k.hsaco
; RUN: lanewise run k.hsaco k --global 64 --local 64 --out-dir . buffer:zero.bin u32:5
; RUN: od -An -td4 arg0.bin | FileCheck %s
; CHECK: {{^ *}}3{{$}}
target triple = "amdgcn-amd-amdhsa"

define void @end(ptr addrspace(1) %p) noinline {
  store i32 3, ptr addrspace(1) %p
  call void asm sideeffect "s_endpgm", ""()
  store i32 4, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
  %spins = icmp eq i32 %n, 0
  br i1 %spins, label %spin, label %go
spin:
  call void asm sideeffect "1: s_sleep 1\0As_branch 1b", ""()
  store i32 1, ptr addrspace(1) %p
  br label %go
go:
  call void @end(ptr addrspace(1) %p)
  store i32 9, ptr addrspace(1) %p
  ret void
}
