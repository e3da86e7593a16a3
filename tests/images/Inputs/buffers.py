"""Buffer intrinsics and fat pointers, against llc's code and against what the range check must give."""

import sys
from pathlib import Path

import numpy as np
from builds import LANES, Argument, Array, Builds, expect

RANDOM = np.random.default_rng(2)
LANE = np.arange(LANES)
RESOURCE, FAT, GLOBAL = "ptr addrspace(8)", "ptr addrspace(7)", "ptr addrspace(1)"
# Raw and structured range checks. The second has four 8-bit unsigned channels.
RAW, STRUCTURED = 0x31014FAC, 0x1002EFAC
ROW, BYTES, RECORDS = 64, 8192, 1000


def kernel(name: str, result: str, body: str, stride: int = 0) -> str:
    """The body sees resources %a and %b, and %r, which is one of them in each lane. It defines %v."""
    records, flags = (50, STRUCTURED) if stride else (RECORDS, RAW)
    make = f"call {RESOURCE} @llvm.amdgcn.make.buffer.rsrc"
    make += f"({GLOBAL} %{{}}, i16 {stride}, i64 {records}, i32 {flags})"
    store = f"store {result} %v, {GLOBAL} %row" if result else ""
    body = body.replace("@.", "@llvm.amdgcn.").replace("RSRC", RESOURCE).replace("FAT", FAT)
    return f"""define amdgpu_kernel void @{name}({GLOBAL} %out, {GLOBAL} %pa, {GLOBAL} %pb, i32 %eight) {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [{ROW} x i8], {GLOBAL} %out, i32 %id
  %at = shl i32 %id, 5
  %odd = trunc i32 %id to i1
  %a = {make.format("pa")}
  %b = {make.format("pb")}
  %r = select i1 %odd, {RESOURCE} %b, {RESOURCE} %a
  {body}
  {store}
  ret void
}}
"""


def memory() -> Array:
    return RANDOM.integers(0, 256, BYTES, np.uint8)


def launch(builds: Builds, name: str, a: Array, b: Array) -> list[Array]:
    arrays = [np.zeros((LANES, ROW), np.uint8), a, b]
    return builds.run(name, [*(Argument("buffer:{}", array) for array in arrays), Argument("u32:8")])


def loaded(array: Array, offsets: Array, size: int, scalar_offsets: Array | int = 0) -> Array:
    """Each dword is in range or not on its own."""
    places = offsets[:, None] + np.arange(size)
    inside = places < RECORDS
    return array[(places + np.reshape(scalar_offsets, (-1, 1))) % BYTES] * inside


def check_widths(folder: Path) -> None:
    sizes = {"i8": 1, "half": 2, "<2 x i16>": 4, "i64": 8, "<3 x float>": 12, "<8 x half>": 16}
    text = ""
    for each, size in sizes.items():
        body = f"""%v = call {each} @.raw.ptr.buffer.load(RSRC %a, i32 %at, i32 %eight, i32 0)
          call void @.raw.ptr.buffer.store({each} %v, RSRC %b, i32 %at, i32 0, i32 3)"""
        text += kernel(f"copy{size}", each, body)
    body = "%n = call i8 @.raw.ptr.buffer.load(RSRC %a, i32 %at, i32 0, i32 0)\n%v = sext i8 %n to i32"
    builds = Builds(folder, text + kernel("signed", "i32", body))
    a, b = memory(), memory()
    for size in sizes.values():
        out, _, after = launch(builds, f"copy{size}", a, b)
        expect(f"load {size}", out[:, :size], loaded(a, 32 * LANE, size, 8))
        expect(f"store {size}", loaded(after, 32 * LANE, size), out[:, :size])
        expect(f"store {size}", after[RECORDS:], b[RECORDS:])
    expect("signed", launch(builds, "signed", a, b)[0].view("i4")[:, :1], loaded(a, 32 * LANE, 1).view("i1"))


