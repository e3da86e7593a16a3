"""Runs operations on operands for which LLVM's IR gives poison, and compares with the values written here."""

import argparse
import math
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import lanewise

ROWS = 64
CELL = 32  # Bytes.
FLOATS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
MAGNITUDES = [0.5, 1, 2, 2.5, 127, 129, 200, 256, 300, 32768, 40000, 65504, 70000, 2**24 + 2, 2**31]
MAGNITUDES += [2**31 + 512, 2**32, 2**32 + 1024, 3 * 2**32 + 4096, 2**63, 3 * 2**62, 2**64, 1e30, math.inf]
NUMBERS = [0, math.nan, *MAGNITUDES, *(-x for x in MAGNITUDES)]
COUNTS = [1, 3, 4, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 127, 128, 129, 255, 256, 257, -3, -1]
PATTERN = 0x9E3779B97F4A7C15F39CC0605CEDC835


@dataclass(frozen=True)
class Setting:
    generation: int
    operands: str  # "divergent", "uniform" or "constant"
    lanes: int


@dataclass(frozen=True)
class Case:
    text: str  # Makes %r from %a, %b and %c. {R} and {A} are the types of %r and %a.
    result: str
    operands: Sequence[str]
    rows: Sequence[Sequence[int]]
    value: Callable[..., int]  # Of a setting and a row.
    vectors: bool = True
    constants: bool = True
    across_lanes: bool = False
    llc_agrees: Callable[[Setting], bool] = lambda _: True


def width(kind: str) -> int:
    return FLOATS.get(kind) or int(kind[1:])


def signed(bits: int, size: int) -> int:
    return (bits + 2 ** (size - 1)) % 2**size - 2 ** (size - 1)


def encode(kind: str, number: float) -> int:
    if kind == "bfloat":
        return encode("float", number) >> 16
    with np.errstate(over="ignore"):
        return int(np.array(number, f"f{width(kind) // 8}").view(f"u{width(kind) // 8}"))


def decode(kind: str, bits: int) -> float:
    if kind == "bfloat":
        return decode("float", bits << 16)
    return float(np.array(bits, f"u{width(kind) // 8}").view(f"f{width(kind) // 8}"))


def saturated(number: float, size: int, is_signed: bool) -> int:
    least = -(2 ** (size - 1)) if is_signed else 0
    return 0 if math.isnan(number) else int(min(max(number, least), least + 2**size - 1))


