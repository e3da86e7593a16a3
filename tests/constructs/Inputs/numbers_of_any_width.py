"""Integers past 64 bits to and from floats, long products, and long floats. usage: SCRIPT FOLDER"""

import math
import random
import struct

from kernels import TARGETS, check, each

FORMATS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}
dice = random.Random(1)


def nearest(number, kind):
    """The bits of an integer as a float, with ties to even."""
    exponent_bits, fraction_bits = FORMATS[kind]
    if number == 0:
        return 0
    magnitude, top = abs(number), abs(number).bit_length() - 1
    whole, rest = divmod(magnitude << fraction_bits, 1 << top)
    whole += 2 * rest + whole % 2 > 1 << top
    bits = ((top + 2 ** (exponent_bits - 1) - 2) << fraction_bits) + whole
    return (number < 0) << exponent_bits + fraction_bits | min(bits, 2**exponent_bits - 1 << fraction_bits)


def integers(bits):
    """The limits, ties that a distant bit breaks or does not, and numbers of every size."""
    top = 1 << bits - 2
    ties = [top + (top >> kept) + nudge for kept in (8, 24, 53) for nudge in (-1, 0, 1)]
    sized = [dice.getrandbits(dice.randrange(1, bits)) * dice.choice((1, -1)) for _ in range(48)]
    return [x % 2**bits for x in [0, 1, -1, 2 * top, 2 * top - 1, 2**64, 65520, *ties, *sized]]


def signed(x, bits):
    return x - (x >> bits - 1 << bits)


for bits in (65, 128, 200):
    conversions = [(op, kind) for op in ("sitofp", "uitofp") for kind in FORMATS]
    body = f"%x = load i{bits}, ptr addrspace(1) %io\nstore i512 0, ptr addrspace(1) %io\n" + "".join(
        f"""%f{n} = {op} i{bits} %x to {kind}
        %p{n} = getelementptr i64, ptr addrspace(1) %io, i32 {n}
        store {kind} %f{n}, ptr addrspace(1) %p{n}
        """
        for n, (op, kind) in enumerate(conversions)
    )

    def to_floats(x, bits=bits, conversions=conversions):
        return sum(
            nearest(signed(x, bits) if op == "sitofp" else x, kind) << 64 * n
            for n, (op, kind) in enumerate(conversions)
        )

    check(f"to-floats-{bits}", body, integers(bits), each(to_floats), targets=TARGETS[1:3])

    def to_integers(x, bits=bits):
        (number,) = struct.unpack("<d", x.to_bytes(8, "little"))
        whole = 0 if math.isnan(number) else int(max(min(number, 2.0**999), -(2.0**999)))
        limit = 2 ** (bits - 1)
        plain = whole if abs(number) < 2.0 ** (bits - 1) else 0
        results = plain, max(min(whole, limit - 1), -limit), max(min(whole, 2 * limit - 1), 0)
        return sum(result % 2**bits << 256 * n for n, result in enumerate(results))

    edges = [0.0, -0.0, 0.9, -0.9, -1.0, 5e-324, math.inf, -math.inf, math.nan, 2.0**bits]
    edges += [2.0 ** (bits - 1), -(2.0 ** (bits - 1))]
    floats = edges + [dice.uniform(-1, 1) * 2.0 ** dice.randrange(bits + 4) for _ in range(52)]
    body = f"""%x = load double, ptr addrspace(1) %io
        %size = call double @llvm.fabs(double %x)
        %fits = fcmp olt double %size, 0x{struct.pack(">d", 2.0 ** (bits - 1)).hex()}
        %plain = fptosi double %x to i{bits}
        %r0 = select i1 %fits, i{bits} %plain, i{bits} 0
        %r1 = call i{bits} @llvm.fptosi.sat(double %x)
        %r2 = call i{bits} @llvm.fptoui.sat(double %x)
        """ + "".join(
        f"""%w{n} = zext i{bits} %r{n} to i256
        %p{n} = getelementptr [32 x i8], ptr addrspace(1) %io, i32 {n}
        store i256 %w{n}, ptr addrspace(1) %p{n}
        """
        for n in range(3)
    )
    inputs = [int.from_bytes(struct.pack("<d", x), "little") for x in floats]
    check(f"to-integers-{bits}", body, inputs, each(to_integers), targets=TARGETS[::3])

check(
    "long-product",
    """%x = load i2100, ptr addrspace(1) %io
    %y = xor i2100 %x, 12345
    %z = mul i2100 %x, %y
    store i2100 %z, ptr addrspace(1) %io""",
    [dice.getrandbits(2100) for _ in range(4)],
    each(lambda x: x * (x ^ 12345) % 2**2100),
    targets=TARGETS[3:],
)

for kind, bits in (("fp128", 128), ("x86_fp80", 80)):
    check(
        kind,
        f"""%x = load {kind}, ptr addrspace(1) %io
        %size = call {kind} @llvm.fabs({kind} %x)
        %opposite = fneg {kind} %x
        %y = call {kind} @llvm.copysign({kind} %size, {kind} %opposite)
        store {kind} %y, ptr addrspace(1) %io""",
        [dice.getrandbits(bits) for _ in range(8)],
        each(lambda x, bits=bits: x ^ 1 << bits - 1),
        targets=TARGETS[3:],
    )
