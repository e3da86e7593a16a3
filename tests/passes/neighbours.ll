; A kernel's code does not depend on the unrelated kernels of its module.
; RUN: rm -rf %t && split-file %s %t && cd %t
; RUN: cat k.ll neighbour.ll > both.ll
; RUN: for name in k both; do lanewise $name.ll -mcpu=gfx1100 -filetype=asm -o - | sed -n '/^k:/,/s_endpgm/p' > $name.s; done
; RUN: diff k.s both.s
; RUN: FileCheck %s < k.s
; CHECK: s_cbranch
; CHECK: s_endpgm

; Only the neighbour, whose variable shows that it is unoptimised, gets the passes for such input.
; RUN: lanewise both.ll -mcpu=gfx1100 --print-after=refine -o /dev/null 2>&1 \
; RUN:   | sed -n '/^; after/,$p' | FileCheck %s --check-prefix=REFINED --implicit-check-not='kernel "k"'
; REFINED: kernel "neighbour"

; Nor does a neighbour's mode lower the register budget of a function that other objects may call.
; RUN: cat k.ll exported.ll > exports.ll
; RUN: lanewise exports.ll -mcpu=gfx1100 -filetype=obj --print-after=lay-out-kernels -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --check-prefix=BUDGET
; BUDGET: function "exported"{{.*}} waves_of_callers=8

;--- k.ll
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %p, i32 %id
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store i32 %i, ptr addrspace(1) %q
  %v = load i32, ptr addrspace(1) %q
  %next = add i32 %v, 1
  %again = icmp ult i32 %next, 4
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
;--- neighbour.ll
define amdgpu_kernel void @neighbour(ptr addrspace(1) %p, i32 %x) {
  %variable = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %variable
  %v = load i32, ptr addrspace(5) %variable
  store i32 %v, ptr addrspace(1) %p
  ret void
}
;--- exported.ll
define amdgpu_kernel void @on_one_compute_unit() "target-features"="+cumode" {
  ret void
}
define void @exported() {
  ret void
}
