; The shapes that structurizing gives. tests/random checks that they compute the right values.
; RUN: lanewise %s -mcpu=gfx1100 -O1 --verify -filetype=asm | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: uniform_branch:
; CHECK-NOT:   exec
; CHECK:       s_cbranch_scc
; CHECK-NOT:   exec
; CHECK:       s_endpgm
define amdgpu_kernel void @uniform_branch(ptr addrspace(1) %p, i32 %n) {
  %c = icmp eq i32 %n, 7
  br i1 %c, label %then, label %join
then:
  store volatile i32 1, ptr addrspace(1) %p
  br label %join
join:
  store volatile i32 2, ptr addrspace(1) %p
  ret void
}

; One saved exec serves the else side and the join.
; CHECK-LABEL: if_else:
; CHECK:       s_and{{(_not0)?}}_saveexec_b32 [[SAVED:s[0-9]+]],
; CHECK:       global_store_b32
; CHECK:       s_and{{(_not1)?}}_b32 exec_lo, [[SAVED]],
; CHECK:       global_store_b32
; CHECK:       s_mov_b32 exec_lo, [[SAVED]]
; CHECK:       global_store_b32
define amdgpu_kernel void @if_else(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ult i32 %id, 5
  br i1 %c, label %then, label %else
then:
  store volatile i32 1, ptr addrspace(1) %p
  br label %join
else:
  store volatile i32 2, ptr addrspace(1) %p
  br label %join
join:
  store volatile i32 3, ptr addrspace(1) %p
  ret void
}

; The counter is scalar inside the loop, and each lane takes its own copy as it leaves.
; CHECK-LABEL: temporal_divergence:
; CHECK:       s_mov_b32 [[SAVED:s[0-9]+]], exec_lo
; CHECK:       [[LOOP:.LBB[0-9_]+]]:
; CHECK:       s_add_i32 [[COUNT:s[0-9]+]], [[COUNT]], 3
; CHECK:       v_mov_b32_e32 [[COPY:v[0-9]+]], [[COUNT]]
; CHECK:       s_cbranch_execnz [[LOOP]]
; CHECK:       s_mov_b32 exec_lo, [[SAVED]]
; CHECK:       global_store_b32 {{v[0-9]+}}, [[COPY]],
define amdgpu_kernel void @temporal_divergence(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %count = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %count, 3
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  store i32 %next, ptr addrspace(1) %p
  ret void
}

; A uniform choice stays scalar inside a divergent region.
; CHECK-LABEL: uniform_inside_divergent:
; CHECK:       s_cbranch_scc
; CHECK:       s_mul_i32
define amdgpu_kernel void @uniform_inside_divergent(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ult i32 %id, 5
  br i1 %c, label %some, label %done
some:
  %u = icmp eq i32 %n, 7
  br i1 %u, label %then, label %join
then:
  store volatile i32 1, ptr addrspace(1) %p
  br label %join
join:
  %k = phi i32 [11, %some], [13, %then]
  %product = mul i32 %k, %n
  store volatile i32 %product, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
