; The dump after a pass on single functions is a whole module, from which the later passes go on alike.
; RUN: lanewise %s -mcpu=gfx942 --print-after=reassociate -o /dev/null 2> %t.before.ir
; RUN: lanewise %s -mcpu=gfx942 --print-after=normalize -o /dev/null 2> %t.after.ir
; RUN: lanewise-pass %t.before.ir trim-loads normalize > %t.resumed.ir
; RUN: lanewise-pass %t.after.ir | diff - %t.resumed.ir
; RUN: FileCheck %s < %t.resumed.ir

; CHECK: target gfx942 64
; CHECK: global "table"
; CHECK: kernel "k"
; CHECK: call %{{.*}} [inputs=(work_item_id_x)]
; CHECK: function "callee"{{.*}} inputs=(work_item_id_x)
; CHECK: global_address
; CHECK: load b64

target triple = "amdgcn-amd-amdhsa"

@table = addrspace(1) global [64 x <4 x i32>] zeroinitializer

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %first = call i32 @callee()
  store i32 %first, ptr addrspace(1) %out
  ret void
}

define internal i32 @callee() noinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr <4 x i32>, ptr addrspace(1) @table, i32 %id
  %all = load <4 x i32>, ptr addrspace(1) %row
  %x = extractelement <4 x i32> %all, i32 0
  %y = extractelement <4 x i32> %all, i32 1
  %sum = add i32 %x, %y
  ret i32 %sum
}
