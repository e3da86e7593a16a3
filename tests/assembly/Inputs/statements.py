"""statements.py FOLDER PROCESSOR/WAVE...: runs each case, and compares its result with the known one.

A case computes %r from the lane's %id, %a and %b, the uniform %u and the lane's own dword at %cell.
In its text, MASK is the type of a lane mask, _bW the suffix of an operation on one, and EXEC and VCC are
those registers.
"""

import random
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ITEMS = 64
U = 5
UNTOUCHED = 0xABCDEF  # What every cell starts with.
MODULE = """target triple = "amdgcn-amd-amdhsa"
module asm ".set SHIFT, 3"
module asm ".macro add to, x, y=1"
module asm "  v_mad_u32_u24 \\5Cto, \\5Cx, 1, \\5Cy"
module asm ".endm"
module asm ".section .note.GNU-stack"
"""


@dataclass(eq=False)
class Lane:
    id: int
    a: int
    b: int
    wave: list["Lane"]  # Those that are on.
    number: int  # Within the wave.


@dataclass
class Case:
    name: str
    body: str
    result: Callable[[Lane], int]
    only: str = ""  # The processors that it is for, if not all.
    whole: bool = False  # It needs all lanes on.


def call(type_: str, text: str, constraints: str, arguments: str = "", name: str = "%r") -> str:
    text = text.replace("\\", "\\5C").replace('"', "\\22").replace("\n", "\\0A")
    result = "" if type_ == "void" else f"{name} = "
    return f'{result}call {type_} asm sideeffect "{text}", "{constraints}"({arguments})\n'


def update(name: str, text: str, result: Callable[[Lane], int], **options) -> Case:
    """$0 starts as %a and is the result, $1 is a scalar temporary, $2 a lane mask, $3 is %b and $4 is %u."""
    constraints = "=&v,=&s,=&s,v,s,0,~{vcc},~{scc},~{m0},~{v20},~{v21},~{v22},~{v23}"
    body = call("{i32, i32, MASK}", text, constraints, "i32 %b, i32 %u, i32 %a", "%all")
    return Case(name, body + "%r = extractvalue {i32, i32, MASK} %all, 0", result, **options)


def total(type_: str, count: int) -> str:
    """%r from the members of %all, each with a weight of its own."""
    text = "%t0 = add i32 0, 0\n"
    for i in range(count):
        text += f"%m{i} = extractvalue {type_} %all, {i}\n%w{i} = mul i32 %m{i}, {i + 1}\n"
        text += f"%t{i + 1} = add i32 %t{i}, %w{i}\n"
    return text + f"%r = add i32 %t{count}, 0"


def spellings() -> Iterator[Case]:
    yield update("commas", "v_xor_b32 $0 $0 $3,", lambda x: x.a ^ x.b)
    yield update("precedence", "v_xor_b32 $0, 1+2&6|(1<2)*-8, $0", lambda x: x.a ^ 11)
    yield update("module", "add $0, $0, 1 << SHIFT\nadd y=2, to=$0, x=$0\nadd $0 $0", lambda x: x.a + 11)
    text = "n = 0\n.rept 3\n.set n, n + 2\n.if n == 4\nadd $0, $0, 40\n.elseif n > 4\nadd $0, $0, n\n.else\n"
    yield update("conditions", text + ".ifdef n\nadd $0, $0\n.endif\n.endif\n.endr", lambda x: x.a + 47)
    text = ".irp i, 0, 1\nv_mov_b32 v[20+\\i], \\i+7\n.endr\n.irpc i, 01\nadd $0, $0, v2\\i\n.endr"
    yield update("lists", text, lambda x: x.a + 15)
    text = ".macro down${:uid} n\n.if \\n == 0\n.exitm\n.endif\nadd $0, $0, \\n\ndown${:uid} (\\n-1)\n.endm\n"
    yield update("recursion", text + "down${:uid} 4\n.purgem down${:uid}", lambda x: x.a + 10)
    # This word is v_mov_b32 v20, 7 everywhere.
    yield update("words", ".p2align 4\n.short 0x0287\n.byte 0x28, 0x7e\nadd $0, $0, v20", lambda x: x.a + 7)
    text = "v_cmp_lt_u32 $0, $3\nv_cndmask_b32 $0, $0, $3"
    yield update("implicit vcc", text, lambda x: max(x.a, x.b))
    text = "v_xor_b32 $0, ${2:n} + ${2:s} * 64 + ${2:c} * ${2:a} $(+ 1$|+ 2$), $1 ${:comment} gone"
    yield Case("modifiers", call("i32", text, "=v,v,n", "i32 %a, i32 3"), lambda x: x.a ^ (6 + 29 * 64 + 1))


