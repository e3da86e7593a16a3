; The lanes that were off would not follow the branch, so this is refused.
; RUN: %exits 1 lanewise %s -mcpu=gfx1100 -o %t | FileCheck %s
; CHECK: k: whole-wave code that spans a change of lanes

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %go) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %filled = call i32 @llvm.amdgcn.set.inactive(i32 %id, i32 0)
  br i1 %go, label %then, label %end
then:
  %moved = call i32 @llvm.amdgcn.mov.dpp8(i32 %filled, i32 0)
  %r = call i32 @llvm.amdgcn.strict.wwm(i32 %moved)
  store i32 %r, ptr addrspace(1) %p
  br label %end
end:
  ret void
}
