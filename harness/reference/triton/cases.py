"""Inputs for the kernels of kernels/triton_corpus, with the results that NumPy expects."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.common.code_object import read_kernels
from harness.common.elements import STORAGE, Array, decode, encode, fail_if_any
from harness.common.launch import Argument, Buffer, Launch, grid_of

# Triton passes the size of LDS at launch and the IR does not hold it, so every kernel gets this much.
LDS_BYTES = 65536
LIMITS = {"f32": 1e-5, "f16": 2e-3, "bf16": 1.6e-2, "i32": 0.0}
POISON = 0x7B  # fills results, so that a missing store shows


@dataclass(kw_only=True)
class Result(Buffer):
    expected: Array
    limit: float


def given(kind: str, values: Array) -> Buffer:
    return Buffer(encode(values, kind), kind)


def result(kind: str, expected: Array, start: int = POISON) -> Result:
    raw = np.full(expected.size * np.dtype(STORAGE[kind]).itemsize, start, np.uint8)
    return Result(
        raw.view(STORAGE[kind]).reshape(expected.shape), kind, expected=expected, limit=LIMITS[kind]
    )


def random(generator: np.random.Generator, kind: str, *shape: int) -> Buffer:
    if kind == "i8":
        return given(kind, generator.integers(-128, 128, shape))
    if kind == "f8":  # below 4, and never NaN
        codes = generator.integers(1, 0x50, shape) | generator.integers(0, 2, shape) << 7
        return Buffer(codes.astype(np.uint8), "e4m3fnuz")
    return given(kind, generator.standard_normal(shape))


@dataclass
class Case:
    groups: tuple[int, int]
    arguments: list[Argument]

    def launch(self, code: Path) -> Launch:
        (kernel,) = read_kernels(code).values()
        group = [kernel.number("max_flat_workgroup_size"), 1]
        # Two unused scratch pointers follow the kernel's own arguments.
        arguments = [*self.arguments, "null", "null"]
        return Launch(kernel.name, grid_of(self.groups, group), group, arguments, LDS_BYTES)

    def judge(self, results: Mapping[int, Array], ir: str) -> float:
        """Takes the buffers that the kernel with this IR left. Gives the largest error over its limit."""
        worst = 0.0
        for index, buffer in enumerate(self.arguments):
            if not isinstance(buffer, Result):
                continue
            got, wanted = decode(results[index], buffer.element).ravel(), buffer.expected.ravel()
            # gfx942's products of f32 keep the fraction of an f16.
            limit = LIMITS["f16"] if ".xf32(" in ir else buffer.limit
            errors, allowed = np.abs(got - wanted), limit * np.abs(wanted).max()
            fail_if_any(~(errors <= allowed), f"argument {index}", got, wanted)
            worst = max(worst, errors.max() / allowed if allowed else 0.0)
        return worst


class Product:
    """What the name of a matrix product says of it."""

    def __init__(self, name: str) -> None:
        self.kind, tile = name.split("_")[1:3]
        self.rows, self.columns, self.depth = map(int, tile.split("x"))
        self.result_kind = {"i8": "i32", "f8": "f16"}.get(self.kind, self.kind)
        self.transposes_b = self.kind in ("i8", "f8") or tile == "256x256x64"


def matmul(generator: np.random.Generator, name: str) -> Case:
    product = Product(name)
    m, n, k = product.rows + 16, product.columns - 16, 2 * product.depth + 16
    a, b = random(generator, product.kind, m, k), random(generator, product.kind, k, n)
    c = result(product.result_kind, a.values @ b.values)
    if product.transposes_b:
        b.data = b.data.T.copy()
    return Case((2, 1), [a, b, c, m, n, k, k, b.data.shape[1], n])


class Attention:
    """Causal attention over two tiles, with what both directions need of it."""

    def __init__(self, generator: np.random.Generator, name: str) -> None:
        self.kind, head, tile = name.split("_")[2:5]
        width, self.length = int(head[1:]), 2 * int(tile.split("x")[0])
        self.heads = 2 if width == 64 else 1
        self.scale = width**-0.5
        self.q, self.k, self.v = (random(generator, self.kind, self.heads, self.length, width) for _ in "qkv")
        scores = self.q.values @ self.k.values.swapaxes(1, 2) * self.scale
        weights = np.exp(scores) * np.tri(self.length)
        self.log_sums = np.log2(weights.sum(2))
        self.weights = weights / weights.sum(2, keepdims=True)
        self.out = self.weights @ self.v.values

    def case(self, *tensors: Buffer) -> Case:
        return Case((2, self.heads), [self.q, self.k, self.v, *tensors, self.length, self.scale])


def attention_forward(generator: np.random.Generator, name: str) -> Case:
    attention = Attention(generator, name)
    return attention.case(result(attention.kind, attention.out), result("f32", attention.log_sums))


def attention_backward(generator: np.random.Generator, name: str) -> Case:
    attention = Attention(generator, name)
    dout = random(generator, attention.kind, *attention.out.shape)
    delta = (attention.out * dout.values).sum(2)
    dscores = (
        attention.weights
        * (dout.values @ attention.v.values.swapaxes(1, 2) - delta[..., None])
        * attention.scale
    )
    dq, dk = dscores @ attention.k.values, dscores.swapaxes(1, 2) @ attention.q.values
    dv = attention.weights.swapaxes(1, 2) @ dout.values
    gradients = [result(attention.kind, expected) for expected in (dq, dk, dv)]
    return attention.case(dout, *gradients, given("f32", attention.log_sums), given("f32", delta))


def softmax(generator: np.random.Generator, _name: str) -> Case:
    rows, columns = 7, 3008
    x = random(generator, "f16", rows, columns)
    powers = np.exp(x.values)
    return Case((2, 1), [x, result("f16", powers / powers.sum(1, keepdims=True)), rows, columns, columns])


def normalize(x: Array, epsilon: float = 1e-5) -> tuple[Array, Array, Array]:
    means, rstds = x.mean(1), (x.var(1) + epsilon) ** -0.5
    return (x - means[:, None]) * rstds[:, None], means, rstds


def layer_norm_forward(generator: np.random.Generator, _name: str) -> Case:
    rows, columns, epsilon = 3, 3008, 1e-5
    x, gain, bias = (random(generator, "bf16", count, columns) for count in (rows, 1, 1))
    unit, means, rstds = normalize(x.values, epsilon)
    out = result("bf16", unit * gain.values + bias.values)
    return Case((rows, 1), [x, gain, bias, out, result("f32", means), result("f32", rstds), columns, epsilon])


def layer_norm_backward(generator: np.random.Generator, _name: str) -> Case:
    groups, rows, columns = 64, 66, 2064
    x, dy, gain = (random(generator, "f16", count, columns) for count in (rows, rows, 1))
    unit, means, rstds = normalize(x.values)
    scaled = dy.values * gain.values
    along, shift = (unit * scaled).mean(1, keepdims=True), scaled.mean(1, keepdims=True)
    dx = result("f16", (scaled - unit * along - shift) * rstds[:, None])
    partial_sums = [
        result("f32", np.array([terms[group::groups].sum(0) for group in range(groups)]), start=0)
        for terms in (dy.values * unit, dy.values)
    ]
    locks = result("i32", np.zeros(groups), start=0)
    return Case(
        (rows, 1), [x, dy, gain, given("f32", means), given("f32", rstds), dx, *partial_sums, locks, columns]
    )


def vector_add(generator: np.random.Generator, _name: str) -> Case:
    x, y = (random(generator, "f32", 1040) for _ in "xy")
    return Case((2, 1), [x, y, result("f32", x.values + y.values), 1040])


def cumsum(generator: np.random.Generator, _name: str) -> Case:
    x = random(generator, "f32", 2, 4501)
    return Case((2, 1), [x, result("f32", x.values.cumsum(1)), 4501])


def histogram(generator: np.random.Generator, _name: str) -> Case:
    """The weights are small integers, so their sums do not depend on the order of the atomics."""
    keys, weights = generator.integers(0, 1000, 1504), generator.integers(-9, 10, 1504)
    counts, sums = np.bincount(keys % 256, minlength=256), np.bincount(keys % 256, weights, 256)
    wanted = [("i32", counts), ("f32", sums), ("f16", sums), ("f32", weights.max(keepdims=True))]
    results = [result(kind, expected, start=0) for kind, expected in wanted]
    return Case((2, 1), [given("i32", keys), given("f32", weights), *results, 1504])


def gelu_dropout(generator: np.random.Generator, _name: str) -> Case:
    """A probability of -1 drops nothing and halves everything."""
    x = random(generator, "bf16", 2064)
    gelu = 0.5 * x.values * (1 + np.vectorize(math.erf)(x.values / 2**0.5))
    return Case((2, 1), [x, result("bf16", gelu / 2), 2064, -1.0, 7])


def gather(generator: np.random.Generator, _name: str) -> Case:
    table, index = random(generator, "f32", 100), generator.integers(0, 100, 300)
    return Case((2, 1), [table, given("i64", index), result("f32", table.values[index]), 100, 300])


# By the start of a module's name.
CASES: dict[str, Callable[[np.random.Generator, str], Case]] = {
    "vector_add": vector_add,
    "cumsum": cumsum,
    "histogram": histogram,
    "gelu_dropout": gelu_dropout,
    "gather": gather,
    "matmul": matmul,
    "attn_fwd": attention_forward,
    "attn_bwd": attention_backward,
    "softmax": softmax,
    "layer_norm_fwd": layer_norm_forward,
    "layer_norm_bwd": layer_norm_backward,
}


def has_case(name: str) -> bool:
    return name.startswith(tuple(CASES))


def case_for(name: str) -> Case:
    make = next(make for start, make in CASES.items() if name.startswith(start))
    return make(np.random.default_rng(1), name)