def check_offsets(folder: Path) -> None:
    offsets = {
        "folded": ("add nuw i32 %at, 900", 32 * LANE + 900),
        "far": ("add nuw i32 %at, 4096", 32 * LANE + 4096),
        "negative": ("add i32 %at, -64", (32 * LANE - 64) % 2**32),
        "constant": ("add i32 996, 0", 0 * LANE + 996),
        "beyond": ("add i32 4100, 0", 0 * LANE + 4100),
        "masked": ("select i1 %odd, i32 %at, i32 -2147483648", np.where(LANE % 2, 32 * LANE, 2**31)),
    }
    load = "%v = call <2 x i32> @.raw.ptr.buffer.load(RSRC %a, i32 %o, i32 0, i32 0)"
    builds = Builds(
        folder, "".join(kernel(n, "<2 x i32>", f"%o = {o}\n{load}") for n, (o, _) in offsets.items())
    )
    a = memory()
    for name, (_, wanted) in offsets.items():
        expect(name, launch(builds, name, a, a)[0][:, :8], loaded(a, wanted, 8))
    assert "offen offset:900" in builds.call("llvm-objdump", "-d", "best.hsaco")


def check_structured(folder: Path) -> None:
    place = "RSRC %r, i32 %id, i32 4, i32 0"
    bodies = {
        "plain": ("i32", f"%v = call i32 @.struct.ptr.buffer.load({place}, i32 0)"),
        "both": ("i32", "%v = call i32 @.struct.ptr.buffer.load(RSRC %r, i32 %id, i32 %eight, i32 0, i32 0)"),
        "formatted": (
            "<4 x i32>",
            f"""%v = call <4 x i32> @.struct.ptr.buffer.load.format({place}, i32 0)
          call void @.struct.ptr.buffer.store.format(<4 x i32> %v, RSRC %a, i32 %id, i32 0, i32 0, i32 0)""",
        ),
        "typed": (
            "<3 x half>",
            f"""%v = call <3 x half> @.struct.ptr.tbuffer.load({place}, i32 42, i32 0)
            call void @.raw.ptr.tbuffer.store(<3 x half> %v, RSRC %a, i32 %at, i32 2048, i32 42, i32 0)""",
        ),
    }
    builds = Builds(folder, "".join(kernel(name, *rest, stride=16) for name, rest in bodies.items()))
    a, b = memory(), memory()
    records = np.where(LANE[:, None] % 2, b.reshape(-1, 16)[:LANES], a.reshape(-1, 16)[:LANES])
    records = records * (LANE < 50)[:, None]
    expect("plain", launch(builds, "plain", a, b)[0][:, :4], records[:, 4:8])
    expect("both", launch(builds, "both", a, b)[0][:, :4], records[:, 8:12])
    out, after, _ = launch(builds, "formatted", a, b)
    expect("formatted", out.view("u4")[:, :4], records[:, 4:8])
    expect("formatted", after.reshape(-1, 16)[:50, :4], records[:50, 4:8])
    expect("typed", launch(builds, "typed", a, b)[0].view("f2")[:, :3], records[:, 4:7] / 255, 1e-3)


def check_atomics(folder: Path) -> None:
    integers = "swap cmpswap add sub smin umin smax umax and or xor inc dec".split()
    cases = [(name, each) for name in integers for each in ("i32", "i64")]
    cases += [(name, "float") for name in ("fadd", "fmin", "fmax")]
    text = ""
    for name, each in cases:
        data = f"{each} %x, " + f"{each} 1, " * (name == "cmpswap")
        update = f"call {each} @.raw.ptr.buffer.atomic.{name}({data}RSRC %a, i32 %at, i32 {{}}, i32 0)"
        source = f"%p = getelementptr {each}, {GLOBAL} %pb, i32 %id\n%x = load {each}, {GLOBAL} %p\n"
        text += kernel(f"{name}.{each}", each, f"{source}%v = {update.format(0)}\n{update.format(2048)}")
    builds = Builds(folder, text)
    for name, each in cases:
        kind = {"i32": "i4", "i64": "i8", "float": "f4"}[each]
        a, b = (RANDOM.integers(-2, 3, 2048).astype(kind).view("u1") for _ in range(2))
        out, after, _ = launch(builds, f"{name}.{each}", a, b)
        size = int(kind[1])
        expect(name, out[:, :size], loaded(a, 32 * LANE, size))
        assert (after != a)[:2048].any() and (after != a)[2048:].any(), name


