#!/bin/sh
# assemble.sh TEXT CONSTRAINTS: compiles a kernel whose assembly has one output and one input, both i32.
cat > k.ll <<END
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(i32 %x) {
  call i32 asm sideeffect "$1", "$2"(i32 %x)
  ret void
}
END
lanewise k.ll -mcpu=gfx1100 -o k.hsaco
