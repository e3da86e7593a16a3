; Recursion, function pointers and the kernel's inputs, compared with llc's code.
; RUN: rm -rf %t && mkdir %t && cd %t && cat %S/Inputs/common.ll %s > all.ll
; RUN: %S/Inputs/agree all.ll recursive mutual table chosen inputs shared_one shared_two

; Only recursion makes the stack dynamic, and a kernel's stack holds its callees' frames.
; RUN: lanewise all.ll -mcpu=gfx1100 -filetype=asm -o - | FileCheck %s
; CHECK-LABEL: .amdhsa_kernel recursive
; CHECK: .amdhsa_private_segment_fixed_size {{[1-9]}}
; CHECK: .amdhsa_uses_dynamic_stack 1
; CHECK-LABEL: .amdhsa_kernel inputs
; CHECK-NOT: .amdhsa_uses_dynamic_stack 1
; CHECK: .end_amdhsa_kernel

; RUN: %exits 1 lanewise all.ll -mcpu=gfx1100 --max-sgprs=32 -o none | FileCheck %s --check-prefix=CAP
; CAP: need 35 SGPRs, but the budget is 32

define internal i32 @fibonacci(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i32 %n
step:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define amdgpu_kernel void @recursive(ptr addrspace(1) %out) {
  %item = call i32 @item()
  %n = urem i32 %item, 9
  %value = call i32 @fibonacci(i32 %n)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

; Each level has a variable that the next one writes.
define internal void @ping(ptr %result, i32 %n) {
  %own = alloca i32, addrspace(5)
  store i32 %n, ptr addrspace(5) %own
  %done = icmp eq i32 %n, 0
  br i1 %done, label %end, label %more
more:
  %flat = addrspacecast ptr addrspace(5) %own to ptr
  call void @pong(ptr %flat, i32 %n)
  br label %end
end:
  %value = load i32, ptr addrspace(5) %own
  %mixed = call i32 @mix(i32 %value, i32 %n)
  store i32 %mixed, ptr %result
  ret void
}

define internal void @pong(ptr %result, i32 %n) {
  %half = lshr i32 %n, 1
  call void @ping(ptr %result, i32 %half)
  ret void
}

define amdgpu_kernel void @mutual(ptr addrspace(1) %out) {
  %item = call i32 @item()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %item
  %flat = addrspacecast ptr addrspace(1) %place to ptr
  call void @ping(ptr %flat, i32 %item)
  ret void
}

@operations = addrspace(4) constant [3 x ptr] [ptr @triple, ptr @with_group, ptr @maybe_endless]

define internal i32 @triple(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}

define internal i32 @with_group(i32 %x) {
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %y = call i32 @mix(i32 %x, i32 %group)
  ret i32 %y
}

; No lane enters the loop, but the return must still bring back all of them.
define internal i32 @maybe_endless(i32 %x) {
  %low = and i32 %x, 1
  %odd = icmp ne i32 %low, 0
  br i1 %odd, label %test, label %end
test:
  %never = icmp eq i32 %x, -1
  br i1 %never, label %loop, label %end
end:
  %y = phi i32 [ 7, %0 ], [ %x, %test ]
  ret i32 %y
loop:
  call void @llvm.amdgcn.s.sleep(i32 1)
  br label %loop
}

; The target differs between lanes, and so does the number of calls.
define amdgpu_kernel void @table(ptr addrspace(1) %out) {
  %item = call i32 @item()
  %count = and i32 %item, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %value = phi i32 [ %item, %0 ], [ %result, %loop ]
  %sum = add i32 %item, %i
  %index = urem i32 %sum, 3
  %entry = getelementptr ptr, ptr addrspace(4) @operations, i32 %index
  %target = load ptr, ptr addrspace(4) %entry
  %result = call i32 %target(i32 %value)
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %count
  br i1 %again, label %loop, label %end
end:
  call void @put(ptr addrspace(1) %out, i32 %result)
  ret void
}

; The target is uniform, and lanes that skip the call keep their values.
define amdgpu_kernel void @chosen(ptr addrspace(1) %out) {
  %item = call i32 @item()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %first = icmp eq i32 %group, 0
  %target = select i1 %first, ptr @triple, ptr @with_group
  %rest = urem i32 %item, 5
  %calls = icmp ne i32 %rest, 0
  br i1 %calls, label %call, label %end
call:
  %result = call i32 %target(i32 %item)
  br label %end
end:
  %value = phi i32 [ %item, %0 ], [ %result, %call ]
  %mixed = call i32 @mix(i32 %value, i32 %rest)
  call void @put(ptr addrspace(1) %out, i32 %mixed)
  ret void
}

define internal i32 @read_inputs() noinline {
  %item = call i32 @item()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %sizes = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %size = load i32, ptr addrspace(4) %sizes
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %counts = getelementptr i8, ptr addrspace(4) %hidden, i32 4
  %count = load i32, ptr addrspace(4) %counts
  %a = call i32 @mix(i32 %item, i32 %size)
  %b = call i32 @mix(i32 %a, i32 %count)
  ret i32 %b
}

define internal i32 @hand_down() noinline {
  %a = call i32 @read_inputs()
  %b = call i32 @read_inputs()
  %c = call i32 @mix(i32 %a, i32 %b)
  ret i32 %c
}

define amdgpu_kernel void @inputs(ptr addrspace(1) %out) {
  %value = call i32 @hand_down()
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

; The two kernels place the callee's variables differently.
@common = internal addrspace(3) global [100 x i32] poison, align 4
@own = internal addrspace(3) global [100 x i32] poison, align 64
@launched = external addrspace(3) global [0 x i32], align 4

define internal i32 @exchange(i32 %value) noinline {
  %item = call i32 @item()
  %index = urem i32 %item, 100
  %other = sub i32 99, %index
  %to = getelementptr i32, ptr addrspace(3) @common, i32 %index
  %late = getelementptr i32, ptr addrspace(3) @launched, i32 %index
  store i32 %value, ptr addrspace(3) %to
  store volatile i32 5, ptr addrspace(3) %late
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %from = getelementptr i32, ptr addrspace(3) @common, i32 %other
  %result = load i32, ptr addrspace(3) %from
  ret i32 %result
}

define amdgpu_kernel void @shared_one(ptr addrspace(1) %out) {
  %item = call i32 @item()
  %value = call i32 @exchange(i32 %item)
  call void @put(ptr addrspace(1) %out, i32 %value)
  ret void
}

define amdgpu_kernel void @shared_two(ptr addrspace(1) %out) {
  %item = call i32 @item()
  %index = urem i32 %item, 100
  %place = getelementptr i32, ptr addrspace(3) @own, i32 %index
  store volatile i32 %index, ptr addrspace(3) %place
  %value = call i32 @exchange(i32 %item)
  %kept = load volatile i32, ptr addrspace(3) %place
  %mixed = call i32 @mix(i32 %value, i32 %kept)
  call void @put(ptr addrspace(1) %out, i32 %mixed)
  ret void
}
