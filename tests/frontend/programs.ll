; Memory, arguments, calls and control flow, by running them. Inputs/programs.py has the expected values.
; RUN: %python -B %S/Inputs/programs.py %s %t

define amdgpu_kernel void @move(ptr addrspace(1) %p, i32 %to, i32 %from, i32 %size) {
  %a = getelementptr i8, ptr addrspace(1) %p, i32 %to
  %b = getelementptr i8, ptr addrspace(1) %p, i32 %from
  call void @llvm.memmove(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %size, i1 false)
  ret void
}

define amdgpu_kernel void @fill(ptr addrspace(1) %p, i32 %to, i32 %value, i32 %size) {
  %a = getelementptr i8, ptr addrspace(1) %p, i32 %to
  %byte = trunc i32 %value to i8
  %long = zext i32 %size to i64
  call void @llvm.memset(ptr addrspace(1) %a, i8 %byte, i64 %long, i1 false)
  ret void
}

define amdgpu_kernel void @fixed_sizes(ptr addrspace(1) %p) {
  %p1 = getelementptr i8, ptr addrspace(1) %p, i32 1
  %p100 = getelementptr i8, ptr addrspace(1) %p, i32 100
  %p200 = getelementptr i8, ptr addrspace(1) %p, i32 200
  %p203 = getelementptr i8, ptr addrspace(1) %p, i32 203
  %p300 = getelementptr i8, ptr addrspace(1) %p, i32 300
  %p304 = getelementptr i8, ptr addrspace(1) %p, i32 304
  %p2000 = getelementptr i8, ptr addrspace(1) %p, i32 2000
  call void @llvm.memcpy(ptr addrspace(1) %p1, ptr addrspace(1) %p100, i64 39, i1 false)
  call void @llvm.memmove(ptr addrspace(1) %p203, ptr addrspace(1) %p200, i64 23, i1 false)
  call void @llvm.memmove(ptr addrspace(1) align 4 %p304, ptr addrspace(1) align 4 %p300, i64 203, i1 false)
  call void @llvm.memset(ptr addrspace(1) align 16 %p2000, i8 7, i64 1027, i1 false)
  ret void
}

define amdgpu_kernel void @masked(ptr addrspace(1) %p, i3 %reads, i3 %writes) {
  %read = bitcast i3 %reads to <3 x i1>
  %write = bitcast i3 %writes to <3 x i1>
  %v = call <3 x i32> @llvm.masked.load(ptr addrspace(1) align 4 %p, <3 x i1> %read, <3 x i32> splat (i32 -1))
  %places = getelementptr i32, ptr addrspace(1) %p, <3 x i32> <i32 4, i32 5, i32 6>
  call void @llvm.masked.scatter(<3 x i32> %v, <3 x ptr addrspace(1)> align 4 %places, <3 x i1> %write)
  ret void
}

define amdgpu_kernel void @arguments(ptr addrspace(1) %p, i8 %byte, i16 %short, i1 %flag, <{i8, i32, i16}> %record,
                                     <3 x i8> %bytes, ptr addrspace(4) byref([2 x i32]) %pair) {
  %a = sext i8 %byte to i32
  %b = zext i16 %short to i32
  %c = zext i1 %flag to i32
  %d = extractvalue <{i8, i32, i16}> %record, 1
  %third = extractelement <3 x i8> %bytes, i32 2
  %e = zext i8 %third to i32
  %second = getelementptr i32, ptr addrspace(4) %pair, i32 1
  %f = load i32, ptr addrspace(4) %second
  %r0 = insertvalue [6 x i32] poison, i32 %a, 0
  %r1 = insertvalue [6 x i32] %r0, i32 %b, 1
  %r2 = insertvalue [6 x i32] %r1, i32 %c, 2
  %r3 = insertvalue [6 x i32] %r2, i32 %d, 3
  %r4 = insertvalue [6 x i32] %r3, i32 %e, 4
  %r5 = insertvalue [6 x i32] %r4, i32 %f, 5
  store [6 x i32] %r5, ptr addrspace(1) %p
  ret void
}

; It overwrites its copy, which the caller must not see.
define {i32, i8} @times_ten(ptr addrspace(5) byval(i32) %copy) {
  %x = load i32, ptr addrspace(5) %copy
  %y = mul i32 %x, 10
  store i32 %y, ptr addrspace(5) %copy
  %r = insertvalue {i32, i8} {i32 0, i8 4}, i32 %y, 0
  ret {i32, i8} %r
}

