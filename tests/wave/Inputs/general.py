"""general.py PROCESSOR FOLDER: like compare.py, for fixed point, vectors, modes and rarer accesses."""

import sys
from collections.abc import Iterator
from pathlib import Path

from compare import ROW, Case, Setup, call, compare, load, write_input
from families import moderate

MASK = "%four = trunc i32 %b to i4\n%mask = bitcast i4 %four to <4 x i1>\n"
RESOURCE = (
    "%res = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1"
    f"(ptr addrspace(1) %p, i16 0, i64 {64 * ROW}, i32 822243244)\n%offset = mul i32 %id, {ROW}\n"
)
IN_BUFFER = "ptr addrspace(8) %res, i32 %offset, i32 0, i32 0"


def generic(type_: str, name: str, arguments: str, setup: str = "") -> Case:
    return Case(type_, f"{setup}%r = call {type_} @llvm.{name}({arguments})", False)


def arithmetic() -> Iterator[Case]:
    for t in ["i8", "i32", "i64"]:
        setup = (
            f"{load('x', t)}{load('w', t, 8)}%y = or {t} %w, 1\n%s = ashr {t} %x, 5\n%z = lshr {t} %x, 5\n"
        )
        for name in ["smul", "umul", "sdiv", "udiv"]:
            # llc fails on the divisions at other widths.
            if t == "i32" or "mul" in name:
                yield generic(t, f"{name}.fix.sat", f"{t} %x, {t} %y, i32 7", setup)
                yield generic(
                    t, f"{name}.fix", f"{t} %{'s' if name[0] == 's' else 'z'}, {t} %y, i32 3", setup
                )
        yield generic(t, "clmul", f"{t} %x, {t} %w", setup)
    yield generic("i16", "convert.to.fp16", "float %x", moderate("x", 1, "float", 0))
    yield generic("double", "convert.from.fp16", "i16 %x", moderate("x", 1, "i16", 0))
    for base, exponent in [("2.0", "-3.0"), ("0.0", "0.0"), ("1.0", "%f"), ("0.0", "2.0")]:
        yield generic("float", "pow", f"float {base}, float {exponent}")


def vectors() -> Iterator[Case]:
    for element in ["i8", "i32"]:
        four, two, eight = (f"<{count} x {element}>" for count in (4, 2, 8))
        setup = load("x", four) + load("y", four, 16) + load("z", two, 32) + load("w", eight, 32) + MASK
        setup += "%from = addrspacecast ptr addrspace(1) %row to ptr\n"
        setup += "%to = addrspacecast ptr addrspace(1) %out to ptr\n"
        for type_, name, arguments in [
            (four, "stepvector", ""),
            (two, "vector.extract", f"{four} %x, i64 2"),
            (four, "vector.insert", f"{four} %x, {two} %z, i64 2"),
            (four, "vector.splice.left", f"{four} %x, {four} %y, i32 1"),
            (four, "vector.splice.right", f"{four} %x, {four} %y, i32 1"),
            (eight, "vector.interleave2", f"{four} %x, {four} %y"),
            (f"{{{four}, {four}}}", "vector.deinterleave2", f"{eight} %w"),
            (four, "experimental.vector.compress", f"{four} %x, <4 x i1> %mask, {four} %y"),
            (four, "masked.expandload", f"ptr %from, <4 x i1> %mask, {four} %y"),
        ]:
            yield generic(type_, name, arguments, setup)
        stored = f"call void @llvm.masked.compressstore({four} %x, ptr %to, <4 x i1> %mask)\n"
        yield Case(four, f"{setup}{stored}%r = load {four}, ptr addrspace(1) %out")
    yield generic(four, "vector.partial.reduce.add", f"{four} %x, {eight} %w", setup)
    yield generic("i32", "experimental.cttz.elts", "<4 x i1> %mask, i1 false", MASK)
    widened = "%r = sext <4 x i1> %m to <4 x i8>"
    yield Case("<4 x i8>", f"%m = call <4 x i1> @llvm.get.active.lane.mask(i32 %id, i32 21)\n{widened}")
    pattern = "%n = and i32 %a, 3\n"
    pattern += (
        "call void @llvm.experimental.memset.pattern(ptr addrspace(1) %out, i64 %long, i32 %n, i1 false)\n"
    )
    yield Case("<4 x i64>", f"{pattern}%r = load <4 x i64>, ptr addrspace(1) %out")
    relative = "%table = addrspacecast ptr addrspace(1) %row to ptr\n"
    relative += "%to = call ptr @llvm.load.relative(ptr %table, i32 8)\n"
    relative += "%x = ptrtoint ptr %to to i64\n%y = ptrtoint ptr %table to i64\n%r = sub i64 %x, %y"
    yield Case("i64", relative)