def check_divergence(folder: Path) -> None:
    load = "%v = call <4 x i32> @.raw.ptr.buffer.load(RSRC {}, i32 %at, i32 {}, i32 0)"
    constant = "%w = ptrtoint RSRC {} to i128\n%d = bitcast i128 %w to <4 x i32>\n"
    constant += "%v = call <8 x i32> @.s.buffer.load(<4 x i32> %d, i32 {}, i32 0)"
    bodies = {
        "resource": load.format("%r", 0),
        "offset": "%s = shl i32 %id, 2\n" + load.format("%r", "%s"),
        "in_vgprs": "%f = uitofp i32 %eight to float\n%g = fadd float %f, %f\n%s = fptosi float %g to i32\n"
        + load.format("%a", "%s"),
        "through_memory": f"store volatile RSRC %r, {GLOBAL} %row\n%m = load volatile RSRC, {GLOBAL} %row\n"
        + load.format("%m", 0),
        "looped": """br label %loop
          loop:
            %n = phi i32 [0, %entry], [%next, %loop]
            %p = phi RSRC [%a, %entry], [%q, %loop]
            %q = phi RSRC [%b, %entry], [%p, %loop]
            %next = add i32 %n, 1
            %again = icmp ult i32 %n, %id
            br i1 %again, label %loop, label %done
          done:
          """
        + load.format("%p", 0),
    }
    text = "".join(kernel(name, "<4 x i32>", body) for name, body in bodies.items())
    constants = {"scalar": ("%a", "%eight"), "near_end": ("%a", "984"), "vector": ("%r", "%at")}
    text += "".join(kernel(name, "<8 x i32>", constant.format(*rest)) for name, rest in constants.items())
    builds = Builds(folder, text)
    a, b = memory(), memory()

    def chosen(size: int, scalar_offsets: Array | int = 0) -> Array:
        even, odd = (loaded(each, 32 * LANE, size, scalar_offsets) for each in (a, b))
        return np.where(LANE[:, None] % 2, odd, even)

    wanted = dict.fromkeys(("resource", "through_memory", "looped"), chosen(16))
    wanted |= {"offset": chosen(16, 4 * LANE), "in_vgprs": loaded(a, 32 * LANE, 16, 16), "vector": chosen(32)}
    wanted |= {"scalar": loaded(a, 0 * LANE + 8, 32), "near_end": loaded(a, 0 * LANE + 984, 32)}
    for name, values in wanted.items():
        expect(name, launch(builds, name, a, b)[0][:, : values.shape[1]], values)
    assert "exec" not in builds.call("llvm-objdump", "--disassemble-symbols=in_vgprs", "best.hsaco")


def check_lanes(folder: Path) -> None:
    """Where lanes disagree on the lane to read, the first of the wave decides."""
    body = """%within = and i32 %id, 31
      %mine = mul i32 %within, 7
      %index = xor i32 %within, 5
      %v = call i32 @.readlane(i32 %mine, i32 %index)"""
    out = launch(Builds(folder, kernel("read", "i32", body)), "read", memory(), memory())[0]
    expect("read", out.view("i4")[:, 0], 35)


