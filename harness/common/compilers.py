"""Compiling with lanewise, and with LLVM's tools."""

import functools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from harness.common.cache import cached, digest
from harness.common.paths import LANEWISE
from harness.common.process import run

LLC = ("llc-22", "-filetype=obj", "-relocation-model=pic")
# Triton and HIP ask for contraction by an option of the back end.
CONTRACT = ("-fp-contract=fast",)


@functools.cache
def llvm_version() -> str:
    return run("clang-22", "--version").partition("\n")[0]


def corpus_flags(module: Path, processor: str) -> list[str]:
    """What either compiler needs for a module of the corpus."""
    return [f"-mcpu={processor}", *(CONTRACT if module.parent.name == "triton" else ())]


def with_clang(source: Path, flags: Sequence[str], headers: Iterable[Path] = ()) -> Path:
    """The bitcode, in the cache. It does not tell where the source lies."""
    key = digest(llvm_version(), flags, *(path.read_bytes() for path in (source, *headers)))
    command = ["clang-22", *flags, "-emit-llvm", "-c", source.name, "-o"]
    return cached(f"clang/{key}.bc", lambda out: run(*command, out, cwd=source.parent))


def link(relocatable: Path, out: Path) -> None:
    run("ld.lld-22", "-shared", "--no-undefined", relocatable, "-o", out)


def with_llc(module: Path, flags: Sequence[str]) -> Path:
    """The code object, in the cache."""

    def make(out: Path) -> None:
        run(*LLC, *flags, module, "-o", out.with_suffix(".o"))
        link(out.with_suffix(".o"), out)

    return cached(f"llc/{digest(llvm_version(), flags, module.read_bytes())}.hsaco", make)


def with_lanewise(module: Path, flags: Sequence[str], out: Path) -> dict[str, Any]:
    """Writes the code object, and gives the statistics."""
    return json.loads(run(LANEWISE, module, *flags, "-o", out, "--stats=json"))


def vulkan_program(source: Path) -> Path:
    """Builds one file of C or C++ for the host, into the cache."""
    clang = ["clang-22"] if source.suffix == ".c" else ["clang++-22", "-std=c++20"]
    name = f"programs/{digest(source.read_bytes())}/{source.stem}"
    return cached(name, lambda out: run(*clang, "-O2", source, "-o", out, "-lvulkan"))
