; Scratch addresses past the offset field's reach share a base, and each still reaches its own dword.
; RUN: rm -rf %t && mkdir %t && cd %t && head -c 16 /dev/zero > zeros.bin
; RUN: for cpu in gfx803 gfx906 gfx942 gfx1030 gfx1100 gfx1201; do \
; RUN:   lanewise %s -mcpu=$cpu --verify -o k.hsaco && lanewise check k.hsaco && \
; RUN:   lanewise run k.hsaco k --global 1 --local 1 --out-dir . buffer:zeros.bin && \
; RUN:   od -An -tu4 arg0.bin | FileCheck %s || exit 1; done
; CHECK: 11 22 33 44

; RUN: lanewise %s -mcpu=gfx1100 -filetype=asm | FileCheck %s --check-prefix=SHARED
; SHARED:      scratch_store_b32 off, v{{[0-9]+}}, [[BASE:s[0-9]+]] offset:4 {{.*}}
; SHARED:      scratch_store_b32 off, v{{[0-9]+}}, [[BASE]] offset:4092 {{.*}}

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %frame = alloca [4000 x i32], addrspace(5)
  %a = getelementptr inbounds i32, ptr addrspace(5) %frame, i32 1
  %b = getelementptr inbounds i32, ptr addrspace(5) %frame, i32 1025
  %c = getelementptr inbounds i32, ptr addrspace(5) %frame, i32 2047
  %d = getelementptr inbounds i32, ptr addrspace(5) %frame, i32 3073
  store volatile i32 11, ptr addrspace(5) %a
  store volatile i32 22, ptr addrspace(5) %b
  store volatile i32 33, ptr addrspace(5) %c
  store volatile i32 44, ptr addrspace(5) %d
  %x = load volatile i32, ptr addrspace(5) %a
  %y = load volatile i32, ptr addrspace(5) %b
  %z = load volatile i32, ptr addrspace(5) %c
  %w = load volatile i32, ptr addrspace(5) %d
  %v0 = insertelement <4 x i32> poison, i32 %x, i32 0
  %v1 = insertelement <4 x i32> %v0, i32 %y, i32 1
  %v2 = insertelement <4 x i32> %v1, i32 %z, i32 2
  %v3 = insertelement <4 x i32> %v2, i32 %w, i32 3
  store <4 x i32> %v3, ptr addrspace(1) %out
  ret void
}