define amdgpu_kernel void @calls(ptr addrspace(1) %p) {
  %slot = alloca i32, addrspace(5)
  %x = load i32, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(5) %slot
  %pair = call {i32, i8} @times_ten(ptr addrspace(5) byval(i32) %slot)
  %y = extractvalue {i32, i8} %pair, 0
  %tag = extractvalue {i32, i8} %pair, 1
  %kept = load i32, ptr addrspace(5) %slot
  %sum = add i32 %kept, %y
  %r0 = insertvalue {i32, i32, i8} poison, i32 %y, 0
  %r1 = insertvalue {i32, i32, i8} %r0, i32 %sum, 1
  %r2 = insertvalue {i32, i32, i8} %r1, i8 %tag, 2
  %out = getelementptr i32, ptr addrspace(1) %p, i32 1
  store {i32, i32, i8} %r2, ptr addrspace(1) %out
  ret void
}

; The variable in LDS comes first, so the others' symbols are numbered differently from their globals.
@shared = internal addrspace(3) global i32 poison
@numbers = internal addrspace(1) global {i8, [3 x i32]} {i8 1, [3 x i32] [i32 10, i32 20, i32 30]}
@pointers = internal addrspace(4) constant [2 x ptr] [ptr null,
    ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @numbers to ptr), i64 12)]
@others = internal addrspace(1) global {ptr addrspace(3), <2 x i4>} {
    ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)), <2 x i4> <i4 1, i4 2>}