def check_fat_pointers(folder: Path) -> None:
    start = """%fa = addrspacecast RSRC %a to FAT
      %fb = addrspacecast RSRC %b to FAT
      %ga = getelementptr i8, FAT %fa, i32 %at
      %gb = getelementptr [8 x i32], FAT %fb, i32 %id, i32 0
      %f = select i1 %odd, FAT %gb, FAT %ga
    """
    bodies = {
        "wide": ("<7 x i32>", "%v = load <7 x i32>, FAT %f, align 4"),
        "odd": ("<7 x i8>", "%v = load <7 x i8>, FAT %f, align 4\nstore <7 x i8> %v, FAT %gb, align 4"),
        "copied": ("", "call void @llvm.memcpy(FAT align 4 %gb, FAT align 4 %ga, i32 24, i1 false)"),
        "stored": (
            "i32",
            f"""store volatile FAT %f, {GLOBAL} %row
            %m = load volatile FAT, {GLOBAL} %row
            store [5 x i32] zeroinitializer, {GLOBAL} %row
            %v = load atomic i32, FAT %m acquire, align 4""",
        ),
        "offset": (
            "i32",
            """%g = getelementptr i8, FAT %f, i32 7
            %m = call FAT @llvm.ptrmask(FAT %g, i32 -4)
            %v = ptrtoint FAT %m to i32""",
        ),
        "added": ("i64", "%v = atomicrmw add FAT %f, i64 3 seq_cst"),
        "nand": ("i32", "%v = atomicrmw nand FAT %f, i32 255 monotonic"),
        "swapped": (
            "i32",
            """%old = load i32, FAT %f
            %pair = cmpxchg FAT %f, i32 %old, i32 %id acq_rel monotonic
            %v = extractvalue {i32, i1} %pair, 0""",
        ),
    }
    builds = Builds(
        folder, "".join(kernel(name, each, start + body) for name, (each, body) in bodies.items())
    )
    a, b = memory(), memory()

    def chosen(first: Array, second: Array, size: int) -> Array:
        return np.where(LANE[:, None] % 2, loaded(second, 32 * LANE, size), loaded(first, 32 * LANE, size))

    after = {}
    for name, size in {"wide": 28, "odd": 7, "stored": 4, "added": 8, "nand": 4, "swapped": 4}.items():
        out, *both = launch(builds, name, a, b)
        expect(name, out[:, :size], chosen(a, b, size))
        after[name] = chosen(both[0], both[1], size)[:32]
    old = chosen(a, b, 8)[:32]
    assert (after["added"].view("u8") == old.view("u8") + 3).all()
    expect("nand", after["nand"].view("u4"), ~(old.view("u4")[:, :1] & 255))
    expect("swapped", after["swapped"].view("u4")[:, 0], LANE[:32])
    expect("copied", loaded(launch(builds, "copied", a, b)[2], 32 * LANE, 24), loaded(a, 32 * LANE, 24))
    expect("offset", launch(builds, "offset", a, b)[0].view("u4")[:, 0], 32 * LANE + 4)


def check_aliasing(folder: Path) -> None:
    """A resource may reach what a pointer does, so neither kind of access passes the other."""
    load = "call i32 @.raw.ptr.buffer.load(RSRC %a, i32 0, i32 0, i32 0)"
    body = f"""%next = getelementptr i32, {GLOBAL} %pa, i32 1
      store i32 9, {GLOBAL} %pa
      %w = {load}
      store i32 5, {GLOBAL} %pa
      %x = {load}
      store i32 6, {GLOBAL} %next
      call void @.raw.ptr.buffer.store(i32 7, RSRC %b, i32 0, i32 0, i32 0)
      %y = load i32, {GLOBAL} %pb
      %unused = call i32 @.raw.ptr.buffer.load(RSRC %a, i32 12, i32 0, i32 -2147483648)
      %v0 = insertelement <3 x i32> poison, i32 %y, i32 0
      %v1 = insertelement <3 x i32> %v0, i32 %x, i32 1
      %v = insertelement <3 x i32> %v1, i32 %w, i32 2"""
    builds = Builds(folder, kernel("ordered", "<3 x i32>", body))
    out = launch(builds, "ordered", np.zeros(4, "i4"), np.zeros(4, "i4"))[0]
    expect("ordered", out.view("i4")[0, :3], [7, 5, 9])
    assert "offset:12 glc dlc" in builds.call("llvm-objdump", "-d", "best.hsaco")


if __name__ == "__main__":
    globals()[f"check_{sys.argv[1]}"](Path(sys.argv[2]))
