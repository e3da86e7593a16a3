"""A small debugger, which tries lanewise's DWARF on the emulator. It knows only what llvm-dwarfdump prints.

usage: debugger.py backtrace FILE.s LANE ARG...    stops in `stop`, and prints each frame with its variables
       debugger.py unwind FILE.s ARG...            stops at many places, and checks each caller's registers

The kernel is `run`. It first stores its buffer's address in `dump_to`, and enters no function twice.
A breakpoint is a branch to code that writes the wave's state to that buffer and ends the wave.
"""

import re
import struct
import subprocess
import sys
from functools import cache
from pathlib import Path

SGPRS, VGPRS, SCRATCH_DWORDS, LDS_DWORDS = 102, 192, 1280, 128
MARK = 0x600DF00D
LOAD_ALIGN = 1 << 16
LOCAL, LANE, WAVE = 3, 5, 6


def tool(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def dump_code(wave, is_architected, has_lds):
    """It writes rows with a dword for each lane: the mark, the SGPRs, the VGPRs, scratch and LDS."""
    settle = ["s_waitcnt 0", "s_nop 7"]
    code = [".text", "dump:", *settle]
    code += [f"v_writelane_b32 v{248 + n // 32}, s{n}, {n % 32}" for n in range(SGPRS)]
    code += ["s_nop 7", "s_mov_b64 exec, -1" if wave == 64 else "s_mov_b32 exec_lo, -1", "s_getpc_b64 s[4:5]"]
    code += ["s_add_u32 s4, s4, dump_to@rel32@lo+4", "s_addc_u32 s5, s5, dump_to@rel32@hi+12"]
    code += ["v_mov_b32 v252, 0", *settle, "global_load_dwordx2 v[254:255], v252, s[4:5]", *settle]
    code += ["v_readfirstlane_b32 s4, v254", "v_readfirstlane_b32 s5, v255", "v_mbcnt_lo_u32_b32 v252, -1, 0"]
    code += ["v_mbcnt_hi_u32_b32 v252, -1, v252"] * (wave == 64) + ["v_lshlrev_b32 v252, 2, v252"]
    code += ["s_mov_b32 s6, 0", f"v_mov_b32 v253, {MARK}", *settle]

    def row(vgpr):
        return [
            f"global_store_dword v252, v{vgpr}, s[4:5]",
            f"s_add_u32 s4, s4, {4 * wave}",
            "s_addc_u32 s5, s5, 0",
        ]

    for vgpr in [253, *range(248, 252), *range(VGPRS)]:
        code += row(vgpr)
    load = "scratch_load_dword v253, off, s6" if is_architected else "buffer_load_dword v253, off, s[0:3], s6"
    code += [
        ".Lnext:",
        load,
        "s_waitcnt 0",
        *row(253),
        f"s_add_u32 s6, s6, {4 if is_architected else 4 * wave}",
    ]
    code += [
        f"s_cmp_lt_u32 s6, {SCRATCH_DWORDS * (4 if is_architected else 4 * wave)}",
        "s_cbranch_scc1 .Lnext",
    ]
    for n in range(LDS_DWORDS // wave * has_lds):
        code += [f"ds_read_b32 v253, v252 offset:{4 * wave * n}", "s_waitcnt 0", *row(253)]
    return "\n".join([*code, "s_endpgm", ""])


class Program:
    def __init__(self, path, arguments):
        text = Path(path).read_text()
        processor = re.search(r"--(gfx\w+)", text)[1]
        self.wave = int(re.search(r"\.wavefront_size: +(\d+)", text)[1])
        self.arguments = arguments
        for field, count in ("next_free_vgpr", 256), ("accum_offset", 256), ("next_free_sgpr", SGPRS):
            text = re.sub(rf"(\.amdhsa_{field}) \d+", rf"\1 {count}", text)
        text = re.sub(r"(private_segment_fixed_size:? +)\d+", rf"\g<1>{4 * SCRATCH_DWORDS}", text)
        has_lds = ".amdhsa_group_segment_fixed_size 0" not in text
        code = dump_code(self.wave, ".amdhsa_enable_private_segment" in text, has_lds)
        Path("stoppable.s").write_text(text + code)
        machine = f"-mcpu={processor}", f"-mattr=+wavefrontsize{self.wave}"
        tool(
            "llvm-mc",
            "-triple=amdgcn-amd-amdhsa",
            *machine,
            "-filetype=obj",
            "stoppable.s",
            "-o",
            "stoppable.o",
        )
        tool("ld.lld", "-shared", "stoppable.o", "-o", "stoppable.hsaco")
        Path("zero.bin").write_bytes(bytes(4 * self.wave * (5 + VGPRS + SCRATCH_DWORDS) + 4 * LDS_DWORDS))
        self.file = Path("stoppable.hsaco").read_bytes()
        self.functions = {}
        for name, body in re.findall(
            r"<(\S+)>:\n((?:\t.*\n)+)", tool("llvm-objdump", "-d", "stoppable.hsaco")
        ):
            self.functions[name] = [(int(at, 16), op) for op, at in re.findall(r"\t(\w+).*// (\w+):", body)]
        self.dump = self.functions.pop("dump")[0][0]
        self.symbols = {
            int(line[:16], 16): line[19:] for line in tool("llvm-nm", "stoppable.hsaco").splitlines()
        }
        section = re.search(r"\.text +PROGBITS +(\w+) (\w+)", tool("llvm-readelf", "-S", "stoppable.hsaco"))
        self.file_offset = int(section[2], 16) - int(section[1], 16)
        frames = tool("llvm-dwarfdump", "--debug-frame", "stoppable.hsaco")
        # It has names only for the VGPRs of wave64, and reg1536 is v0 in wave32.
        if self.wave == 32:
            assert "VGPR" not in frames
            name = r"(?:reg|(?<=regx ))(\d{4}|0x\w{3})\b"
            frames = re.sub(name, lambda found: f"VGPR{int(found[1], 0) - 1536}", frames)
        self.rows = {int(at, 16): rules for at, rules in re.findall(r"^  0x(\w+): (CFA=.*)", frames, re.M)}

    def function_at(self, pc):
        return max((code[0][0], name) for name, code in self.functions.items() if code[0][0] <= pc)[1]

    def stop_at(self, pc):
        """The innermost frame, or None if the wave never gets there."""
        file = bytearray(self.file)
        branch = 0xBFA00000 if self.is_gfx11() else 0xBF820000
        struct.pack_into("<I", file, pc + self.file_offset, branch | (self.dump - pc - 4) // 4)
        Path("stopped.hsaco").write_bytes(file)
        size = str(self.wave)
        launch = "--global", size, "--local", size, "--out-dir", "out"
        tool("lanewise", "run", "stopped.hsaco", "run", *launch, "buffer:zero.bin", *self.arguments)
        data = Path("out/arg0.bin").read_bytes()
        if struct.unpack_from("<I", data)[0] != MARK:
            return None
        size = 4 * self.wave
        registers = {f"SGPR{n}": data[size * (1 + n // 32) + 4 * (n % 32) :][:4] for n in range(SGPRS)}
        registers |= {f"VGPR{n}": data[size * (5 + n) : size * (6 + n)] for n in range(VGPRS)}
        memory = data[size * (5 + VGPRS) :]
        return Frame(
            self,
            pc,
            registers,
            {WAVE: memory[: size * SCRATCH_DWORDS], LOCAL: memory[size * SCRATCH_DWORDS :]},
        )

    def is_gfx11(self):
        return self.file[0x30] in range(0x41, 0x4B)


def number(data):
    return int.from_bytes(data, "little")


class Frame:
    """A location is a register's name or an address space, and an offset. A lost register holds None."""

    def __init__(self, program, pc, registers, memory):
        self.program, self.pc, self.registers, self.memory = program, pc, registers, memory

    def read(self, location, size, lane=0):
        where, offset = location
        if where == LANE:
            wave = self.program.wave
            return bytes(
                self.memory[WAVE][(n // 4 * wave + lane) * 4 + n % 4] for n in range(offset, offset + size)
            )
        if where == 1:  # A flat address, which these tests take only of scratch.
            return self.read((LANE, offset & 0xFFFFFFFF), size, lane)
        data = self.registers[where] if isinstance(where, str) else self.memory[where]
        assert data is not None, f"{where} is lost at {self.pc:#x}"
        assert offset + size <= len(data), location
        return data[offset : offset + size]

    def evaluate(self, text, lane=0, base=None):
        stack, pieces = [], b""
        for operation in text.replace("DW_OP_LLVM_user ", "").split(", "):
            name, _, operand = operation.removeprefix("DW_OP_").partition(" ")
            if name.startswith("lit"):
                stack.append(int(name[3:]))
            elif name in ("constu", "consts"):
                stack.append(int(operand, 0))
            elif name == "regx":
                stack.append((operand, 0))
            elif name == "bregx":
                register, offset = re.match(r"(\w+)(.*)", operand).groups()
                stack.append(number(self.read((register, 0), 4)) + int(offset))
            elif name in ("fbreg", "LLVM_offset_uconst"):
                where, offset = self.evaluate(base) if name == "fbreg" else stack.pop()
                stack.append((where, offset + int(operand, 0)))
            elif name == "plus_uconst":
                stack[-1] += int(operand, 0)
            elif name == "deref_size":
                stack[-1] = number(self.read(stack[-1], int(operand, 0), lane))
            elif name == "piece":
                pieces += self.read(stack.pop(), int(operand, 0))
            else:
                right, left = stack.pop(), stack.pop()
                stack.append(BINARY[name](left, right))
        return pieces or stack[-1]

    def caller(self):
        """Its registers are those that this function was entered with. A kernel has none."""
        row = self.program.rows[max(at for at in self.program.rows if at <= self.pc)]
        address, rules = row.removeprefix("CFA=").split(": ")
        plain = re.fullmatch(r"(\w+)\+0 in addrspace6", address)
        cfa = (WAVE, number(self.read((plain[1], 0), 4))) if plain else self.evaluate(address)
        assert cfa[0] == WAVE
        registers = dict(self.registers)
        for name, rule in re.findall(r"(\w+)=(.*?)(?=, \w+=|$)", rules):
            size = 4 if name.startswith("SGPR") else 4 * self.program.wave
            if rule == "undefined":
                registers[name] = None
            elif rule.startswith("[CFA"):
                registers[name] = self.read((WAVE, cfa[1] + int(rule[4:-1] or 0)), size)
            elif rule.startswith("["):
                found = self.evaluate(rule[1:-1])
                registers[name] = found if isinstance(found, bytes) else self.read(found, size)
            elif rule.startswith("DW_OP"):
                registers[name] = self.evaluate(rule).to_bytes(4, "little")
            elif rule != "same":
                registers[name] = self.registers[rule]
        if self.program.function_at(self.pc) == "run":
            assert registers["PC_REG"] is None
            return None
        assert registers["PC_REG"] is not None, f"the return address is lost at {self.pc:#x}"
        scale = 1 if plain or "shl" not in address else self.program.wave
        assert cfa[1] == number(registers["SGPR32"]) * scale
        # The code object is loaded at an address whose low bits are those of the file.
        return Frame(self.program, number(registers["PC_REG"]) % LOAD_ALIGN - 1, registers, self.memory)


BINARY = {
    "shl": lambda left, right: left << right,
    "shr": lambda left, right: left >> right,
    "and": lambda left, right: left & right,
    "LLVM_form_aspace_address": lambda address, space: (space, address),
}


def is_callee_saved(name):
    number = int(name[4:])
    return number >= 32 and number // 8 % 2 == 0 if name[0] == "S" else number >= 40 and number // 8 % 2 == 1


def check_unwinding(program):
    """Tries each call and return, and both sides of each change of the rules."""
    on_entry = cache(lambda name: program.stop_at(program.functions[name][0][0]))
    for name, code in program.functions.items():
        if name == "run" or on_entry(name) is None:
            continue
        count = 0
        for (pc, op), (following, _) in zip(code, [*code[1:], (None, None)], strict=True):
            if pc not in program.rows and following not in program.rows and "pc_b64" not in op:
                continue
            frame = program.stop_at(pc)
            count += frame is not None
            while frame and (caller := frame.caller()):
                function = program.function_at(frame.pc)
                expected = on_entry(function).registers
                assert caller.registers["PC_REG"] == expected["SGPR30"] + expected["SGPR31"], hex(pc)
                for register, value in expected.items():
                    # What an inner function has lost, an outer one may have no rule for.
                    may_be_lost = frame.pc != pc or not (
                        function.startswith("open") and is_callee_saved(register)
                    )
                    found = caller.registers[register]
                    assert found == value or (found is None and may_be_lost), (hex(pc), function, register)
                frame = caller
        print(name, "unwinds at", count, "places")


class Entry(dict):
    def __init__(self, tag):
        self.tag, self.children = tag, []


def read_entries():
    entries, path = {}, []
    pattern = r"^0x(\w+):( +)DW_TAG_(\w+)\n((?: .*\n)*)"
    for at, indent, tag, body in re.findall(pattern, tool("llvm-dwarfdump", "stoppable.hsaco"), re.M):
        entry = entries[int(at, 16)] = Entry(tag)
        entry.update(re.findall(r"DW_AT_(\w+)\t\(((?:.|\n(?! +DW_AT))*)\)\n", body))
        del path[len(indent) // 2 :]
        if path:
            path[-1].children.append(entry)
        path.append(entry)
    return entries


def covers(entry, pc):
    ranges = re.findall(r"\[(0x\w+), (0x\w+)\)", entry.get("ranges", ""))
    ranges += [(entry["low_pc"], entry["high_pc"])] if "high_pc" in entry else []
    return any(int(begin, 16) <= pc < int(end, 16) for begin, end in ranges)


def expression_at(text, pc):
    stretches = re.findall(r"\[(0x\w+), (0x\w+)\): (.*)", text)
    return (
        next((found for begin, end, found in stretches if int(begin, 16) <= pc < int(end, 16)), None)
        if stretches
        else text
    )


def print_backtrace(program, lane):
    entries = read_entries()

    def follow(entry, name):
        return entries[int(entry[name].split()[0], 16)]

    def find(entry, name):
        while name not in entry:
            entry = follow(entry, "abstract_origin" if "abstract_origin" in entry else "specification")
        return entry

    def size_of(kind):
        if kind.tag == "array_type":
            return size_of(follow(kind, "type")) * int(kind.children[0]["count"], 0)
        return int(kind["byte_size"], 0) if "byte_size" in kind else size_of(follow(kind, "type"))

    def show(scope, frame, base):
        for inner in scope.children:
            if covers(inner, frame.pc):
                show(inner, frame, base)
        if scope.tag != "lexical_block":
            print("in", find(scope, "name")["name"].strip('"'))
        inherited = follow(scope, "abstract_origin").children if "abstract_origin" in scope else []
        for variable in scope.children + inherited:
            if text := "location" in variable and expression_at(variable["location"], frame.pc):
                size = size_of(follow(find(variable, "type"), "type"))
                data = frame.read(frame.evaluate(text, lane, base), size, lane)
                words = struct.unpack(f"<{size // 4}i", data)
                print(" ", find(variable, "name")["name"].strip('"'), "=", *words[:4])

    frame = program.stop_at(program.functions["stop"][0][0])
    while frame := frame.caller():
        function = next(
            each for each in entries.values() if each.tag == "subprogram" and covers(each, frame.pc)
        )
        where = tool(
            "llvm-symbolizer", "--obj=stoppable.hsaco", "--functions=none", "--basenames", hex(frame.pc)
        )
        print("at", *(line.rsplit(":", 1)[0] for line in where.split()))
        show(function, frame, expression_at(function.get("frame_base", ""), frame.pc))


if sys.argv[1] == "unwind":
    check_unwinding(Program(sys.argv[2], sys.argv[3:]))
else:
    print_backtrace(Program(sys.argv[2], sys.argv[4:]), int(sys.argv[3]))
