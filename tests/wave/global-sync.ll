; A barrier among all groups, by global wave sync. In each of three rounds every group adds one to a counter, and all
; then read the same sum: 5 + 10 + 15.
; RUN: rm -rf %t && mkdir %t && cd %t && head -c 28 /dev/zero > zero.bin
; RUN: for cpu in gfx803 gfx900 gfx90a gfx1030 gfx1100; do \
; RUN:   lanewise %s -mcpu=$cpu --verify -o ours.hsaco && lanewise check ours.hsaco && \
; RUN:   llc %s -mcpu=$cpu -filetype=obj -o llc.o && ld.lld -shared llc.o -o llc.hsaco || exit 1; \
; RUN:   for code in ours llc; do \
; RUN:     lanewise run $code.hsaco rounds --global 5 --local 1 --out-dir out buffer:zero.bin u32:3 u32:3 && \
; RUN:     od -An -v -w28 -td4 out/arg0.bin | FileCheck %s || exit 1; \
; RUN: done; done
; CHECK: 30 30 30 30 30 15 1

; RUN: %exits 1 lanewise run ours.hsaco rounds --global 5 --local 1 --out-dir out buffer:zero.bin u32:3 u32:4 \
; RUN:   | FileCheck %s --check-prefix=UNSET
; UNSET: no ds_gws_init has set up barrier 4

; RUN: lanewise %s -mcpu=gfx90a -filetype=asm -o - | FileCheck %s --check-prefix=CODE
; CODE:      ds_gws_init v0 gds
; CODE-NEXT: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
; CODE:      ds_gws_barrier v0 gds
; CODE-NEXT: s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)

; RUN: %exits 1 lanewise %s -mcpu=gfx1201 -o none | FileCheck %s --check-prefix=LACKS
; LACKS: lacks the intrinsic llvm.amdgcn.ds.gws.init

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @rounds(ptr addrspace(1) %out, i32 %prepared, i32 %used) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %counter = getelementptr i32, ptr addrspace(1) %out, i32 5
  %ready = getelementptr i32, ptr addrspace(1) %out, i32 6
  %is_first = icmp eq i32 %group, 0
  br i1 %is_first, label %prepare, label %wait
prepare:
  call void @llvm.amdgcn.ds.gws.init(i32 4, i32 %prepared)
  store atomic i32 1, ptr addrspace(1) %ready seq_cst, align 4
  br label %wait
wait:
  %flag = load atomic i32, ptr addrspace(1) %ready seq_cst, align 4
  %is_ready = icmp ne i32 %flag, 0
  br i1 %is_ready, label %round, label %wait
round:
  %done = phi i32 [ 0, %wait ], [ %next, %round ]
  %sum = phi i32 [ 0, %wait ], [ %total, %round ]
  atomicrmw add ptr addrspace(1) %counter, i32 1 seq_cst
  call void @llvm.amdgcn.ds.gws.barrier(i32 4, i32 %used)
  %seen = load atomic i32, ptr addrspace(1) %counter seq_cst, align 4
  call void @llvm.amdgcn.ds.gws.barrier(i32 4, i32 %used)
  %total = add i32 %sum, %seen
  %next = add i32 %done, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %round, label %exit
exit:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %group
  store i32 %total, ptr addrspace(1) %place
  ret void
}
