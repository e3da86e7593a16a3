"""newer.py FOLDER: runs what LLVM 23 and 24 added, against values that are worked out here.

newer.py --producer IN OUT: makes the bitcode IN say that LLVM 23 wrote it.
"""

import math
import random
import string
import struct
import sys
from pathlib import Path

from launch import compile_ir, run

ITEMS = 64
dice = random.Random(1)


def kernel(body):
    """Each work-item has the i64s %a and %b, and %r replaces %a."""
    return f"""define amdgpu_kernel void @k(ptr addrspace(1) %p) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [2 x i64], ptr addrspace(1) %p, i32 %id
  %second = getelementptr i64, ptr addrspace(1) %own, i32 1
  %a = load i64, ptr addrspace(1) %own
  %b = load i64, ptr addrspace(1) %second
  %a32 = trunc i64 %a to i32
  %b32 = trunc i64 %b to i32
  {body}
  store i64 %r, ptr addrspace(1) %own
  ret void
}}
"""


def results(body, pairs, processor="gfx1100"):
    compile_ir(folder, kernel(body), processor)
    memory = run(folder, "k", len(pairs), b"".join(struct.pack("<QQ", *pair) for pair in pairs))
    return list(struct.iter_unpack("<QQ", memory))


def check(body, expect, pairs=None, processor="gfx1100"):
    """`expect` gives %r, or both that and what the place of %b holds."""
    pairs = pairs or [(dice.getrandbits(64), dice.getrandbits(64)) for _ in range(ITEMS)]
    for pair, found in zip(pairs, results(body, pairs, processor), strict=True):
        wanted = expect(*pair)
        wanted = wanted if isinstance(wanted, tuple) else (wanted, pair[1])
        assert found == tuple(each % 2**64 for each in wanted), f"{body}\n{pair}: {found}, not {wanted}"


def signed(value, bits):
    value %= 1 << bits
    return value - (value >> (bits - 1) << bits)


def ones(mask):
    return [bit for bit in range(64) if mask >> bit & 1]


