"""operations.py FAMILY FOLDER: each operation must give on the emulator what LLVM's constant folder gives."""

import random
import re
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from launch import compile_ir, run

ITEMS = 24
SLOT = 64  # The bytes of each operand and result in memory.
CASES_PER_KERNEL = 40
# Bits in all, and bits of the fraction.
FLOATS = {"half": (16, 10), "bfloat": (16, 7), "float": (32, 23), "double": (64, 52)}
INTEGERS = ["i1", "i3", "i8", "i16", "i24", "i32", "i47", "i64", "i96", "i100", "i128"]
VECTORS = ["<5 x i1>", "<3 x i8>", "<6 x i8>", "<3 x i16>", "<2 x i32>", "<2 x i64>", "<3 x i11>"]


@dataclass
class Case:
    """`body` computes %r, of type `result`, from %a, %b and %c."""

    operands: list[str]
    result: str
    body: str


def split(kind: str) -> tuple[int, str]:
    vector = re.fullmatch(r"<(\d+) x (\w+)>", kind)
    return (int(vector[1]), vector[2]) if vector else (1, kind)


def width(kind: str) -> int:
    lanes, element = split(kind)
    return lanes * (FLOATS[element][0] if element in FLOATS else int(element[1:]))


def like(kind: str, element: str) -> str:
    return kind.replace(split(kind)[1], element)


def splat(kind: str, value: object) -> str:
    return f"splat ({split(kind)[1]} {value})" if kind[0] == "<" else str(value)


def random_element(rng: random.Random, element: str) -> int:
    bits = width(element)
    if element not in FLOATS:
        power = 1 << rng.randrange(bits)
        edge = rng.choice([0, 1, -1, 1 << bits - 1, (1 << bits - 1) - 1])
        return rng.choice(
            [edge, rng.randrange(8), power, -power, rng.randrange(power), rng.getrandbits(bits)]
        ) % (1 << bits)
    fraction = FLOATS[element][1]
    top = (1 << bits - 1 - fraction) - 1
    near_one = top // 2 + rng.randrange(-2, 10)
    ordinary = rng.choice([near_one, near_one, rng.randrange(top)]) << fraction | rng.getrandbits(fraction)
    special = rng.choice([0, 1, top << fraction, (2 * top + 1) << fraction - 1])
    short = ordinary >> fraction - 2 << fraction - 2
    return rng.getrandbits(1) << bits - 1 | rng.choice([ordinary, ordinary, ordinary, short, special])


def random_bits(rng: random.Random, kind: str) -> int:
    lanes, element = split(kind)
    return sum(random_element(rng, element) << lane * width(element) for lane in range(lanes))


def intrinsic(name: str, result: str, *operands: str, tail: str = "") -> Case:
    arguments = ", ".join(f"{kind} %{letter}" for kind, letter in zip(operands, "abc", strict=False))
    return Case(list(operands), result, f"%r = call {result} @llvm.{name}({arguments}{tail})")


def integer_cases() -> Iterator[Case]:
    for t in INTEGERS + VECTORS:
        bits = width(split(t)[1])
        for op in ["add", "sub", "mul", "and", "or", "xor", "udiv", "sdiv", "urem", "srem"]:
            if t[0] != "<" or op[1:] not in ["div", "rem"]:
                yield Case([t, t], t, f"%r = {op} {t} %a, %b")
        count = f"%n = urem {t} %b, {splat(t, bits)}\n"
        for op in ["shl", "lshr", "ashr"]:
            yield Case([t, t], t, f"{count}%r = {op} {t} %a, %n")
            yield Case([t], t, f"%r = {op} {t} %a, {splat(t, bits // 3)}")
        for predicate in ["eq", "ne", "ult", "uge", "sle", "sgt"]:
            # The sum leaves other bits above a narrow integer.
            yield Case([t, t], like(t, "i1"), f"%s = add {t} %a, %b\n%r = icmp {predicate} {t} %s, %b")


def integer_intrinsic_cases() -> Iterator[Case]:
    for t in INTEGERS + ["<3 x i16>"]:
        for name in ["smin", "umax", "sadd.sat", "ssub.sat", "uadd.sat", "usub.sat"]:
            yield intrinsic(name, t, t, t)
        for name in ["fshl", "fshr"]:
            yield intrinsic(name, t, t, t, t)
            yield intrinsic(name, t, t, t, tail=f", {t} {splat(t, 1)}")
        yield Case([t, t], t, f"%r = call {t} @llvm.fshl({t} %a, {t} %a, {t} %b)")
        for name in ["ctpop", "bitreverse"] + ["bswap"] * (width(t) % 16 == 0):
            yield intrinsic(name, t, t)
        for name in ["ctlz", "cttz", "abs"]:
            yield intrinsic(name, t, t, tail=", i1 false")
        for name in ["scmp", "ucmp"]:
            yield intrinsic(name, like(t, "i8"), t, t)
    for t in INTEGERS:
        pair = f"{{{t}, i1}}"
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"]:
            call = f"%p = call {pair} @llvm.{name}.with.overflow({t} %a, {t} %b)\n"
            yield Case([t, t], "i1", f"{call}%r = extractvalue {pair} %p, 1")


