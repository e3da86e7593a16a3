"""Compiles LLVM IR with lanewise and runs it on the emulator."""

import subprocess
from pathlib import Path


def compile_ir(folder: Path, text: str, processor: str = "gfx1100") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "k.ll").write_text('target triple = "amdgcn-amd-amdhsa"\n' + text)
    subprocess.run(
        ["lanewise", "k.ll", f"-mcpu={processor}", "--verify", "-o", "k.hsaco"], cwd=folder, check=True
    )


def run(folder: Path, kernel: str, items: int, buffer: bytes, *more: str) -> bytes:
    """Launches one work-group with `buffer` as the first argument, and gives what it then holds."""
    (folder / "in.bin").write_bytes(buffer)
    launch = ["--global", str(items), "--local", str(items), "--out-dir", "."]
    subprocess.run(
        ["lanewise", "run", "k.hsaco", kernel, *launch, "buffer:in.bin", *more], cwd=folder, check=True
    )
    return (folder / "arg0.bin").read_bytes()