def single(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def literals():
    for kind, bits, literal, wanted in [
        ("float", 32, "1.000000e-01", 0x3DCCCCCD),
        # Rounding to a double first would make this a tie, and give 1.
        ("float", 32, "1.00000005960464477539062500000001", 0x3F800001),
        ("float", 32, "f0x3FB8AA3B", 0x3FB8AA3B),
        ("float", 32, "f0x00000001", 1),
        ("float", 32, "-inf", 0xFF800000),
        ("float", 32, "+qnan", 0x7FC00000),
        ("float", 32, "-nan(0x123)", 0xFFC00123),
        ("float", 32, "+snan(0x1)", 0x7F800001),
        ("float", 32, "-0x1.8p-126", 0x80C00000),
        ("half", 16, "1.000000e-01", 0x2E66),
        ("half", 16, "f0x01E3", 0x01E3),
        ("bfloat", 16, "+inf", 0x7F80),
        ("double", 64, "f0x400921FB54442D18", 0x400921FB54442D18),
        ("double", 64, "-qnan", 0xFFF8000000000000),
    ]:
        # The second operand has no type of its own before it.
        body = f"%f = select i1 true, {kind} {literal}, {kind} +inf\n%c = fcmp oeq {kind} %f, {literal}\n"
        body += f"%i = bitcast {kind} %f to i{bits}\n%w = zext i{bits} %i to i65\n%r = trunc i65 %w to i64"
        check(body, lambda a, b, wanted=wanted: wanted, [(0, 0)])


def integers():
    check("%r = call i64 @llvm.umulh.i64(i64 %a, i64 %b)", lambda a, b: a * b >> 64)
    check(
        "%h = call i32 @llvm.smulh.i32(i32 %a32, i32 %b32)\n%r = sext i32 %h to i64",
        lambda a, b: signed(a, 32) * signed(b, 32) >> 32,
    )
    check(
        "%r = call i64 @llvm.pext.i64(i64 %a, i64 %b)",
        lambda a, b: sum((a >> bit & 1) << place for place, bit in enumerate(ones(b))),
    )
    check(
        "%r = call i64 @llvm.pdep.i64(i64 %a, i64 %b)",
        lambda a, b: sum((a >> place & 1) << bit for place, bit in enumerate(ones(b))),
    )
    check(
        """%x = bitcast i64 %a to <2 x i32>
        %y = insertelement <2 x i32> zeroinitializer, i32 %b32, i32 0
        %q = call <2 x i32> @llvm.masked.urem.v2i32(<2 x i32> %x, <2 x i32> %y, <2 x i1> <i1 true, i1 false>)
        %e = extractelement <2 x i32> %q, i32 0
        %r = zext i32 %e to i64""",
        lambda a, b: a % 2**32 % (b % 2**32),
    )


def bytes_and_casts():
    check(
        """%bytes = bitcast ptr addrspace(1) %second to b64
        %back = bitcast b64 %bytes to ptr addrspace(1)
        %flat = addrspacecast nonnull ptr addrspace(1) %back to ptr
        %whole = load b64, ptr %flat
        %part = bitextract i16, b64 %whole, i32 8
        %f = uitofp nsz nneg i8 3 to float
        %with = bitinsert b64 %whole, float %f, i32 32
        %both = bitinsert b64 %with, i16 %part, i32 0
        %r = bitcast b64 %both to i64""",
        lambda a, b: single(3) << 32 | b & 0xFFFF0000 | b >> 8 & 0xFFFF,
    )


def memory():
    check(
        """%v = bitcast i64 %a to <4 x i16>
        %old = atomicrmw volatile elementwise add ptr addrspace(1) %second, <4 x i16> %v
            syncscope("agent") acq_rel, align 8
        %r = bitcast <4 x i16> %old to i64""",
        lambda a, b: (b, sum(((a >> shift) + (b >> shift)) % 65536 << shift for shift in range(0, 64, 16))),
    )
    check(
        """%v = load atomic elementwise <2 x i32>, ptr addrspace(1) %second acquire, align 4
        store atomic elementwise <2 x i32> <i32 1, i32 2>, ptr addrspace(1) %second release, align 4
        %r = bitcast <2 x i32> %v to i64""",
        lambda a, b: (b, 2 << 32 | 1),
    )
    signalling = 0x7F800001
    floats = [
        (single(1), single(2)),
        (single(2), single(1)),
        (single(3), signalling),
        (signalling, single(4)),
    ]
    largest = dict(zip(floats, map(single, (2, 2, 3, 4)), strict=True))
    check(
        """%f = bitcast i32 %a32 to float
        %old = atomicrmw fmaximumnum ptr addrspace(1) %second, float %f monotonic, align 4
        %i = bitcast float %old to i32
        %r = zext i32 %i to i64""",
        lambda a, b: (b, largest[a, b]),
        floats,
    )
    check(
        """%low = insertelement <2 x i32> poison, i32 %a32, i32 0
        %both = insertelement <2 x i32> %low, i32 %b32, i32 1
        %v = bitcast <2 x i32> %both to <2 x float>
        %f = call float @llvm.vector.reduce.fmaximumnum.v2f32(<2 x float> %v)
        %i = bitcast float %f to i32
        %r = zext i32 %i to i64""",
        lambda a, b: largest[a, b],
        floats,
    )
    check(
        """%v = call <4 x i32> @llvm.amdgcn.av.load.b128.p1(ptr addrspace(1) %own, metadata !{!"agent"})
        %w = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 0, i32 1>
        call void @llvm.amdgcn.av.store.b128.p1(ptr addrspace(1) %own, <4 x i32> %w, metadata !{!""})
        %r = load i64, ptr addrspace(1) %own""",
        lambda a, b: (b, a),
        processor="gfx942",
    )
    # The resource ends after the first work-item's %b.
    check(
        """%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1.i32(
            ptr addrspace(1) %p, i16 0, i32 16, i32 159744)
        %offset = shl i32 %id, 4
        %at = add i32 %offset, 8
        %x = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 %at, i32 0, i32 0)
        %y = call i32 @llvm.amdgcn.ptr.s.buffer.load.i32(ptr addrspace(8) %buffer, i32 8, i32 0)
        %sum = add i32 %x, %y
        %r = zext i32 %sum to i64""",
        lambda a, b: 10 if b == 5 else 5,
        [(0, 5), (0, 7)],
        "gfx942",
    )


def format_values(bits, fraction_bits, bias, specials):
    """The value of each code."""
    sign = 1 << bits - 1
    values = []
    for code in range(1 << bits):
        exponent, fraction = divmod(code % sign, 1 << fraction_bits)
        value = math.ldexp(
            fraction + (exponent != 0) * (1 << fraction_bits), max(exponent, 1) - bias - fraction_bits
        )
        if specials == "ieee" and exponent == (sign - 1) >> fraction_bits:
            value = math.nan if fraction else math.inf
        if (specials == "FN" and code % sign == sign - 1) or (specials == "FNUZ" and code == sign):
            value = math.nan
        values.append(-value if code >= sign else value)
    return values


def arbitrary_floats():
    for name, bits, *layout in [
        ("Float8E5M2", 8, 2, 15, "ieee"),
        ("Float8E4M3FN", 8, 3, 7, "FN"),
        ("Float8E4M3FNUZ", 8, 3, 8, "FNUZ"),
        ("Float4E2M1FN", 4, 1, 1, ""),
    ]:
        values = format_values(bits, *layout)
        body = f"""%c = trunc i64 %a to i{bits}
        %f = call double @llvm.convert.from.arbitrary.fp.f64.i{bits}(i{bits} %c, metadata !"{name}")
        %r = bitcast double %f to i64"""
        for value, (found, _) in zip(
            values, results(body, [(code, 0) for code in range(1 << bits)]), strict=True
        ):
            assert repr(struct.unpack("<d", struct.pack("<Q", found))[0]) == repr(value), (name, value, found)

        finite = {value: code for code, value in enumerate(values) if math.isfinite(value)}
        order = sorted(finite)
        inputs = [
            low + (high - low) * part
            for low, high in zip(order, order[1:], strict=False)
            for part in (0, 0.5, 0.75)
        ]
        inputs += [2 * order[-1], -math.inf]
        for mode, choose in [
            (
                "tonearest",
                lambda x, order=order, finite=finite: min(order, key=lambda y: (abs(x - y), finite[y] % 2)),
            ),
            ("upward", lambda x, order=order: min(y for y in order if y >= x)),
        ]:
            body = f"""%f = bitcast i32 %a32 to float
            %c = call i{bits} @llvm.convert.to.arbitrary.fp.i{bits}.f32(
                float %f, metadata !"{name}", metadata !"round.{mode}", i1 true)
            %r = zext i{bits} %c to i64"""
            for x, (code, _) in zip(inputs, results(body, [(single(x), 0) for x in inputs]), strict=True):
                assert values[code] == choose(min(max(x, order[0]), order[-1])), (name, mode, x, code)
    check(
        """%f = bitcast i32 %a32 to float
        %c = call i8 @llvm.convert.to.arbitrary.fp.i8.f32(
                float %f, metadata !"Float8E5M2", metadata !"round.tonearest", i1 false)
        %r = zext i8 %c to i64""",
        lambda a, b: b,
        [
            (single(-1e6), 0xFC),
            (single(61440), 0x7C),
            (single(61439), 0x7B),
            (single(math.nan), 0x7F),
            (1 << 31, 0x80),
        ],
    )


def rename_producer(source, target):
    """The name is packed in characters of six bits, low bits first."""
    alphabet = string.ascii_lowercase + string.ascii_uppercase + string.digits
    old, new = ("".join(f"{alphabet.index(c):06b}"[::-1] for c in name) for name in ("LLVM22", "LLVM23"))
    data = source.read_bytes()
    bits = "".join(f"{byte:08b}"[::-1] for byte in data)
    assert old in bits
    target.write_bytes(int(bits.replace(old, new, 1)[::-1], 2).to_bytes(len(data), "little"))


if sys.argv[1] == "--producer":
    rename_producer(Path(sys.argv[2]), Path(sys.argv[3]))
else:
    folder = Path(sys.argv[1])
    for subject in (literals, integers, bytes_and_casts, memory, arbitrary_floats):
        subject()
