"""Registers as tables of scalars: `writelane` and `readlane` reach a lane whether it is on or off.

A table is a whole-wave value. Where it starts from an ordinary one, the lanes that are off hold anything.
It passes through phis only where the whole wave goes one way.
"""

from .cross_lane import read_lane
from .integers import binary
from .operands import constant, hole, opaque_uniform, pick, pick_uniform, recent
from .statements import waves_of


def lane_number(b, lane):
    return constant(b, "i32", lane) if b.chance(0.6) else opaque_uniform(b, "i32", lane)


def table_or_start(b, ty):
    tables = [table for table in b.scope.tables if table.ty == ty]
    if tables and b.chance(0.8):
        return recent(b, tables)
    return hole(b, ty) if b.chance(0.3) else pick(b, ty, constants=0.5)


def table_type(b):
    return b.scope.tables[-1].ty if b.scope.tables and b.chance(0.8) else b.one_of("i32", "i32", "i32", "i64")


def write_lane(b, table, lane=None):
    if lane is None and b.chance(0.3):
        lane = binary(b, "and", pick_uniform(b, "i32"), b.wave_size - 1)
    lane = lane or lane_number(b, b.dice.randrange(b.wave_size))
    value = pick_uniform(b, table.ty, constants=0.2)

    def evaluate(active, values, lanes, column):
        b.require(lanes[active[0]] is not None)
        column[lanes[active[0]]] = values[active[0]]
        return column

    text = f"call {table.ty} @llvm.amdgcn.writelane({value}, {lane}, {table})"
    result = b.across_lanes(table.ty, text, [value, lane, table], evaluate, whole_wave=True)
    b.note("writelane-chain" if table.whole_wave else "writelane")
    b.scope.tables.append(result)
    return result


def read_table(b, table):
    waves = waves_of(b.lanes, b.wave_size)
    known = [lane for lane, x in enumerate(b.dice.choice(waves).read(table)) if x is not None]
    off = [lane for lane in known if any(lane not in wave.active for wave in waves)]
    b.require(known)
    lane = b.dice.choice(off if off and b.chance(0.8) else known)
    read_lane(b, table, lane_number(b, lane))
    b.note("readlane-off" if lane in off else "readlane")


def write_table_access(b):
    if not b.scope.tables or b.chance(0.5):
        table = table_or_start(b, table_type(b))
        for _ in range(b.one_of(1, 1, 2, 4)):
            table = write_lane(b, table)
    for _ in range(b.one_of(0, 1, 1, 2)):
        read_table(b, recent(b, b.scope.tables))
    if b.chance(0.2):
        table = recent(b, b.scope.tables)
        binary(b, "xor", table, pick(b, table.ty))
