"""Stepping a wave with the host functions that tinygrad makes."""

import ctypes
import gc
import os
import sqlite3
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.common.cache import CACHE, digest
from harness.common.process import Failure, run

# Cache invalidations and write-backs, which tinygrad does not decode and which have nothing to do
# where there is no cache: the size in words, the opcode's mask and its values.
CACHE_CONTROL = {
    "rdna3": (2, 0xFFFC0000, (0xE0AC0000, 0xE0B00000)),
    "rdna4": (3, 0xFF3FC000, (0xEE0AC000, 0xEE0B0000, 0xEE13C000)),
    "cdna": (2, 0xFDFC0000, (0xE0A00000, 0xE0A40000)),
}
GETPC_OPCODE = {"rdna3": 0x47, "rdna4": 0x47, "cdna": 0x1C}  # s_setpc and s_swappc follow it
S_NOP = struct.pack("<I", 0xBF800000)
TTMP, EXEC, PC, SCRATCH_STRIDE = 108, 126, 256, 259  # places in the emulator's scalar file
ENDED = 2**64 - 1  # the program counter after s_endpgm
STEP_LIMIT = 20_000_000  # for one wave between barriers
Step = tuple[Callable[..., None], tuple[int, ...], bool]  # function, its buffers, is a barrier


def flush_denormals(flush: bool) -> None:
    libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(environment)
    environment[7] = environment[7] & ~0x8040 | 0x8040 * flush  # FTZ and DAZ of x86's MXCSR
    libm.fesetenv(environment)


def scalar_pair(scalars: ctypes.c_void_p, index: int) -> ctypes.c_uint64:
    return ctypes.c_uint64.from_address((scalars.value or 0) + 4 * index)


def jump_step(pc: int, word: int, saves: bool, jumps: bool) -> Step:
    """s_getpc_b64, s_setpc_b64 and s_swappc_b64, which tinygrad lacks."""

    def step(scalars: ctypes.c_void_p) -> None:
        source, result, counter = (
            scalar_pair(scalars, index) for index in (word & 127, word >> 16 & 127, PC)
        )
        counter.value = source.value if jumps else pc + 4
        if saves:
            result.value = pc + 4

    return step, (0,), False


