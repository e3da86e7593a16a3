"""Statements that change no value but hold a compiler back: scheduling hints, waits and opaque assembly."""

from .operands import fresh, pick, pick_uniform


def hints_for(processor):
    """These may stand between any two instructions."""
    wait = "s.wait.loadcnt(i16 1)" if processor.generation >= 12 else "s.waitcnt(i32 0)"
    intrinsics = [
        *(f"sched.barrier(i32 {mask})" for mask in (0, 0, 0, 1, 2, 4, 0x10, 0x80, 0x7F)),
        "sched.group.barrier(i32 2, i32 2, i32 0)",
        "s.nop(i16 0)",
        "s.nop(i16 3)",
        "s.setprio(i16 1)",
        "wave.barrier()",
        wait,
    ]
    assembly = ['"", ""', '"", "~{memory}"', '"s_nop 1", ""', '"v_nop", "~{memory}"']
    return [f"call void @llvm.amdgcn.{text}" for text in intrinsics] + [
        f"call void asm sideeffect {text}()" for text in assembly
    ]


def through_assembly(b, value, scalar=False):
    move = "s_mov_b32 $0, $1" if scalar else "v_mov_b32 $0, $1"
    bank = "s" if scalar else "v"
    assembly = b.one_of(f'"", "={bank},0"', f'"{move}", "={bank},{bank}"')
    result = b.compute("i32", f"call i32 asm sideeffect {assembly}({value})", [value], lambda x: x)
    result.uniform = scalar
    b.note("assembly")
    return result


def write_assembly(b):
    if b.chance(0.3):
        # A compiler may hold any other uniform value in a VGPR, which llc does not take for "s".
        value = pick_uniform(b, "i32")
        first = b.intrinsic("i32", "amdgcn.readfirstlane", [value], lambda x: x)
        through_assembly(b, first, scalar=True)
    else:
        through_assembly(b, pick(b, "i32"))


def write_pressure(b):
    """Holds values in registers across other statements. The assembly keeps their loads from sinking."""
    b.require(b.depth < 2)
    with b.own_scope():
        source = fresh(b, "i32")
        held = [
            through_assembly(b, pick(b, "i32") if b.chance(0.5) else source)
            for _ in range(b.one_of(6, 12, 24))
        ]
    b.write_statements(b.one_of(1, 2, 3))
    for value in held:
        b.output(value)
    b.note("pressure")