def environment(has_trap_status: bool) -> Iterator[Case]:
    read = "%field = call i32 @llvm.amdgcn.s.getreg(i32 6145)\n%mode = call i32 @llvm.get.rounding()\n"
    read += "%high = shl i32 %field, 8\n%r = or i32 %high, %mode"
    for mode in [0, 2, 3, *range(8, 20)]:
        yield Case("i32", f"call void @llvm.set.rounding(i32 {mode})\n{read}", False)
    yield Case("i32", f"%n = and i32 %u, 7\n%m = add i32 %n, 9\ncall void @llvm.set.rounding(i32 %m)\n{read}")
    yield generic("i32", "get.fpmode", "", "call void @llvm.set.rounding(i32 3)\n")
    if has_trap_status:
        changed = "%old = call i64 @llvm.get.fpenv()\n%new = or i64 %old, 21474836486\n"
        yield generic("i64", "get.fpenv", "", changed + "call void @llvm.set.fpenv(i64 %new)\n")


def updated(type_: str, setup: str, name: str, arguments: str) -> Iterator[Case]:
    """An atomic on %x, in the first bytes of the result. It runs once with its old value unused."""
    text = f"{setup}store {type_} %x, ptr addrspace(1) %out\nfence seq_cst\n"
    update = f"call {type_} @llvm.amdgcn.{name}({arguments})\n"
    text += f"{update}%old = {update}fence seq_cst\n%new = load volatile {type_}, ptr addrspace(1) %out\n"
    pair = f"{{{type_}, {type_}}}"
    yield Case(
        pair,
        f"{text}%h = insertvalue {pair} poison, {type_} %old, 0\n%r = insertvalue {pair} %h, {type_} %new, 1",
    )


def accesses(processor: str) -> Iterator[Case]:
    if processor >= "gfx9":
        floats = "".join(moderate(name, 1, "float", 4 * n) for n, name in enumerate("xyz"))
        yield generic("float", "amdgcn.fmad.ftz", "float %x, float %y, float %z", floats)
        return
    for type_ in ["i8", "i32", "<4 x i32>"]:
        yield generic(f"{{{type_}, i32}}", "amdgcn.raw.ptr.buffer.load", IN_BUFFER, RESOURCE)
    integers = f"{RESOURCE}%x = add i32 %a, 0\n%y = lshr i32 %b, 1\n"
    in_result = "i32 %y, ptr addrspace(8) %res, i32 %offset, i32 128, i32 0"
    for name in ["sub.clamp", "cond.sub"][: 1 + (processor >= "gfx12")]:
        yield from updated("i32", integers, f"raw.ptr.buffer.atomic.{name}.u32", in_result)
    floats = moderate("x", 1, "float", 0) + moderate("y", 1, "float", 4)
    floats += "%flat = addrspacecast ptr addrspace(1) %out to ptr\n"
    yield from updated("float", floats, "global.atomic.fmin.num", "ptr addrspace(1) %out, float %y")
    yield from updated("float", floats, "flat.atomic.fmax.num", "ptr %flat, float %y")
    yield call("i32", "wave.shuffle", "i32 %a, i32 %b", partial=False)
    yield Case(
        "i8",
        "%v = trunc i32 %a to i1\n%q = call i1 @llvm.amdgcn.wqm.vote(i1 %v)\n%r = sext i1 %q to i8",
        False,
    )


def main() -> None:
    processor, folder = sys.argv[1], Path(sys.argv[2])
    write_input(folder)
    # llc's code for gfx12 takes the exception flags from the number that TRAPSTS had before.
    cases = [*environment(processor != "gfx1201"), *accesses(processor)]
    if processor == "gfx906":
        cases += [*arithmetic(), *vectors()]
    sys.exit(
        min(
            1,
            compare(folder, cases, 32 if processor == "gfx1201" else 64, Setup(processor, processor, 80, 32)),
        )
    )


if __name__ == "__main__":
    main()
