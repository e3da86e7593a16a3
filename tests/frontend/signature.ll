; Everything in the metadata that does not depend on the code equals llc's.
; RUN: lanewise %s -mcpu=gfx1100 -o %t.ours
; RUN: llc %s -mcpu=gfx1100 -filetype=obj -o %t.llc
; RUN: for f in ours llc; do llvm-readelf --notes %t.$f | sed -n '/amdhsa.kernels/,$p' \
; RUN:   | grep -Ev 'gpr_|segment_fixed_size|processor_mode' > %t.$f.txt || exit 1; done
; RUN: diff %t.ours.txt %t.llc.txt
; RUN: grep -c hidden_dynamic_lds_size %t.ours.txt | grep -x 2

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @nothing() #0 { ret void }

define amdgpu_kernel void @layout(i8 %byte, <3 x i16> %shorts, i1 %flag, {i8, double} %record, <16 x float> %wide,
                                  ptr addrspace(4) byref([3 x i8]) align 32 %bytes, ptr %flat, half %last) #0 {
  ret void
}

define amdgpu_kernel void @opencl(ptr addrspace(1) noalias readonly, ptr addrspace(1) noalias writeonly,
                                  ptr addrspace(3) align 16, ptr addrspace(4), ptr addrspace(4)) #1
    !kernel_arg_name !1 !kernel_arg_type !2 !kernel_arg_base_type !2 !kernel_arg_access_qual !3 !kernel_arg_type_qual !4
    !reqd_work_group_size !5 !work_group_size_hint !5 !vec_type_hint !6 {
  call void @reads_hidden_argument()
  ret void
}

@dynamic = external addrspace(3) global [0 x i8]

define amdgpu_kernel void @hidden(i8 %byte) {
  call void @reads_hidden_argument()
  store volatile i8 %byte, ptr addrspace(3) @dynamic
  ret void
}

define internal void @reads_hidden_argument() alwaysinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count = load i32, ptr addrspace(4) %hidden
  store volatile i32 %count, ptr addrspace(1) poison
  ret void
}

attributes #0 = { "amdgpu-no-implicitarg-ptr" }
attributes #1 = { "amdgpu-flat-work-group-size"="64,64" "uniform-work-group-size"="true" "amdgpu-no-heap-ptr" "amdgpu-no-queue-ptr" }

!opencl.ocl.version = !{!0}
!0 = !{i32 2, i32 0}
!1 = !{!"in", !"out", !"tile", !"picture", !"sampler"}
!2 = !{!"int*", !"int*", !"float4*", !"image2d_t", !"sampler_t"}
!3 = !{!"none", !"none", !"none", !"read_only", !"none"}
!4 = !{!"restrict const", !"restrict", !"volatile", !"", !""}
!5 = !{i32 8, i32 4, i32 2}
!6 = !{<4 x i16> poison, i32 0}
