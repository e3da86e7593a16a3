"""Loading a code object into this process's memory."""

import ctypes
import itertools
import mmap
import struct
from collections.abc import Iterator
from typing import Any

from harness.common.process import Failure

MAP_NORESERVE = 0x4000
mappings: list[mmap.mmap] = []


def allocate(size: int, data: bytes = b"") -> int:
    """Host memory is device memory. The spare page is for the emulator's wide reads."""
    mappings.append(mmap.mmap(-1, size + mmap.PAGESIZE, mmap.MAP_PRIVATE | MAP_NORESERVE))
    mappings[-1].write(data)
    return ctypes.addressof(ctypes.c_char.from_buffer(mappings[-1]))


def unpack_message(stream: Iterator[int]) -> Any:
    """One MessagePack value, of the kinds that code object metadata holds."""

    def number(size: int) -> int:
        return int.from_bytes(bytes(itertools.islice(stream, size)), "big")

    tag = next(stream)
    if tag < 0x80:
        return tag
    if tag < 0x90 or tag in (0xDE, 0xDF):
        count = tag - 0x80 if tag < 0x90 else number(2 << tag - 0xDE)
        return {unpack_message(stream): unpack_message(stream) for _ in range(count)}
    if tag < 0xA0 or tag in (0xDC, 0xDD):
        count = tag - 0x90 if tag < 0xA0 else number(2 << tag - 0xDC)
        return [unpack_message(stream) for _ in range(count)]
    if tag < 0xC0 or 0xD9 <= tag <= 0xDB:
        count = tag - 0xA0 if tag < 0xC0 else number(1 << tag - 0xD9)
        return bytes(itertools.islice(stream, count)).decode()
    if tag in (0xC2, 0xC3):
        return tag == 0xC3
    if 0xCC <= tag <= 0xD3:
        return number(1 << tag % 4)
    raise Failure(f"metadata holds MessagePack tag {tag:#x}")


class CodeObject:
    def __init__(self, elf: bytes) -> None:
        if elf[:5] != b"\x7fELF\x02" or struct.unpack_from("<HH", elf, 16) != (3, 224):
            raise Failure("not a loadable AMDGPU code object")
        segment_at, section_at, segment_count, section_count = struct.unpack_from("<QQ8xH2xH", elf, 32)
        segments = [struct.unpack_from("<IIQQ8xQQ", elf, segment_at + 56 * i) for i in range(segment_count)]
        sections = [struct.unpack_from("<4xIQQQQI", elf, section_at + 64 * i) for i in range(section_count)]
        self.base = allocate(max(address + size for _, _, _, address, _, size in segments))
        self.code: list[range] = []
        self.metadata: dict[str, Any] = {}
        for kind, flags, offset, address, stored, _ in segments:
            data, address = elf[offset : offset + stored], self.base + address
            if kind == 1:  # PT_LOAD
                ctypes.memmove(address, data, len(data))
                self.code += [range(address, address + stored)] * (flags & 1)
            elif kind == 4:  # PT_NOTE
                self.read_notes(data)
        contents = [elf[offset : offset + size] for _, _, _, offset, size, _ in sections]
        symbols = []
        for (kind, *_, link), data in zip(sections, contents, strict=True):
            if kind == 11:  # SHT_DYNSYM
                symbols = [
                    (contents[link][name:].partition(b"\0")[0].decode(), self.base + value)
                    for name, value in struct.iter_unpack("<I4xQ8x", data)
                ]
        self.symbols = dict(symbols)
        for data in (data for section, data in zip(sections, contents, strict=True) if section[0] == 4):
            for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", data):  # SHT_RELA
                if kind not in (3, 13):  # R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64
                    raise Failure(f"dynamic relocation of type {kind}")
                value = (symbols[symbol][1] if kind == 3 else self.base) + addend
                ctypes.memmove(self.base + offset, struct.pack("<Q", value), 8)

    def read_notes(self, data: bytes) -> None:
        while data:
            name_size, size, kind = struct.unpack_from("<III", data)
            start = 12 + (name_size + 3 & ~3)
            if kind == 32:  # NT_AMDGPU_METADATA
                self.metadata = unpack_message(iter(data[start : start + size]))
            data = data[start + (size + 3 & ~3) :]
