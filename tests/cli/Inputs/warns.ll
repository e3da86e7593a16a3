target triple = "amdgcn-amd-amdhsa"

define void @slow() noinline "dontcall-warn"="too\0Aslow" {
  ret void
}

define amdgpu_kernel void @k() {
  call void @slow()
  ret void
}
