target triple = "amdgcn-amd-amdhsa"

; The work-item's number in a launch of 50 by 4, in groups of 50 by 2.
define internal i32 @item() alwaysinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.y()
  %first = mul i32 %group, 2
  %row = add i32 %first, %y
  %start = mul i32 %row, 50
  %item = add i32 %start, %x
  ret i32 %item
}

define internal void @put(ptr addrspace(1) %out, i32 %value) alwaysinline {
  %item = call i32 @item()
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %value, ptr addrspace(1) %place
  ret void
}

define internal i32 @mix(i32 %hash, i32 %value) alwaysinline {
  %scaled = mul i32 %hash, 31
  %sum = add i32 %scaled, %value
  ret i32 %sum
}
