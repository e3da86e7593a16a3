"""lanewise with AMD's own headers and libraries. scripts/test-clients sets $ROCM_PATH."""

import ctypes
import os
import subprocess
import tempfile
import unittest
from ctypes import CFUNCTYPE, byref, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

import lanewise

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/lanewise"
EXAMPLE = ROOT / "examples/saxpy.hip"
os.environ["LANEWISE_HIP"] = "strict"


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def output(self, *words: str | Path) -> bytes:
        return subprocess.check_output(words, cwd=self.folder)


class Sources(InFolder):
    def assert_saxpy(self, code: bytes) -> None:
        self.assertEqual(lanewise.check(code), [])
        x, y = np.arange(1000, dtype=np.float32), np.full(1000, 100, np.float32)
        lanewise.run(code, "saxpy", np.float32(2.5), x, y, np.uint32(1000), global_size=1024, local_size=64)
        np.testing.assert_array_equal(y, 2.5 * x + 100)

    def test_hip_file_with_debians_headers(self) -> None:
        ids = np.arange(128)
        odd, lane = ids % 2, ids % 16
        for processor, wave in ("gfx1100", 32), ("gfx942", 64):
            code = self.output(PROGRAM, ROOT / "tests/clients/headers.hip", f"-mcpu={processor}", "-o", "-")
            self.assertEqual(lanewise.check(code), [])
            out, counters = np.zeros((8, 128), np.int32), np.zeros(2, np.uint32)
            lanewise.run(code, "headers", out, counters, global_size=128, local_size=128)
            expected = [
                127 - ids,
                np.full(128, 32),
                128 >> ids % 8,
                128 >> ids % 8,
                ids + (lane < 15),
                odd * np.where(ids % wave == 1, ids, ids - 2),
                np.full(128, wave),
                np.full(128, wave),
            ]
            np.testing.assert_array_equal(out, expected)
            self.assertEqual(list(counters), [28, 72])

    def test_headers_under_the_rocm_path_come_before_the_systems(self) -> None:
        header = self.folder / "rocm/include/hip/hip_runtime.h"
        header.parent.mkdir(parents=True)
        header.write_text('extern "C" __attribute__((global)) void from_rocm_path() {}')
        (self.folder / "k.hip").write_text("#include <hip/hip_runtime.h>")
        words = "k.hip", "-mcpu=gfx942", "--rocm-path=rocm", "--clang-option=-nogpuinc", "-o", "-"
        self.assertIn(b"from_rocm_path", self.output(PROGRAM, *words))

    def test_hip_program(self) -> None:
        self.output(ROOT / "scripts/run-hip", EXAMPLE, "-mcpu=gfx1100", "-g", "-o", "saxpy")
        self.output("llvm-objcopy-22", "--dump-section=.hip_fatbin=fat", "saxpy")
        target = "-targets=hipv4-amdgcn-amd-amdhsa--gfx1100"
        self.output("clang-offload-bundler-22", "-unbundle", "-type=o", target, "-input=fat", "-output=code")
        self.assertIn(b'DW_AT_producer\t("lanewise ', self.output("llvm-dwarfdump-22", "code"))
        self.assertNotIn(b"hostcall", self.output("llvm-readelf-22", "--notes", "code"))
        self.assert_saxpy((self.folder / "code").read_bytes())

    def test_opencl_with_the_device_library(self) -> None:
        (self.folder / "sine.cl").write_text(
            "kernel void sine(global float* p) { p += get_global_id(0); *p = sin(*p); }"
        )
        code = self.output(PROGRAM, "sine.cl", "-mcpu=gfx1100", "-o", "-")
        x = np.arange(100, dtype=np.float32)
        lanewise.run(code, "sine", x, global_size=100, local_size=50)
        np.testing.assert_allclose(x, np.sin(np.arange(100)), atol=1e-6)


