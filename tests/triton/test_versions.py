"""What Triton's interface gained after 3.6. Stand-ins play the newer Triton."""

import struct
from types import SimpleNamespace

import numpy as np
import triton

import lanewise
import lanewise.triton
from lanewise.triton import _arguments, _launcher
from lanewise.triton._builds import Builds

# Each program writes its number and the low bits of its address through its 64 bytes of scratch memory.
THROUGH_SCRATCH = """
target triple = "amdgpu9.42-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %scratch, ptr addrspace(1) %profile) #0 {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %own = getelementptr [64 x i8], ptr addrspace(1) %scratch, i32 %id
  %last = getelementptr i8, ptr addrspace(1) %own, i32 60
  store volatile i32 %id, ptr addrspace(1) %last
  %back = load volatile i32, ptr addrspace(1) %last
  %address = ptrtoint ptr addrspace(1) %own to i32
  %misaligned = and i32 %address, 63
  %sum = add i32 %back, %misaligned
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
attributes #0 = { denormal_fpenv(float: ieee) "amdgpu-cluster-dims"="1,1,1" "uniform-work-group-size" }
"""


def test_a_launch_gets_global_scratch():
    metadata = SimpleNamespace(name="k", num_warps=1, warp_size=64, shared=0, profile_scratch_size=0)
    metadata.global_scratch_size = metadata.global_scratch_align = 64
    builds = Builds(metadata, {}, lanewise.compile(THROUGH_SCRATCH).output)
    out = np.zeros(5, np.int32)
    _launcher.run(builds, _launcher.call_of(builds, [5], {"out": "*i32"}, [out]))
    assert list(out) == [0, 1, 2, 3, 4]


def test_a_descriptor_passes_its_rounding_flag():
    base = np.zeros(16, np.float32)
    old = SimpleNamespace(base=base, shape=[16], strides=[1], block_shape=[16], padding="zero")
    new = SimpleNamespace(**vars(old), round_f32_to_tf32=True)
    before, after = (list(_arguments.lower("x", "tensordesc<fp32[16]>", each)) for each in (old, new))
    assert after == [*before[:4], struct.pack("?", True), *before[4:]]


def test_a_kernel_can_be_unloaded():
    utils = triton.runtime.driver.active.utils
    module, *_ = utils.load_binary("k", lanewise.compile(THROUGH_SCRATCH).output, 0, 0)
    assert utils.unload_module(module) is None
