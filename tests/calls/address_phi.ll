; Both calls share one address, which leaves the loop through a phi. The second must still know its callee.
; RUN: rm -rf %t && mkdir %t && cd %t && cat %S/Inputs/common.ll %s > all.ll
; RUN: TARGETS=gfx1100,+wavefrontsize32 %S/Inputs/agree all.ll after_loop

define internal i32 @work(i32 %x) noinline {
  %wide = zext i32 %x to i64
  %square = mul i64 %wide, 6364136223846793005
  %odd = or i64 %wide, 1
  %quotient = udiv i64 %square, %odd
  %result = trunc i64 %quotient to i32
  ret i32 %result
}

define amdgpu_kernel void @after_loop(ptr addrspace(1) %out) {
entry:
  %item = call i32 @item()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %state = phi i32 [ %item, %entry ], [ %first, %loop ]
  %first = call i32 @work(i32 %state)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %end
end:
  %kept = mul i32 %first, %state
  %second = call i32 @work(i32 %kept)
  %hash = call i32 @mix(i32 %kept, i32 %second)
  call void @put(ptr addrspace(1) %out, i32 %hash)
  ret void
}