def constraints() -> Iterator[Case]:
    body = call("i32", "v_xor_b32 $0, $2, $1", "=v|v,v|v,i|v", "i32 %a, i32 %b")
    yield Case("alternatives", body, lambda x: x.a ^ x.b)
    body = call("i32", "v_xor_b32 $0, $2, $1", "=^VA,X,^DB", "i32 %a, i64 9")
    yield Case("two letters", body, lambda x: x.a ^ 9)
    body = call("void", "v_not_b32 $0, $1", "=*v,v", "ptr addrspace(1) elementtype(i32) %cell, i32 %a")
    yield Case("indirect", body + "%r = load i32, ptr addrspace(1) %cell", lambda x: ~x.a)
    body = "%one = insertvalue [2 x i32] poison, i32 %a, 0\n%two = insertvalue [2 x i32] %one, i32 %b, 1\n"
    body += call("i64", "v_lshrrev_b64 $0, 16, $1", "=v,v", "[2 x i32] %two", "%wide")
    yield Case("aggregate", body + "%r = trunc i64 %wide to i32", lambda x: x.b << 16)
    body = call("i1", "s_cmp_eq_u32 $1, 5", "={scc},s", "i32 %u", "%is")
    body += call("i32", "s_cselect_b32 $0, 7, 9", "=s,{scc}", "i1 %is")
    yield Case("scc operand", body, lambda x: 7)
    body = call("i32", "s_add_u32 $0, $1, -1", "=s,s,~{scc}", "i32 %u", "%low")
    yield Case("scc between", body + call("i32", "s_addc_u32 $0, $1, 0", "=s,s", "i32 %low"), lambda x: U)
    body = call("MASK", "", "={EXEC}", "", "%on") + "%n = call MASK @llvm.ctpop(MASK %on)\n"
    yield Case(
        "exec operand", body + "%x = zext MASK %n to i128\n%r = trunc i128 %x to i32", lambda x: len(x.wave)
    )
    many = "{" + ", ".join(["i32"] * 34) + "}"
    text = "".join(f"add ${i}, $34, {i}\n" for i in range(34))
    body = call(many, text, "=&v," * 34 + "v", "i32 %a", "%all") + total(many, 34)
    yield Case("many outputs", body, lambda x: sum((x.a + i) * (i + 1) for i in range(34)))


