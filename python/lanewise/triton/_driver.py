"""The emulator as Triton's driver: one device, on which every launch has ended when its call returns."""

from __future__ import annotations

from typing import Any, NoReturn

import triton
from triton.backends.amd.driver import ty_to_cpp
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from lanewise._library import UsageError
from lanewise.triton import _timing, _unset
from lanewise.triton._environment import run_options
from lanewise.triton._launcher import Launcher
from lanewise.triton._memory import is_tensor, own_element

# HIP's multiProcessorCount on an MI100, MI210, MI300X, MI355X, RX 6900 XT, RX 7900 XTX and RX 9070 XT.
# Libraries size their grids by it. For other processors it is arbitrary.
COMPUTE_UNITS = {
    **{"gfx908": 120, "gfx90a": 104, "gfx942": 304, "gfx950": 256},
    **{"gfx1030": 40, "gfx1100": 48, "gfx1201": 32},
}
OTHER_COMPUTE_UNITS = 16
MAX_THREADS = 1024

jit_run = triton.JITFunction.run


def metadata_number(code_object: bytes, key: str) -> int:
    """Reads an unsigned field of a code object's one kernel from the note, which is MessagePack."""
    field = bytes([0xA0 | len(key)]) + key.encode()
    start = code_object.index(field) + len(field)
    tag = code_object[start]
    return tag if tag < 0x80 else int.from_bytes(code_object[start + 1 :][: 1 << (tag - 0xCC)], "big")


class Driver(DriverBase):  # type: ignore[misc]
    launcher_cls = Launcher

    def __init__(self, processor: str) -> None:
        self.target = GPUTarget("hip", processor, 64 if processor.startswith("gfx9") else 32)
        self.compute_units = COMPUTE_UNITS.get(processor, OTHER_COMPUTE_UNITS)
        self.utils = self

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return self.target

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: int) -> None:
        if device != 0:
            raise UsageError(f"there is no device {device}: the emulator is device 0")

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        version = self.target.arch.removeprefix("gfx")
        return int(version[:-2]), int(version[-2])

    def get_device_properties(self, device: object = None) -> dict[str, Any]:
        return {
            "arch": self.target.arch,
            "warpSize": self.target.warp_size,
            "max_shared_mem": 163840 if self.target.arch == "gfx950" else 65536,
            "max_num_regs": 65536,
            "max_threads_per_sm": 2048,
            "multiprocessor_count": self.compute_units,
            "sm_clock_rate": _timing.CLOCK_KHZ,
            # The emulator has no model of the memory's bandwidth.
            "mem_clock_rate": 0,
            "mem_bus_width": 0,
        }

    def load_binary(self, name: str, code_object: bytes, shared: int, device: int) -> tuple[Any, ...]:
        """The module and the function, for which the code object stands; registers, spills and threads."""
        spills = metadata_number(code_object, ".private_segment_fixed_size") // 4
        return code_object, code_object, metadata_number(code_object, ".vgpr_count"), spills, MAX_THREADS

    def unload_module(self, module: bytes) -> None:
        """Triton calls this after 3.6. The device keeps nothing of a module between launches."""

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.empty(0, device="cpu").device  # With lanewise.triton.cuda, that says "cuda".

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda if torch.cuda.is_available() else torch.cpu

    def get_benchmarker(self) -> Any:
        return _timing.benchmark

    def get_empty_cache_for_benchmark(self) -> NoReturn:
        raise UsageError("Triton's own do_bench would time the emulator; import it after lanewise.triton")

    def map_python_to_cpp_type(self, kind: str) -> str:
        return ty_to_cpp(kind)


def run_naming_dtypes(kernel: Any, *arguments: Any, **named: Any) -> Any:
    """For a dtype that it does not know, Triton raises a bare KeyError."""
    try:
        return jit_run(kernel, *arguments, **named)
    except KeyError:
        for name, value in [*zip(kernel.arg_names, arguments, strict=False), *named.items()]:
            if is_tensor(value):
                own_element(name, value)
        raise


def install(processor: str) -> None:
    triton.runtime.driver.set_active(Driver(processor))
    triton.JITFunction.run = run_naming_dtypes
    _timing.install()
    if "--sanitize" in run_options():
        _unset.install()
