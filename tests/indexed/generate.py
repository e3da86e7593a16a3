"""Kernels that read and write arrays by variable indices, each with a model that NumPy runs for all lanes."""

import random
from dataclasses import dataclass

import numpy as np

LANES = 70  # So the last wave is partial in either wave size.
TABLE = 64  # The words that indices come from.
GLOBAL, CONSTANT, LOCAL, PRIVATE = (f"ptr addrspace({space})" for space in (1, 4, 3, 5))
EVERY_LANE = np.arange(LANES)


@dataclass
class Array:
    name: str
    bits: int
    length: int
    is_private: bool  # An alloca. Otherwise it is a vector.
    is_uniform: bool  # All that is put in it is.
    data: np.ndarray  # By lane and element.

    @property
    def vector(self):
        return f"<{self.length} x i{self.bits}>"


class Generator:
    """Each statement's method writes its text, and gives a function that runs it for a mask of lanes."""

    def __init__(self, seed):
        self.dice, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.features, self.block, self.names = [], set(), "entry", 0
        self.table = []
        self.divergence = self.dice.choice([0, 0, 0.2, 0.6])
        self.counter = None
        # The variables that are SSA values: their types and current names.
        self.variables = {"sum": ("i64", "%id64"), "uniform_sum": ("i64", "1")}
        self.model = {"sum": EVERY_LANE.astype("u8"), "uniform_sum": np.ones(LANES, "u8")}
        self.arrays = [self.new_array(f"a{n}") for n in range(self.dice.choice([1, 1, 2]))]
        self.inputs = [array.data.copy() for array in self.arrays]
        self.run = self.sequence(0)
        self.store_results()

    def emit(self, text):
        self.names += 1
        self.lines.append(f"%t{self.names} = {text}")
        return f"%t{self.names}"

    def resize(self, value, bits, wanted):
        return (
            value
            if bits == wanted
            else self.emit(f"{'zext' if bits < wanted else 'trunc'} i{bits} {value} to i{wanted}")
        )

    def own_row(self, array, pointer):
        return self.emit(f"getelementptr [{array.length} x i{array.bits}], {GLOBAL} {pointer}, i32 %id")

    def new_array(self, name):
        dice = self.dice
        bits = dice.choice([8, 16, 32, 32, 32, 64, 64])
        length = dice.choice([8, 12, 16, 16, 17, 24, 32, 32, 40] if bits >= 32 else [13, 16, 32, 32, 61, 64])
        start = dice.choice(["own", "own", "own", "shared", "shared", "zero"])
        data = self.numbers.integers(1 << bits, size=(LANES, length), dtype=f"u{bits // 8}")
        if start != "own":
            data[:] = data[0] if start == "shared" else 0
        array = Array(name, bits, length, dice.random() < 0.4, start != "own" and dice.random() < 0.7, data)
        value = "zeroinitializer"
        if start == "own":
            value = self.emit(
                f"load {array.vector}, {GLOBAL} {self.own_row(array, f'%{name}.in')}, align {bits // 8}"
            )
        elif start == "shared":
            value = self.emit(f"load {array.vector}, {GLOBAL} %{name}.in, align 4, !invariant.load !{{}}")
        if array.is_private:
            self.lines.append(f"%{name} = alloca [{length} x i{bits}], align 8, addrspace(5)")
            self.lines.append(f"store {array.vector} {value}, {PRIVATE} %{name}, align 8")
        else:
            self.variables[name] = (array.vector, value)
        return array

    def store_results(self):
        for array in self.arrays:
            if array.is_private:
                value = self.emit(f"load {array.vector}, {PRIVATE} %{array.name}, align 8")
            else:
                value = self.variables[array.name][1]
            row = self.own_row(array, f"%{array.name}.out")
            self.lines.append(f"store {array.vector} {value}, {GLOBAL} {row}, align {array.bits // 8}")
        total = self.emit(f"xor i64 {self.variables['sum'][1]}, {self.variables['uniform_sum'][1]}")
        place = self.emit(f"getelementptr i64, {GLOBAL} %sums, i32 %id")
        self.lines.append(f"store i64 {total}, {GLOBAL} {place}")

    def table_word(self, number, volatile=""):
        """A uniform value. A volatile load leaves it in a VGPR."""
        if len(self.table) == TABLE:
            return str(number), number
        place = self.emit(f"getelementptr i32, {CONSTANT} %table, i32 {len(self.table)}")
        self.table.append(number % 2**32)
        return self.emit(f"load {volatile} i32, {CONSTANT} {place}"), number

    def index(self, array, is_uniform):
        """Its text, and a function that gives it by lane. Only a vector's may be out of range."""
        dice, length = self.dice, array.length
        may_stray = not array.is_private and dice.random() < 0.5
        if not is_uniform and dice.random() < self.divergence:
            limit = length + 3 if may_stray else length
            text = self.emit(f"urem i32 {self.resize(self.variables['sum'][1], 64, 32)}, {limit}")
            return text, lambda: (self.model["sum"] % 2**32 % limit).astype("i8")
        edges = [
            0,
            length - 1,
            *([-1, length, length + 1, 256, 256 + 3, -(2**31), 2**30 + 1] if may_stray else []),
        ]
        wanted = dice.choice(edges) if dice.random() < 0.5 else dice.randrange(length)
        self.features.add("in-range" if 0 <= wanted < length else "out-of-range")
        bias = dice.choice([0, 0, 0, 1, -2])
        text, _ = self.table_word(wanted - bias, "volatile" if dice.random() < 0.15 else "")
        text = self.emit(f"add i32 {text}, {bias}")
        counter = self.counter if dice.random() < 0.7 else None
        if counter:
            text = self.emit(f"add i32 {text}, {counter}")
        wraps = not may_stray and (counter is not None or dice.random() < 0.5)
        if wraps:
            text = self.emit(f"urem i32 {text}, {length}")

        def value():
            number = (wanted + (self.model[counter] if counter else 0)) % 2**32
            return np.full(LANES, number % length if wraps else number)

        return text, value

    def element_pointer(self, array, index):
        return self.emit(f"getelementptr inbounds i{array.bits}, {PRIVATE} %{array.name}, i32 {index}")

    def read(self, array, text, total):
        if array.is_private:
            element = self.emit(f"load i{array.bits}, {PRIVATE} {self.element_pointer(array, text)}")
        else:
            element = self.emit(f"extractelement {array.vector} {self.variables[array.name][1]}, i32 {text}")
        scaled = self.emit(f"mul i64 {self.variables[total][1]}, 5")
        self.variables[total] = (
            "i64",
            self.emit(f"add i64 {scaled}, {self.resize(element, array.bits, 64)}"),
        )

        def run(mask, places):
            found = array.data[EVERY_LANE, np.where(places < array.length, places, 0)]
            self.model[total] = np.where(mask, self.model[total] * 5 + found, self.model[total])

        return run

    def write(self, array, text, total):
        constant = self.dice.choice([None, None, None, 1, 100])
        element = self.resize(self.variables[total][1], 64, array.bits) if constant is None else constant
        if array.is_private:
            self.lines.append(f"store i{array.bits} {element}, {PRIVATE} {self.element_pointer(array, text)}")
        else:
            before = self.variables[array.name][1]
            after = self.emit(f"insertelement {array.vector} {before}, i{array.bits} {element}, i32 {text}")
            self.variables[array.name] = (array.vector, after)

        def run(mask, places):
            lanes = mask & (places < array.length)
            array.data[lanes, places[lanes]] = constant or self.model[total][lanes].astype(array.data.dtype)

        return run

    def access(self):
        array = self.dice.choice(self.arrays)
        total = "uniform_sum" if array.is_uniform else "sum"
        if self.dice.random() < 0.1:
            number = self.dice.randrange(array.length)
            text, value = str(number), lambda: np.full(LANES, number)
        else:
            text, value = self.index(array, array.is_uniform)
        kinds = self.dice.choice([[self.read], [self.write], [self.read, self.write]])
        steps = [kind(array, text, total) for kind in kinds]

        def run(mask):
            places = value()
            for step in steps:
                step(mask, places)

        return run

    def through_lds(self):
        """Up to gfx8 this needs M0 too."""
        place = self.emit(f"getelementptr i64, {LOCAL} @lds, i32 %id")
        self.lines.append(f"store volatile i64 {self.variables['sum'][1]}, {LOCAL} {place}")
        self.variables["sum"] = ("i64", self.emit(f"load volatile i64, {LOCAL} {place}"))
        return lambda mask: None

    def new_labels(self):
        self.names += 1
        return f"body{self.names}", f"after{self.names}"

    def start_block(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def branch(self, depth):
        total = self.dice.choice(["sum", "uniform_sum"])
        bit = self.emit(f"and i64 {self.variables[total][1]}, 6")
        taken = self.emit(f"icmp ne i64 {bit}, 0")
        (body, after), origin, before = self.new_labels(), self.block, dict(self.variables)
        self.lines.append(f"br i1 {taken}, label %{body}, label %{after}")
        self.start_block(body)
        inner, last = self.sequence(depth + 1), self.block
        self.lines.append(f"br label %{after}")
        self.start_block(after)
        for name, (kind, value) in self.variables.items():
            self.variables[name] = (
                kind,
                self.emit(f"phi {kind} [{before[name][1]}, %{origin}], [{value}, %{last}]"),
            )
        return lambda mask: inner(mask & (self.model[total] & 6 != 0))

    def loop(self, depth):
        limit, trips = self.table_word(self.dice.randint(1, 4))
        (body, after), origin, before = self.new_labels(), self.block, dict(self.variables)
        self.lines.append(f"br label %{body}")
        self.start_block(body)
        phis, counter = len(self.lines), f"%{body}.count"
        self.variables = {name: (kind, f"%{body}.{name}") for name, (kind, _) in before.items()}
        outer, self.counter = self.counter, counter
        inner, self.counter = self.sequence(depth + 1), outer
        following = self.emit(f"add i32 {counter}, 1")
        self.lines.append(
            f"br i1 {self.emit(f'icmp ult i32 {following}, {limit}')}, label %{body}, label %{after}"
        )
        self.lines[phis:phis] = [
            f"{counter} = phi i32 [0, %{origin}], [{following}, %{self.block}]",
            *(
                f"%{body}.{name} = phi {kind} [{before[name][1]}, %{origin}], [{value}, %{self.block}]"
                for name, (kind, value) in self.variables.items()
            ),
        ]
        self.start_block(after)

        def run(mask):
            for trip in range(trips):
                self.model[counter] = trip
                inner(mask)

        return run

    def sequence(self, depth):
        kinds = [self.access] * 6 + [self.through_lds]
        if depth < 2:
            kinds += [lambda: self.branch(depth), lambda: self.loop(depth), lambda: self.loop(depth)]
        steps = [self.dice.choice(kinds)() for _ in range(self.dice.randint(1, 4 - depth))]

        def run(mask):
            for step in steps:
                step(mask)

        return run

    def text(self):
        buffers = "".join(
            f", {GLOBAL} noalias %{a.name}.in, {GLOBAL} noalias %{a.name}.out" for a in self.arrays
        )
        return "\n".join(
            [
                'target triple = "amdgcn-amd-amdhsa"',
                f"@lds = internal addrspace(3) global [{LANES} x i64] poison",
                f"define amdgpu_kernel void @k({CONSTANT} %table, {GLOBAL} noalias %sums{buffers})",
                '"amdgpu-flat-work-group-size"="1,128" {',
                "entry:",
                "%id = call i32 @llvm.amdgcn.workitem.id.x()",
                "%id64 = zext i32 %id to i64",
                *self.lines,
                "ret void",
                "}",
            ]
        )

    def expected(self):
        """The sums, then each array. Call it once."""
        self.run(np.ones(LANES, bool))
        return [self.model["sum"] ^ self.model["uniform_sum"], *(array.data for array in self.arrays)]
