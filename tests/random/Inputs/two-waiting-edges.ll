target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) %in, ptr addrspace(4) %constants, i32 %zero, i32 %x, i64 %y) "amdgpu-flat-work-group-size"="1,23" {
b0:
  %lid = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %v0 = mul i32 %group, 23
  %v1 = add i32 %v0, %lid
  %v6 = mul i32 %v1, 48
  %v7 = getelementptr inbounds nuw i8, ptr addrspace(1) %out, i32 %v6
  %v33 = getelementptr inbounds i8, ptr addrspace(1) %v7, i32 4
  %v34 = load i32, ptr addrspace(1) %v33, align 4
  br label %b1
b1:
  br label %b2
b2:
  br label %b3
b3:
  %v88 = phi i32 [7, %b2]
  br label %b4
b4:
  %v100 = phi i32 [%v88, %b3]
  br label %b5
b5:
  br label %b6
b6:
  %v119 = phi i32 [%v100, %b5]
  br label %b7
b7:
  %v129 = phi i32 [%v119, %b6]
  br label %b8
b8:
  br label %b9
b9:
  %v166 = phi i32 [%v129, %b8]
  br label %b11
b11:
  %v220 = phi i32 [%v166, %b9]
  %v222 = zext i32 %v34 to i64
  %v223 = and i64 %v222, 7
  switch i64 %v223, label %b12 [ i64 0, label %b14 i64 1, label %b13 i64 2, label %b14 i64 3, label %b14 i64 4, label %b13 i64 5, label %b14 i64 6, label %b14 ]
b12:
  br label %b15
b13:
  %v233 = phi i32 [%v220, %b11], [%v220, %b11], [%v296, %b16]
  br label %b15
b14:
  %v258 = phi i32 [%v220, %b11], [%v220, %b11], [%v220, %b11], [%v220, %b11], [%v220, %b11]
  br label %b15
b15:
  %v277 = phi i32 [%v220, %b12], [%v233, %b13], [%v258, %b14]
  %v280 = phi i64 [%y, %b12], [zeroinitializer, %b13], [zeroinitializer, %b14]
  %v287 = mul i32 zeroinitializer, 33
  %v288 = trunc i64 %v280 to i32
  %v289 = lshr i64 %v280, 32
  %v290 = trunc i64 %v289 to i32
  %v291 = sub i32 %v290, %v288
  %v292 = add i32 %v287, %v291
  br label %b16
b16:
  %v296 = sub i32 %v277, 1
  %v297 = icmp sgt i32 %v296, 0
  %v298 = and i32 %x, 2
  %v299 = icmp eq i32 %v298, 0
  %v300 = and i1 %v297, %v299
  br i1 %v300, label %b13, label %b17
b17:
  %v301 = phi i32 [%v292, %b16]
  br label %b18
b18:
  %v308 = icmp ule i64 %v280, zeroinitializer
  br label %b19
b19:
  %v313 = phi i32 [%v301, %b18]
  %v317 = phi i1 [%v308, %b18]
  br label %b20
b20:
  br label %b21
b21:
  %v350 = zext i32 zeroinitializer to i64
  %v351 = call { i64, i1 } @llvm.usub.with.overflow(i64 144115188075855872, i64 %v350)
  %v352 = extractvalue { i64, i1 } %v351, 1
  %v353 = extractvalue { i64, i1 } %v351, 0
  %v354 = zext i1 %v352 to i64
  %v355 = add i64 %v353, %v354
  br label %b22
b22:
  br label %b23
b23:
  br label %b25
b25:
  br label %b26
b26:
  %v406 = phi i32 [zeroinitializer, %b25]
  %v409 = icmp sge i64 zeroinitializer, %v355
  %v410 = select i1 %v409, i64 %v355, i64 %v355
  br label %b27
b27:
  br label %b28
b28:
  br label %b29
b29:
  %v447 = phi i32 [zeroinitializer, %b28]
  %v454 = and i64 %v410, 65535
  %v455 = call i64 @llvm.fshl(i64 %v454, i64 %v410, i64 %v280)
  %v466 = mul i32 %v447, 33
  %v467 = trunc i64 %v455 to i32
  %v468 = lshr i64 %v455, 32
  %v469 = trunc i64 %v468 to i32
  %v470 = sub i32 %v469, %v467
  %v471 = add i32 %v466, %v470
  br label %b30
b30:
  br label %b31
b31:
  br label %b32
b32:
  %v498 = phi i32 [%v471, %b31]
  br label %b33
b33:
  %v566 = mul i32 %v498, 33
  %v567 = zext i1 %v317 to i32
  %v568 = add i32 %v566, %v567
  %v569 = getelementptr i8, ptr addrspace(1) %v7, i32 32
  store i32 %v568, ptr addrspace(1) %v569
  ret void
}
