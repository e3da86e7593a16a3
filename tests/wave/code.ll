; What running cannot show: the instructions chosen, and those that the emulator does not model.
; RUN: lanewise %s -mcpu=gfx1100 --verify -filetype=asm | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: messages:
; CHECK: s_getpc_b64
; CHECK: s_mov_b32 m0, s
; CHECK-NEXT: s_sendmsg sendmsg(MSG_INTERRUPT)
; CHECK: s_getreg_b32 s{{[0-9]+}}, hwreg(HW_REG_SHADER_CYCLES, 0, 20)
; CHECK: s_sendmsg_rtn_b64 s[{{.*}}], sendmsg(MSG_RTN_GET_REALTIME)
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store_b64
define amdgpu_kernel void @messages(ptr addrspace(1) %p, i32 %u) {
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 %u)
  %cycles = call i64 @llvm.readcyclecounter()
  %time = call i64 @llvm.readsteadycounter()
  %here = call i64 @llvm.amdgcn.s.getpc()
  %x = xor i64 %cycles, %time
  %y = xor i64 %x, %here
  store i64 %y, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: absorbed_move:
; CHECK-NOT: v_mov_b32_dpp
; CHECK: v_sub_nc_u32_dpp {{.*}} row_shr:1
define amdgpu_kernel void @absorbed_move(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %moved = call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 %id, i32 273, i32 15, i32 15, i1 false)
  %r = sub i32 %moved, %id
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; A barrier to optimisation keeps each lane's value.
; CHECK-LABEL: passes_through:
; CHECK-NOT: v_readfirstlane
; CHECK: s_endpgm
define amdgpu_kernel void @passes_through(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %r = call i32 asm sideeffect "", "=r,0"(i32 %id)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: accumulate:
; CHECK: v_wmma_f32_16x16x16_f16 [[SUM:v\[[0-9:]+\]]], {{.*}}, 0{{$}}
; CHECK-NOT: mov
; CHECK: v_wmma_f32_16x16x16_f16 [[SUM]], {{.*}}, [[SUM]]
define amdgpu_kernel void @accumulate(ptr %p) {
  %a = load volatile <16 x half>, ptr %p
  %once = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> zeroinitializer)
  %twice = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> %once)
  store <8 x float> %twice, ptr %p
  ret void
}

; The one select keeps a write that is out of range from changing anything.
; CHECK-LABEL: indexed:
; CHECK: v_cndmask
; CHECK-NOT: v_cndmask
; CHECK: v_movreld_b32
; CHECK-NOT: {{v_cndmask|v_movreld}}
; CHECK: v_movrels_b32
; CHECK-NOT: {{v_cndmask|v_movrel}}
; CHECK: s_endpgm
define amdgpu_kernel void @indexed(ptr %p, i32 %i, i32 %j) {
  %v = load volatile <16 x i32>, ptr %p
  %w = insertelement <16 x i32> %v, i32 7, i32 %i
  %r = extractelement <16 x i32> %w, i32 %j
  store i32 %r, ptr %p
  ret void
}

; Only assembly with side effects outlives its uses, and a load in it is waited for.
; CHECK-LABEL: effects:
; CHECK-NOT: v_not_b32
; CHECK: v_bfrev_b32
; CHECK: ds_load_b32 [[LOADED:v[0-9]+]]
; CHECK: s_waitcnt lgkmcnt(0)
; CHECK: global_store_b32 v{{[0-9]+}}, [[LOADED]]
define amdgpu_kernel void @effects(ptr addrspace(1) %p) {
  call i32 asm "v_not_b32 $0, 1", "=v"()
  call i32 asm sideeffect "v_bfrev_b32 $0, 1", "=v"()
  %r = call i32 asm "ds_load_b32 $0, $1", "=v,v"(i32 0)
  store i32 %r, ptr addrspace(1) %p
  ret void
}
