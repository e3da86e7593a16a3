"""The state that the HSA ABI gives a kernel, and running its work-groups."""

import argparse
import ctypes
import itertools
import math
import struct
from pathlib import Path
from typing import Any

from harness.common.process import Failure
from harness.reference.outside.emulator import EXEC, PC, SCRATCH_STRIDE, TTMP, Emulator
from harness.reference.outside.loader import CodeObject, allocate, mappings

DYNAMIC_STACK = 16384


class Dispatch:
    """The kernel arguments, the dispatch packet and the registers that a wave starts with."""

    def __init__(self, options: argparse.Namespace, code_object: CodeObject) -> None:
        kernels = {entry[".name"]: entry for entry in code_object.metadata["amdhsa.kernels"]}
        if options.kernel not in kernels:
            raise Failure(f"no kernel named {options.kernel}")
        kernel = kernels[options.kernel]
        descriptor = code_object.symbols[kernel[".symbol"]]
        (self.lds_size, self.scratch_size, entry, self.rsrc1, self.rsrc2, properties, preload) = (
            struct.unpack("<II8xq24xIIHH4x", ctypes.string_at(descriptor, 64))
        )
        self.wave_size = 32 if properties & 1 << 10 else 64
        self.scratch_size += DYNAMIC_STACK * (properties >> 11 & 1)
        self.entry = descriptor + entry + 256 * bool(preload)
        self.grid, self.group = ((sizes + [1, 1])[:3] for sizes in (options.grid, options.local))
        if math.prod(self.group) > kernel[".max_flat_workgroup_size"]:
            raise Failure("the work-group is larger than the kernel allows")
        self.buffers: dict[int, tuple[int, int]] = {}
        kernargs = self.lay_out_arguments(options, kernel)
        packet = allocate(
            64,
            struct.pack(
                "<5H2x5I2Q",
                2,
                len(options.grid),
                *self.group,
                *self.grid,
                self.scratch_size,
                self.lds_size,
                descriptor,
                kernargs,
            ),
        )
        offered = [
            bytes(16),
            *(struct.pack("<Q", value) for value in (packet, allocate(256), kernargs, 0, 0)),
            struct.pack("<I", self.scratch_size),
        ]
        self.user_sgprs = b"".join(data for i, data in enumerate(offered) if properties >> i & 1)
        self.user_sgprs += ctypes.string_at(kernargs + 4 * (preload >> 7), 4 * (preload & 127))

    def lay_out_arguments(self, options: argparse.Namespace, kernel: dict[str, Any]) -> int:
        slots = kernel.get(".args", [])
        explicit = [slot for slot in slots if not slot[".value_kind"].startswith("hidden_")]
        if len(explicit) != len(options.args):
            raise Failure(f"the kernel takes {len(explicit)} arguments, not {len(options.args)}")
        kernargs, fixed_lds = allocate(kernel[".kernarg_segment_size"]), self.lds_size
        for index, (slot, word) in enumerate(zip(explicit, options.args, strict=True)):
            kind, _, text = word.partition(":")
            match kind, slot[".value_kind"]:
                case "buffer", "global_buffer":
                    data = Path(text).read_bytes()
                    self.buffers[index] = allocate(len(data), data), len(data)
                    value = struct.pack("<Q", self.buffers[index][0])
                case "null", "global_buffer":
                    value = bytes(8)
                case "local", "dynamic_shared_pointer":
                    self.lds_size += -self.lds_size % slot.get(".pointee_align", 16)
                    value = struct.pack("<I", self.lds_size)
                    self.lds_size += int(text)
                case "hex", "by_value":
                    value = bytes.fromhex(text)
                case _:
                    value = b""
            if len(value) != slot[".size"]:
                raise Failure(f"argument {index} is a {slot['.value_kind']} of {slot['.size']} bytes")
            ctypes.memmove(kernargs + slot[".offset"], value, len(value))
        hidden = {"grid_dims": len(options.grid), "dynamic_lds_size": self.lds_size - fixed_lds}
        for axis, size, group, offset in zip(
            "xyz", self.grid, self.group, options.offset + [0, 0], strict=False
        ):
            hidden |= {
                f"block_count_{axis}": size // group,
                f"group_size_{axis}": group,
                f"remainder_{axis}": size % group,
                f"global_offset_{axis}": offset,
            }
        for slot in slots:
            if number := hidden.get(slot[".value_kind"].removeprefix("hidden_")):
                size = slot[".size"]
                ctypes.memmove(kernargs + slot[".offset"], number.to_bytes(size, "little"), size)
        return kernargs

    def start_wave(
        self, emulator: Emulator, group_id: tuple[int, ...], wave: int, items: list[int], lds: int
    ) -> list[ctypes.c_void_p]:
        initial, vector_size = emulator.initial_scalars(), 4 * 256 * self.wave_size
        scalars = allocate(len(initial), self.user_sgprs + initial[len(self.user_sgprs) :])
        sgpr: Any = (ctypes.c_uint32 * (len(initial) // 4)).from_address(scalars)
        if emulator.family == "rdna4":
            sgpr[TTMP + 7 : TTMP + 10] = group_id[2] << 16 | group_id[1], wave << 25, group_id[0]
        else:
            enabled = [value for axis, value in enumerate(group_id) if self.rsrc2 >> 7 + axis & 1]
            first = self.rsrc2 >> 1 & 31
            sgpr[first : first + len(enabled)] = enabled
        for index, value in ((EXEC, 2 ** len(items) - 1), (PC, self.entry)):
            sgpr[index : index + 2] = value % 2**32, value >> 32
        sgpr[SCRATCH_STRIDE] = self.scratch_size
        vectors = allocate(vector_size, struct.pack(f"<{len(items)}I", *items))
        scratch = allocate(self.scratch_size * self.wave_size)
        return [*map(ctypes.c_void_p, (scalars, vectors, 0, lds, scratch, allocate(vector_size)))]

    def run(self, emulator: Emulator) -> None:
        lds = allocate(2**32)  # the emulator also reads LDS for the lanes that are off
        id_mask = 2 ** (10 * ((self.rsrc2 >> 11 & 3) + 1)) - 1
        counts = [-(-size // group) for size, group in zip(self.grid, self.group, strict=True)]
        kept = len(mappings)
        for group_id in itertools.product(*map(range, counts)):
            xs, ys, zs = (
                range(min(group, size - i * group))
                for size, group, i in zip(self.grid, self.group, group_id, strict=True)
            )
            items = [(z << 20 | y << 10 | x) & id_mask for z in zs for y in ys for x in xs]
            ctypes.memset(lds, 0xCD, self.lds_size)
            waves = [
                self.start_wave(emulator, group_id, wave, items[i : i + self.wave_size], lds)
                for wave, i in enumerate(range(0, len(items), self.wave_size))
            ]
            while waves:
                waves = [wave for wave in waves if emulator.advance(wave)]
            del mappings[kept:]
