"""Memory-bound Triton kernels: elementwise work, row reductions, scans, atomics."""

import triton
import triton.language as tl
from triton.language.extra import libdevice

from harness.common.triton_compiler import Module


@triton.jit
def vector_add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    ok = i < n
    tl.store(out + i, tl.load(x + i, mask=ok) + tl.load(y + i, mask=ok), mask=ok)


@triton.jit
def softmax(x, out, rows, cols, stride, BLOCK: tl.constexpr):
    c = tl.arange(0, BLOCK)
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        v = tl.load(x + row * stride + c, mask=c < cols, other=float("-inf")).to(tl.float32)
        e = tl.exp(v - tl.max(v, 0))
        tl.store(out + row * stride + c, e / tl.sum(e, 0), mask=c < cols)


@triton.jit
def layer_norm_fwd(x, gain, bias, out, means, rstds, cols, eps, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    c = tl.arange(0, BLOCK)
    ok = c < cols
    v = tl.load(x + row * cols + c, mask=ok, other=0.0).to(tl.float32)
    mean = tl.sum(v, 0) / cols
    d = tl.where(ok, v - mean, 0.0)
    rstd = 1.0 / tl.sqrt(tl.sum(d * d, 0) / cols + eps)
    tl.store(means + row, mean)
    tl.store(rstds + row, rstd)
    y = d * rstd * tl.load(gain + c, mask=ok) + tl.load(bias + c, mask=ok)
    tl.store(out + row * cols + c, y, mask=ok)


@triton.jit
def layer_norm_bwd(
    x, dy, gain, means, rstds, dx, dgain, dbias, locks, cols, GROUPS: tl.constexpr, BLOCK: tl.constexpr
):
    """Rows add into one of GROUPS partial gradients, each guarded by a spin lock."""
    row = tl.program_id(0)
    c = tl.arange(0, BLOCK)
    ok = c < cols
    g = tl.load(dy + row * cols + c, mask=ok, other=0.0).to(tl.float32)
    v = tl.load(x + row * cols + c, mask=ok, other=0.0).to(tl.float32)
    rstd = tl.load(rstds + row)
    unit = tl.where(ok, (v - tl.load(means + row)) * rstd, 0.0)
    scaled = g * tl.load(gain + c, mask=ok, other=0.0)
    along = tl.sum(unit * scaled, 0) / cols
    shift = tl.sum(scaled, 0) / cols
    tl.store(dx + row * cols + c, (scaled - unit * along - shift) * rstd, mask=ok)
    group = row % GROUPS
    at = group * cols + c
    while tl.atomic_cas(locks + group, 0, 1) != 0:
        pass
    tl.store(dgain + at, tl.load(dgain + at, mask=ok) + g * unit, mask=ok)
    tl.store(dbias + at, tl.load(dbias + at, mask=ok) + g, mask=ok)
    tl.debug_barrier()
    tl.atomic_xchg(locks + group, 0)


@triton.jit
def cumsum(x, out, cols, BLOCK: tl.constexpr):
    base = tl.program_id(0).to(tl.int64) * cols
    carry = 0.0
    for start in range(0, cols, BLOCK):
        c = start + tl.arange(0, BLOCK)
        v = tl.load(x + base + c, mask=c < cols, other=0.0)
        tl.store(out + base + c, carry + tl.cumsum(v, 0), mask=c < cols)
        carry += tl.sum(v, 0)


@triton.jit
def histogram(keys, weights, counts, sums, half_sums, peak, n, BINS: tl.constexpr, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    ok = i < n
    k = tl.load(keys + i, mask=ok, other=0) & (BINS - 1)
    w = tl.load(weights + i, mask=ok, other=0.0)
    tl.atomic_add(counts + tl.arange(0, BINS), tl.histogram(k, BINS, mask=ok), sem="relaxed")
    tl.atomic_add(sums + k, w, mask=ok, sem="relaxed")
    tl.atomic_add(half_sums + k, w.to(tl.float16), mask=ok, sem="relaxed")
    tl.atomic_max(peak, tl.max(w, 0))


@triton.jit
def gelu_dropout(x, out, n, p, seed, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(x + i, mask=i < n).to(tl.float32)
    gelu = 0.5 * v * (1.0 + libdevice.erf(v * 0.70710678))
    tl.store(out + i, tl.where(tl.rand(seed, i) > p, gelu / (1.0 - p), 0.0), mask=i < n)


@triton.jit
def gather_debug(table, index, out, size, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    j = tl.load(index + i, mask=i < n, other=0)
    tl.device_assert((j >= 0) & (j < size), "index out of range")
    v = tl.load(table + j)
    if tl.program_id(0) == 0:
        tl.device_print("value", v)
    tl.store(out + i, v, mask=i < n)


# name: (kernel, types of the run-time arguments, constants, compile options)
MODULES = {
    "vector_add": Module(vector_add, "*fp32:DS *fp32:DS *fp32:DS i32:D", {"BLOCK": 1024}, {}),
    "softmax": Module(softmax, "*fp16:DS *fp16:DS i32 i32 i32:D", {"BLOCK": 4096}, {"num_warps": 8}),
    "layer_norm_fwd": Module(
        layer_norm_fwd, "*bf16:DS " * 4 + "*fp32:DS *fp32:DS i32:D fp32", {"BLOCK": 4096}, {}
    ),
    "layer_norm_bwd": Module(
        layer_norm_bwd,
        "*fp16:D " * 3 + "*fp32:D *fp32:D *fp16:D *fp32:D *fp32:D *i32:D i32:D",
        {"GROUPS": 64, "BLOCK": 4096},
        {"num_warps": 8},
    ),
    "cumsum": Module(cumsum, "*fp32:D *fp32:D i32", {"BLOCK": 2048}, {}),
    "histogram": Module(
        histogram,
        "*i32:DS *fp32:DS *i32:DS *fp32:DS *fp16:DS *fp32:DS i32:D",
        {"BINS": 256, "BLOCK": 1024},
        {},
    ),
    "gelu_dropout": Module(gelu_dropout, "*bf16:DS *bf16:DS i32:D fp32 i32", {"BLOCK": 2048}, {}),
    "gather_debug": Module(gather_debug, "*fp32:D *i64:D *fp32:D i32 i32", {"BLOCK": 256}, {"debug": True}),
}
