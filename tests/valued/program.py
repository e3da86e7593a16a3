"""A whole program: what it draws on, its text, its arguments and the results that it must give."""

import random
from collections import Counter

from . import (
    accesses,
    calls,
    control_flow,
    cross_lane,
    dpp,
    floats,
    hints,
    idioms,
    integers,
    lane_tables,
    lds_loads,
    operands,
    private_arrays,
    vectors,
    whole_wave,
)
from .addresses import BUFFERS, create_objects, object_of
from .builder import SLOT, Builder
from .memory import Memory
from .statements import NAME, Listing

WRITERS = {
    operands.fresh: 1,
    integers.write_arithmetic: 10,
    integers.write_repeat: 2,
    integers.write_cast: 4,
    integers.write_select: 3,
    idioms.write_idiom: 4,
    floats.write_float: 12,
    vectors.write_vector: 6,
    accesses.write_access: 10,
    accesses.write_transfer: 1,
    accesses.write_atomic: 2,
    accesses.write_barrier: 0.5,
    private_arrays.write_array_access: 1,
    calls.write_call: 0.4,
    calls.write_outside_pointer: 0.6,
    cross_lane.write_cross_lane: 2.5,
    dpp.write_dpp: 2.5,
    lane_tables.write_table_access: 1.5,
    whole_wave.write_whole_wave: 1.5,
    lds_loads.write_lds_loads: 0.7,
    hints.write_assembly: 0.5,
    hints.write_pressure: 0.3,
    control_flow.write_branch: 2,
    control_flow.write_loop: 1.2,
}

VECTORS = [
    f"<{length} x {element}>"
    for element, lengths in dict(i8=(2, 4, 8), i16=(2, 3, 4), i32=(2, 4), half=(2, 4), float=(2, 4)).items()
    for length in lengths
]


class Style:
    """Each program draws on a few types, objects and kinds of statement only, so that those meet often."""

    def __init__(self, dice, processor, without):
        self.processor, self.without = processor, without
        self.wave_size = dice.choice([32, 64]) if processor.is_rdna else 64
        self.group_size = dice.choice([1, 2, 3, 5, 8, 8, 17, 33, 40, 64, 70])
        self.length = dice.choice([10, 30, 60, 200] if self.group_size < 9 else [10, 10, 30, 30, 60])
        self.weights = {write: weight * dice.choice([0, 0, 0.3, 1, 3]) for write, weight in WRITERS.items()}
        self.weights[integers.write_arithmetic] += 0.1
        if processor.lds_load_sizes and dice.random() < 0.15:
            # A wait that is too weak shows only in another wave, as a compiler guards a wave's own reads.
            self.group_size, self.length = self.wave_size + dice.choice([1, 6, 32]), 10
            self.weights[lds_loads.write_lds_loads] = sum(self.weights.values()) / 4
        self.integers = [*dice.sample(["i8", "i16", "i32", "i32", "i32", "i64", "i64"], 3), "i32"]
        self.floats = dice.sample(["half", "half", "float", "float", "double"], 2)
        self.vectors = dice.sample(VECTORS, 2)
        objects = [
            "table",
            "table",
            "first",
            "first",
            "second",
            "lds",
            "lds",
            "stack",
            "stack",
            "other_stack",
        ]
        self.objects = dice.sample(objects, dice.randint(1, 3))
        self.risk = dice.choice([0, 0.05, 0.25])  # Of a flag that does not hold.
        self.hole_rate = dice.choice([0, 0.1, 0.3])  # Of poison and undef in selects and phis.
        self.uniform_share = dice.choice([0.1, 0.5, 0.9])
        self.table_phi_rate = 0.6 if self.weights[lane_tables.write_table_access] else 0
        self.hints = hints.hints_for(processor)
        self.hint_rate = dice.choice([0, 0, 0, 0.02, 0.15]) * ("hint" not in without)
        self.m0_by_assembly = dice.choice([0, 0, 0.5, 1]) * ("lds-load-m0-by-assembly" not in without)


def write_body(b):
    create_objects(b)
    b.scope.values.append(b.id)
    unseen = [b.roots[name] for name in sorted(set(b.style.objects) - set(BUFFERS))]
    for root in unseen:
        accesses.fill(b, root)
    for _ in range(4):
        operands.fresh(b)
    b.write_statements(b.style.length)
    b.output_unused(0)
    b.attempt(accesses.write_barrier)
    for root in unseen:
        if b.chance(0.8):
            b.attempt(lambda b, root=root: accesses.dump(b, root))


