target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in, ptr addrspace(4) %constants, i32 %zero, i32 %x, i64 %y) "amdgpu-flat-work-group-size"="1,25" {
b0:
  %lid = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %v0 = mul i32 %group, 25
  %v1 = add i32 %v0, %lid
  %v6 = mul i32 %v1, 48
  %v7 = getelementptr i8, ptr addrspace(1) %out, i32 %v6
  br label %b1
b1:
  br label %b2
b2:
  %v145 = phi i32 [0, %b1], [%v192, %b5]
  %v155 = trunc i96 zeroinitializer to i32
  %v156 = icmp sge i32 %v155, %v1
  br i1 %v156, label %b3, label %b4
b3:
  %v166 = phi i32 [zeroinitializer, %b2]
  br label %b6
b4:
  br label %b5
b5:
  %v188 = icmp ult i32 %v145, 2
  %v189 = and i32 %v145, 32
  %v190 = icmp ne i32 %v189, 0
  %v191 = and i1 %v188, %v190
  %v192 = add i32 %v145, 1
  br i1 %v191, label %b2, label %b6
b6:
  %v198 = phi i32 [%v166, %b3], [zeroinitializer, %b5]
  %v204 = phi i1 [zeroinitializer, %b3], [zeroinitializer, %b5]
  %v215 = sitofp i1 %v204 to float
  %v216 = call float @llvm.minimum(float %v215, float 0x3FE0000000000000)
  %v407 = mul i32 %v198, 33
  %v408 = fcmp uno float %v216, %v216
  %v409 = select i1 %v408, float 0x7FF8000000000000, float %v216
  %v410 = bitcast float %v409 to i32
  %v411 = add i32 %v407, %v410
  %v412 = getelementptr inbounds nuw i8, ptr addrspace(1) %v7, i32 32
  store i32 %v411, ptr addrspace(1) %v412
  ret void
}