class Emulator:
    """tinygrad's host functions. A form is one function: an opcode with any operands."""

    def __init__(self, family: str, code: list[range], flush: bool) -> None:
        self.family, self.code, self.flush = family, code, flush
        self.wave_size = 64 if family == "cdna" else 32
        self.checkout = Path(os.environ.get("TINYGRAD", ""))
        sources = sorted(self.checkout.glob("test/mockgpu/amd/*.py"))
        if not sources:
            raise Failure("$TINYGRAD does not name a tinygrad checkout")
        self.cache = CACHE / f"outside-run/{family}-{digest(*map(Path.read_bytes, sources))}"
        self.cache.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.cache / "index.db", timeout=600)
        self.db.executescript("""
            pragma synchronous = off;
            create table if not exists forms (name primary key, kind, bits, mask, buffers, barrier);
            create table if not exists words (bytes primary key, name) without rowid;
            create table if not exists scalars (bytes);""")
        for library in ("libm.so.6", "libgcc_s.so.1"):
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
        self.steps: dict[int, Step] = {}
        self.functions: dict[str, Callable[..., None]] = {}

    def tinygrad(self) -> Any:
        sys.path.insert(0, str(self.checkout))
        os.environ["PARALLEL"] = "0"
        gc.disable()  # the process is short-lived
        sys.dont_write_bytecode, sys.pycache_prefix = False, str(self.cache.parent / "pyc")
        from test.mockgpu.amd import emu

        return emu

    def initial_scalars(self) -> bytes:
        """The emulator keeps the inline constants in its scalar file."""
        if not (row := self.db.execute("select bytes from scalars").fetchone()):
            row = (bytes(self.tinygrad().WaveState(0, self.wave_size)._sgpr_mv),)
            with self.db:
                self.db.execute("insert into scalars values (?)", row)
        return row[0]

    def make_form(self, instruction: Any, word: bytes) -> tuple[str, int, int]:
        emu = self.tinygrad()
        emu._canonical_runner_cache.clear()
        program = emu._get_runner.__wrapped__(word + bytes(4), self.family)[0]
        kind, bits, mask = emu._canonical_runner_cache[0][:3]
        name, elf = f"{kind.__name__}-{bits:x}-{mask:x}", program.to_elf()
        temporary = self.cache / f"{os.getpid()}.o"
        temporary.write_bytes(elf.lib)
        run("ld.lld-22", "-shared", f"--defsym=step={elf.name}", temporary, "-o", self.cache / f"{name}.so")
        temporary.unlink()
        barrier = emu._op_name(instruction) in ("S_BARRIER", "S_BARRIER_WAIT")
        with self.db:
            self.db.execute(
                "replace into forms values (?, ?, ?, ?, ?, ?)",
                (name, kind.__name__, hex(bits), hex(mask), bytes(program.arg.globals), barrier),
            )
        return name, bits, mask

    def translate(self, start: int, end: int) -> None:
        """Everything up to `end` at once, so that later launches need not import tinygrad."""
        emu = self.tinygrad()
        forms: dict[str, list[tuple[str, int, int]]] = {}
        for name, kind, bits, mask in self.db.execute("select name, kind, bits, mask from forms"):
            forms.setdefault(kind, []).append((name, int(bits, 16), int(mask, 16)))
        words: dict[bytes, str] = {}
        refused = set()
        pc = start
        while pc < end:
            data, instruction = ctypes.string_at(pc, 16), None
            if size := next((n for n in (4, 8, 12) if data[:n] in words), 0):
                pc += size
                continue
            try:
                instruction = emu.decode_inst(data, self.family)
                word, kind = data[: instruction.size()], type(instruction).__name__
                value, known = int.from_bytes(word, "little"), forms.setdefault(kind, [])
                form = next((form for form in known if value & form[2] == form[1]), None)
                if not form and (label := (kind, emu._op_name(instruction))) not in refused:
                    refused.add(label)
                    known.append(form := self.make_form(instruction, word))
                    refused.remove(label)
                if form:
                    words[word] = form[0]
            except Exception as error:  # tinygrad has no one type for what it cannot translate
                if pc == start:
                    what = emu._op_name(instruction) if instruction else data[:8].hex()
                    raise Failure(f"not modelled: {what}: {error!r:.120}") from None
            pc += instruction.size() if instruction else 4
        with self.db:
            self.db.executemany("replace into words values (?, ?)", words.items())

    def step_at(self, pc: int) -> Step:
        segment = next((segment for segment in self.code if pc in segment), None)
        if not segment:
            raise Failure(f"the program counter leaves the code: {pc:#x}")
        word = ctypes.c_uint32.from_address(pc).value
        jump = (word >> 8 & 255) - GETPC_OPCODE[self.family]
        if word >> 23 == 0x17D and jump in (0, 1, 2):  # SOP1
            return jump_step(pc, word, saves=jump != 1, jumps=jump != 0)
        size, mask, opcodes = CACHE_CONTROL[self.family]
        if word & mask in opcodes:
            ctypes.memmove(pc, S_NOP * size, 4 * size)
        query = (
            "select name, buffers, barrier from words join forms using (name) where bytes in (?, ?, ?, ?)",
            [ctypes.string_at(pc, n) for n in (4, 8, 12, 16)],
        )
        if not (row := self.db.execute(*query).fetchone()):
            flush_denormals(False)
            self.translate(pc, segment.stop)
            flush_denormals(self.flush)
            row = self.db.execute(*query).fetchone()
        name, buffers, barrier = row
        if name not in self.functions:
            self.functions[name] = ctypes.CDLL(str(self.cache / f"{name}.so")).step
        return self.functions[name], tuple(buffers), barrier

    def advance(self, buffers: list[ctypes.c_void_p]) -> bool:
        """Run one wave to its next barrier (True) or to its end (False)."""
        counter = scalar_pair(buffers[0], PC)
        for _ in range(STEP_LIMIT):
            if (pc := counter.value) == ENDED:
                return False
            if pc not in self.steps:
                self.steps[pc] = self.step_at(pc)
            function, used, barrier = self.steps[pc]
            function(*[buffers[i] for i in used])
            if barrier:
                return True
        raise Failure(f"a wave runs more than {STEP_LIMIT} instructions")