class Program:
    def __init__(self, seed, processor, without=frozenset()):
        dice = random.Random(seed)
        self.seed, self.processor, self.style = seed, processor, Style(dice, processor, without)
        self.builder = Builder(dice, self.style)
        write_body(self.builder)
        self.body = self.builder.block
        self.buffers = [object_of(self.builder.roots[name]) for name in BUFFERS]
        self.output_slots = next(self.builder.slots)
        self.aliasing = {name: dice.choice(["", "noalias "]) for name in ("out", "first", "stream")}
        self.group_bound = dice.choice(["none", "range", "exact"])

    @property
    def memory(self):
        return self.builder.memory

    def run_again(self):
        """Finds the results anew, after the body was edited. Raises Undefined if there are none."""
        self.builder.memory = Memory()
        self.body.run(self.builder.lanes)

    def features(self):
        return Counter(feature for _, statement in self.body.walk() for feature in statement.features)

    def body_text(self):
        listing = Listing()
        self.body.write(listing)
        return "\n".join(listing.lines)

    def names_used(self):
        return set(NAME.findall(self.body_text()))

    def values_passed(self):
        used = self.names_used()
        return [(value, data) for value, data in self.builder.arguments if value.name in used]

    def globals_used(self):
        used = self.names_used()
        return [text for name, text in self.builder.globals.items() if name in used]

    def initial_buffers(self):
        """By the name of the parameter, in order. The inputs are there once for each way of loading."""
        inputs = bytes(self.builder.inputs) + bytes(SLOT)
        outputs = bytes(SLOT * self.style.group_size * (self.output_slots + 1))
        return {"out": outputs, "in": inputs, "stream": inputs, "ahead": inputs} | {
            x.name: x.initial for x in self.buffers
        }

    def parameters(self):
        return [
            f"ptr addrspace(1) {self.aliasing['out']}%out",
            "ptr addrspace(4) %in",
            f"ptr addrspace(1) {self.aliasing['stream']}%stream",
            "ptr addrspace(1) noalias readonly %ahead",
            f"ptr addrspace(1) {self.aliasing['first']}%first",
            "ptr addrspace(1) %second",
            f"{self.builder.roots['table'].ty} noalias readonly %table",
            *(str(value) for value, _ in self.values_passed()),
        ]

    def prologue(self, unoptimised):
        """With a variable in an alloca, a compiler takes the input for one that no optimiser has seen."""
        used = self.names_used()
        lines = [text for name, text in self.builder.allocas.items() if name in used]
        if unoptimised:
            lines += [
                "%variable = alloca i32, addrspace(5)",
                "%id = call i32 @llvm.amdgcn.workitem.id.x()",
                "store i32 %id, ptr addrspace(5) %variable",
                "%tid = load i32, ptr addrspace(5) %variable",
            ]
        else:
            lines.append("%tid = call i32 @llvm.amdgcn.workitem.id.x()")
        for name, space in (("in", 4), ("stream", 1), ("ahead", 1), ("out", 1)):
            if f"%{name}.mine" in used:
                lines.append(
                    f"%{name}.mine = getelementptr [{SLOT} x i8], ptr addrspace({space}) %{name}, i32 %tid"
                )
        if "%stream.resource" in used:
            lines.append(self.resource("stream"))
        if "%fat" in used:
            lines.append(self.resource("second"))
            lines.append("%fat = addrspacecast ptr addrspace(8) %second.resource to ptr addrspace(7)")
        return lines

    def resource(self, name):
        size = len(self.initial_buffers()[name])
        operands = f"ptr addrspace(1) %{name}, i16 0, i64 {size}, i32 {self.processor.buffer_format}"
        return f"%{name}.resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc({operands})"

    def text(self, unoptimised, attributes, kernel_attributes):
        size = self.style.group_size
        bound = f'"amdgpu-flat-work-group-size"="{size if self.group_bound == "exact" else 1},{size}"'
        kernel_attributes = [*attributes, *kernel_attributes, *[bound] * (self.group_bound != "none")]
        required = " !reqd_work_group_size !0" * (self.group_bound == "exact")
        lines = [
            'target triple = "amdgcn-amd-amdhsa"',
            *self.globals_used(),
            f"define amdgpu_kernel void @k({', '.join(self.parameters())}) #0{required} {{",
            "entry:",
            *(f"  {line}" for line in self.prologue(unoptimised)),
            self.body_text(),
            "  ret void",
            "}",
            f"attributes #0 = {{ convergent {' '.join(kernel_attributes)} }}",
            f"attributes #1 = {{ convergent {' '.join(attributes)} }}",
            f"!0 = !{{i32 {size}, i32 1, i32 1}}",
        ]
        return "\n".join(lines) + "\n"
