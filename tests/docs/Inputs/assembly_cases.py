"""Inputs for what inline-assembly.md calls refused, by the page's own words."""

from case import Case, kernel


def block(text, message, constraints="=v,v", arguments="i32 %i", result="i32", cpu="gfx1100"):
    body = f'call {result} asm sideeffect "{text}", "{constraints}"({arguments})'
    return Case(kernel(body), f"inline assembly: .*{message}", f"-mcpu={cpu}")


def operands(constraints, arguments, message, result="void"):
    return block("", message, constraints, arguments, result)


PAGES = {
    "inline-assembly.md": {
        "Memory operands": [operands("*m", "ptr elementtype(i32) %p", "memory operands")],
        "symbols": [operands("i", "ptr @k", "the constraint 'i'")],
        "a fixed half of a register": [operands("{v4.h}", "i16 1", "the constraint")],
        "`a` on a processor without AGPRs": [operands("a", "i32 %i", "has no AGPRs")],
        "One that takes more than 32 registers": [
            operands("v", "<33 x i32> poison", "from 1 to 32 registers")
        ],
        "Code or data outside functions or outside `.text`": [
            Case(kernel(top='module asm "s_nop 0"'), "module-level inline assembly"),
            block(".data\\0A.long 1", "outside .text"),
        ],
        "the address of a label or a symbol": [
            block(text, "expected a register")
            for text in ("here: v_mov_b32 $0, here", "v_mov_b32 $0, k@abs32@lo")
        ],
        "Calls and indirect jumps": [
            block(text, "leaves the statement") for text in ("s_call_b64 s[0:1], 1", "s_setpc_b64 s[0:1]")
        ],
        "a branch out of its statement, or over more than 4,095 instructions": [
            block("s_branch 1", "no instruction of the statement"),
            block("s_branch 1f", "no such label"),
            block("1: .rept 4096\\0As_nop 0\\0A.endr\\0As_branch 1b", "more than 4095"),
        ],
        "leaving the index mode on": [block("s_set_gpr_idx_on 0, 1", "index mode on", cpu="gfx906")],
        "reading a register that nothing has set or clobbered": [block("v_mov_b32 $0, s4", "it reads s4")],
        "instructions for graphics, debuggers and trap handlers": [
            block(text, "unknown instruction")
            for text in ("exp mrt0 off, off, off, off", "s_setkill 1", "s_rfe_b64 s[0:1]")
        ],
        "`vccz` and `execz` as sources": [
            block(f"v_mov_b32 $0, {name}", "expected a register", cpu="gfx906") for name in ("vccz", "execz")
        ],
        "A float in a 16-bit integer operand, or as a bf16 matrix sum": [
            block("v_add_nc_u16 $0, 1.0, $1", "16-bit integer"),
            block(
                "v_wmma_bf16_16x16x16_bf16 $0, $1, $1, 1.0",
                "bf16 matrix",
                "=v,v",
                "<8 x i32> zeroinitializer",
                "<8 x i32>",
            ),
        ],
        "In `v_fma_mix` read as f32, the scalar f16 comparisons and one-source instructions, "
        "and `s_setreg_imm32_b32`": [
            block("v_fma_mix_f32 $0, 1.5, $1, $1", "another format"),
            block("s_cmp_lt_f16 1.5, 0", "another format", cpu="gfx1201"),
            block("s_ceil_f16 s0, 1.5", "another format", cpu="gfx1201"),
            block("s_setreg_imm32_b32 hwreg(HW_REG_MODE), 1.5", "another format"),
        ],
        "An inline constant in `v_pk_fmac_f16` or gfx7's `v_cvt_f32_f16`": [
            block("v_pk_fmac_f16 $0, 1.0, $1", "cannot be a constant", "=v,0"),
            block("v_cvt_f32_f16 $0, 1.0", "cannot be a constant", cpu="gfx700"),
        ],
        "`neg` or `abs` on `lit()`": [
            block(f"v_add_f32_e64 $0, {name}(lit(1.5)), $1", "no neg or abs") for name in ("neg", "abs")
        ],
        "an aperture register named twice, once as 64 bits": [
            block(
                "v_lshlrev_b64 $0, src_shared_base, src_shared_base", "aperture register twice", result="i64"
            ),
        ],
    }
}
