"""The waves that a SIMD holds, worked out from a kernel's metadata and not by either compiler."""

import math
import re
from dataclasses import dataclass

from harness.common.code_object import Kernel
from harness.common.process import Failure


@dataclass(frozen=True)
class RegisterFile:
    lanes_times_vgprs: int
    granule_lanes: int
    max_waves: int
    lds_bytes: int  # shared by four SIMDs


def register_file(cpu: str) -> RegisterFile:
    if cpu in ("gfx90a", "gfx942", "gfx950"):
        return RegisterFile(512 * 64, 8 * 64, 8, 163840 if cpu == "gfx950" else 65536)
    if cpu in ("gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"):
        return RegisterFile(1536 * 32, 24 * 32, 16, 131072)
    if re.fullmatch(r"gfx(103|11\d)\d", cpu):
        return RegisterFile(1024 * 32, 16 * 32, 16, 131072)
    if re.fullmatch(r"gfx[789]0.", cpu):
        return RegisterFile(256 * 64, 4 * 64, 10, 65536)
    raise Failure(f"no occupancy model for {cpu}")


def waves_per_simd(kernel: Kernel, file: RegisterFile) -> int:
    width = kernel.number("wavefront_size")
    granules = math.ceil(max(kernel.number("vgpr_count"), 1) * width / file.granule_lanes)
    waves = min(file.max_waves, file.lanes_times_vgprs // (granules * file.granule_lanes))
    if lds := kernel.number("group_segment_fixed_size"):
        group_waves = math.ceil(kernel.number("max_flat_workgroup_size") / width)
        waves = min(waves, math.ceil(file.lds_bytes // lds * group_waves / 4))
    return max(waves, 1)
