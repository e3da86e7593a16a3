"""Loads into LDS, ordered as in hand-scheduled kernels: by a written wait that leaves later loads in flight.

    sched.barrier; the loads into LDS, one for each row of a tile
    sched.barrier; some loads into registers
    sched.barrier; s_waitcnt vmcnt(those, and the rows that are not needed yet)
    sched.barrier; perhaps s_barrier, with no fence; reads of the rows that have arrived

The count is right only while the compiler keeps the number and the order of the loads.
"""

from .addresses import new_lds
from .builder import SLOT
from .integer_math import ones

LDS_LIMIT = 32768
NO_EXPCNT = 0x70
SCHED_BARRIER = "call void @llvm.amdgcn.sched.barrier(i32 0)"


class Pipeline:
    def __init__(self, b):
        self.b, self.name = b, f"%tile{next(b.numbers)}"
        self.size = b.dice.choice(b.processor.lds_load_sizes)
        self.stride = max(self.size, 4)  # A narrower load is extended to a dword.
        self.row_bytes = b.lane_count * self.stride
        self.rows = b.dice.randint(1, 3)
        b.require(b.lds_bytes + self.rows * self.row_bytes <= LDS_LIMIT)
        self.tile = new_lds(b, self.name[1:], self.rows * self.row_bytes)
        self.crosses_waves = b.depth == 0 and b.chance(0.7)
        self.lines, self.results, self.features = [], [], set()

    def let(self, text):
        name = f"{self.name}.{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def new_data(self):
        """Its offset in the buffer of inputs, and each lane's slot."""
        b, offset = self.b, len(self.b.inputs)
        slots = [b.dice.getrandbits(8 * SLOT) for _ in range(b.group_size)]
        b.inputs += b"".join(slot.to_bytes(SLOT, "little") for slot in slots)
        return offset, slots

    def add_result(self, text, column):
        value = self.b.new_value("i32")
        value.at[: len(column)] = column
        self.lines.append(f"{value.name} = {text}")
        self.results.append(value)

    def destination(self, offset):
        """The LDS operand. It is null if assembly has set M0."""
        first_lane = self.let(f"and i32 %tid, {-self.b.wave_size}")
        uniform = self.let(f"call i32 @llvm.amdgcn.readfirstlane(i32 {first_lane})")
        wave_start = self.let(f"getelementptr [{self.stride} x i8], {self.tile}, i32 {uniform}")
        pointer = self.let(f"getelementptr i8, ptr addrspace(3) {wave_start}, i32 {offset}")
        if not self.b.chance(self.b.style.m0_by_assembly):
            self.features.add("lds-load-m0-by-pointer")
            return f"ptr addrspace(3) {pointer}"
        self.features.add("lds-load-m0-by-assembly")
        number = self.let(f"ptrtoint ptr addrspace(3) {pointer} to i32")
        self.lines.append(f'call void asm sideeffect "s_mov_b32 m0, $0\\0As_nop 0", "s"(i32 {number})')
        return "ptr addrspace(3) null"

    def load_row(self, row):
        """Returns what each lane loads. The instruction's offset counts for both addresses."""
        b, (start, slots) = self.b, self.new_data()
        skipped = b.dice.randrange(SLOT // self.size) * self.size
        immediate = min(b.one_of(0, 0, 16, 64), start, row * self.row_bytes)
        offset = start + skipped - immediate
        destination = self.destination(row * self.row_bytes - immediate)
        if b.chance(0.5):
            source = self.let(f"getelementptr i8, ptr addrspace(1) %stream.mine, i64 {offset}")
            name = b.one_of("global.load.lds", "load.to.lds")
            operands = f"ptr addrspace(1) {source}, {destination}, i32 {self.size}"
        else:
            own = self.let(f"mul i32 %tid, {SLOT}")
            vector, scalar = (self.let(f"add i32 {own}, {offset}"), 0) if b.chance(0.5) else (own, offset)
            name = "raw.ptr.buffer.load.lds"
            operands = f"ptr addrspace(8) %stream.resource, {destination}, i32 {self.size}"
            operands += f", i32 {vector}, i32 {scalar}"
        self.lines.append(f"call void @llvm.amdgcn.{name}({operands}, i32 {immediate}, i32 0)")
        return [slot >> 8 * skipped & ones(8 * self.size) for slot in slots]

    def load_registers(self, count):
        """A compiler is tempted to merge neighbours, and to move loads of a buffer that nothing writes."""
        adjacent = count > 1 and self.b.allows("counted-loads-adjacent") and self.b.chance(0.3)
        if adjacent:
            self.features.add("counted-loads-adjacent")
        base = self.b.one_of("%stream.mine", "%ahead.mine", "%ahead.mine")
        for k in range(count):
            if k == 0 or not adjacent:
                start, slots = self.new_data()
            pointer = self.let(f"getelementptr i8, ptr addrspace(1) {base}, i64 {start + 4 * k}")
            column = [slot >> 32 * k & ones(32) for slot in slots]
            self.add_result(f"load i32, ptr addrspace(1) {pointer}", column)

    def wait(self, count):
        """Before a barrier it waits for all LDS accesses too."""
        drains_lds = self.crosses_waves
        if self.b.chance(0.5):
            counts = f"vmcnt({count})" + " lgkmcnt(0)" * drains_lds
            form, text = "assembly", f'call void asm sideeffect "s_waitcnt {counts}", "~{{memory}}"()'
        else:
            lgkmcnt = 0 if drains_lds else 63 if self.b.processor.is_rdna else 15
            form, text = (
                "intrinsic",
                f"call void @llvm.amdgcn.s.waitcnt(i32 {lgkmcnt << 8 | NO_EXPCNT | count})",
            )
        self.features.add(f"{'counted' if count else 'full'}-wait-{form}")
        self.lines += [SCHED_BARRIER, text, SCHED_BARRIER]
        if self.crosses_waves:
            self.features.add("lds-load-across-barrier")
            self.lines += ["call void @llvm.amdgcn.s.barrier()", SCHED_BARRIER]

    def read_row(self, row, loaded):
        b = self.b
        turn = b.one_of(b.wave_size, b.group_size // 2, 1) if self.crosses_waves else 0
        dword = b.dice.randrange(self.stride // 4)
        lane = self.let(f"urem i32 {self.let(f'add i32 %tid, {turn}')}, {b.group_size}")
        element = self.let(f"getelementptr [{self.stride} x i8], {self.tile}, i32 {lane}")
        offset = row * self.row_bytes + 4 * dword
        pointer = "ptr addrspace(3) " + self.let(
            f"getelementptr i8, ptr addrspace(3) {element}, i32 {offset}"
        )
        assembly = '"ds_read_b32 $0, $1\\0As_waitcnt lgkmcnt(0)", "=v,v,~{memory}"'
        text = b.one_of(f"load i32, {pointer}", f"call i32 asm sideeffect {assembly}({pointer})")
        sources = [(lane + turn) % b.group_size for lane in range(b.group_size)]
        self.add_result(text, [loaded[source] >> 32 * dword & ones(32) for source in sources])

    def write(self):
        b = self.b
        self.lines.append(SCHED_BARRIER)
        loaded = []
        for row in range(self.rows):
            loaded.append(self.load_row(row))
            self.lines.append(SCHED_BARRIER)
        # With one work-item these addresses are uniform, and scalar loads would not count.
        in_flight = b.dice.randint(0, 4) if b.group_size > 1 else 0
        self.load_registers(in_flight)
        for row in range(self.rows):
            self.wait(in_flight + self.rows - 1 - row)
            self.read_row(row, loaded[row])


def write_lds_loads(b):
    b.require(b.processor.lds_load_sizes)
    pipeline = Pipeline(b)
    pipeline.write()
    # A load that nothing used would go, and not count. So the results are used within the statement.
    pipeline.lines += [f'call void asm sideeffect "", "v"({value})' for value in pipeline.results]
    b.add("\n".join(pipeline.lines))
    for feature in sorted(pipeline.features):
        b.note(feature)
    for value in pipeline.results:
        b.output(value)
    b.scope.values += pipeline.results
