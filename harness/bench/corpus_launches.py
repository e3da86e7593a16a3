"""The kernels of the corpus that run-time runs, and their inputs."""

from pathlib import Path

import numpy as np

from harness.common.code_object import read_kernels
from harness.common.launch import Buffer, Launch
from harness.reference.applications.inputs import find_recipe, make_launch, plant_digest
from harness.reference.triton import cases

# SUITE/MODULE:KERNEL. Their inputs are those of compare-corpus, but for the integers given here.
OPENCL: dict[str, list[int] | None] = {
    "clblast/sgemm:Xgemm": [128, 128, 256, 0, 0],
    "clblast/dgemm:Xgemm": [128, 128, 256, 0, 0],
    "clblast/hgemm:Xgemm": [128, 128, 64, 0, 0],
    "clblast/sgemm-direct:XgemmDirectNN": None,
    "clblast/zgemv:Xgemv": None,
    "clblast/sreduce:Xdot": None,
    "clblast/sreduce:Xamax": None,
    "hashcat/md5-mask:m00000_s04": None,
    "hashcat/sha256-mask:m01400_m04": None,
    "hashcat/sha512-mask:m01700_s04": None,
    "hashcat/sha3-mask:m17400_s04": None,
    "hashcat/md5crypt:m00500_loop": None,
    "darktable/atrous:eaw_decompose": None,
    "darktable/blurs:convolve": [23, 21, 3],
    "darktable/gaussian:gaussian_column_4c": None,
    "darktable/nlmeans:nlmeans_dist": None,
    "darktable/filmic:filmicrgb_chroma": None,
}
TRITON_MODULES = (
    "matmul_f16_64x64x32",
    "matmul_f16_128x128x64",
    "matmul_f16_256x256x64",
    "matmul_bf16_128x256x32_occ2",
    "matmul_i8_128x128x64",
    "matmul_f32_64x64x16",
    "attn_fwd_f16_d64_64x32",
    "attn_fwd_f16_d128_128x64_hint",
    "attn_fwd_bf16_d128_128x128",
    "attn_bwd_f16_d64_64x32",
    "softmax",
    "layer_norm_fwd",
    "cumsum",
    "gelu_dropout",
)
MATMUL_STEPS = 12


def soft_image(image: Buffer) -> Buffer:
    """As corpus/soft_images.cl lays it out."""
    height, width, channels = image.data.shape
    header = np.array([width, height, channels, 0], np.int32).view(image.data.dtype)
    return Buffer(np.concatenate([header, image.data.ravel()]), undefined_channels=image.undefined_channels)


def opencl_launch(name: str, work: Path, code: Path) -> Launch:
    """`code` is llc's."""
    kernel = read_kernels(code)[name.partition(":")[2]]
    soft = [index for index, keys in enumerate(kernel.arguments) if "soft_image" in keys["type_name"]]
    for index in soft:
        kernel.arguments[index].update(type_name="image2d_t", value_kind="image")
    recipe = find_recipe(name)
    if OPENCL.get(name):
        recipe["integers"] = OPENCL[name]
    launch = make_launch(kernel, recipe, 0)
    if recipe.get("digest_words"):
        plant_digest(code, launch, recipe["digest_words"], work)
    for index in soft:
        launch.arguments[index] = soft_image(launch.buffers()[index])
    return launch


def whole_tile(generator: np.random.Generator, name: str) -> cases.Case:
    """One tile of a product, deep enough for the loop to count most."""
    product = cases.Product(name)
    m, n, k = product.rows, product.columns, MATMUL_STEPS * product.depth
    a, b = cases.random(generator, product.kind, m, k), cases.random(generator, product.kind, k, n)
    c = cases.result(product.result_kind, np.zeros((m, n)))
    return cases.Case((1, 1), [a, b, c, m, n, k, k, k if product.transposes_b else n, n])


def triton_launch(name: str, code: Path) -> Launch:
    case = whole_tile(np.random.default_rng(1), name) if name.startswith("matmul") else cases.case_for(name)
    return case.launch(code)
