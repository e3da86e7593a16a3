"""The shaders that are embedded in Mesa's RADV driver."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path

# The modules in the RADV library, in file order; "-" skips a near copy, a trivial module or one
# that spirv-val rejects.
RADV = """- bvh_convert_leaf bvh_copy - bvh_lbvh bvh_morton bvh_leaf
radix_scatter - - - radix_prefix radix_histogram - -"""


def shaders() -> Iterator[tuple[str, bytes]]:
    op_function, op_function_end = 54, 56
    image = Path("/usr/lib/x86_64-linux-gnu/libvulkan_radeon.so").read_bytes()
    headers = re.finditer(rb"\x03\x02\x23\x07\x00[\x00-\x06]\x01\x00", image)
    for name, header in zip(RADV.split(), headers, strict=True):
        at, previous = header.start() + 20, 0
        while True:  # A module ends where no function follows a function.
            op, size = struct.unpack_from("<HH", image, at)
            if previous == op_function_end and op != op_function:
                break
            at, previous = at + 4 * size, op
        if name != "-":
            yield name, image[header.start() : at]