class Comgr(InFolder):
    """The library through which HIP and OpenCL read a code object. The numbers are those of amd_comgr.h."""

    EXECUTABLE, STRING, MAP = 8, 1, 2
    SYMBOL_NAME, SYMBOL_TYPE, SYMBOL_SIZE = 1, 2, 3
    OBJECT, FUNCTION = 1, 2

    @classmethod
    def setUpClass(cls) -> None:
        cls.library = ctypes.CDLL(f"{os.environ['ROCM_PATH']}/lib/libamd_comgr.so")

    library: ctypes.CDLL

    def call(self, name: str, *arguments: Any) -> None:
        self.assertEqual(self.library[f"amd_comgr_{name}"](*arguments), 0, name)

    def get(self, name: str, *arguments: Any) -> c_uint64:
        result = c_uint64()
        self.call(name, *arguments, byref(result))
        return result

    def string(self, name: str, handle: c_uint64) -> str:
        text = ctypes.create_string_buffer(1000)
        size = c_size_t()
        self.call(name, handle, byref(size), None)
        self.call(name, handle, byref(size), text)
        return text.value.decode()

    def tree(self, node: c_uint64) -> Any:
        kind = self.get("get_metadata_kind", node).value
        if kind == self.STRING:
            return self.string("get_metadata_string", node)
        if kind != self.MAP:
            count = self.get("get_metadata_list_size", node).value
            return [self.tree(self.get("index_list_metadata", node, c_size_t(i))) for i in range(count)]
        entries = {}

        def visit(key: int, value: int, _data: object) -> int:
            entries[self.tree(c_uint64(key))] = self.tree(c_uint64(value))
            return 0

        self.call("iterate_map_metadata", node, CFUNCTYPE(c_int, c_uint64, c_uint64, c_void_p)(visit), None)
        return entries

    def symbols(self, data: c_uint64) -> dict[str, tuple[int, int]]:
        found = {}

        def visit(handle: int, _data: object) -> int:
            symbol, name = c_uint64(handle), ctypes.create_string_buffer(1000)
            self.call("symbol_get_info", symbol, self.SYMBOL_NAME, name)
            kind, size = (
                self.get("symbol_get_info", symbol, what).value
                for what in (self.SYMBOL_TYPE, self.SYMBOL_SIZE)
            )
            found[name.value.decode()] = kind, size
            return 0

        self.call("iterate_symbols", data, CFUNCTYPE(c_int, c_uint64, c_void_p)(visit), None)
        return found

    def read(self, code: bytes) -> tuple[str, Any, dict[str, tuple[int, int]]]:
        data = self.get("create_data", self.EXECUTABLE)
        self.call("set_data", data, c_size_t(len(code)), code)
        return (
            self.string("get_data_isa_name", data),
            self.tree(self.get("get_data_metadata", data)),
            self.symbols(data),
        )

    def test_metadata_and_symbols(self) -> None:
        for target in ("gfx1100", "gfx942:sramecc+:xnack-", "gfx1201"):
            compiled = lanewise.compile(ROOT / "examples/saxpy.ll", target)
            stats = compiled.kernels["saxpy"]
            isa, metadata, symbols = self.read(compiled.output)
            self.assertEqual(isa, f"amdgcn-amd-amdhsa--{target}")
            [kernel] = metadata["amdhsa.kernels"]
            self.assertEqual((kernel[".symbol"], kernel[".vgpr_count"]), ("saxpy.kd", str(stats.vgprs)))
            self.assertEqual([argument[".offset"] for argument in kernel[".args"]], ["0", "8", "16", "24"])
            self.assertEqual(symbols["saxpy"], (self.FUNCTION, stats.code_bytes))
            self.assertEqual(symbols["saxpy.kd"], (self.OBJECT, 64))

    def test_linked_with_llc(self) -> None:
        self.output(
            PROGRAM, ROOT / "examples/blur.cl", "-mcpu=gfx1100", "-g", "-filetype=obj", "-o", "ours.o"
        )
        self.output("llc-22", ROOT / "examples/saxpy.ll", "-mcpu=gfx1100", "-filetype=obj", "-o", "theirs.o")
        _, metadata, symbols = self.read(self.output("ld.lld-22", "-shared", "ours.o", "theirs.o", "-o", "-"))
        self.assertEqual([kernel[".name"] for kernel in metadata["amdhsa.kernels"]], ["blur", "saxpy"])
        self.assertLessEqual({"blur.kd", "saxpy.kd"}, set(symbols))


if __name__ == "__main__":
    unittest.main()
