"""rounding.py PROCESSOR FOLDER: constrained operations in each rounding mode, against exact arithmetic.

A kernel does one operation on the same operands in all four modes, so merging or moving them shows.
"""

import math
import operator
import random
import struct
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from launch import compile_ir, run
from operations import FLOATS, random_bits, width

ITEMS = 64
MODES = ["towardzero", "tonearest", "upward", "downward"]  # In the order of llvm.set.rounding's numbers.
STRICT = 'metadata !"fpexcept.strict"'
DYNAMIC = f'metadata !"round.dynamic", {STRICT}'


@dataclass
class Case:
    operands: list[str]
    result: str
    body: str  # Makes %r from %a, %b and %c. MODE stands for the mode's name.
    exact: Callable[..., Fraction | int]  # Of the mode's name and the operands.
    changes_mode: bool = True


def value_of(kind: str, bits: int) -> Fraction | None:
    """None for an infinity or a NaN. An integer is signed."""
    size = width(kind)
    if kind not in FLOATS:
        return Fraction(bits - (bits >> size - 1 << size))
    fraction = FLOATS[kind][1]
    top = (1 << size - 1 - fraction) - 1
    exponent, mantissa = bits >> fraction & top, bits % (1 << fraction)
    if exponent == top:
        return None
    scale = Fraction(2) ** (max(exponent, 1) - top // 2 - fraction)
    return (-1) ** (bits >> size - 1) * (mantissa + (bool(exponent) << fraction)) * scale


def whole(mode: str, number: Fraction) -> int:
    return {"towardzero": math.trunc, "tonearest": round, "upward": math.ceil, "downward": math.floor}[mode](
        number
    )


def rounded(kind: str, mode: str, number: Fraction) -> int:
    """The bits of a number that is not zero."""
    size, fraction = FLOATS[kind]
    top = (1 << size - 1 - fraction) - 1
    power = number.numerator.bit_length() - number.denominator.bit_length()
    exponent = max(power - (abs(number) < Fraction(2) ** power) + top // 2, 1)
    mantissa = abs(whole(mode, number / Fraction(2) ** (exponent - top // 2 - fraction)))
    overflows = mode in ("tonearest", "downward" if number < 0 else "upward")
    return (number < 0) << size - 1 | min(
        (exponent - 1 << fraction) + mantissa, (top << fraction) - (not overflows)
    )


def root(number: Fraction) -> Fraction:
    """So near that it rounds as the root does."""
    scaled = number * 4**700
    below = math.isqrt(int(scaled))
    return Fraction(2 * below + (below * below != scaled), 2**701)


def constrained(
    name: str, result: str, operands: list[str], exact: Callable[..., Fraction | int], tail: str = DYNAMIC
) -> Case:
    arguments = "".join(f"{kind} %{letter}, " for kind, letter in zip(operands, "abc", strict=False))
    return Case(
        operands,
        result,
        f"%r = call {result} @llvm.experimental.constrained.{name}({arguments}{tail})",
        exact,
    )


def in_any_mode(function: Callable[..., Fraction | int]) -> Callable[..., Fraction | int]:
    return lambda _mode, *operands: function(*operands)


def away(number: Fraction) -> int:
    return math.trunc(number + Fraction(1 if number > 0 else -1, 2))


def cases() -> Iterator[Case]:
    same = in_any_mode(lambda a: a)
    for t in FLOATS:
        for name, function in [
            ("fadd", operator.add),
            ("fsub", operator.sub),
            ("fmul", operator.mul),
            ("fdiv", operator.truediv),
        ]:
            yield constrained(name, t, [t, t], in_any_mode(function))
        yield constrained("sqrt", t, [t], in_any_mode(root))
        yield constrained("frem", t, [t, t], in_any_mode(lambda a, b: a - b * math.trunc(a / b)))
        yield constrained("rint", t, [t], whole)
        yield constrained("round", t, [t], in_any_mode(away), STRICT)
        yield constrained("floor", t, [t], in_any_mode(math.floor), STRICT)
        yield constrained("maxnum", t, [t, t], in_any_mode(max), STRICT)
        yield constrained("fcmps", "i1", [t, t], in_any_mode(operator.lt), f'metadata !"olt", {STRICT}')
        yield constrained("lrint", "i32", [t], whole)
        yield constrained("fptosi", "i64", [t], in_any_mode(math.trunc), STRICT)
        yield constrained("ldexp", t, [t, "i8"], in_any_mode(lambda a, b: a * 2**b))
        for source in ["i32", "i64"]:
            yield constrained("sitofp", t, [source], same)
            yield constrained(
                "uitofp", t, [source], in_any_mode(lambda a, source=source: a % 2 ** width(source))
            )
        if t != "bfloat":  # Which rounds twice to nearest, as llc's does.
            yield constrained("fma", t, [t, t, t], in_any_mode(lambda a, b, c: a * b + c))
        for wider in (kind for kind in FLOATS if width(kind) > width(t)):
            yield constrained("fptrunc", t, [wider], same)
            yield constrained("fpext", wider, [t], same, STRICT)
            yield Case(
                [wider],
                t,
                f'%r = call {t} @llvm.fptrunc.round({wider} %a, metadata !"round.MODE")',
                same,
                False,
            )
    third = f"%r = call float @llvm.experimental.constrained.fdiv(float 1.0, float 3.0, {DYNAMIC})"
    yield Case([], "float", third, in_any_mode(lambda: Fraction(1, 3)))
    for t in ["i24", "i32", "i64"]:
        yield Case(
            [t, t],
            t,
            f"%d = or {t} %b, 1\n%r = sdiv {t} %a, %d",
            in_any_mode(lambda a, b: math.trunc(a / (int(b) | 1))),
        )


def kernel(number: int, case: Case) -> str:
    """A work-item has eight slots of eight bytes: operands, and from the fifth a result for each mode."""
    text = (
        f"define amdgpu_kernel void @k{number}(ptr addrspace(1) %data) {'strictfp' * case.changes_mode} {{\n"
    )
    text += "%id = call i32 @llvm.amdgcn.workitem.id.x()\n"
    for slot in range(8):
        text += f"%at{slot} = getelementptr [8 x i64], ptr addrspace(1) %data, i32 %id, i32 {slot}\n"
    for slot, kind in enumerate(case.operands):
        text += f"%{'abc'[slot]} = load {kind}, ptr addrspace(1) %at{slot}\n"
    for index, mode in enumerate(MODES):
        if case.changes_mode:
            text += f"call void @{'set' if index % 2 else 'llvm.set.rounding'}(i32 {index})\n"
        text += case.body.replace("%r", f"%r{index}").replace("%d", f"%d{index}").replace("MODE", mode) + "\n"
    for index in range(len(MODES)):
        text += f"store {case.result} %r{index}, ptr addrspace(1) %at{4 + index}\n"
    return text + "ret void\n}\n"


def expected(case: Case, mode: str, row: list[int]) -> int | None:
    """None where an operand is not finite, the result is not defined, or only its sign is in question."""
    operands = [value_of(kind, bits) for kind, bits in zip(case.operands, row, strict=True)]
    if None in operands:
        return None
    try:
        exact = case.exact(mode, *operands)
    except (ZeroDivisionError, ValueError):
        return None
    if case.result in FLOATS:
        return rounded(case.result, mode, Fraction(exact)) if exact else None
    size = width(case.result)
    return int(exact) % 2**size if size == 1 or -(2 ** (size - 1)) <= exact < 2 ** (size - 1) else None


def check(folder: Path, number: int, case: Case) -> bool:
    rng = random.Random(number)
    rows = [[random_bits(rng, kind) for kind in case.operands] for _ in range(ITEMS)]
    data = b"".join(struct.pack(f"<{len(row)}Q", *row).ljust(64, b"\0") for row in rows)
    judged = 0
    for row, slots in zip(
        rows, struct.iter_unpack("<8Q", run(folder, f"k{number}", ITEMS, data)), strict=True
    ):
        for mode, got in zip(MODES, slots[4:], strict=True):
            want = expected(case, mode, row)
            judged += want is not None
            if want is not None and want != got % 2 ** width(case.result):
                print(f"{case.body}: {mode} of {list(map(hex, row))} gives {got:#x}, not {want:#x}")
                return False
    assert judged > ITEMS // 2, case.body
    return True


def main() -> None:
    folder, chosen = Path(sys.argv[2]), list(cases())
    setter = (
        "define void @set(i32 %m) noinline strictfp {\ncall void @llvm.set.rounding(i32 %m)\nret void\n}\n"
    )
    compile_ir(
        folder, setter + "".join(kernel(number, case) for number, case in enumerate(chosen)), sys.argv[1]
    )
    results = [check(folder, number, case) for number, case in enumerate(chosen)]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
