; The return address takes a lane of v40 anyway, so the values that live across the calls cost no wave in
; callee-saved registers. Nothing goes to the stack between the two calls.
; RUN: lanewise %s -mcpu=gfx906 --verify -filetype=asm -o - | FileCheck %s
; RUN: head -c 48 /dev/zero > %t.bin && lanewise %s -mcpu=gfx906 -o %t.hsaco
; RUN: lanewise run %t.hsaco k --global 12 --local 12 --out-dir %t buffer:%t.bin
; RUN: od -An -w48 -td4 %t/arg0.bin | FileCheck %s --check-prefix=RESULT
; CHECK-LABEL: fib:
; CHECK: s_swappc_b64
; CHECK-NOT: buffer_
; CHECK: s_swappc_b64
; RESULT: 0 1 1 2 3 5 8 13 21 34 55 89

define internal i32 @fib(i32 %n) {
  %small = icmp slt i32 %n, 2
  br i1 %small, label %done, label %more
more:
  %n1 = sub i32 %n, 1
  %a = call i32 @fib(i32 %n1)
  %n2 = sub i32 %n, 2
  %b = call i32 @fib(i32 %n2)
  %sum = add i32 %a, %b
  br label %done
done:
  %result = phi i32 [%n, %0], [%sum, %more]
  ret i32 %result
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="1,64" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = call i32 @fib(i32 %id)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %at
  ret void
}