define amdgpu_kernel void @variables(ptr addrspace(1) %p) {
  %index = load i32, ptr addrspace(1) %p
  store i32 %index, ptr addrspacecast (ptr addrspace(3) @shared to ptr)
  %again = load volatile i32, ptr addrspace(3) @shared
  %entry = getelementptr ptr, ptr addrspace(4) @pointers, i32 %again
  %pointer = load ptr, ptr addrspace(4) %entry
  %number = load i32, ptr %pointer
  %rest = load {i32, i8}, ptr addrspace(1) @others
  %r0 = insertvalue {i32, {i32, i8}} poison, i32 %number, 0
  %r1 = insertvalue {i32, {i32, i8}} %r0, {i32, i8} %rest, 1
  %out = getelementptr i32, ptr addrspace(1) %p, i32 1
  store {i32, {i32, i8}} %r1, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @choices(ptr addrspace(1) %p) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i64, ptr addrspace(1) %p, i32 %id
  %x = load i64, ptr addrspace(1) %at
  %wide = zext i64 %x to i128
  switch i128 %wide, label %narrow [i128 1099511627776, label %done]
narrow:
  %byte = trunc i64 %x to i8
  switch i8 %byte, label %other [i8 0, label %done  i8 -56, label %negative  i8 5, label %done]
negative:
  br label %done
other:
  unreachable
never:
  br label %done
done:
  %r = phi i64 [44, %entry], [11, %narrow], [22, %negative], [11, %narrow], [33, %never]
  store i64 %r, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @vector_loop(ptr addrspace(1) %p, i32 %count) {
entry:
  %first = load {<4 x i8>, <2 x half>}, ptr addrspace(1) %p
  %first_bytes = extractvalue {<4 x i8>, <2 x half>} %first, 0
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %bytes = phi <4 x i8> [%first_bytes, %entry], [%more_bytes, %loop]
  %both = phi {<4 x i8>, <2 x half>} [%first, %entry], [%r1, %loop]
  %halves = extractvalue {<4 x i8>, <2 x half>} %both, 1
  %more_bytes = add <4 x i8> %bytes, %bytes
  %more_halves = fadd <2 x half> %halves, %halves
  %r0 = insertvalue {<4 x i8>, <2 x half>} poison, <4 x i8> %more_bytes, 0
  %r1 = insertvalue {<4 x i8>, <2 x half>} %r0, <2 x half> %more_halves, 1
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  store {<4 x i8>, <2 x half>} %r1, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @atomics(ptr addrspace(1) %p) {
  %halves = getelementptr i8, ptr addrspace(1) %p, i32 4
  %word = getelementptr i8, ptr addrspace(1) %p, i32 8
  %short = getelementptr i8, ptr addrspace(1) %p, i32 12
  %winners = getelementptr i8, ptr addrspace(1) %p, i32 14
  atomicrmw add ptr addrspace(1) %p, i8 2 monotonic
  atomicrmw fadd ptr addrspace(1) %halves, <2 x half> <half 1.0, half 2.0> syncscope("agent") monotonic
  atomicrmw usub_cond ptr addrspace(1) %word, i32 3 seq_cst
  %pair = cmpxchg ptr addrspace(1) %short, i16 9, i16 77 monotonic monotonic
  %won = extractvalue {i16, i1} %pair, 1
  %count = zext i1 %won to i16
  atomicrmw add ptr addrspace(1) %winners, i16 %count monotonic
  ret void
}

define amdgpu_kernel void @powers(ptr addrspace(1) %p) {
  %in = load {[4 x float], i32}, ptr addrspace(1) %p
  %x = extractvalue {[4 x float], i32} %in, 0, 0
  %y = extractvalue {[4 x float], i32} %in, 0, 3
  %n = extractvalue {[4 x float], i32} %in, 1
  %fifth = call float @llvm.powi(float %x, i32 5)
  %nth = call float @llvm.powi(float %x, i32 %n)
  %parts = call {float, float} @llvm.modf(float %y)
  %r0 = insertvalue {float, float, {float, float}} poison, float %fifth, 0
  %r1 = insertvalue {float, float, {float, float}} %r0, float %nth, 1
  %r2 = insertvalue {float, float, {float, float}} %r1, {float, float} %parts, 2
  store {float, float, {float, float}} %r2, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @waves(ptr addrspace(1) %p, i32 %factor) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %even = call i1 @llvm.amdgcn.inverse.ballot.i32(i32 5)
  %a = call i32 @llvm.amdgcn.ballot.i32(i1 %even)
  %b = call i32 @llvm.amdgcn.icmp.i32.i32(i32 %id, i32 1, i32 34)  ; ugt
  %exec = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  %c = trunc i64 %exec to i32
  %long = zext i32 %id to i64
  %high = shl i64 %long, 32
  %read = call i64 @llvm.amdgcn.readlane.i64(i64 %high, i32 2)
  %halves = bitcast i64 %read to <2 x i32>
  %d = extractelement <2 x i32> %halves, i32 1
  %e = call i32 @llvm.amdgcn.ds.bpermute(i32 12, i32 %id)
  %shared = call i1 @llvm.amdgcn.is.shared(ptr addrspacecast (ptr addrspace(3) @shared to ptr))
  %f = zext i1 %shared to i32
  %g = call i32 @llvm.amdgcn.wavefrontsize()
  %h = call i32 @llvm.amdgcn.mul.u24.i32(i32 %factor, i32 16777217)
  %r0 = insertvalue [8 x i32] poison, i32 %a, 0
  %r1 = insertvalue [8 x i32] %r0, i32 %b, 1
  %r2 = insertvalue [8 x i32] %r1, i32 %c, 2
  %r3 = insertvalue [8 x i32] %r2, i32 %d, 3
  %r4 = insertvalue [8 x i32] %r3, i32 %e, 4
  %r5 = insertvalue [8 x i32] %r4, i32 %f, 5
  %r6 = insertvalue [8 x i32] %r5, i32 %g, 6
  %r7 = insertvalue [8 x i32] %r6, i32 %h, 7
  store [8 x i32] %r7, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @shifts(ptr addrspace(1) %p, i8 %count) {
  %in = load <3 x i8>, ptr addrspace(1) %p
  %first = extractelement <3 x i8> %in, i32 0
  %one = insertelement <3 x i8> poison, i8 %count, i32 0
  %counts = shufflevector <3 x i8> %one, <3 x i8> poison, <3 x i32> zeroinitializer
  %signed = call <3 x i8> @llvm.sshl.sat(<3 x i8> %in, <3 x i8> %counts)
  %unsigned = call i8 @llvm.ushl.sat(i8 %first, i8 %count)
  %last = getelementptr i8, ptr addrspace(1) %p, i32 3
  store <3 x i8> %signed, ptr addrspace(1) %p
  store i8 %unsigned, ptr addrspace(1) %last
  ret void
}
