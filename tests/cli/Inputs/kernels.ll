target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @add(ptr addrspace(1) %data, i32 %amount, ptr addrspace(1) %unused) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %slot = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %old = load i32, ptr addrspace(1) %slot
  %new = add i32 %old, %amount
  store i32 %new, ptr addrspace(1) %slot
  ret void
}

define amdgpu_kernel void @through_lds(ptr addrspace(3) %lds, ptr addrspace(1) %out, float %a, float %b) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %b
  store volatile float %sum, ptr addrspace(3) %lds
  %back = load volatile float, ptr addrspace(3) %lds
  store float %back, ptr addrspace(1) %out
  ret void
}
