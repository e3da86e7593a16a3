"""Causal flash attention in Triton. Tensors are [heads, length, D]; tiles divide the length."""

import triton
import triton.language as tl

from harness.common.triton_compiler import Module

LOG2E = tl.constexpr(1.4426950408889634)


@triton.jit
def fold_keys(
    acc, total, top, tq, k, v, rows, lo, hi, scale, D: tl.constexpr, BN: tl.constexpr, MASKED: tl.constexpr
):
    d = tl.arange(0, D)
    for start in range(lo, hi, BN):
        cols = tl.multiple_of(start, BN) + tl.arange(0, BN)
        s = tl.dot(tq, tl.load(k + cols[None, :] * D + d[:, None])) * scale
        if MASKED:
            s = tl.where(rows[:, None] >= cols[None, :], s, float("-inf"))
        new_top = tl.maximum(top, tl.max(s, 1))
        p = tl.exp2(s - new_top[:, None])
        fade = tl.exp2(top - new_top)
        total = total * fade + tl.sum(p, 1)
        tv = tl.load(v + cols[:, None] * D + d[None, :])
        acc = tl.dot(p.to(tv.dtype), tv, acc * fade[:, None])
        top = new_top
    return acc, total, top


@triton.jit
def attention_fwd(q, k, v, out, lse, length, scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    head = tl.program_id(1) * length
    first = tl.program_id(0) * BM
    rows = first + tl.arange(0, BM)
    tile = (head + rows[:, None]) * D + tl.arange(0, D)[None, :]
    tq = tl.load(q + tile)
    k += head * D
    v += head * D
    scale *= LOG2E
    acc = tl.zeros((BM, D), tl.float32)
    total = tl.zeros((BM,), tl.float32)
    top = tl.full((BM,), float("-inf"), tl.float32)
    acc, total, top = fold_keys(acc, total, top, tq, k, v, rows, 0, first, scale, D, BN, False)
    acc, total, top = fold_keys(acc, total, top, tq, k, v, rows, first, first + BM, scale, D, BN, True)
    tl.store(lse + head + rows, top + tl.log2(total))
    tl.store(out + tile, acc / total[:, None])


@triton.jit
def attention_bwd(
    q,
    k,
    v,
    dout,
    dq,
    dk,
    dv,
    lse,
    delta,
    length,
    scale,
    D: tl.constexpr,
    WIDE: tl.constexpr,
    STEP: tl.constexpr,
):
    """A program owns WIDE positions, first as keys and then as queries; delta = sum(out * dout)."""
    head = tl.program_id(1) * length
    first = tl.program_id(0) * WIDE
    mine = first + tl.arange(0, WIDE)
    d = tl.arange(0, D)
    tile = (head + mine[:, None]) * D + d[None, :]

    tk = tl.load(k + tile)
    tv = tl.load(v + tile)
    gk = tl.zeros((WIDE, D), tl.float32)
    gv = tl.zeros((WIDE, D), tl.float32)
    for start in range(first, length, STEP):
        other = start + tl.arange(0, STEP)
        at = (head + other[:, None]) * D + d[None, :]
        oq = tl.load(q + at)
        og = tl.load(dout + at)
        s = tl.dot(tk, tl.trans(oq)) * (scale * LOG2E) - tl.load(lse + head + other)[None, :]
        p = tl.where(other[None, :] >= mine[:, None], tl.exp2(s), 0.0)
        gv = tl.dot(p.to(og.dtype), og, gv)
        gs = p * (tl.dot(tv, tl.trans(og)) - tl.load(delta + head + other)[None, :])
        gk = tl.dot(gs.to(oq.dtype), oq, gk)
    tl.store(dv + tile, gv)
    tl.store(dk + tile, gk * scale)

    tq = tl.load(q + tile)
    tg = tl.load(dout + tile)
    my_lse = tl.load(lse + head + mine)[:, None]
    my_delta = tl.load(delta + head + mine)[:, None]
    gq = tl.zeros((WIDE, D), tl.float32)
    for start in range(0, first + WIDE, STEP):
        other = start + tl.arange(0, STEP)
        at = (head + other[:, None]) * D + d[None, :]
        ok = tl.load(k + at)
        s = tl.dot(tq, tl.trans(ok)) * (scale * LOG2E) - my_lse
        p = tl.where(mine[:, None] >= other[None, :], tl.exp2(s), 0.0)
        gs = p * (tl.dot(tg, tl.trans(tl.load(v + at))) - my_delta)
        gq = tl.dot(gs.to(ok.dtype), ok, gq)
    tl.store(dq + tile, gq * scale)


def forward(dtype: str, d: int, bm: int, bn: int, **options: int | str) -> Module:
    types = f"*{dtype}:DS " * 4 + "*fp32:DS i32:D fp32"
    return Module(attention_fwd, types, {"D": d, "BM": bm, "BN": bn}, options)


def backward(dtype: str, d: int, wide: int, step: int, **options: int) -> Module:
    types = f"*{dtype}:DS " * 7 + "*fp32:DS *fp32:DS i32:D fp32"
    return Module(attention_bwd, types, {"D": d, "WIDE": wide, "STEP": step}, options)


MODULES = {
    "attn_fwd_f16_d64_64x32": forward("fp16", 64, 64, 32, num_stages=1),
    "attn_fwd_f16_d128_128x64_hint": forward("fp16", 128, 128, 64, waves_per_eu=2, schedule_hint="attention"),
    "attn_fwd_bf16_d128_128x128": forward("bf16", 128, 128, 128, num_stages=1),
    "attn_bwd_f16_d64_64x32": backward("fp16", 64, 64, 32, num_stages=1),
    "attn_bwd_bf16_d128_128x32": backward("bf16", 128, 128, 32, num_stages=1),
}
