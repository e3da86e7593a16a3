"""Reading a code object with LLVM's tools, so that its producer does not report on itself."""

import re
from dataclasses import dataclass
from pathlib import Path

from harness.common.process import Failure, run

HINTS_AND_PADDING = {
    "s_delay_alu",
    "s_clause",
    "s_code_end",
    "s_set_inst_prefetch_distance",
    "s_inst_prefetch",
}


@dataclass
class Kernel:
    """A kernel's metadata. Keys lack their leading dot."""

    fields: dict[str, str]
    arguments: list[dict[str, str]]  # the explicit ones
    required_group: list[int]  # empty if any size will do

    @property
    def name(self) -> str:
        return self.fields["name"]

    @property
    def scratch_bytes(self) -> int:
        return self.number("private_segment_fixed_size")

    def number(self, key: str) -> int:
        return int(self.fields.get(key, 0))


def parse_kernel(yaml: str) -> Kernel:
    arguments = [
        {key: value.strip("'") for key, value in re.findall(r"\.(\w+): +(.*)", entry)}
        for entry in re.findall(r"^ {6}- (\..*\n(?: {8}.*\n)*)", yaml, re.M)
    ]
    sizes = "".join(re.findall(r"\.reqd_workgroup_size:((?:\s+- \d+)+)", yaml))
    return Kernel(
        dict(re.findall(r"^ {4}\.(\w+): +(.*)", yaml, re.M)),
        [keys for keys in arguments if not keys["value_kind"].startswith("hidden")],
        [int(size) for size in re.findall(r"\d+", sizes)],
    )


def read_kernels(code: Path) -> dict[str, Kernel]:
    section = re.search(r"^amdhsa\.kernels:.*\n((?: .*\n)*)", run("llvm-readelf-22", "--notes", code), re.M)
    if not section:
        raise Failure("no kernel metadata")
    kernels = [parse_kernel("    " + text) for text in re.split(r"^  - ", section[1], flags=re.M)[1:]]
    return {kernel.name: kernel for kernel in kernels}


def count_instructions(code: Path, processor: str) -> int:
    listing = run("llvm-objdump-22", "-d", f"--mcpu={processor}", code)
    if bad := re.search(r"^\t(\.long|<unknown>).*|^.*invalid.*// [0-9A-F]+:.*", listing, re.M | re.I):
        raise Failure(f"does not disassemble: {' '.join(bad[0].split())[:100]}")
    listing = re.sub(r"(^\ts_nop 0 .*\n)+(?=\n|\Z)", "", listing, flags=re.M)  # padding after a function
    return sum(name not in HINTS_AND_PADDING for name in re.findall(r"^\t([a-z]\w+)", listing, re.M))
