; Signed maxima of shorts need no extension, and one of extended bytes needs no second.
; RUN: for cpu in gfx906 gfx1201; do lanewise %s -mcpu=$cpu --verify -filetype=asm -o - | FileCheck %s || exit 1; done

; CHECK-LABEL: shorts:
; CHECK-NOT: v_bfe
; CHECK: v_max{{3?}}_i16
; CHECK-NOT: v_bfe
; CHECK: s_endpgm
define amdgpu_kernel void @shorts(ptr addrspace(1) %p) {
  %a = load volatile i16, ptr addrspace(1) %p
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %b = trunc i32 %id to i16
  %sum = add i16 %a, %b
  %most = call i16 @llvm.smax.i16(i16 %sum, i16 %a)
  %less = add i16 %most, -1
  %floor = call i16 @llvm.smax.i16(i16 %less, i16 0)
  store i16 %floor, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: bytes:
; CHECK: v_max3_i32
define amdgpu_kernel void @bytes(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i8, ptr addrspace(1) %p, i32 %id
  %a = load volatile i8, ptr addrspace(1) %at
  %b = load volatile i8, ptr addrspace(1) %at
  %c = load volatile i8, ptr addrspace(1) %at
  %ab = call i8 @llvm.smax.i8(i8 %a, i8 %b)
  %abc = call i8 @llvm.smax.i8(i8 %ab, i8 %c)
  store i8 %abc, ptr addrspace(1) %at
  ret void
}
