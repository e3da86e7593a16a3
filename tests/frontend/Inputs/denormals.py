"""denormals.py FOLDER: kernels in several denormal modes share functions that divide. NumPy is the judge."""

import sys
from pathlib import Path

import numpy as np
from launch import compile_ir, run

FOLDER = Path(sys.argv[1])
ITEMS = 1024
TYPES = {"float": np.float32, "double": np.float64}
FLUSH, KEEP = "preserve-sign", "ieee"
# Of results and of operands.
MODES = [(KEEP, KEEP), (FLUSH, FLUSH), (FLUSH, KEEP), (KEEP, FLUSH), ("dynamic", "dynamic")]


def divider(name: str, kind: str, attributes: str) -> str:
    return f"""
define internal {kind} @{name}({kind} %a, {kind} %b) noinline {attributes} {{
  %q = fdiv {kind} %a, %b
  ret {kind} %q
}}"""


def kernel(name: str, kind: str, callee: str, mode: tuple[str, str]) -> str:
    """The second quotient shows whether the first call left the mode as it was."""
    return f"""
define amdgpu_kernel void @{name}(ptr addrspace(1) %base) "denormal-fp-math"="{",".join(mode)}" {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2 x {kind}], ptr addrspace(1) %base, i32 %id
  %q = getelementptr {kind}, ptr addrspace(1) %p, i32 1
  %a = load {kind}, ptr addrspace(1) %p
  %b = load {kind}, ptr addrspace(1) %q
  %first = call {kind} @{callee}({kind} %a, {kind} %b)
  %second = fdiv {kind} %a, %b
  store {kind} %first, ptr addrspace(1) %p
  store {kind} %second, ptr addrspace(1) %q
  ret void
}}"""


def flushed(numbers: np.ndarray, mode: str) -> np.ndarray:
    tiny = np.abs(numbers) < np.finfo(numbers.dtype).tiny
    return np.where(tiny & (mode == FLUSH), np.copysign(0, numbers), numbers).astype(numbers.dtype)


def operands(kind: str) -> np.ndarray:
    """Dividends from the denormals up to where no residual is one, over divisors of every size."""
    dice, limits = np.random.RandomState(1), np.finfo(TYPES[kind])
    exponents = dice.randint(-8, 3 * limits.nmant, (ITEMS, 2)) + limits.minexp
    exponents[::2, 1] = dice.randint(-4, 40, ITEMS // 2)
    exponents[::8, 1] = dice.randint(limits.minexp, limits.maxexp - 1, ITEMS // 8)
    signs = dice.choice([-1, 1], (ITEMS, 2))
    return np.ldexp(signs * dice.uniform(1, 2, (ITEMS, 2)), exponents).astype(TYPES[kind])


text, cases = "", []
for kind in TYPES:
    text += divider(f"shared_{kind}", kind, '"denormal-fp-math"="dynamic"')
    for number, mode in enumerate(MODES):
        # Its own attribute is not the mode in which it runs.
        other = KEEP if mode[0] == FLUSH else FLUSH
        text += divider(f"own_{kind}_{number}", kind, f'"denormal-fp-math"="{other}"')
        for callee in (f"shared_{kind}", f"own_{kind}_{number}"):
            cases.append((f"k{len(cases)}", kind, mode))
            text += kernel(cases[-1][0], kind, callee, mode)
compile_ir(FOLDER, text)

for name, kind, (results, inputs) in cases:
    given = operands(kind)
    found = np.frombuffer(run(FOLDER, name, ITEMS, given.tobytes()), given.dtype).reshape(ITEMS, 2)
    with np.errstate(all="ignore"):
        exact = flushed(given[:, 0], inputs) / flushed(given[:, 1], inputs)
    # The last step of a division takes the quotient as an operand.
    wanted = flushed(flushed(exact, results), inputs)[:, None]
    wrong = (found != wanted) & ~(np.isnan(found) & np.isnan(wanted))
    assert not wrong.any(), (
        f"{name}, {kind} in {results},{inputs}: {given[wrong.any(1)][0]} gives {found[wrong][0]}"
    )
