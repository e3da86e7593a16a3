"""How shader-reference launches each shader of the SPIR-V corpus.

The push constants follow the layouts of llama.cpp, and of RADV's BVH builders and radix sort. Sizes are odd
where the shader allows it, so that its edge cases run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from harness.common.elements import Array

Word = int | float | str


@dataclass(frozen=True)
class Dispatch:
    buffers: str
    """A letter of FILLS in runners.py for each binding, or - for none."""
    groups: Sequence[int]
    push: Sequence[Word] = ()
    """32-bit words. A letter stands for the address of one more buffer."""
    tolerance: float = 0
    """For floats, if more than their type's is needed."""
    model: Callable[[list[Array]], None] | None = None
    """Updates the buffers in place of lavapipe, where that has narrow subgroups, crashes or is slow."""
    options: Sequence[str] = ()


def divisor(*divisors: int) -> list[int]:
    """The multiplier and shift with which llama.cpp divides by each."""
    words = []
    for value in divisors:
        shift = (value - 1).bit_length()
        words += [(1 << 32) * ((1 << shift) - value) // value + 1, shift]
    return words


def tensor(a: int, b: int, c: int = 1, d: int = 1, block: int = 1) -> list[int]:
    """Four sizes, and the strides of a dense layout."""
    return [a, b, c, d, 1, a // block, a // block * b, a // block * b * c]


def unary(source: list[int], result: list[int]) -> list[Word]:
    quotients = [word for t in (source, result) for word in divisor(t[0] * t[1] * t[2], t[0] * t[1], t[0])]
    return [int(np.prod(result[:4])), *source, *result, 0, 0.5, 1.5, *quotients]


def binary(left: list[int], right: list[int], result: list[int], mode: int = 0) -> list[Word]:
    return [int(np.prod(result[:4])), *left, *right, *result, 0, 0.01, 0.0, mode]


def plain(columns: int, rows: int = 1) -> list[Word]:
    return [columns, rows, 0.01, 0.7, 0.5, -0.25]


def product(buffers: str, tile: int, tolerance: float = 0, by_numpy: bool = False) -> Dispatch:
    m, n, k = tile + 8, 44, 512

    def model(b: list[Array]) -> None:
        b[2][: n * m] = (b[1][: n * k].reshape(n, k).astype(float) @ b[0][: m * k].reshape(m, k).T).ravel()

    push = [m, n, k, k, k, m, m * k, n * k, m * n, 0, 1, k, 1, 1, 1, 1]
    return Dispatch(buffers, (2, -(-n // tile), 1), push, tolerance, model if by_numpy else None)


ROWS, DEPTH = 7, 2816


def vector_product(
    buffers: str, rows_a_group: int, model: Callable[[list[Array]], None] | None = None
) -> Dispatch:
    push = [DEPTH, DEPTH, DEPTH, ROWS, DEPTH * ROWS, DEPTH, ROWS, 0, 0, 1, 1, 1, 1]
    return Dispatch(buffers + "fff", (-(-ROWS // rows_a_group), 1, 1), push, 1e-3, model)


def from_q8_0(buffer: Array, count: int) -> Array:
    blocks = buffer.view(np.uint8)[: count // 32 * 34].reshape(-1, 34)
    values: Array = blocks[:, :2].copy().view(np.float16).astype(float) * blocks[:, 2:].view(np.int8)
    return values.ravel()


def from_k_blocks(buffer: Array, count: int, bits: int) -> Array:
    """q4_k or q5_k: two halves, eight 6-bit scales and minima, any fifth bits, and nibbles."""
    size = 144 if bits == 4 else 176
    blocks = buffer.view(np.uint8)[: count // 256 * size].reshape(-1, size)
    units = blocks[:, :4].copy().view(np.float16).astype(float)
    first, second, rest = blocks[:, 4:8], blocks[:, 8:12], blocks[:, 12:16]
    scales = np.hstack([first & 63, rest & 15 | first >> 6 << 4]) * units[:, :1]
    minima = np.hstack([second & 63, rest >> 4 | second >> 6 << 4]) * units[:, 1:]
    nibbles = blocks[:, -128:].reshape(-1, 4, 1, 32)
    numbers = np.concatenate([nibbles & 15, nibbles >> 4], 2).reshape(-1, 8, 32)
    if bits == 5:
        numbers = numbers + 16 * (blocks[:, None, 16:48] >> np.arange(8)[:, None] & 1)
    values: Array = numbers * scales[..., None] - minima[..., None]
    return values.ravel()


def q5_k_values(b: list[Array]) -> None:
    b[1][:8192] = from_k_blocks(b[0], 8192, 5)


def q4_k_product(b: list[Array]) -> None:
    b[2][:ROWS] = from_k_blocks(b[0], ROWS * DEPTH, 4).reshape(ROWS, DEPTH) @ b[1][:DEPTH]


def q8_0_product(b: list[Array]) -> None:
    weights = from_q8_0(b[0], ROWS * DEPTH).reshape(ROWS, DEPTH)
    b[2][: 4 * ROWS] = (b[1][: 4 * DEPTH].reshape(4, DEPTH) @ weights.T).ravel()


def permuted_product(b: list[Array]) -> None:
    weights = b[0][: 5 * 2 * 260].reshape(5, 2, 260).astype(float)
    b[2][: 8 * 5] = np.einsum("rck,cgk->cgr", weights, b[1][: 8 * 260].reshape(2, 4, 260)).ravel()


def attention(queries: int, rows_a_group: int, width: int, quantized: bool, tolerance: float) -> Dispatch:
    keys = 128
    scale = 0.0005 if quantized else 0.125

    def model(b: list[Array]) -> None:
        k, v = (from_q8_0(x, keys * width) if quantized else x[: keys * width].astype(float) for x in b[1:3])
        scores = b[0][: queries * width].reshape(-1, width) @ k.reshape(-1, width).T * scale
        scores = 2 * np.tanh(scores) if quantized else scores  # That variant also has a soft cap.
        weights = np.exp(scores + b[3][: queries * keys].reshape(-1, keys))
        b[5][: queries * width] = (weights @ v.reshape(-1, width) / weights.sum(1, keepdims=True)).ravel()

    stride = width // 32 if quantized else width
    push: list[Word] = [queries, keys, 1, queries, 1, 1, 1, 1, 1, 1, 1, queries, 1, 1, width, 0, 0]
    push += [stride, 0, 0, stride, 0, 0, scale, 0.0, 2.0, 0, 1.0, 1.0, 1, keys, 1]
    return Dispatch("fhhhffz", (-(-queries // rows_a_group), 1, 1), push, tolerance, model)


def running_sums(b: list[Array]) -> None:
    b[1][: 3 * 1500] = b[0][: 3 * 1500].reshape(3, 1500).astype(float).cumsum(1).ravel()


def prefix_sums(b: list[Array]) -> None:
    """Of eight histograms, four groups take the last four."""
    counts = b[0][1024:2048].reshape(4, 256)
    counts[:] = counts.cumsum(1) - counts


def rope(mode: int) -> list[Word]:
    strides = [64, 64 * 3, 64 * 3 * 4]
    return [
        mode,
        12,
        48,
        0.5,
        1e4,
        0.5,
        1.25,
        4.0,
        20.0,
        0.68,
        1,
        8,
        8,
        4,
        4,
        0,
        0,
        0,
        64,
        3,
        4,
        *strides,
        *strides,
        0,
        0,
    ]


def convolution(kernel: int, size: int, result: int, transposed: bool) -> list[Word]:
    outputs, inputs = 20, 5
    area = kernel * kernel
    strides = [kernel, area, area * (outputs if transposed else inputs), size, size**2, size**2 * inputs]
    strides += [result, result**2, result**2 * outputs]
    return [outputs, inputs, 1, size, size, result, result, *strides, *divisor(result, result**2)]


SHAPE = tensor(37, 5, 3, 2)
SPLIT_ROWS: list[Word] = [1000, 100, 50, 0, 1.7, 0.8, 100, 500, 1000, 5, 2, 50, 250, 500, 5, 2]
ROW_SUMS: list[Word] = [1500, 3, 1, 1500, 4500, 4500, 1500, 4500, 4500, 0.5, 0, *divisor(3, 3)]
SOFT_MAX: list[Word] = [300, 3, 300, 3, 1, 1, 1, 300, 900, 900, 0.5, 2.0, 0.7, 0.8, 1, 3, 1]
BLOCKS: list[Word] = [4, 2048, 2048, 2048, 8192]
TABLE = binary(tensor(256, 8, block=256), tensor(5, 1), tensor(256, 5))

LAUNCHES = {
    "add_f32_f32_f32": Dispatch("fff", (1, 3, 1), binary(SHAPE, tensor(37, 1, 3), SHAPE)),
    "argmax_f32": Dispatch("fi", (5, 1, 1), plain(333, 5)),
    "argsort_f32": Dispatch("f-i", (1, 3, 1), [201, 256, 8, 3, 1, 0, 0, 0, 0]),
    "argsort_large_f32": Dispatch("fii", (1, 2, 1), [401, 512, 9, 2, 0, 0, 9, 0, 100]),
    "concat_f32": Dispatch("fff", (4, 1, 1), binary(SHAPE, tensor(37, 2, 3, 2), tensor(37, 7, 3, 2), 1)),
    "contig_cpy_f32_f16": Dispatch("fh", (3, 1, 1), unary(SHAPE, SHAPE)),
    "conv2d_dw_whcn_f32": Dispatch("fff", (1, 1, 1), [252, 2, 3, 7, 6, 13, 11, 3, 3, 2, 2, 1, 1, 1, 1]),
    "conv2d_f32_unroll.3x3": Dispatch("fff", (1, 2, 1), convolution(3, 13, 13, False)),
    "conv_transpose_1d_f32": Dispatch("fff", (3, 1, 1), [3, 4, 5, 150, 303, 5, 15, 150, 303, 2]),
    "conv_transpose_2d_f16_f32.4x4": Dispatch("hff", (1, 5, 1), convolution(4, 5, 12, True)),
    "count_equal_i32": Dispatch("iii", (3, 1, 1), plain(1300)),
    "cpy_f32_bf16": Dispatch("fb", (3, 1, 1), unary(SHAPE, tensor(5, 37, 2, 3))),
    "cpy_f32_iq4_nl": Dispatch("fh", (1, 1, 1), unary(tensor(64, 9), tensor(64, 9, block=32))),
    "cpy_transpose_16": Dispatch("bb", (2, 2, 1), unary([45, 37, 1, 1, 37, 1, 1665, 1665], tensor(45, 37))),
    "cumsum_f32": Dispatch("ff", (3, 1, 1), ROW_SUMS, model=running_sums),
    "dequant_iq2_xxs": Dispatch("hh", (1, 1, 1), BLOCKS),
    "dequant_iq4_xs": Dispatch("hh", (1, 1, 1), BLOCKS),
    "dequant_nvfp4": Dispatch("nh", (2, 1, 1), BLOCKS),
    "dequant_q3_k": Dispatch("hh", (1, 1, 1), BLOCKS),
    "dequant_q4_0": Dispatch("hh", (2, 1, 1), BLOCKS),
    "dequant_q5_k": Dispatch("hh", (1, 1, 1), BLOCKS, model=q5_k_values),
    "div_f16_f32_f16": Dispatch("hfh", (1, 3, 1), binary(SHAPE, SHAPE, SHAPE)),
    "fa_split_k_reduce": Dispatch("pff", (3, 2, 1), [40, 3, 1, 1, 37, 1]),
    "flash_attn_f32_f16.decode128": attention(2, 1, 128, False, 5e-3),
    "flash_attn_f32_f16_f16acc.prefill64": attention(11, 8, 64, False, 1e-2),
    "flash_attn_f32_f16_fp32.q8_0": attention(7, 4, 128, True, 1e-3),
    "geglu_f16": Dispatch("hhh", (2, 1, 1), SPLIT_ROWS),
    "gelu_erf_f32": Dispatch("ff", (2, 1, 1), plain(777)),
    "get_rows_iq3_xxs": Dispatch("hih", (1, 5, 1), TABLE),
    "get_rows_q5_1_f32": Dispatch(
        "hif", (1, 5, 1), binary(tensor(256, 8, block=32), tensor(5, 1), tensor(256, 5))
    ),
    "group_norm_f32": Dispatch("ff", (2, 1, 1), plain(777)),
    "im2col_3d_f32": Dispatch(
        "ff",
        (1, 4, 12),
        [
            0,
            0,
            1,
            6,
            30,
            120,
            1,
            1,
            1,
            0,
            0,
            0,
            1,
            1,
            1,
            6,
            5,
            4,
            2,
            3,
            4,
            12,
            6,
            24,
            12,
            12,
            1152,
            384,
            96,
            0,
        ],
    ),
    "im2col_f32_f16_bda": Dispatch(
        "f", (1, 7, 1), ["h", 189, 63, 3, 9, 7, 9, 7, 3, 3, 7, 27, 1, 1, 1, 1, 1, 1, 3]
    ),
    "matmul_bf16.medium": product("bbf", 64),
    "matmul_f16_aligned.medium": product("hhf", 64),
    "matmul_f16_f32_f16acc.large": product("hff", 128, 3e-2, by_numpy=True),
    "matmul_f32_f32_aligned_fp32.large": product("fff", 128, by_numpy=True),
    "matmul_f32_f32_fp32.small": product("fff", 32, by_numpy=True),
    "matmul_iq2_xs_f32_aligned.large": product("hff", 128, 3e-3),
    "matmul_q4_0_f32_aligned.medium": product("hff", 64, 3e-3),
    "matmul_q4_k_q8_1.medium": product("hhf", 64, 3e-3),
    "matmul_q6_k_f32_f16acc.medium": product("sff", 64, 3e-2),
    "matmul_q8_0_q8_1.medium": product("hhf", 64, 3e-3),
    "mul_mat_vec_f16_f32_f32": vector_product("hf", 2),
    "mul_mat_vec_id_mxfp4_f32_f32": Dispatch(
        "effffi", (2, 2, 1), [DEPTH, DEPTH, DEPTH, ROWS, DEPTH * ROWS, DEPTH, ROWS, 0, 2, 1, 0, 2]
    ),
    "mul_mat_vec_iq1_m_f32_f32": vector_product("hf", 4),
    "mul_mat_vec_iq3_s_f32_f32": vector_product("hf", 4),
    "mul_mat_vec_nc_f16_f32": Dispatch("hffff", (1, 5, 4), [300, 5, 304, 1520, 300, 2, 4, 0, 0, 0, 0, 0, 1]),
    "mul_mat_vec_p021_f16_f32_subgroup_add": Dispatch(
        "hffff", (1, 5, 2), [260, 5, 2, 8, 0, 0, 0], model=permuted_product
    ),
    "mul_mat_vec_q2_k_f32_f32": vector_product("hf", 2),
    "mul_mat_vec_q3_k_q8_1_f32": vector_product("hh", 1),
    "mul_mat_vec_q4_0_f32_f32": vector_product("hf", 2),
    "mul_mat_vec_q4_k_f32_f32_subgroup_no_shmem": vector_product("hf", 2, q4_k_product),
    "mul_mat_vec_q5_k_f32_f32.cols4": vector_product("hf", 2),
    "mul_mat_vec_q6_k_f32_f32": vector_product("hf", 2),
    "mul_mat_vec_q8_0_f16_f32_subgroup.cols4": vector_product("hh", 1, q8_0_product),
    "multi_add_f32": Dispatch("f" * 12, (1, 3, 1), [*SHAPE[:4], *SHAPE[4:] * 12, 0]),
    "norm_f32": Dispatch("ff", (3, 1, 1), plain(777)),
    "opt_step_adamw_f32": Dispatch("fffpp", (2, 1, 1), plain(777)),
    "pad_f32": Dispatch("ff", (4, 1, 1), [1680, *SHAPE, *tensor(40, 7, 3, 2), 0, 1, 1, 2, 2, 0, 0, 0, 0, 0]),
    "pool2d_f32": Dispatch("ff", (1, 1, 1), [13, 11, 7, 6, 3, 252, 1, 3, 3, 2, 2, 1, 1]),
    "quantize_q8_1_x4": Dispatch("fh", (4, 1, 1), [1024, 8]),
    "repeat_back_f32": Dispatch("ff", (1, 1, 1), unary(tensor(36, 6, 3, 2), tensor(12, 3, 3))),
    "rms_norm_back_f32": Dispatch("fff", (3, 1, 1), plain(777)),
    "rms_norm_f32": Dispatch("fff", (3, 1, 1), binary(tensor(1500, 3), tensor(1500, 1), tensor(1500, 3))),
    "rms_norm_mul_rope_f32_f16": Dispatch(
        "ff-iphz", (3, 4, 1), [*binary(tensor(64, 3, 4), tensor(64, 1), tensor(64, 3, 4)), *rope(2)]
    ),
    "rope_multi_f16": Dispatch("hiphz", (12, 1, 1), rope(8)),
    "rope_neox_f32": Dispatch("fipfz", (12, 1, 1), rope(2)),
    "round_f32": Dispatch("ff", (2, 1, 1), plain(777)),
    "rwkv_wkv7_f32": Dispatch("f" * 8, (2, 1, 1), [1, 3, 128, 2]),
    "set_rows_q8_0_i64": Dispatch(
        "fzh", (1, 1, 1), binary(tensor(256, 1), tensor(1, 1), tensor(256, 1, block=32))
    ),
    "sin_f32": Dispatch("ff", (3, 1, 1), unary(SHAPE, SHAPE)),
    "soft_max_back_f32": Dispatch("fff", (3, 1, 1), plain(777, 3)),
    "soft_max_f32_f16": Dispatch("fhff", (3, 1, 1), SOFT_MAX),
    "soft_max_large2_f32": Dispatch("ffffff", (1, 3, 1), SOFT_MAX),
    "softplus_f32": Dispatch("ff", (2, 1, 1), plain(777)),
    "solve_tri_f32": Dispatch("pff", (1, 1, 1), binary(tensor(64, 64), tensor(32, 64), tensor(32, 64)), 1e-2),
    "split_k_reduce": Dispatch("ff", (2, 1, 1), [1333, 3]),
    "ssm_conv_f32": Dispatch("ffff", (2, 1, 2), [40, 1600, 16, 4, 160, 1120, 4, 10, 40, 7, 2]),
    "sum_rows_f32": Dispatch("ff", (3, 1, 1), ROW_SUMS),
    "swiglu_oai_f32": Dispatch("fff", (2, 1, 1), SPLIT_ROWS),
    "timestep_embedding_f32": Dispatch("ff", (1, 3, 1), [102, 101, 10000]),
    "upscale_f32.bicubic": Dispatch(
        "ff", (2, 1, 1), [1014, 0, 0, 13, 6, 1, 13, 78, 234, 26, 13, 3, 1, 2.0, 2.17, 1.0, 1.0, 0.5]
    ),
    "xielu_f32": Dispatch("ff", (2, 1, 1), plain(777)),
    "bvh_convert_leaf": Dispatch("", (2, 1, 1), ["f", "f", 0]),
    "bvh_lbvh": Dispatch("", (1, 1, 1), ["f", "i", "i", 65536, 101]),
    "bvh_morton": Dispatch("", (2, 1, 1), ["p", "x", "i"]),
    "radix_histogram": Dispatch("", (2, 1, 1), ["z", "b", 4]),
    "radix_prefix": Dispatch("", (4, 1, 1), ["i"], model=prefix_sums, options=["-mattr=+wavefrontsize64"]),
    "bluestein_509.pass0": Dispatch("ffff", (1, 1, 1), tolerance=1e-3),
    "c2c_2048_f16.pass0": Dispatch("hh", (1, 1, 1)),
    "c2c_360_f64.pass0": Dispatch("ddd", (1, 1, 1)),
    "c2c_4096_lut.pass0": Dispatch("fff", (1, 1, 1)),
    "c2c_512_f64.pass0": Dispatch("ddd", (1, 1, 1)),
}
for name in ("c2c_1000", "c2c_1001", "c2c_1024", "c2c_243", "c2c_64", "dct4_512"):
    LAUNCHES[f"{name}.pass0"] = Dispatch("ff", (1, 1, 1))
for name in ("c2c_1m", "dct2_256x256", "r2c_1920x1080"):
    LAUNCHES[f"{name}.pass0"] = LAUNCHES[f"{name}.pass1"] = Dispatch("FF", (1, 1, 1))
