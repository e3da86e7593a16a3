"""What a build asks for that changes no result on the emulator, and so is looked for in the assembly."""

import re

from .builds import has_calls
from .errors import Failure

# What the assembly must have, and must not have, for each target feature.
REQUIRED = {
    "+cumode": r"\.amdhsa_workgroup_processor_mode 0",
    "+tgsplit": r"\.amdhsa_(tg_split 1|group_segment_fixed_size [1-9])",  # A group with LDS cannot be split.
}
MEMORY_INSTRUCTION = r"(global|flat|scratch|buffer|ds|s)_(load|store|atomic|read|write)"
FORBIDDEN = {
    "-packed-fp32-ops": r"v_pk_(add|mul|fma)_f32",
    "+precise-memory": rf"\t{MEMORY_INSTRUCTION}.*\n(?!\ts_wait)",
}


def check_requests(program, build, assembly):
    for feature in build.target_features:
        if feature in REQUIRED and not re.search(REQUIRED[feature], assembly):
            raise Failure(f"{feature} ignored", f"no {REQUIRED[feature]}")
        if feature in FORBIDDEN and (found := re.search(FORBIDDEN[feature], assembly)):
            raise Failure(f"{feature} ignored", found[0].strip())
    if build.num_vgpr and not has_calls(program):
        # Where VGPRs and AGPRs share a file, the attribute allows that many of each.
        allowed = build.num_vgpr * (2 if program.processor.is_cdna2_or_later else 1)
        used = int(re.search(r"\.amdhsa_next_free_vgpr (\d+)", assembly)[1])
        if used > allowed:
            raise Failure("amdgpu-num-vgpr ignored", f"{used} VGPRs, where {allowed} are allowed")