def two_dwords(kind: str, number: float, is_signed: bool) -> int:
    if is_signed and kind != "double":
        return two_dwords(kind, abs(number), False) * (-1 if number < 0 else 1)
    high = saturated(number // 2**32 if math.isfinite(number) else number, 32, is_signed)
    low = int(number) % 2**32 if math.isfinite(number) else 0
    return high << 32 | saturated(
        low if kind == "double" else decode("float", encode("float", low)), 32, False
    )


def converted(kind: str, size: int, is_signed: bool, setting: Setting, bits: int) -> int:
    number = float(np.trunc(decode(kind, bits)))
    if size == 1:
        return number == (-1 if is_signed else 1)
    is_signed |= size not in (16, 32, 64) and (setting.generation >= 8 or size > 32)
    if size > 32 and kind != "half":
        return two_dwords(kind, number, is_signed)
    from_half = kind == "half" and size <= 16 and setting.generation >= 8
    in_pairs = kind in ("float", "bfloat") and size == 16 and setting.lanes == 2 and setting.generation >= 11
    return saturated(number, 16 if from_half or in_pairs else 32, is_signed)


def conversions() -> Iterator[Case]:
    for kind in FLOATS:
        rows = [[encode(kind, x)] for x in NUMBERS]
        for size in (1, 4, 8, 16, 24, 32, 48, 64):
            for name in ("fptoui", "fptosi"):
                value = partial(converted, kind, size, name == "fptosi")
                case = Case(f"%r = {name} {{A}} %a to {{R}}", f"i{size}", [kind], rows, value)
                if (kind, size) == ("bfloat", 1):  # llc cannot select it.
                    case = replace(case, llc_agrees=lambda _: False)
                if (name, size) == ("fptoui", 8):  # In llc's code a negative byte spoils its neighbour.
                    case = replace(case, llc_agrees=lambda setting: setting.lanes == 1)
                yield case


def shifted(name: str, size: int, setting: Setting, bits: int, count: int) -> int:
    in_pairs = size == 16 and setting.lanes == 2 and setting.generation >= 9
    if size in (8, 16) and setting.generation >= 8 and (setting.operands == "divergent" or in_pairs):
        count %= 16
    elif size == 128:
        count = count % 64 + 64 * (count >= 64)
    else:
        count %= 32 if size <= 32 else 64
    return bits << count if name == "shl" else (bits if name == "lshr" else signed(bits, size)) >> count


def rotated(name: str, size: int, _: Setting, bits: int, count: int) -> int:
    return (bits << size | bits) >> (count if name == "fshr" else -count) % size


def shifts() -> Iterator[Case]:
    for size in (4, 8, 16, 24, 32, 48, 64, 128):
        kind = f"i{size}"
        rows = [[PATTERN >> 128 - size, count % 2**size] for count in COUNTS]
        for name in ("shl", "lshr", "ashr"):
            yield Case(f"%r = {name} {{R}} %a, %b", kind, [kind] * 2, rows, partial(shifted, name, size))
        for name in ("fshl", "fshr"):
            text = f"%r = call {{R}} @llvm.{name}({{R}} %a, {{R}} %a, {{R}} %b)"
            yield Case(text, kind, [kind] * 2, rows, partial(rotated, name, size))


def extremes() -> Iterator[Case]:
    for size in (8, 16, 32, 64):
        kind, least = f"i{size}", 2 ** (size - 1)
        none = 2**32 - 1
        for name in ("ctlz", "cttz"):
            # llc's code has other values for narrow vectors, and 31 for a divergent i64.
            def agrees(setting: Setting, size: int = size) -> bool:
                return size == 32 or (setting.operands == "uniform" if size == 64 else setting.lanes == 1)

            text = f"%r = call {{R}} @llvm.{name}({{R}} %a, i1 true)"
            yield Case(text, kind, [kind], [[0]], lambda *_, none=none: none, llc_agrees=agrees)
        yield Case("%r = call {R} @llvm.abs({R} %a, i1 true)", kind, [kind], [[least]], lambda _, a: a)
        overflowing = [[least, 2**size - 1]]
        yield Case("%r = sdiv {R} %a, %b", kind, [kind] * 2, overflowing, lambda _, a, b: a)
        yield Case("%r = srem {R} %a, %b", kind, [kind] * 2, overflowing, lambda *_: 0)
        yield Case("%r = urem {R} %a, %b", kind, [kind] * 2, [[0, 0], [7, 0], [least, 0]], lambda _, a, b: a)


def field(is_signed: bool, _: Setting, bits: int, offset: int, size: int) -> int:
    if size % 32 == 0:
        return 0
    taken = (signed(bits, 32) if is_signed else bits) >> offset % 32
    return signed(taken, size % 32) if is_signed else taken % 2 ** (size % 32)


def fields() -> Iterator[Case]:
    edges = (0, 4, 28, 31, 32, 33, 64, 2**32 - 1)
    rows = [[PATTERN >> 96, offset, size] for offset in edges for size in edges]
    for name in ("ubfe", "sbfe"):
        text = f"%r = call i32 @llvm.amdgcn.{name}(i32 %a, i32 %b, i32 %c)"
        yield Case(text, "i32", ["i32"] * 3, rows, partial(field, name == "sbfe"), vectors=False)


def with_element(size: int, count: int, inserts: bool, _: Setting, bits: int, index: int) -> int:
    first = index % count * size
    return bits | (2**size - 1) << first if inserts else bits >> first


def elements() -> Iterator[Case]:
    for size, count in ((8, 4), (8, 8), (16, 2), (16, 4)):
        whole, lane, vector = f"i{size * count}", f"i{size}", f"<{count} x i{size}>"
        rows = [[PATTERN >> 128 - size * count, index % 2**32] for index in COUNTS]
        cast = f"%v = bitcast {whole} %a to {vector}\n"
        extract = f"%r = extractelement {vector} %v, i32 %b"
        insert = f"%w = insertelement {vector} %v, {lane} -1, i32 %b\n%r = bitcast {vector} %w to {whole}"
        for text, result in ((extract, lane), (insert, whole)):
            value = partial(with_element, size, count, text == insert)
            yield Case(cast + text, result, [whole, "i32"], rows, value, vectors=False, constants=False)


def lane_moves() -> Iterator[Case]:
    """Row N is work-item N's. All these reach only the 32 lanes that are its own in any wave."""
    own = "%v = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)\n"
    move = partial(Case, result="i32", operands=["i32"], vectors=False, constants=False, across_lanes=True)
    for index in (64 + 5, 256 + 7, 2**32 - 62):
        for lane in ("%a", signed(index, 32)):
            text = f"{own}%r = call i32 @llvm.amdgcn.readlane(i32 %v, i32 {lane})"
            yield move(text, rows=[[index]] * 32, value=lambda _, a: a % 32)
    addresses = [
        [(256 * count + 4 * (i * 7 % 32) + i % 4) % 2**32] for i, count in enumerate(COUNTS + COUNTS[:8])
    ]
    text = f"{own}%r = call i32 @llvm.amdgcn.ds.bpermute(i32 %a, i32 %v)"
    yield move(text, rows=addresses, value=lambda _, a: a // 4 % 32)


CASES = [*conversions(), *shifts(), *extremes(), *fields(), *elements(), *lane_moves()]


def applies(case: Case, setting: Setting) -> bool:
    if case.across_lanes:
        return setting.operands == "divergent" and setting.lanes == 1 and setting.generation >= 8
    if setting.lanes == 2:
        return case.vectors and width(case.result) in (8, 16, 32, 64)
    return case.constants or setting.operands != "constant"


def kernel(cases: Sequence[Case], setting: Setting) -> str:
    """Cell N of a case's operands and results is work-item N's, or work-group N's if they are uniform."""

    def spelled(kind: str) -> str:
        return kind if setting.lanes == 1 else f"<{setting.lanes} x {kind}>"

    unit = "workitem" if setting.operands == "divergent" else "workgroup"
    lines = [
        'target triple = "amdgcn-amd-amdhsa"',
        "define amdgpu_kernel void @k(ptr addrspace(4) noalias %in, ptr addrspace(1) noalias %out) {",
        f"%id = call i32 @llvm.amdgcn.{unit}.id.x()",
        f"%from = getelementptr [{CELL} x i8], ptr addrspace(4) %in, i32 %id",
        f"%to = getelementptr [{CELL} x i8], ptr addrspace(1) %out, i32 %id",
    ]
    for number, case in enumerate(cases):
        for place, row in enumerate(case.rows if setting.operands == "constant" else case.rows[:1]):
            body = []
            for index, (name, kind, bits) in enumerate(zip("abc", case.operands, row, strict=False)):
                if setting.operands == "constant":
                    body.append(f"%{name} = bitcast i{width(kind)} {signed(bits, width(kind))} to {kind}")
                    continue
                cell = (3 * number + index) * ROWS
                body.append(f"%p{name} = getelementptr [{CELL} x i8], ptr addrspace(4) %from, i32 {cell}")
                body.append(f"%{name} = load {spelled(kind)}, ptr addrspace(4) %p{name}, align {CELL}")
            body.append(case.text.format(R=spelled(case.result), A=spelled(case.operands[0])))
            body.append(
                f"%p = getelementptr [{CELL} x i8], ptr addrspace(1) %to, i32 {number * ROWS + place}"
            )
            body.append(f"store {spelled(case.result)} %r, ptr addrspace(1) %p, align {CELL}")
            lines.append(re.sub(r"%(p?[abc]|[prvw])\b", rf"%\1.{number}.{place}", "\n".join(body)))
    return "\n".join([*lines, "ret void", "}"])


def mismatches(code: bytes, cases: Sequence[Case], setting: Setting) -> Iterator[str]:
    inputs = np.zeros((len(cases), 3, ROWS, CELL), np.uint8)
    results = np.zeros((len(cases), ROWS, CELL), np.uint8)
    for number, case in enumerate(cases):
        for place, row in enumerate(case.rows):
            for index, (kind, bits) in enumerate(zip(case.operands, row, strict=True)):
                whole = sum(bits << lane * width(kind) for lane in range(setting.lanes))
                inputs[number, index, place] = list(whole.to_bytes(CELL, "little"))
    items = 1 if setting.operands == "constant" else ROWS
    group = items if setting.operands == "divergent" else 1
    lanewise.run(code, "k", inputs, results, global_size=items, local_size=group)
    for case, cells in zip(cases, results, strict=True):
        size = width(case.result)
        for row, cell in zip(case.rows, cells, strict=False):
            whole = int.from_bytes(cell.tobytes(), "little")
            found = {(whole >> lane * size) % 2**size for lane in range(setting.lanes)}
            wanted = case.value(setting, *row) % 2**size
            if found != {wanted}:
                shown = f"{[hex(x) for x in row]} gives {[hex(x) for x in found]}, not {wanted:#x}"
                yield f"{case.text!r} from {case.operands[0]} to {case.result}: {shown}"
                break


def llc_code(text: str, processor: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        command = ["llc", "-O3", f"-mcpu={processor}", "-filetype=obj", "-o", "k.o"]
        subprocess.run(command, input=text, text=True, cwd=folder, check=True)
        link = ["ld.lld", "-shared", "k.o", "-o", "-"]
        return subprocess.run(link, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def failures(processor: str, with_llc: bool) -> Iterator[str]:
    for operands, lanes in (
        ("divergent", 1),
        ("divergent", 2),
        ("uniform", 1),
        ("uniform", 2),
        ("constant", 1),
    ):
        setting = Setting(int(processor[3:-2]), operands, lanes)
        cases = [case for case in CASES if applies(case, setting)]
        text = kernel(cases, setting)
        builds = {
            level: (lanewise.compile(text, processor, [level, "--verify"]).output, cases)
            for level in ("-O0", "-O3")
        }
        if with_llc and operands != "constant":  # llc folds constants to poison.
            cases = [case for case in cases if case.llc_agrees(setting)]
            builds["llc"] = llc_code(kernel(cases, setting), processor), cases
        for name, (code, built) in builds.items():
            yield from (f"{processor} {name} {setting}: {each}" for each in mismatches(code, built, setting))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-llc", action="store_true", help="run only lanewise's code")
    parser.add_argument("processors", nargs="+")
    options = parser.parse_args()
    report = [line for processor in options.processors for line in failures(processor, not options.no_llc)]
    assert not report, "\n".join(["", *report])
