"""Tiled matrix products in Triton, from tiles that fit the register file to tiles that spill."""

import triton
import triton.language as tl

from harness.common.triton_compiler import Module


@triton.jit
def matmul(
    a,
    b,
    c,
    m,
    n,
    k,
    lda,
    ldb,
    ldc,
    BM: tl.constexpr,
    BN: tl.constexpr,
    BK: tl.constexpr,
    B_TRANSPOSED: tl.constexpr,
):
    # Programs walk bands of eight tile rows, so that neighbours share operands in L2.
    per_band = 8 * tl.cdiv(n, BN)
    first = tl.program_id(0) // per_band * 8
    height = tl.minimum(tl.cdiv(m, BM) - first, 8)
    within = tl.program_id(0) % per_band
    rows = (first + within % height) * BM + tl.arange(0, BM)
    cols = within // height * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    pa = a + (rows % m)[:, None] * lda + depth[None, :]
    if B_TRANSPOSED:
        pb = b + depth[:, None] + (cols % n)[None, :] * ldb
    else:
        pb = b + depth[:, None] * ldb + (cols % n)[None, :]
    acc = tl.zeros((BM, BN), tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32)
    for done in range(0, k, BK):
        ta = tl.load(pa, mask=depth[None, :] < k - done, other=0.0)
        tb = tl.load(pb, mask=depth[:, None] < k - done, other=0.0)
        acc = tl.dot(ta, tb, acc, out_dtype=acc.dtype)
        pa += BK
        pb += BK if B_TRANSPOSED else BK * ldb
    inside = (rows[:, None] < m) & (cols[None, :] < n)
    tl.store(c + rows[:, None] * ldc + cols[None, :], acc, mask=inside)


def variant(
    src: str,
    dst: str,
    tile: tuple[int, int, int],
    transposed: bool = False,
    hints: str = "DS",
    **options: int,
) -> Module:
    types = f"*{src}:{hints} *{src}:{hints} *{dst}:{hints} " + "i32:D " * 6
    return Module(
        matmul, types, dict(zip(("BM", "BN", "BK"), tile, strict=True), B_TRANSPOSED=transposed), options
    )


MODULES = {
    "matmul_f16_64x64x32": variant("fp16", "fp16", (64, 64, 32)),
    "matmul_f16_128x128x64": variant("fp16", "fp16", (128, 128, 64), hints="D"),
    "matmul_f16_256x256x64": variant("fp16", "fp16", (256, 256, 64), True, num_warps=8),
    "matmul_bf16_128x256x32_occ2": variant("bf16", "bf16", (128, 256, 32), waves_per_eu=2),
    "matmul_i8_128x128x64": variant("i8", "i32", (128, 128, 64), True),
    "matmul_f8_32x64x32": variant("fp8e4b8", "fp16", (32, 64, 32), True),
    "matmul_f32_64x64x16": variant("fp32", "fp32", (64, 64, 16)),
}
