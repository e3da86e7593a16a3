; What the translation tells later passes, which running a kernel cannot show.
; RUN: llvm-as %s -o - | lanewise -mcpu=gfx1100 --print-after=translate -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --implicit-check-not=unreached
; RUN: lanewise %s -mcpu=gfx1100 -fp-contract=off --print-after=translate -o /dev/null 2>&1 | FileCheck %s --check-prefix=OFF
; RUN: lanewise %s -mcpu=gfx1100 -fp-contract=fast --print-after=translate -o /dev/null 2>&1 | FileCheck %s --check-prefix=FAST

target triple = "amdgcn-amd-amdhsa"

@unreached_variable = internal addrspace(1) global i32 1

define void @unreached_function() {
  call void asm "s_nop 0", ""()
  ret void
}

; Only used arguments are loaded, as whole dwords.
; CHECK-LABEL: kernel "arguments"
; CHECK: [[BASE:%[0-9]+]] = kernarg_ptr
; CHECK-NEXT: [[AT:%[0-9]+]] = ptr_add b64 [[BASE]], 4
; CHECK-NEXT: [[DWORD:%[0-9]+]] = load b32 [[AT]] [constant align=4 invariant]
; CHECK-NEXT: lshr b32 [[DWORD]], 8
define amdgpu_kernel void @arguments(i32 %unused, i8 %also_unused, i8 %byte, ptr addrspace(1) %p) {
  store i8 %byte, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: kernel "aliasing"
; CHECK: load b32 {{.*}} [global align=4 alias_scope=2 invariant]
; CHECK: store {{.*}} [global align=4 alias_scope=3]
; CHECK: store {{.*}} [global align=4 alias_scope=1]
; CHECK: load b32 {{.*}} [global align=4]
; CHECK: load b32 {{.*}} [global align=4 alias_scope=2 volatile]
define amdgpu_kernel void @aliasing(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %out,
                                    ptr addrspace(1) %plain, i1 %again) {
entry:
  br label %loop
loop:
  %walk = phi ptr addrspace(1) [%in, %entry], [%next, %loop]
  %mixed = phi ptr addrspace(1) [%in, %entry], [%plain, %loop]
  %next = getelementptr i32, ptr addrspace(1) %walk, i32 1
  %x = load i32, ptr addrspace(1) %next
  store i32 %x, ptr addrspace(1) %out
  store i32 %x, ptr addrspace(1) %plain
  %beyond = getelementptr i32, ptr addrspace(1) %mixed, i32 1
  load i32, ptr addrspace(1) %beyond
  load volatile i32, ptr addrspace(1) %in
  br i1 %again, label %loop, label %done
done:
  ret void
}

; The constant goes last. If that reorders the steps, the address between them may be out of bounds.
; CHECK-LABEL: kernel "addresses"
; CHECK: [[ROW:%[0-9]+]] = ptr_add b32 %{{[0-9]+}}, %{{[0-9]+}} [in_bounds]
; CHECK-NEXT: ptr_add b32 [[ROW]], 8 [in_bounds]
; CHECK: [[COLUMN:%[0-9]+]] = ptr_add b32 %{{[0-9]+}}, %{{[0-9]+$}}
; CHECK-NEXT: ptr_add b32 [[COLUMN]], 32{{$}}
define amdgpu_kernel void @addresses(ptr addrspace(3) %p, i32 %i) {
  getelementptr inbounds [4 x i32], ptr addrspace(3) %p, i32 %i, i32 2
  getelementptr inbounds [4 x i32], ptr addrspace(3) %p, i32 2, i32 %i
  ret void
}

; CHECK-LABEL: kernel "ordering"
; CHECK: fence [local {{.*}}release scope=group]
; CHECK-NEXT: fence [flat {{.*}}sequential{{.*}} one_address_space]
; CHECK-NEXT: atomic b32 {{.*}}relaxed scope=agent{{.*}} no_fine_grained_memory not_scratch]
; CHECK-NEXT: compare_swap b32 {{.*}}acquire_release scope=wave
define amdgpu_kernel void @ordering(ptr %p) {
  fence syncscope("workgroup") release, !mmra !{!"amdgpu-synchronize-as", !"local"}
  fence syncscope("one-as") seq_cst
  atomicrmw fadd ptr %p, float 1.0 syncscope("agent") monotonic, !amdgpu.no.fine.grained.memory !{}, !noalias.addrspace !{i32 5, i32 6}
  cmpxchg ptr %p, i32 0, i32 1 syncscope("wavefront") release acquire
  ret void
}

; CHECK-LABEL: kernel "floats"{{.*}} f32_denormals=0
; CHECK: [[SUM:%[0-9]+]] = fadd b32 [[X:%[0-9]+]], [[Y:%[0-9]+$]]
; CHECK-NEXT: fmul b32 {{.*}} [no_nans contract]
; CHECK-NEXT: fma b32
; CHECK-NEXT: fdiv b32 {{.*}}25
; CHECK-NEXT: [[QUIET:%[0-9]+]] = fcanonicalize b32 [[X]]
; CHECK-NEXT: fmin b32 [[QUIET]], [[SUM]]
; CHECK-NEXT: fmax b32 [[X]], [[Y]] [no_nans]
; CHECK-NEXT: packed_fmul b32
; OFF-NOT: {{fma |contract}}
; OFF: fdiv
; FAST: fadd b32 {{.*}} [contract]
define amdgpu_kernel void @floats(float %x, float %y, <2 x half> %pair) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %sum = fadd float %x, %y
  fmul nnan contract float %x, %y
  call float @llvm.fmuladd(float %x, float %y, float %sum)
  fdiv float %x, %y, !fpmath !{float 2.5}
  call float @llvm.minnum(float %x, float %sum)
  call nnan float @llvm.maxnum(float %x, float %y)
  fmul <2 x half> %pair, %pair
  ret void
}
