; Whatever `freeze` makes of an undefined value, all its uses see the same.
; RUN: rm -rf %t && mkdir %t && cd %t && head -c 256 /dev/zero > zeros.bin
; DEFINE: %{run} = lanewise run k.hsaco $kernel --global 32 --local 32 --out-dir . buffer:zeros.bin u32:3
; RUN: for level in 0 3; do lanewise %s -mcpu=gfx1100 -O$level --verify -o k.hsaco || exit; \
; RUN:   for kernel in boolean unwritten broken_promise; do %{run} && cmp arg0.bin zeros.bin || exit; done; done

; A flat atomic may reach private memory.
; RUN: kernel=private_atomic; %{run} && cmp arg0.bin zeros.bin

; s_trap alone may do nothing on gfx11.
; RUN: lanewise %s -mcpu=gfx1100 --verify -filetype=asm | FileCheck %s
; CHECK-LABEL: traps:
; CHECK:       s_trap 2
; CHECK:       sendmsg(MSG_RTN_GET_DOORBELL)
; CHECK:       s_sendmsg sendmsg(MSG_INTERRUPT)
; CHECK:       s_sethalt 5

target triple = "amdgcn-amd-amdhsa"

; Each kernel stores 0 if two views of one value agree.
define amdgpu_kernel void @boolean(ptr addrspace(1) %p, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %never = icmp eq i32 %n, 77
  br i1 %never, label %defines, label %join
defines:
  %loaded = load volatile i32, ptr addrspace(1) %p
  %uniform = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %loaded)
  %test = icmp eq i32 %uniform, 5
  br label %join
join:
  %maybe = phi i1 [poison, %entry], [%test, %defines]
  %frozen = freeze i1 %maybe
  %next = add i32 %id, 1
  %if_set = select i1 %frozen, i32 0, i32 %next
  %if_clear = select i1 %frozen, i32 %next, i32 0
  br i1 %frozen, label %set, label %clear
set:
  store volatile i32 %if_set, ptr addrspace(1) %own
  ret void
clear:
  store i32 %if_clear, ptr addrspace(1) %own
  ret void
}

define amdgpu_kernel void @unwritten(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %slot = alloca i32, addrspace(5)
  %loaded = load i32, ptr addrspace(5) %slot
  %frozen = freeze i32 %loaded
  %always = icmp ult i32 %id, 32
  %same = select i1 %always, i32 %frozen, i32 %id
  %zero = sub i32 %same, %frozen
  store i32 %zero, ptr addrspace(1) %own
  ret void
}

; The addition wraps, and still the index is an i32.
define amdgpu_kernel void @broken_promise(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %below = sub i32 %id, %n
  %poison = add nuw i32 %below, 3
  %frozen = freeze i32 %poison
  %small = icmp ult i32 %frozen, 32
  br i1 %small, label %store, label %done
store:
  %index = zext i32 %frozen to i64
  %place = getelementptr i8, ptr addrspace(1) %p, i64 %index
  store i8 0, ptr addrspace(1) %place
  br label %done
done:
  ret void
}

define amdgpu_kernel void @private_atomic(ptr addrspace(1) %p, i32 %n) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 4, ptr addrspace(5) %slot
  %private = addrspacecast ptr addrspace(5) %slot to ptr
  %global = addrspacecast ptr addrspace(1) %p to ptr
  %is_three = icmp eq i32 %n, 3
  %flat = select i1 %is_three, ptr %private, ptr %global
  %old = atomicrmw add ptr %flat, i32 %n monotonic
  %new = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %old, %new
  %zero = sub i32 %sum, 11
  store i32 %zero, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @traps() {
  call void @llvm.trap()
  unreachable
}
