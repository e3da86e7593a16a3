"""The launches of kernels.cl, which are the same on every processor."""

import numpy as np

from harness.kernels.recipes import F32, Contents, Input, OpenCl, listed, random


def floats(count: int) -> Contents:
    return random("f32", count)


def words(count: int, end: int = 2**32) -> Contents:
    return random("u32", count, 0, end)


def pixels(count: int) -> Contents:
    return random("u8", count, 0, 256)


def rising(count: int, step_end: int, seed: int) -> Contents:
    return listed("u32", *np.random.RandomState(seed).randint(0, step_end, count).cumsum().tolist())


def launch(kernel: str, grid: tuple[int, ...], group: tuple[int, ...], *arguments: Input) -> OpenCl:
    return OpenCl(kernel, "", grid, arguments, F32, group)


LAUNCHES = [
    launch("sgemm_tiled", (1, 1), (16, 16), floats(8192), floats(8192), floats(4096), 64, 128),
    launch(
        "quantized_gemv", (2,), (64,), words(4096), random("f16", 4096), floats(256), floats(128), 128, 32
    ),
    launch(
        "sparse_gemv",
        (4,),
        (64,),
        rising(257, 24, 1),
        words(6400, 4096),
        floats(6400),
        floats(4096),
        floats(256),
    ),
    launch("transpose", (2, 2), (32, 8), floats(4096), floats(4096), 64),
    launch("attention", (1,), (64,), floats(1024), floats(512), floats(512), floats(1024), 32),
    launch("sum", (2,), (256,), floats(32768), floats(2), 4096),
    launch("prefix_sum", (2,), (256,), words(2048), words(2048)),
    launch("byte_histogram", (2,), (256,), words(8192), words(256, 9), 4096),
    launch("bitonic_sort", (2,), (256,), words(1024)),
    launch("merge", (4,), (64,), rising(1024, 20, 1), rising(1024, 20, 2), words(2048), 1024),
    launch("rank_sort", (4,), (64,), floats(256), floats(256), 256),
    launch("hash_lookup", (8,), (64,), words(8192, 4), words(512, 9999), words(512), 4095),
    launch("crc32", (1,), (256,), words(8192), words(256), 32, 256),
    launch("chacha20", (2,), (64,), words(16), words(2048), 128),
    launch("convolve_5x5", (2, 2), (32, 8), floats(960), floats(25), floats(960), 60, 16),
    launch("sobel", (2, 2), (32, 8), pixels(1024), pixels(1024), 64, 16),
    launch("median_3x3", (2, 2), (32, 8), words(960), words(960), 60, 16),
    launch("bilateral", (1, 2), (32, 8), floats(2048), floats(2048), 32, 16, 2),
    launch("nbody", (2,), (64,), floats(512), floats(512), 128),
    launch("mandelbrot", (2, 2), (32, 8), words(1024), 64, 200, 64),
    launch("fft_256", (2,), (128,), floats(1024)),
]
