"""Image intrinsics, against llc's code and against OpenCL's rules for addressing and filtering."""

import itertools
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from builds import LANES, Argument, Array, Builds, expect

RANDOM = np.random.default_rng(1)
# Each lane has a row of words: its operands, then its results.
OPERANDS, WORDS = 12, 16
SHAPES = {"1d": (7,), "2d": (5, 70), "3d": (3, 4, 5), "1darray": (3, 6), "2darray": (3, 4, 5)}
DESCRIPTOR = "ptr addrspace(4)"
FLOAT4 = "<4 x float>"
METADATA = '!0 = !{!"int*", !"image2d_t", !"image2d_t", !"sampler_t", !"sampler_t"}\n'


def kernel(name: str, result: str, call: str, types: Sequence[str], diverges: bool = False) -> str:
    """`call` has a `{}` for each of `types`. If it diverges, lanes choose between two images and samplers."""
    pointers = ", ".join(f"{DESCRIPTOR} %{word}" for word in ("i0", "i1", "s0", "s1"))
    lines = [
        f"define amdgpu_kernel void @{name}(ptr addrspace(1) %io, {pointers}) !kernel_arg_base_type !0 {{",
        "%id = call i32 @llvm.amdgcn.workitem.id.x()",
        f"%row = getelementptr [{WORDS} x i32], ptr addrspace(1) %io, i32 %id",
    ]
    for word, bit, width in (("i", 1, 8), ("s", 2, 4)):
        lines += [
            f"%{word}bit = and i32 %id, {bit if diverges else 0}",
            f"%{word}odd = icmp ne i32 %{word}bit, 0",
            f"%{word}at = select i1 %{word}odd, {DESCRIPTOR} %{word}1, {DESCRIPTOR} %{word}0",
            f"%{word} = load <{width} x i32>, {DESCRIPTOR} %{word}{'at' if diverges else '0'}",
        ]
    word_index = 0
    for index, each in enumerate(types):
        lines += [
            f"%p{index} = getelementptr i32, ptr addrspace(1) %row, i32 {word_index}",
            f"%a{index} = load {each}, ptr addrspace(1) %p{index}, align 4",
        ]
        word_index += 4 if each.startswith("<") else 2 if each == "i64" else 1
    text = "llvm.amdgcn.image." + call.format(*(f"{each} %a{index}" for index, each in enumerate(types)))
    text = text.replace("IMAGE", "<8 x i32> %i").replace("SAMPLER", "<4 x i32> %s, i1 false")
    if result == "void":
        lines.append(f"call void @{text}")
    else:
        lines += [
            f"%r = call {result} @{text}",
            f"%out = getelementptr i32, ptr addrspace(1) %row, i32 {OPERANDS}",
            f"store {result} %r, ptr addrspace(1) %out, align 4",
        ]
    return "\n".join([*lines, "ret void", "}\n"])


def read(name: str, intrinsic: str, types: Sequence[str], result: str = FLOAT4, mask: int = 15) -> str:
    sampler = ", SAMPLER" if intrinsic.startswith(("sample", "gather", "getlod")) else ""
    call = f"{intrinsic}(i32 {mask}, {'{}, ' * len(types)}IMAGE{sampler}, i32 0, i32 0)"
    return kernel(name, result, call, types, name.startswith("divergent"))


def write(name: str, intrinsic: str, types: Sequence[str], mask: int = 15) -> str:
    call = f"{intrinsic}({{}}, i32 {mask}, {'{}, ' * (len(types) - 1)}IMAGE, i32 0, i32 0)"
    return kernel(name, "void", call, types, name.startswith("divergent"))


def update(name: str, operation: str, data: str = "i32") -> str:
    types = [data] * (2 if operation == "cmpswap" else 1) + ["i32", "i32"]
    call = f"atomic.{operation}.2d({'{}, ' * len(types)}IMAGE, i32 0, i32 0)"
    return kernel(name, data, call, types, name.startswith("divergent"))


def launch(
    builds: Builds,
    name: str,
    operands: Sequence[Array],
    images: Sequence[Array],
    options: str = "",
    samplers: Sequence[str] = ("",),
) -> list[Array]:
    """Gives the lanes' results as words, and the two images. An operand has a column for each word."""
    rows = np.zeros((LANES, WORDS), np.uint32)
    words = np.column_stack([part.view(f"u{part.itemsize}").astype(np.uint32) for part in operands])
    rows[:, : words.shape[1]] = words
    arguments = [Argument("buffer:{}", rows)]
    arguments += [Argument(f"image:{{}}:{options}", image) for image in (images[0], images[-1])]
    arguments += [Argument(f"sampler:{state}") for state in (samplers[0], samplers[-1])]
    rows, *after = builds.run(name, arguments)
    return [rows[:, OPERANDS:].copy(), *after]