def float_cases() -> Iterator[Case]:
    for t in [*FLOATS, "<3 x half>", "<2 x bfloat>"]:
        for op in ["fadd", "fsub", "fmul", "fdiv"]:
            yield Case([t, t], t, f"%r = {op} {t} %a, %b")
        yield Case([t], t, f"%r = fneg {t} %a")
        for predicate in ["false", "oeq", "ogt", "ole", "one", "ord", "uno", "ult", "uge", "une"]:
            yield Case([t, t], like(t, "i1"), f"%r = fcmp {predicate} {t} %a, %b")
        yield intrinsic("fabs", t, t)
        for name in ["copysign", "minnum", "maxnum", "minimum", "maximum", "minimumnum"]:
            yield intrinsic(name, t, t, t)
        yield intrinsic("is.fpclass", like(t, "i1"), t, tail=", i32 666")
        yield intrinsic("ldexp", t, t, like(t, "i32"))
        pair = f"{{{t}, {like(t, 'i32')}}}"
        for member, result in enumerate([t, like(t, "i32")]):
            yield Case(
                [t], result, f"%p = call {pair} @llvm.frexp({t} %a)\n%r = extractvalue {pair} %p, {member}"
            )
        if "bfloat" not in t:  # LLVM does not fold its roundings, and its fma rounds twice, as llc's does.
            for name in ["floor", "ceil", "trunc", "rint", "round"]:
                yield intrinsic(name, t, t)
            yield intrinsic("fma", t, t, t, t)


def conversion_cases() -> Iterator[Case]:
    for t in INTEGERS:
        for u in INTEGERS:
            for op in ["trunc"] if width(u) < width(t) else ["zext", "sext"] * (t != u):
                yield Case([t, t], u, f"%s = sub {t} %a, %b\n%r = {op} {t} %s to {u}")
    for f in FLOATS:
        for g in FLOATS:
            if width(f) != width(g):
                yield Case([f], g, f"%r = {'fpext' if width(f) < width(g) else 'fptrunc'} {f} %a to {g}")
        for t in ["i1", "i8", "i24", "i32", "i47", "i64"]:
            for sign in "su":
                yield Case([t], f, f"%r = {sign}itofp {t} %a to {f}")
                yield intrinsic(f"fpto{sign}i.sat", t, f)
        yield Case([f], "i16", f"%r = fptosi {f} %a to i16")


def vector_cases() -> Iterator[Case]:
    same_size = ["i96", "<12 x i8>", "<8 x i12>", "<6 x i16>", "<3 x i32>", "<2 x i48>", "<4 x i24>"]
    for t, u in [*zip(same_size, same_size[1:] + same_size[:1], strict=True), ("<16 x i1>", "<2 x i8>")]:
        # A cast alone would be undone by the store. LLVM 22 misfolds direct casts between uneven lanes.
        bits = f"i{width(t)}"
        yield Case(
            [t, u], u, f"%i = bitcast {t} %a to {bits}\n%s = bitcast {bits} %i to {u}\n%r = sub {u} %s, %b"
        )
        yield Case(
            [u, u], t, f"%s = sub {u} %a, %b\n%i = bitcast {u} %s to {bits}\n%r = bitcast {bits} %i to {t}"
        )
    for t in [*VECTORS, "<4 x half>", "<2 x i100>"]:
        lanes, element = split(t)
        index = f"%n = urem i8 %c, {lanes}\n"
        yield Case([t, t, "i8"], element, f"{index}%r = extractelement {t} %a, i8 %n")
        yield Case([t, element, "i8"], t, f"{index}%r = insertelement {t} %a, {element} %b, i8 %n")
        yield Case([t, element], t, f"%r = insertelement {t} %a, {element} %b, i32 1")
        mask = f"<3 x i32> <i32 {2 * lanes - 1}, i32 0, i32 {lanes}>"
        yield Case([t, t], f"<3 x {element}>", f"%r = shufflevector {t} %a, {t} %b, {mask}")
        for condition in ["i1", like(t, "i1")]:
            yield Case([t, t, condition], t, f"%r = select {condition} %c, {t} %a, {t} %b")
        if element != "half":
            for name in ["add", "mul", "xor", "smin", "umax"]:
                yield intrinsic(f"vector.reduce.{name}", element, t)
        record = f"{{i8, [2 x {t}]}}"
        inserts = f"%p = insertvalue {record} zeroinitializer, {t} %a, 1, 1\n"
        inserts += f"%q = insertvalue {record} %p, {t} %b, 1, 0\n"
        yield Case([t, t], t, f"{inserts}%r = extractvalue {record} %q, 1, 1")