def branches() -> Iterator[Case]:
    loop = "s_mov_b32 $1, $4\n{0}: add $0, $0, $3\ns_sub_u32 $1, $1, 1\ns_cbranch_scc0 {1}"
    yield update("numbered loop", loop.format("1", "1b"), lambda x: x.a + 6 * x.b)
    yield update("named loop", loop.format(*["${:private}again${:uid}"] * 2), lambda x: x.a + 6 * x.b)
    text = "s_cmp_eq_u32 $4, 5\ns_cbranch_scc1 1f\nadd $0, $0, 1\ns_branch 2f\n1: add $0, $0, 2\n2:\n"
    yield update(
        "diamond", text + "s_branch 1f\nadd $0, $0, 4\n1: s_branch 2\nadd $0, $0, 8", lambda x: x.a + 2
    )
    text = "v_cmp_gt_u32 VCC, 20, $3\ns_cbranch_vccz 1f\nadd $0, $0\n1:"
    yield update("vccz", text, lambda x: x.a + any(other.b < 20 for other in x.wave))
    text = "s_cmp_eq_u32 $4, 5\ns_cbranch_scc0 1f\n2: add $0, $0\ns_cmp_eq_u32 $4, 0\n1: s_cbranch_scc1 2b"
    yield update("irreducible", text, lambda x: x.a + 1)
    yield update("end not reached", "s_cmp_eq_u32 $4, 5\ns_cbranch_scc1 1f\ns_endpgm\n1:", lambda x: x.a)
    text = "s_mov_b32 $1, 2\n1: flat_load_dword v20, $2\nv_xor_b32 $0, v20, $0\nadd $0, $0\n"
    body = "%flat = addrspacecast ptr addrspace(1) %cell to ptr\n"
    text += "s_sub_u32 $1, $1, 1\ns_cbranch_scc0 1b"
    body += call("{i32, i32}", text, "=&v,=&s,v,0,~{v20},~{scc}", "ptr %flat, i32 %a", "%all")
    body += "%r = extractvalue {i32, i32} %all, 0"
    yield Case("unwaited load", body, lambda x: ((((x.a ^ UNTOUCHED) + 1) ^ UNTOUCHED) + 1 ^ UNTOUCHED) + 1)
    for count, bank, only in ((3, "v", ""), (20, "v", ""), (3, "a", "gfx908 gfx942")):
        type_ = "{" + "i32, " * count + "i32}"
        step = (
            "add ${0}, ${0}, ${1}\n"
            if bank == "v"
            else "v_accvgpr_read v20, ${0}\nadd v20, v20, ${1}\nv_accvgpr_write ${0}, v20\n"
        )
        text = "1:\n" + "".join(step.format(i, count + 1) for i in range(count))
        text += f"s_sub_u32 ${count}, ${count}, 1\ns_cbranch_scc0 1b"
        codes = f"=&{bank}," * count + "=&s,v," + "".join(f"{i}," for i in range(count + 1)) + "~{v20},~{scc}"
        body = call(type_, text, codes, "i32 %a, " * (count + 1) + "i32 %u", "%all") + total(type_, count)
        yield Case(f"{count} updated in {bank}", body, lambda x, n=count: 7 * x.a * n * (n + 1) // 2, only)
    body = (
        '%x = callbr i32 asm sideeffect "v_not_b32 $0, $1\\0As_cmp_eq_u32 $2, 4\\0As_cbranch_scc1 ${3:l}\\0A'
    )
    body += 's_cmp_eq_u32 $2, 5\\0As_cbranch_scc1 ${4:l}", "=v,v,s,!i,!i"(i32 %a, i32 %u) '
    body += "to label %end [label %four, label %five]\nfour:\nbr label %end\nfive:\nbr label %end\n"
    yield Case("goto", body + "end:\n%r = phi i32 [1, %entry], [2, %four], [%x, %five]", lambda x: ~x.a)


def lanes() -> Iterator[Case]:
    save, restore = "s_mov_bW $2, EXEC\n", "\ns_mov_bW EXEC, $2"
    yield update("cmpx", save + "v_cmpx_lt_u32 $0, $3\nv_mov_b32 $0, $3" + restore, lambda x: max(x.a, x.b))
    text = "v_cmp_lt_u32 VCC, $0, $3\ns_and_saveexec_bW $2, VCC\ns_cbranch_execz 1f\nadd $0, $0\n"
    text += "1: s_xor_bW EXEC, EXEC, $2\nadd $0, $0, 2\ns_or_bW EXEC, EXEC, $2"
    yield update("if and else", text, lambda x: x.a + (1 if x.a < x.b else 2))
    text = "1: v_readfirstlane_b32 $1, $3\nv_cmp_eq_u32 VCC, $1, $3\ns_and_saveexec_bW VCC, VCC\n"
    text += "v_xor_b32 $0, $1, $0\ns_xor_bW EXEC, EXEC, VCC\ns_cbranch_execnz 1b"
    yield update("waterfall", save + text + restore, lambda x: x.a ^ x.b)
    text = "s_or_saveexec_bW $2, -1\n.irp r, v20, v21, v22, v23\nv_mov_b32 \\r, 9\n.endr\n"
    text += "v_readfirstlane_b32 $1, v23" + restore + "\nadd $0, $0, $1"
    yield update("whole wave", text, lambda x: x.a + 9)
    text = save + "s_and_bW EXEC, EXEC, 0xffff0000\nv_mov_b32 $0, 1" + restore
    yield update("wide literal", text, lambda x: 1 if 16 <= x.number < 32 else x.a)
    on = "%on = call MASK @llvm.amdgcn.ballot(i1 true)\n"
    body = on + "%flat = addrspacecast ptr addrspace(1) %cell to ptr\n"
    text = "v_cmpx_lt_u32 $0, $2\nflat_load_dword $0, $1\ns_mov_bW EXEC $3"
    body += call("i32", text, "=v,v,v,s,0,~{vcc},~{memory}", "ptr %flat, i32 %b, MASK %on, i32 %a")
    yield Case("predicated load", body, lambda x: UNTOUCHED if x.a < x.b else x.a)
    body = on + call("void", "v_cmpx_lt_u32 $0, $1", "v,v,~{vcc},~{exec}", "i32 %a, i32 %b")
    body += "%sum = add i32 %a, %b\nstore i32 %sum, ptr addrspace(1) %cell\n"
    body += call("i32", "v_mov_b32 $0, 1", "=v,0", "i32 2", "%x")
    body += call("void", "s_mov_bW EXEC, $0", "s,~{exec}", "MASK %on")
    body += "%y = load i32, ptr addrspace(1) %cell\n%z = add i32 %x, %y\n%r = add i32 %z, %sum"
    yield Case("exec between", body, lambda x: x.a + x.b + (x.a + x.b + 1 if x.a < x.b else UNTOUCHED + 2))
    # More values than the lowest cap, so that some are reloaded for a masked store, and read again after it.
    held = range(48)
    body = on + "".join(f"%h{i} = load volatile i32, ptr addrspace(1) %cell\n" for i in held)
    body += call("void", "v_cmpx_lt_u32 $0, $1", "v,v,~{vcc},~{exec}", "i32 %a, i32 %b")
    body += "".join(f"store volatile i32 %h{i}, ptr addrspace(1) %cell\n" for i in held)
    body += call("void", "s_mov_bW EXEC, $0", "s,~{exec}", "MASK %on") + "%s0 = add i32 %a, 0\n"
    body += "".join(f"%s{i + 1} = add i32 %s{i}, %h{i}\n" for i in held) + f"%r = add i32 %s{len(held)}, 0"
    yield Case("reloads between", body, lambda x: x.a + len(held) * UNTOUCHED)
    text = "v_cmp_lt_u32 VCC, $1, $2\ns_and_saveexec_bW $0, VCC"
    narrow = call("MASK", text, "=s,v,v,~{vcc},~{scc},~{memory}", "i32 %a, i32 %b", "%was")
    widen = call("void", "s_mov_bW EXEC, $0", "s,~{memory}", "MASK %was")
    double = "%y = load i32, ptr addrspace(1) %cell\n%r = shl i32 %y, 1"
    body = narrow + "%go = icmp eq i32 %u, 5\nbr i1 %go, label %then, label %end\nthen:\n"
    body += "store volatile i32 7, ptr addrspace(1) %cell\nbr label %end\nend:\n" + widen + double
    yield Case("restored in a later block", body, lambda x: 14 if x.a < x.b else 2 * UNTOUCHED)
    body = "br label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %loop]\n" + narrow
    body += "store i32 %i, ptr addrspace(1) %cell\n" + widen + "%next = add i32 %i, 1\n"
    body += "%more = icmp ult i32 %next, %u\nbr i1 %more, label %loop, label %end\nend:\n" + double
    yield Case("restored in a loop", body, lambda x: 2 * (U - 1 if x.a < x.b else UNTOUCHED))
    body = "%s = alloca [8 x i32], addrspace(5)\n%at = getelementptr i32, ptr addrspace(5) %s, i32 %u\n"
    store = "store volatile i32 {}, ptr addrspace(5) %at\n"
    body += (
        store.format(1) + narrow + store.format(2) + widen + "%r = load volatile i32, ptr addrspace(5) %at"
    )
    yield Case("masked private store", body, lambda x: 1 + (x.a < x.b))
    body = "%all = call ptr addrspace(1) @llvm.amdgcn.readfirstlane(ptr addrspace(1) %cell)\n" + narrow
    body += "atomicrmw add ptr addrspace(1) %all, i32 %a monotonic\n" + widen
    body += "%r = load atomic i32, ptr addrspace(1) %cell monotonic, align 4"
    yield Case(
        "masked atomic", body, lambda x: UNTOUCHED + (x is x.wave[0]) * sum(y.a for y in x.wave if y.a < y.b)
    )
    write = 'call void @llvm.write_register(metadata !{{!"EXEC"}}, MASK {})\n'
    body = on + "%less = icmp ult i32 %a, %b\n%some = call MASK @llvm.amdgcn.ballot(i1 %less)\n"
    body += write.format("%some") + "store i32 7, ptr addrspace(1) %cell\n" + write.format("%on") + double
    yield Case("exec by name", body, lambda x: 14 if x.a < x.b else 2 * UNTOUCHED)
    body = call("MASK", "s_mov_bW $0, EXEC\ns_mov_bW EXEC, -1", "=s", "", "%was") + widen
    yield Case("all on between", body + "%r = add i32 %a, 1", lambda x: x.a + 1)
    body = call("void", "s_mov_bW EXEC, 5", "") + "store i32 7, ptr addrspace(1) %cell\n"
    body += call("void", "s_mov_bW EXEC, -1", "") + "%r = load i32, ptr addrspace(1) %cell"
    yield Case("constant exec", body, lambda x: 7 if x.number in (0, 2) else UNTOUCHED, whole=True)


def registers() -> Iterator[Case]:
    table = ".irp i, 0, 1, 2, 3\nadd v2\\i, $3, \\i\n.endr\ns_sub_u32 $1, $4, 3\n"
    text = table + "s_mov_b32 m0, $1\nv_movreld_b32 v21, $0\nv_movrels_b32 $0, v20\nadd $0, $0, v23"
    yield update("movrel", text, lambda x: x.a + x.b + 2, only="gfx803 gfx1030 gfx1100 gfx1201")
    text = table + "s_set_gpr_idx_on $1, gpr_idx(SRC0)\nv_mov_b32 $0, v20\ns_set_gpr_idx_off"
    yield update("index mode", text, lambda x: x.b + 2, only="gfx803 gfx908 gfx942")
    body = call(
        "i32",
        "s_mov_b32 m0, $1\ns_movrels_b32 $0, s40",
        "=s,s,{s[40:43]},~{m0}",
        "i32 2, <4 x i32> <i32 5, i32 6, i32 7, i32 8>",
    )
    yield Case("scalar movrel", body, lambda x: 7)
    text = "v_swap_b16 ${0}.l, ${0}.h\nv_swap_b32 $0, $0"
    yield update("swaps", text, lambda x: x.a << 16, only="gfx1100")
    yield update("scc as a source", "s_cmp_eq_u32 $4, 5\nadd $0, $0, scc", lambda x: x.a + 1)
    text = "v_mov_b32 v20, 1\nv_mov_b32 v21, $0\ns_branch 1f\n1:"
    text += "v_dual_mov_b32 v20, 2 :: v_dual_add_nc_u32 v21, v20, v21"
    yield update("pair", text + "\nadd $0, v20, v21", lambda x: x.a + 3, only="gfx1201")
    body = "%low = ptrtoint ptr addrspace(1) %cell to i64\n"
    body += "%first = call i64 @llvm.amdgcn.readfirstlane(i64 %low)\n"
    text = "s_store_dword $0, $1, 0\ns_dcache_wb\ns_waitcnt lgkmcnt(0)"
    body += call("void", text, "s,s,~{memory}", "i32 %u, i64 %first")
    body += "%r = load volatile i32, ptr addrspace(1) %cell"
    yield Case(
        "scalar store", body, lambda x: U if x is x.wave[0] else UNTOUCHED, only="gfx803 gfx908 gfx942"
    )


def module(cases: list[Case], context: str, size: int) -> str:
    text = MODULE
    calls = ""
    for number, case in enumerate(cases):
        inlining = "noinline" if context == "called" else "alwaysinline"
        parameters = "i32 %id, i32 %a, i32 %b, i32 %same, ptr addrspace(1) %cell"
        text += f"define internal i32 @case{number}({parameters}) convergent {inlining} {{\n"
        text += f"entry:\n%u = call i32 @llvm.amdgcn.readfirstlane(i32 %same)\n{case.body}\nret i32 %r\n}}\n"
        calls += (
            f"%cell{number} = getelementptr [{ITEMS} x i32], ptr addrspace(1) %p, i32 {number + 2}, i32 %id\n"
        )
        arguments = f"i32 %id, i32 %a, i32 %b, i32 %u, ptr addrspace(1) %cell{number}"
        calls += f"%r{number} = call i32 @case{number}({arguments})\n"
        calls += f"store i32 %r{number}, ptr addrspace(1) %cell{number}\n"
    held = range(8)
    text += f"""define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %u) #0 {{
entry:
%id = call i32 @llvm.amdgcn.workitem.id.x()
%at.a = getelementptr i32, ptr addrspace(1) %p, i32 %id
%at.b = getelementptr i32, ptr addrspace(1) %at.a, i32 {ITEMS}
%a = load i32, ptr addrspace(1) %at.a
%b = load i32, ptr addrspace(1) %at.b
%bits = and i32 %id, 3
%on = icmp ne i32 %bits, {4 if context == "whole" else 0}
{"".join(f"%other{i} = load volatile i32, ptr addrspace(1) %at.b{chr(10)}" for i in held)}
br i1 {"true" if context == "whole" else "%on"}, label %then, label %end
then:
{calls}br label %end
end:
{"".join(f"%kept{i} = phi i32 [%other{i}, %entry], [0, %then]{chr(10)}" for i in held)}
%sum0 = add i32 0, 0
{"".join(f"%sum{i + 1} = add i32 %sum{i}, %kept{i}{chr(10)}" for i in held)}
store i32 %sum8, ptr addrspace(1) %at.a
ret void
}}
attributes #0 = {{ "amdgpu-flat-work-group-size"="{ITEMS},{ITEMS}" }}
"""
    wide = size == 64
    for word, meaning in (("MASK", f"i{size}"), ("_bW", f"_b{size}"), ("EXEC", "exec"), ("VCC", "vcc")):
        text = text.replace(word, meaning if wide or word in ("MASK", "_bW") else meaning + "_lo")
    return text


def run(folder: Path, processor: str, size: int, context: str, options: list[str]) -> int:
    everything = [*spellings(), *constraints(), *branches(), *lanes(), *registers()]
    cases = [
        c for c in everything if processor in (c.only or processor) and (context == "whole" or not c.whole)
    ]
    numbers = random.Random(1).sample(range(1000), 2 * ITEMS)
    words = numbers + [UNTOUCHED] * ITEMS * len(cases)
    (folder / "in.bin").write_bytes(struct.pack(f"{len(words)}I", *words))
    (folder / "k.ll").write_text(module(cases, context, size))
    target = [f"-mcpu={processor}", f"-mattr=+wavefrontsize{size}"]
    subprocess.run(
        ["lanewise", "k.ll", *target, "--verify", *options, "-o", "k.hsaco"], cwd=folder, check=True
    )
    subprocess.run(["lanewise", "check", "k.hsaco"], cwd=folder, check=True)
    launch = ["--global", str(ITEMS), "--local", str(ITEMS), "--out-dir", ".", "buffer:in.bin", f"u32:{U}"]
    subprocess.run(["lanewise", "run", "k.hsaco", "k", *launch], cwd=folder, check=True)
    got = struct.unpack(f"{len(words)}I", (folder / "arg0.bin").read_bytes())
    waves: list[list[Lane]] = [[] for _ in range(ITEMS // size)]
    for id_ in range(ITEMS):
        if context == "whole" or id_ % 4 != 0:
            waves[id_ // size].append(
                Lane(id_, numbers[id_], numbers[ITEMS + id_], waves[id_ // size], id_ % size)
            )
    on = {lane.id: lane for wave in waves for lane in wave}
    rows = [("waiting lanes", 0, [0 if i in on else 8 * numbers[ITEMS + i] for i in range(ITEMS)])]
    for number, case in enumerate(cases):
        wanted = [case.result(on[i]) % 2**32 if i in on else UNTOUCHED for i in range(ITEMS)]
        rows.append((case.name, (number + 2) * ITEMS, wanted))
    wrong = [
        (name, list(got[at : at + ITEMS]), wanted)
        for name, at, wanted in rows
        if list(got[at : at + ITEMS]) != wanted
    ]
    for name, values, wanted in wrong:
        print(f"{name} on {processor}, {context}, {options}:\n  got  {values}\n  want {wanted}")
    return len(wrong)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    failures = 0
    for setup in sys.argv[2:]:
        processor, size = setup.split("/")
        for context in ("whole", "partial", "called"):
            for options in (["-O0"], [], ["--max-vgprs=40"]):
                failures += run(Path(sys.argv[1]), processor, int(size), context, options)
    sys.exit(failures != 0)