def floats(*shape: int) -> Array:
    return RANDOM.random(shape, np.float32)


def texels(shape: Sequence[int], beyond: int = 0) -> list[Array]:
    """A distinct texel for each lane where there are enough, x first."""
    sizes = [size + beyond for size in shape]
    chosen = np.resize(RANDOM.permutation(np.prod(sizes)), LANES)
    return [axis.astype(np.int32) for axis in reversed(np.unravel_index(chosen, sizes))]


def positions(shape: Sequence[int]) -> list[Array]:
    """Unnormalised coordinates in and around the image, exact in the sampler's fixed point."""
    return [(RANDOM.integers(-24 * size, 40 * size, LANES) / 16).astype(np.float32) for size in shape[::-1]]


def sampled(image: Array, where: Sequence[Array], mode: str, linear: bool, is_array: bool = False) -> Array:
    choices = []
    for axis, u in enumerate(where):
        size = image.shape[len(where) - 1 - axis]
        if is_array and axis == len(where) - 1:
            choices.append([(np.clip(np.rint(u), 0, size - 1).astype(int), np.ones(LANES))])
            continue
        low = np.floor(u - 0.5 if linear else u).astype(int)
        fraction = u - 0.5 - low if linear else np.zeros(LANES)
        pair = []
        for index, weight in ((low, 1 - fraction), (low + 1, fraction)):
            folded = np.minimum(index % (2 * size), 2 * size - 1 - index % (2 * size))
            inside = {"repeat": index % size, "mirror": folded}.get(mode, np.clip(index, 0, size - 1))
            pair.append((inside, weight * (inside == index) if mode == "border" else weight))
        choices.append(pair)
    total = np.zeros((LANES, 4))
    for corner in itertools.product(*choices):
        weights = np.prod([weight for _, weight in corner], axis=0)
        total += weights[:, None] * image[tuple(index for index, _ in reversed(corner))]
    return total


def check_geometries(folder: Path) -> None:
    text = METADATA
    for dim, shape in SHAPES.items():
        count = len(shape)
        text += read(f"load{dim}", f"load.{dim}", ["i32"] * count)
        text += read(f"sample{dim}", f"sample.lz.{dim}", ["float"] * count)
        text += read(f"size{dim}", f"getresinfo.{dim}", ["i32"])
        text += write(f"store{dim}", f"store.{dim}", [FLOAT4] + ["i32"] * count)
    builds = Builds(folder, text)
    for dim, shape in SHAPES.items():
        image, where, data = floats(*shape, 4), texels(shape, beyond=1), floats(LANES, 4)
        index = tuple(reversed(where))
        padded = np.pad(image, [(0, 1)] * len(shape) + [(0, 0)])
        expect(dim, launch(builds, f"load{dim}", where, [image], dim)[0].view("f4"), padded[index])
        padded[index] = data
        written = launch(builds, f"store{dim}", [data, *where], [image], dim)[1]
        expect(dim, written, padded[tuple(slice(size) for size in shape)])
        sizes = launch(builds, f"size{dim}", [np.zeros(LANES, "i4")], [image], dim)[0]
        expect(dim, sizes[0], [*shape[::-1], 0, 0][:3] + [1])

        is_array = "array" in dim
        for mode, linear in itertools.product(("edge", "border", "repeat", "mirror"), (False, True)):
            where = positions(shape)
            wanted = sampled(image, where, mode, linear, is_array)
            state = f"{mode},{'linear' if linear else 'nearest'}"
            if mode in ("repeat", "mirror"):
                state += ",normalized"
                for axis in range(len(shape) - is_array):
                    where[axis] = where[axis] / np.float32(shape[-1 - axis])
            found = launch(builds, f"sample{dim}", where, [image], dim, [state])[0]
            expect(f"{dim} {state}", found.view("f4"), wanted, 1e-6)


