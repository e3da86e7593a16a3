"""`lanewise run`, with the instructions executed by tinygrad's AMD emulator.

    harness piglit -mcpu P --runner 'scripts/harness outside-run' \\
        --files harness/reference/outside/passing/P.txt

$TINYGRAD names a tinygrad checkout (known to work: a9069c17). tinygrad decodes each instruction
and turns AMD's pseudocode for it into a host function. This adaptor loads the code object, sets
up the HSA launch state and steps the waves; of the instructions it supplies only s_getpc, s_setpc,
s_swappc and the cache controls (as no-ops). The host functions are cached under
$XDG_CACHE_HOME/lanewise/outside-run, as making one takes far longer than running a small kernel.

Targets: gfx11 and gfx12 in wave32, gfx942 and gfx950. Not modelled: wait counts, hazards, caches,
buffer bounds, register limits, rounding modes, flat access to LDS or scratch, v_movrel, images.
Silently wrong: unaligned access, LDS loads to a high half, clamp on 16-bit integers and v_fma_mix,
v_frexp of zero, the f64 constant 1/(2 pi), 64-bit global compare-and-swap and, except on gfx11,
the value that a global atomic returns. A wrong answer here is a lead to follow, not yet a verdict
on the compiler.
Exit status: 0 done, 1 bad input, a fault or an instruction that is not modelled, 2 bad usage.
"""

import argparse
import ctypes
import os
import signal
import struct
import sys
from pathlib import Path

from harness.common.process import Failure
from harness.reference.outside.dispatch import Dispatch
from harness.reference.outside.emulator import Emulator, flush_denormals
from harness.reference.outside.loader import CodeObject

FAMILIES = {"gfx11": "rdna3", "gfx120": "rdna4", "gfx942": "cdna", "gfx950": "cdna"}


def run(options: argparse.Namespace) -> None:
    code_object = CodeObject(options.file.read_bytes())
    launch = Dispatch(options, code_object)
    target = code_object.metadata["amdhsa.target"].partition("--")[2]
    family = next((name for start, name in FAMILIES.items() if target.startswith(start)), None)
    if not family or (family == "cdna") != (launch.wave_size == 64):
        raise Failure(f"not modelled: {target} in wave{launch.wave_size}")
    emulator = Emulator(family, code_object.code, flush=launch.rsrc1 >> 16 & 3 == 0)
    flush_denormals(emulator.flush)
    launch.run(emulator)
    options.out_dir.mkdir(parents=True, exist_ok=True)
    for index, (address, size) in launch.buffers.items():
        (options.out_dir / f"arg{index}.bin").write_bytes(ctypes.string_at(address, size))


def parse_options(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    def sizes(text: str) -> list[int]:
        return [int(word) for word in text.split(",", 2)]

    add = parser.add_argument
    add("command", choices=["run"])
    add("file", type=Path, metavar="FILE.hsaco")
    add("kernel", metavar="KERNEL")
    add("--global", dest="grid", type=sizes, required=True, metavar="X[,Y,Z]")
    add("--local", type=sizes, required=True, metavar="X[,Y,Z]")
    add("--offset", type=sizes, default=[0], metavar="X[,Y,Z]")
    add("--out-dir", type=Path, required=True, metavar="DIR", help="receives argN.bin")
    add("args", nargs="*", metavar="ARG", help="buffer:PATH, null, hex:BYTES or local:NBYTES")
    options = parser.parse_intermixed_args(words)
    if min(options.grid + options.local) < 1:
        parser.error("sizes start at 1")
    return options


def main(parser: argparse.ArgumentParser, words: list[str]) -> int:
    options = parse_options(parser, words)
    if child := os.fork():  # a stray device access is a stray host access, and kills the process
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            print(f"outside-run: fault: {signal.strsignal(-status)}", file=sys.stderr)
        return int(status != 0)
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
    try:
        run(options)
    except (Failure, OSError, ValueError, KeyError, struct.error) as error:
        print(f"outside-run: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
