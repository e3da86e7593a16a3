; The emulator's side of printf, assert and malloc, driven by a kernel of one wave that speaks the protocol.
; RUN: rm -rf %t && mkdir %t && cd %t && lanewise %s -mcpu=gfx1100 --verify -o k.hsaco
; RUN: head -c 8 /dev/zero > zero.bin
; RUN: lanewise run k.hsaco print --global 2 --local 2 --out-dir out buffer:zero.bin i64:0 > printed
; RUN: od -An -td4 out/arg0.bin | cat printed - | FileCheck %s --match-full-lines --strict-whitespace
;      CHECK:-1 [  2.50] low 100000000 % 0
; CHECK-NEXT:-1 [  2.50] low 100000000 % 1
; CHECK-NEXT:          30          30

; A message for standard error appears although the kernel then traps, as after a failed assertion.
; RUN: not lanewise run k.hsaco print --global 1 --local 1 --out-dir out buffer:zero.bin i64:1 2>&1 > printed \
; RUN:   | FileCheck %s --check-prefix=ASSERT
; RUN: test ! -s printed
; ASSERT: -1 [ 2.50] low
; ASSERT-NEXT: the kernel traps

; RUN: lanewise run k.hsaco allocate --global 1 --local 1 --out-dir out buffer:zero.bin i32:3
; RUN: od -An -td4 out/arg0.bin | FileCheck %s --check-prefix=MEMORY
; MEMORY: 77 0
; RUN: %exits 1 lanewise run k.hsaco allocate --global 1 --local 1 --out-dir out buffer:zero.bin i32:9 \
; RUN:   | FileCheck %s --check-prefix=SERVICE
; SERVICE: host call service 9 is not modelled

target triple = "amdgcn-amd-amdhsa"

%Buffer = type { ptr addrspace(1), ptr addrspace(1), i64, i64, i64, i64 }
%Header = type { i64, i64, i32, i32 }

; With one wave, the packet on top of the free stack can stay there.
define internal i64 @host_call(i32 %service, <8 x i64> %words) noinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %argument = getelementptr i8, ptr addrspace(4) %hidden, i32 80
  %address = load ptr addrspace(1), ptr addrspace(4) %argument
  %buffer = load %Buffer, ptr addrspace(1) %address
  %headers = extractvalue %Buffer %buffer, 0
  %payloads = extractvalue %Buffer %buffer, 1
  %link = extractvalue %Buffer %buffer, 3
  %mask = extractvalue %Buffer %buffer, 5
  %index = and i64 %link, %mask
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %payload = getelementptr [64 x <8 x i64>], ptr addrspace(1) %payloads, i64 %index, i32 %lane
  store <8 x i64> %words, ptr addrspace(1) %payload, align 8
  %header = getelementptr %Header, ptr addrspace(1) %headers, i64 %index
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %h0 = insertvalue %Header { i64 0, i64 0, i32 0, i32 1 }, i64 %lanes, 1
  %h1 = insertvalue %Header %h0, i32 %service, 2
  store %Header %h1, ptr addrspace(1) %header
  %ready = getelementptr %Buffer, ptr addrspace(1) %address, i32 0, i32 4
  store atomic i64 %link, ptr addrspace(1) %ready release, align 8
  %control = getelementptr %Header, ptr addrspace(1) %header, i32 0, i32 3
  br label %wait
wait:
  %flag = load atomic i32, ptr addrspace(1) %control acquire, align 4
  %waits = icmp ne i32 %flag, 0
  br i1 %waits, label %wait, label %end
end:
  %answer = load i64, ptr addrspace(1) %payload
  ret i64 %answer
}

; The first payload begins a message with 5 words: the stream, then the format.
@start = addrspace(4) constant <{ i64, i64, [48 x i8] }> <{ i64 161, i64 0,
  [48 x i8] c"%d [%*.2f] %s %llx %% %u\0A\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00" }>, align 8
@rest = addrspace(4) constant <{ i64, i64, i64, double, [8 x i8], i64, i64, i64 }> <{ i64 0, i64 4294967295,
  i64 6, double 2.5, [8 x i8] c"low\00\00\00\00\00", i64 4294967296, i64 0, i64 0 }>, align 8

define amdgpu_kernel void @print(ptr addrspace(1) %out, i64 %stream) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %start = load <8 x i64>, ptr addrspace(4) @start, align 8
  %first = insertelement <8 x i64> %start, i64 %stream, i32 1
  %answer = call i64 @host_call(i32 2, <8 x i64> %first)
  %id = and i64 %answer, -225
  %ends_with_six = or i64 %id, 194
  %rest = load <8 x i64>, ptr addrspace(4) @rest, align 8
  %wide = zext i32 %lane to i64
  %numbered = insertelement <8 x i64> %rest, i64 %wide, i32 6
  %second = insertelement <8 x i64> %numbered, i64 %ends_with_six, i32 0
  %length = call i64 @host_call(i32 2, <8 x i64> %second)
  %narrow = trunc i64 %length to i32
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %narrow, ptr addrspace(1) %place
  %asserts = icmp ne i64 %stream, 0
  br i1 %asserts, label %abort, label %end
abort:
  call void @llvm.trap()
  unreachable
end:
  ret void
}

define amdgpu_kernel void @allocate(ptr addrspace(1) %out, i32 %service) {
  %address = call i64 @host_call(i32 %service, <8 x i64> <i64 0, i64 400, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0>)
  %memory = inttoptr i64 %address to ptr addrspace(1)
  %last = getelementptr i32, ptr addrspace(1) %memory, i32 99
  store volatile i32 77, ptr addrspace(1) %last
  %back = load volatile i32, ptr addrspace(1) %last
  store i32 %back, ptr addrspace(1) %out
  ret void
}
