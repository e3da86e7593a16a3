"""The shaders that are embedded in llama.cpp's Vulkan library."""

import struct
from collections.abc import Iterator

from harness.common.packages import conda
from harness.common.process import run, run_binary
from harness.corpus.shaders import rows

LLAMA_PACKAGE = "llama.cpp=9222=cpu_mkl_h261e0c4_0"

# Matrix tiles: threads, BM, BN, BK, WM, WN, WMITER, TM, TN, TK, subgroup size.
SMALL = "32 32 32 16 32 32 2 2 2 1 32"
MEDIUM = "128 64 64 16 32 32 2 4 2 1 32"
LARGE = "128 128 128 16 64 64 2 4 4 1 32"
MEDIUM_QUANT = "128 64 64 32 32 32 2 4 2 1 32"
LARGE_QUANT = "128 128 128 32 64 64 2 4 4 1 32"

# One module a line: the embedded shader, an optional ".variant", then its constants from id 0 up.
GGML = f"""
matmul_f32_f32_fp32.small {SMALL}
matmul_f32_f32_aligned_fp32.large {LARGE}
matmul_f16_aligned.medium {MEDIUM}
matmul_f16_f32_f16acc.large {LARGE}
matmul_bf16.medium {MEDIUM}
matmul_q4_0_f32_aligned.medium {MEDIUM_QUANT}
matmul_q6_k_f32_f16acc.medium {MEDIUM_QUANT}
matmul_iq2_xs_f32_aligned.large {LARGE_QUANT}
matmul_id_subgroup_q5_k_f32_aligned.medium {MEDIUM_QUANT}
matmul_q8_0_q8_1.medium 128 64 64 32 32 32 2 2 2 1 32
matmul_q4_k_q8_1.medium 128 64 64 32 32 32 1 2 2 1 32
split_k_reduce
mul_mat_vec_f16_f32_f32 32 2 1
mul_mat_vec_q4_0_f32_f32 32 2 1
mul_mat_vec_q8_0_f16_f32_subgroup.cols4 128 1 4
mul_mat_vec_q2_k_f32_f32 32 2 1
mul_mat_vec_q4_k_f32_f32_subgroup_no_shmem 32 2 1
mul_mat_vec_q5_k_f32_f32.cols4 32 2 4
mul_mat_vec_q6_k_f32_f32 32 2 1
mul_mat_vec_iq1_m_f32_f32 32 4 1
mul_mat_vec_iq3_s_f32_f32 32 4 1
mul_mat_vec_id_mxfp4_f32_f32 32 4
mul_mat_vec_q5_1_q8_1_f32_subgroup 32 1 1
mul_mat_vec_q3_k_q8_1_f32 32 1 1
mul_mat_vec_p021_f16_f32_subgroup_add 32 4
mul_mat_vec_nc_f16_f32
flash_attn_f32_f16.decode128 128 1 64 128 128 0 8 1 32 0 2 0 1 1 2 2
flash_attn_f32_f16_f16acc.prefill64 128 8 32 64 64 1 8 4 32 0 3 0 1 1 2 2
flash_attn_f32_f16_fp32.q8_0 128 4 32 128 128 0 8 4 32 0 6 0 8 8 34 34
fa_mask_opt 128 4 8 32
fa_split_k_reduce 32
dequant_q4_0
dequant_q3_k
dequant_q5_k
dequant_iq2_xxs
dequant_iq4_xs
dequant_nvfp4
get_rows_q5_1_f32
get_rows_iq3_xxs
cpy_f32_iq4_nl
cpy_f32_bf16
cpy_transpose_16
contig_cpy_f32_f16
set_rows_q8_0_i64 1
quantize_q8_1_x4 32
add_f32_f32_f32 0
div_f16_f32_f16 1
multi_add_f32 4
concat_f32
pad_f32
repeat_back_f32
gelu_erf_f32
geglu_f16
swiglu_oai_f32
softplus_f32
xielu_f32
sin_f32
round_f32
norm_f32
group_norm_f32
rms_norm_f32 0 1
rms_norm_back_f32
rms_norm_mul_rope_f32_f16 0 1
soft_max_f32_f16 32
soft_max_back_f32 32
soft_max_large2_f32 128 4
rope_neox_f32
rope_multi_f16
timestep_embedding_f32
sum_rows_f32 32
cumsum_f32 256 32 4
argmax_f32 32
argsort_f32 256 8
argsort_large_f32 256 2
topk_nary_search_f32 256 32 5
topk_moe_f32 32 128 0
count_equal_i32 32
im2col_f32_f16_bda 32
im2col_3d_f32 512
conv2d_f32_unroll.3x3 256 128 16 128 8 0 4 1 1 1 1 1 1 3 3
conv_transpose_2d_f16_f32.4x4 256 64 32 32 4 0 4 2 2 0 0 1 1 4 4
conv2d_dw_whcn_f32
conv_transpose_1d_f32
pool2d_f32
upscale_f32.bicubic 2
rwkv_wkv7_f32
ssm_conv_f32 32 16
ssm_scan_subgroup_f32 128 32
gated_delta_net_f32 128 0 32 8
solve_tri_f32 32 64 32 32 128
opt_step_adamw_f32
"""


def freeze(module: bytes, constants: dict[int, int]) -> bytes:
    """Give the 32-bit and boolean specialisation constants these values, by SpecId."""
    op_decorate, spec_id, op_true, op_false, op_scalar = 71, 1, 48, 49, 50
    words = list(struct.unpack(f"<{len(module) // 4}I", module))
    values: dict[int, int] = {}  # by result id
    at = 5
    while at < len(words):
        size, op = divmod(words[at], 1 << 16)
        if op == op_decorate and words[at + 2] == spec_id and words[at + 3] in constants:
            values[words[at + 1]] = constants[words[at + 3]]
        elif op == op_scalar and words[at + 2] in values:
            words[at + 3] = values[words[at + 2]]
        elif op in (op_true, op_false) and words[at + 2] in values:
            words[at] = size << 16 | (op_true if values[words[at + 2]] else op_false)
        at += size
    spirv_opt = ["spirv-opt", "--freeze-spec-const", "--fold-spec-const-op-composite", "-", "-o", "-"]
    return run_binary(*spirv_opt, stdin=struct.pack(f"<{len(words)}I", *words))


def shaders() -> Iterator[tuple[str, bytes]]:
    library = conda(LLAMA_PACKAGE) / "lib/libggml-vulkan.so"
    image = library.read_bytes()  # Its read-only data lies at file offsets equal to its addresses.
    symbols = map(str.split, run("nm", "-D", "--defined-only", library).splitlines())
    address = {name: int(value, 16) for value, _, name in symbols}
    for name, constants in rows(GGML):
        shader = name.partition(".")[0]
        start = address[f"{shader}_data"]
        (size,) = struct.unpack_from("<Q", image, address[f"{shader}_len"])
        yield name, freeze(image[start : start + size], dict(enumerate(map(int, constants.split()))))
