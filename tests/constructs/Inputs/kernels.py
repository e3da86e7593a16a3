"""Runs one work-group on a few processors, and compares each work-item's result with a model's."""

import subprocess
import sys
from pathlib import Path

TARGETS = (("gfx803", 64, 0), ("gfx942", 64, 2), ("gfx1100", 32, 0), ("gfx1201", 32, 2))
RECORD = 512  # Bytes for each work-item: its input at first, then its result.


def tool(*words):
    subprocess.run(["lanewise", *map(str, words)], cwd=sys.argv[1], check=True)


def check(name, body, inputs, model, top="", attributes="", targets=TARGETS):
    """`body` works on its record at %io. `model(inputs, item, wave size)` gives the result, or None."""
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.ll").write_text(f"""target triple = "amdgcn-amd-amdhsa"
        {top}
        define amdgpu_kernel void @k(ptr addrspace(1) %all, i32 %three) {attributes} {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %io = getelementptr [{RECORD} x i8], ptr addrspace(1) %all, i32 %id
          {body}
          ret void
        }}""")
    (folder / "in.bin").write_bytes(b"".join(x.to_bytes(RECORD, "little") for x in inputs))
    for cpu, wave, level in targets:
        tool(f"{name}.ll", f"-mcpu={cpu}", f"-O{level}", "--verify", "-o", "k.hsaco")
        tool("check", "k.hsaco")
        size = ["--global", len(inputs), "--local", len(inputs)]
        tool("run", "k.hsaco", "k", *size, "--out-dir", ".", "buffer:in.bin", "u32:3")
        data = (folder / "arg0.bin").read_bytes()
        for item, given in enumerate(inputs):
            got = int.from_bytes(data[item * RECORD :][:RECORD], "little")
            want = model(inputs, item, wave)
            want = given if want is None else want
            assert got == want, f"{name}, {cpu} -O{level}: {given:#x} gives {got:#x}, not {want:#x}"


def address_of_records():
    """Where the last of the targets has them, for a small kernel."""
    body = "store ptr addrspace(1) %io, ptr addrspace(1) %io"
    result = Path(sys.argv[1], "arg0.bin")

    def stored(*_):
        return int.from_bytes(result.read_bytes()[:8], "little")

    check("address", body, [0], stored, targets=TARGETS[-1:])
    return stored()


def each(function):
    """A model in which a result depends on its own input alone."""
    return lambda inputs, item, _: function(inputs[item])
