; llc 22 leaves out the release's wait for a store that reaches it only round the loop.
;
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj %s -o %t.o && ld.lld -shared %t.o -o %t.llc
; RUN: %exits 1 lanewise check %t.llc | FileCheck %s
; CHECK: buffer_gl0_inv: missing wait for vscnt(0): acquires after a barrier
; RUN: lanewise %s -mcpu=gfx1100 -o %t.own && lanewise check %t.own

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%j, %loop]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %i
  store i32 %i, ptr addrspace(1) %q
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
