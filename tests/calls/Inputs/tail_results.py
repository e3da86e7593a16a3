"""Writes what each kernel of tail.ll leaves in its buffer to KERNEL.bin."""

import numpy as np

DEPTH = 300


def mix(state, value):
    return (31 * state + value) % 2**32


def uniform(state):
    for n in range(DEPTH, 0, -1):
        state = mix(state, n) ^ 5
    return state


def parity(item):
    depth, state = DEPTH + item, 1
    for step in range(depth):
        state = state ^ 5 if step % 2 else mix(state, depth - step)
    return state ^ 5 if depth % 2 else state


def machine(item):
    state, shifts = item, False
    for _ in range(DEPTH + item):
        state = state + 100 if shifts else mix(state, 77)
        shifts = state >> 7 & 1
    return ~state


def in_memory(item):
    a, b = DEPTH, item
    for _ in range(DEPTH + item):
        a, b = b, mix(a, b)
    return b - a


for kernel in (uniform, parity, machine, in_memory):
    np.array([kernel(item) % 2**32 for item in range(200)], "u4").tofile(f"{kernel.__name__}.bin")