def ending(case: Case) -> str:
    """Gives %z, the result with every NaN made -3, as NaNs need not agree in their bits."""
    t = case.result
    if split(t)[1] not in FLOATS:
        return f"%z = bitcast {t} %r to {t}"
    return f"%u = fcmp uno {t} %r, %r\n%z = select {like(t, 'i1')} %u, {t} {splat(t, '-3.0')}, {t} %r"


def folded(cases: list[Case], inputs: list[list[list[int]]]) -> list[int | None]:
    """None where the result is poison."""
    text = 'target triple = "amdgcn-amd-amdhsa"\n'
    for number, (case, rows) in enumerate(zip(cases, inputs, strict=True)):
        bits = f"i{width(case.result)}"
        for item, row in enumerate(rows):
            text += f"define {bits} @f{number}.{item}() {{\n"
            for letter, t, value in zip("abc", case.operands, row, strict=False):
                text += f"%{letter} = bitcast i{width(t)} {value} to {t}\n"
            text += (
                f"{case.body}\n{ending(case)}\n%w = bitcast {case.result} %z to {bits}\nret {bits} %w\n}}\n"
            )
    output = subprocess.run(
        ["opt", "-S", "-passes=instsimplify"], input=text, text=True, stdout=subprocess.PIPE, check=True
    )
    words = re.findall(
        r"^  ret i\d+ (.*)", output.stdout.replace("true", "1").replace("false", "0"), re.MULTILINE
    )
    return [int(word) if re.fullmatch(r"-?\d+", word) else None for word in words]


def kernel(name: str, cases: list[Case]) -> str:
    """Each case and work-item has four slots: three operands and the result."""
    text = f"define amdgpu_kernel void @{name}(ptr addrspace(1) %data) {{\n"
    text += "%id = call i32 @llvm.amdgcn.workitem.id.x()\n"
    for number, case in enumerate(cases):
        lines = []
        for slot, letter in enumerate("abcr"):
            at = f"i32 {number}, i32 %id, i32 {slot}"
            lines.append(
                f"%{letter}p = getelementptr [{ITEMS} x [4 x [{SLOT} x i8]]], ptr addrspace(1) %data, {at}"
            )
        lines += [
            f"%{letter} = load {t}, ptr addrspace(1) %{letter}p"
            for letter, t in zip("abc", case.operands, strict=False)
        ]
        lines += [case.body, ending(case), f"store {case.result} %z, ptr addrspace(1) %rp\n"]
        text += re.sub(r"%([a-z]p?)\b", rf"%\g<1>.{number}", "\n".join(lines))
    return text + "ret void\n}\n"


def check(folder: Path, cases: list[Case]) -> int:
    rng = random.Random(1)
    inputs = [[[random_bits(rng, t) for t in case.operands] for _ in range(ITEMS)] for case in cases]
    expected = iter(folded(cases, inputs))
    starts = range(0, len(cases), CASES_PER_KERNEL)
    compile_ir(
        folder, "".join(kernel(f"k{start}", cases[start : start + CASES_PER_KERNEL]) for start in starts)
    )
    failures = 0
    for start in starts:
        rows = [row for case_rows in inputs[start : start + CASES_PER_KERNEL] for row in case_rows]
        data = b"".join(
            b"".join(value.to_bytes(SLOT, "little") for value in row).ljust(4 * SLOT, b"\0") for row in rows
        )
        results = struct.iter_unpack(f"{3 * SLOT}x{SLOT}s", run(folder, f"k{start}", ITEMS, data))
        for case, case_rows in zip(cases[start : start + CASES_PER_KERNEL], inputs[start:], strict=False):
            outcomes = [
                (row, next(expected), int.from_bytes(next(results)[0], "little")) for row in case_rows
            ]
            defined = [(row, want, got) for row, want, got in outcomes if want is not None]
            wrong = [
                (row, want, got) for row, want, got in defined if (want - got) % (1 << width(case.result))
            ]
            if wrong or len(defined) < 3:
                failures += 1
                details = [
                    f"{list(map(hex, row))} gives {got:#x}, not {want:#x}" for row, want, got in wrong[:1]
                ]
                print(repr(case.body), details or "was not folded")
    return failures


FAMILIES: dict[str, Callable[[], Iterator[Case]]] = {
    "integers": integer_cases,
    "integer-intrinsics": integer_intrinsic_cases,
    "floats": float_cases,
    "conversions": conversion_cases,
    "vectors": vector_cases,
}

if __name__ == "__main__":
    sys.exit(check(Path(sys.argv[2]), list(FAMILIES[sys.argv[1]]())) != 0)
