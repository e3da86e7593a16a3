; Tail calls jump, and recursion through musttail takes no stack, even where lanes return at different depths.
; RUN: rm -rf %t && mkdir %t && cd %t && cat %S/Inputs/common.ll %s > all.ll
; RUN: head -c 800 /dev/zero > zero.bin && %python %S/Inputs/tail_results.py
; RUN: for options in "gfx1100 -O0" "gfx1100 -O2" "gfx942 -O2" "gfx803 -O2 --max-sgprs=40 --max-vgprs=42"; do \
; RUN:   lanewise all.ll -mcpu=$options --verify -o k.hsaco && lanewise check k.hsaco || exit 1; \
; RUN:   for kernel in uniform parity machine in_memory; do \
; RUN:     lanewise run k.hsaco $kernel --global 50,4 --local 50,2 --stack 256 --out-dir out buffer:zero.bin i32:300 && \
; RUN:     cmp out/arg0.bin $kernel.bin || exit 1; \
; RUN:   done; \
; RUN: done
; RUN: lanewise all.ll -mcpu=gfx1100 -filetype=asm > k.s && FileCheck %s < k.s && FileCheck %s --check-prefix=TURN < k.s

; Each lane goes as deep as the others, so a plain tail call is a jump with no frame.
; CHECK-LABEL: {{^}}ping:
; CHECK-NOT:   {{scratch_|s_swappc}}
; CHECK:       s_setpc_b64 s[16:17]
; CHECK-NOT:   {{scratch_|s_swappc}}
; CHECK:       s_setpc_b64 s[30:31]
define internal i32 @ping(i32 inreg %n, i32 %hash) noinline {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %on
end:
  ret i32 %hash
on:
  %less = sub i32 %n, 1
  %next = call i32 @mix(i32 %hash, i32 %n)
  %result = tail call i32 @pong(i32 inreg %less, i32 %next)
  ret i32 %result
}

define internal i32 @pong(i32 inreg %n, i32 %hash) noinline {
  %next = xor i32 %hash, 5
  %result = tail call i32 @ping(i32 inreg %n, i32 %next)
  ret i32 %result
}

define amdgpu_kernel void @uniform(ptr addrspace(1) %out, i32 %n) {
  %item = call i32 @item()
  %hash = call i32 @ping(i32 inreg %n, i32 %item)
  call void @put(ptr addrspace(1) %out, i32 %hash)
  ret void
}

define internal i32 @even(i32 %n, i32 %hash) noinline {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %on
end:
  ret i32 %hash
on:
  %less = sub i32 %n, 1
  %next = call i32 @mix(i32 %hash, i32 %n)
  %result = musttail call i32 @odd(i32 %less, i32 %next)
  ret i32 %result
}

define internal i32 @odd(i32 %n, i32 %hash) noinline {
  %ends = icmp eq i32 %n, 0
  %next = xor i32 %hash, 5
  br i1 %ends, label %end, label %on
end:
  ret i32 %next
on:
  %less = sub i32 %n, 1
  %result = musttail call i32 @even(i32 %less, i32 %next)
  ret i32 %result
}

define amdgpu_kernel void @parity(ptr addrspace(1) %out, i32 %n) {
  %item = call i32 @item()
  %depth = add i32 %n, %item
  %hash = call i32 @even(i32 %depth, i32 1)
  call void @put(ptr addrspace(1) %out, i32 %hash)
  ret void
}

; A threaded interpreter, whose lanes run different steps. The last step is outside the cycle.
@steps = internal addrspace(4) constant [3 x ptr] [ptr @scale, ptr @shift, ptr @finish]

define internal ptr @next_step(i64 %n, i32 %hash) alwaysinline {
  %ends = icmp eq i64 %n, 0
  %high = lshr i32 %hash, 7
  %bit = and i32 %high, 1
  %index = select i1 %ends, i32 2, i32 %bit
  %place = getelementptr ptr, ptr addrspace(4) @steps, i32 %index
  %step = load ptr, ptr addrspace(4) %place
  ret ptr %step
}

define internal i32 @scale(i64 %n, i32 %hash) {
  %less = sub i64 %n, 1
  %next = call i32 @mix(i32 %hash, i32 77)
  %step = call ptr @next_step(i64 %less, i32 %next)
  %result = musttail call i32 %step(i64 %less, i32 %next)
  ret i32 %result
}

define internal i32 @shift(i64 %n, i32 %hash) {
  %less = sub i64 %n, 1
  %next = add i32 %hash, 100
  %step = call ptr @next_step(i64 %less, i32 %next)
  %result = musttail call i32 %step(i64 %less, i32 %next)
  ret i32 %result
}

define internal i32 @finish(i64 %n, i32 %hash) {
  %result = xor i32 %hash, -1
  ret i32 %result
}

define amdgpu_kernel void @machine(ptr addrspace(1) %out, i32 %n) {
  %item = call i32 @item()
  %depth = add i32 %n, %item
  %wide = zext i32 %depth to i64
  %hash = call i32 @scale(i64 %wide, i32 %item)
  call void @put(ptr addrspace(1) %out, i32 %hash)
  ret void
}

; The last two arguments are in memory, and change places each time. So are the results, and a dynamic variable.
define internal [33 x i32] @exchange([29 x i32] %filler, i32 %n, i32 %a, i32 %b) noinline {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %end, label %on
end:
  %last = musttail call [33 x i32] @difference([29 x i32] %filler, i32 %n, i32 %b, i32 %a)
  ret [33 x i32] %last
on:
  %variable = alloca i32, addrspace(5)
  store volatile i32 %a, ptr addrspace(5) %variable
  %back = load volatile i32, ptr addrspace(5) %variable
  %less = sub i32 %n, 1
  %next = call i32 @mix(i32 %back, i32 %b)
  %result = musttail call [33 x i32] @exchange([29 x i32] %filler, i32 %less, i32 %b, i32 %next)
  ret [33 x i32] %result
}

define internal [33 x i32] @difference([29 x i32] %filler, i32 %n, i32 %a, i32 %b) noinline {
  %difference = sub i32 %a, %b
  %result = insertvalue [33 x i32] poison, i32 %difference, 32
  ret [33 x i32] %result
}

; TURN-LABEL: {{^}}turn:
; TURN-NOT:   {{s_swappc|s_setpc}}
; TURN:       s_setpc_b64 s[16:17]
define internal [33 x i32] @turn([29 x i32] %filler, i32 %n, i32 %a, i32 %b) noinline {
  %result = musttail call [33 x i32] @exchange([29 x i32] %filler, i32 %n, i32 %b, i32 %a)
  ret [33 x i32] %result
}

define amdgpu_kernel void @in_memory(ptr addrspace(1) %out, i32 %n) {
  %item = call i32 @item()
  %depth = add i32 %n, %item
  %all = call [33 x i32] @turn([29 x i32] zeroinitializer, i32 %depth, i32 %item, i32 %n)
  %hash = extractvalue [33 x i32] %all, 32
  call void @put(ptr addrspace(1) %out, i32 %hash)
  ret void
}
