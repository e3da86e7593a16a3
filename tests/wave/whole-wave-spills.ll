; Reloads move up after whole-wave values have their registers. The second region must not overwrite the
; first one's result, which is 0 for a lone work-item.
; RUN: rm -rf %t && mkdir %t && cd %t
; RUN: %python -c "import numpy as np; np.save('in.npy', np.arange(400, dtype='i4')); np.save('out.npy', np.ones(400, 'i4'))"
; RUN: lanewise %s -mcpu=gfx1100 --max-vgprs=10 --verify -o k.hsaco
; RUN: lanewise run k.hsaco k --global 1 --local 1 --out-dir . buffer:in.npy buffer:out.npy
; RUN: %python -c "import numpy as np; assert np.load('arg1.npy')[128] == 0"

target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(4) %in, ptr addrspace(1) noalias %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %tid = add i32 %id, 0
  %in.mine = getelementptr [16 x i8], ptr addrspace(4) %in, i32 %id
  %mine = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %id
  %v1.a = getelementptr i8, ptr addrspace(4) %in, i64 0
  %v1 = load i32, ptr addrspace(4) %v1.a
  %v2.a = getelementptr i8, ptr addrspace(4) %in.mine, i64 16
  %v2 = load i8, ptr addrspace(4) %v2.a
  %v3.a = getelementptr i8, ptr addrspace(4) %in, i64 144
  %v3 = load i8, ptr addrspace(4) %v3.a
  %v4.a = getelementptr i8, ptr addrspace(4) %in, i64 160
  %v4 = load i16, ptr addrspace(4) %v4.a
  %v5 = call i32 @llvm.umin.i32(i32 %v1, i32 %v1)
  %v6.a = getelementptr i8, ptr addrspace(4) %in.mine, i64 176
  %v6 = load float, ptr addrspace(4) %v6.a
  %v7 = fptoui float %v6 to i16
  %v8 = call i32 @llvm.smax.i32(i32 %v5, i32 0)
  %v9 = add i32 %v5, %v8
  %w11 = call i32 @llvm.amdgcn.set.inactive.i32(i32 %v9, i32 7)
  %w11.d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %w11, i32 276, i32 15, i32 15, i1 false)
  %w11.s = add i32 %w11, %w11.d
  %v12 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %w11.s)
  %v13.a = getelementptr i8, ptr addrspace(4) %in, i64 320
  %v13 = load i32, ptr addrspace(4) %v13.a
  %v15 = xor  i8 %v3, -1
  %v16 = and  i8 %v15, %v3
  %v17 = xor  i8 %v3, -1
  %v18 = or  i8 %v2, %v17
  %v19 = and  i8 %v16, %v18
  %v20.a = getelementptr i8, ptr addrspace(4) %in, i64 336
  %v20 = load i16, ptr addrspace(4) %v20.a
  %w21 = call i32 @llvm.amdgcn.set.inactive.i32(i32 %v13, i32 7)
  %w21.d = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %w21, i32 273, i32 15, i32 15, i1 false)
  %w21.s = add i32 %w21, %w21.d
  %v22 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %w21.s)
  %v23 = xor  i32 %v22, -1
  %v24 = xor  i32 %v22, %v23
  %v25 = and  i32 %v9, %v22
  %v26 = or i32 %v24, %v25
  %o27 = getelementptr i8, ptr addrspace(1) %mine, i64 0
  store i32 %tid, ptr addrspace(1) %o27
  %o28 = getelementptr i8, ptr addrspace(1) %mine, i64 128
  store i16 %v4, ptr addrspace(1) %o28
  %o29 = getelementptr i8, ptr addrspace(1) %mine, i64 256
  store i16 %v7, ptr addrspace(1) %o29
  %o31 = getelementptr i8, ptr addrspace(1) %mine, i64 512
  store i32 %v12, ptr addrspace(1) %o31
  %o33 = getelementptr i8, ptr addrspace(1) %mine, i64 768
  store i8 %v19, ptr addrspace(1) %o33
  %o34 = getelementptr i8, ptr addrspace(1) %mine, i64 896
  store i16 %v20, ptr addrspace(1) %o34
  %o35 = getelementptr i8, ptr addrspace(1) %mine, i64 1024
  store i32 %v26, ptr addrspace(1) %o35
  ret void
}