def check_samples(folder: Path) -> None:
    text = read("four", "msaa.load.2dmsaa", ["i32"] * 3, mask=2) + read("face", "load.cube", ["i32"] * 3)
    builds = Builds(folder, METADATA + text)
    image, (x, y), first = floats(5, 6, 8, 4), texels((5, 6)), 4 * RANDOM.integers(0, 2, LANES, "i4")
    found = launch(builds, "four", [x, y, first], [image], "2dms")[0]
    expect("four", found.view("f4"), image.reshape(5, 6, 2, 4, 4)[y, x, first // 4, :, 1])
    cube, where = floats(6, 3, 3, 4), texels((6, 3, 3))
    expect("face", launch(builds, "face", where, [cube], "cube")[0].view("f4"), cube[tuple(reversed(where))])


def check_formats(folder: Path) -> None:
    text = read("load", "load.2d", ["i32"] * 2) + write("store", "store.2d", [FLOAT4, "i32", "i32"])
    builds = Builds(folder, METADATA + text)
    builds.names = ["llc", "best"]
    where = texels((8, 8))
    index = tuple(reversed(where))
    for code, channels in itertools.product("u1 i1 u2 i2 u4 i4 f2 f4 u1n i1n u2n i2n".split(), (1, 2, 4)):
        kind, options = np.dtype(code[:2]), "norm" * code.endswith("n")
        if kind.kind == "f":
            image = floats(8, 8, channels).astype(kind)
        else:
            most = np.iinfo(kind).max
            image = RANDOM.integers(-most * (kind.kind == "i"), most, (8, 8, channels), kind, endpoint=True)
        wanted = np.tile([0.0, 0, 0, 1], (LANES, 1))
        wanted[:, :channels] = image[index] / (most if options else 1)
        found = launch(builds, "load", where, [image], options)[0]
        expect(code, found.view("f4" if options else kind.kind + "4"), wanted, 1e-7)
        expect(code, launch(builds, "store", [found, *where], [0 * image], options)[1], image)
    for order, swizzle in {"bgra": "2103", "argb": "1230", "abgr": "3210", "intensity": "0000"}.items():
        image = floats(8, 8, len(set(swizzle)))
        found = launch(builds, "load", where, [image], order)[0]
        expect(order, found.view("f4"), image[index][:, [int(channel) for channel in swizzle]])
        expect(order, launch(builds, "store", [found, *where], [0 * image], order)[1], image)


def check_addresses(folder: Path) -> None:
    """Levels, biases and gradients cannot change a result, but they move the coordinates."""
    before = {"l": "", "b": "f", "d": "ffffff", "d.cl.o": "iffffff", "b.o": "if", "d.o": "ihhhhhh"}
    names = {"i": "i32", "f": "float", "h": "half"}
    text = METADATA
    for (form, parts), unit in itertools.product(before.items(), "fh"):
        body = unit * (3 + ("l" in form))
        types = [names[unit if form[0] == "b" and part == "f" else part] for part in parts + body]
        text += read(f"{form}.{unit}", f"sample.{form}.3d", types)
    text += read("gather", "gather4.lz.2d", ["float"] * 2, mask=4)
    text += read("masked", "load.mip.2d", ["i16"] * 3, "<2 x float>", mask=10)
    text += read("halves", "load.2d", ["i32"] * 2, "<3 x half>", mask=13)
    text += write("store_halves", "store.mip.2d", ["<4 x half>", "i16", "i16", "i16"])
    builds = Builds(folder, text)

    image, zeros = floats(3, 4, 5, 4), np.zeros(LANES, "i4")
    for (form, parts), unit in itertools.product(before.items(), "fh"):
        where = positions(image.shape[:3])
        offset = np.full(LANES, 1 | (-2 & 63) << 8, "i4")
        operands = [offset if part == "i" else zeros for part in parts] + [
            u.astype(unit.replace("h", "e")) for u in where
        ]
        if "o" in form:
            where = [where[0] + 1, where[1] - 2, where[2]]
        found = launch(builds, f"{form}.{unit}", operands, [image], "3d", ["linear"])[0]
        expect(f"{form}.{unit}", found.view("f4"), sampled(image, where, "edge", True), 1e-6)

    image, (x, y) = floats(9, 9, 4), texels((8, 8))
    found = launch(builds, "gather", [(x + 1).astype("f4"), (y + 1).astype("f4")], [image])[0]
    corners = [image[y + down, x + right, 2] for down, right in ((1, 0), (1, 1), (0, 1), (0, 0))]
    expect("gather", found.view("f4"), np.column_stack(corners))
    expect("masked", launch(builds, "masked", [x, y], [image])[0].view("f4")[:, :2], image[y, x][:, [1, 3]])
    halves = launch(builds, "halves", [x, y], [image])[0].view("f2")[:, :3]
    expect("halves", halves, image[y, x][:, [0, 2, 3]].astype("f2"))
    data = floats(LANES, 8).astype("f2")
    written = launch(builds, "store_halves", [data.view("u4"), x, y], [image])[1]
    expect("store_halves", written[y, x], data[:, :4])


def check_atomics(folder: Path) -> None:
    operations = "swap cmpswap add sub smin umin smax umax and or xor inc dec".split()
    text = "".join(update(f"{name}.{data}", name, data) for name in operations for data in ("i32", "i64"))
    builds = Builds(folder, METADATA + text)
    for name, dwords in itertools.product(operations, (1, 2)):
        image, (x, y) = RANDOM.integers(-2, 2, (8, 8, dwords), "i4"), texels((8, 8))
        data = RANDOM.integers(-2, 2, (LANES, dwords * (2 if name == "cmpswap" else 1)), "i4")
        old, after, _ = launch(builds, f"{name}.i{32 * dwords}", [data, x, y], [image])
        expect(name, old.view("i4")[:, :dwords], image[y, x])
        if name == "smax" and dwords == 1:
            expect(name, after[y, x], np.maximum(image[y, x], data))
        if name == "cmpswap":
            equal = (image[y, x] == data[:, dwords:]).all(axis=1, keepdims=True)
            expect(name, after[y, x], np.where(equal, data[:, :dwords], image[y, x]))


def check_float_atomics(folder: Path) -> None:
    """Needs gfx12."""
    operations = {"add.flt": np.add, "min.flt": np.minimum, "max.flt": np.maximum}
    builds = Builds(folder, METADATA + "".join(update(name, name, "float") for name in operations))
    for name, operation in operations.items():
        image, data, (x, y) = floats(8, 8), floats(LANES), texels((8, 8))
        old, after, _ = launch(builds, name, [data, x, y], [image])
        expect(name, old.view("f4")[:, 0], image[y, x])
        expect(name, after[y, x], operation(image[y, x], data))


def check_status(folder: Path) -> None:
    """The status follows the data, and is 0, as no fetch fails."""
    call = "load.2d(i32 3, {}, {}, IMAGE, i32 1, i32 0)"
    names = {"uniform": False, "divergent": True}
    text = "".join(kernel(name, "{<2 x float>, i32}", call, ["i32"] * 2, names[name]) for name in names)
    builds = Builds(folder, METADATA + text)
    image, (x, y) = floats(8, 8, 4), texels((8, 8))
    for name in names:
        found = launch(builds, name, [x, y], [image, image])[0]
        expect(name, found.view("f4")[:, :2], image[y, x, :2])
        assert not found[:, 2].any(), name


def check_divergence(folder: Path) -> None:
    text = read("divergent_sample", "sample.lz.2d", ["float"] * 2) + update("divergent_add", "add")
    builds = Builds(folder, METADATA + text + write("divergent_store", "store.2d", [FLOAT4, "i32", "i32"]))
    lane = np.arange(LANES)
    images, where = [floats(8, 8, 4), floats(9, 11, 4)], positions((8, 8))
    found = launch(builds, "divergent_sample", where, images, "", ["linear", "border"])[0].view("f4")
    for choice in range(4):
        wanted = sampled(images[choice & 1], where, "border" if choice & 2 else "edge", choice < 2)
        expect("sample", found[choice::4], wanted[choice::4], 1e-6)
    data, (x, y) = floats(LANES, 4), texels((8, 8))
    after = launch(builds, "divergent_store", [data, x, y], images)[1:]
    for choice in range(2):
        expect(
            "store", after[choice][y, x], np.where((lane % 2 == choice)[:, None], data, images[choice][y, x])
        )
    counts = [RANDOM.integers(0, 99, (8, 8), "i4") for _ in range(2)]
    old, *after = launch(builds, "divergent_add", [lane.astype("i4"), x, y], counts)
    expect("add", old[:, 0], np.where(lane % 2, counts[1][y, x], counts[0][y, x]))
    expect("add", after[1][y, x], counts[1][y, x] + lane * (lane % 2))


def check_forms(folder: Path) -> None:
    """Forms that are not run here must at least be llc's instruction, with its modifiers."""
    text = METADATA + read("a", "sample.c.lz.cube", ["float"] * 4, "float", 1)
    text += read("b", "sample.c.d.cl.o.2darray", ["i32"] + ["float"] * 9)
    text += read("c", "sample.c.b.cl.1d", ["float"] * 4)
    text += read("d", "gather4.c.l.2d", ["float"] * 4, "<4 x half>", 2)
    text += read("e", "load.2darraymsaa", ["i16"] * 4)
    text += read("f", "msaa.load.2dmsaa", ["i32"] * 3, mask=8)
    text += read("g", "getlod.2d", ["float"] * 2, "<2 x float>", 3)
    text += kernel("h", "float", "load.1d(i32 1, {}, IMAGE, i32 0, i32 7)", ["i32"])
    text += kernel("i", "i32", "atomic.or.1d(i32 1, {}, IMAGE, i32 0, i32 2)", ["i32"])
    builds = Builds(folder, text)
    listings = [builds.call("llvm-objdump", "-d", f"{name}.hsaco") for name in builds.names]
    forms = [re.findall(r"(image_\w+) .* (dmask:.*?) *//", listing) for listing in listings]
    assert len(forms[0]) == 9 and all(each == forms[0] for each in forms), forms


if __name__ == "__main__":
    globals()[f"check_{sys.argv[1]}"](Path(sys.argv[2]))
