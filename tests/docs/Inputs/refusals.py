"""refusals.py DOCS: compares the manual's lists of refusals with the cases, and the cases with lanewise."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import assembly_cases
import ir_cases
import spirv_cases

PAGES = ir_cases.PAGES | assembly_cases.PAGES | spirv_cases.PAGES


def listed(page):
    """The items of the page's tables: those of a "Refused" cell end at semicolons, and a limit is its row."""
    heads = []
    for line in page.read_text().splitlines():
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if not cells or not heads:
            heads = cells
        elif cells[0] == "---":
            continue
        elif "Refused" in heads:
            yield from filter(
                None, re.sub(r"\[(.*?)]\(.*?\)", r"\1", cells[heads.index("Refused")]).split("; ")
            )
        elif "Limit" in heads:
            yield ": ".join(cells)


def module_of(case):
    if case.language == "ll":
        return case.source.encode()
    with tempfile.NamedTemporaryFile() as module:
        glslang = ["glslangValidator", "--quiet", "--stdin", "-S", case.language]
        tool = ["spirv-as", "-"] if case.language == "spvasm" else glslang
        command = [*tool, "--target-env", "vulkan1.3", "-o", module.name]
        subprocess.run(command, input=case.source, text=True, check=True)
        return Path(module.name).read_bytes()


def fault_of(case):
    command = ["lanewise", "-", *case.flags.split(), "-o", "-"]
    done = subprocess.run(command, input=module_of(case), capture_output=True, check=False)
    said = done.stderr.decode().strip()
    if done.returncode != 1 or not re.search(case.message, said):
        return f"expected status 1 and '{case.message}', got {done.returncode} and '{said}'"
    return None


def faults(docs):
    for name, cases in PAGES.items():
        items = set(listed(docs / name))
        yield from (f"{name}: no case for '{item}'" for item in sorted(items - cases.keys()))
        yield from (f"{name} does not list '{item}'" for item in sorted(cases.keys() - items))
        for item, inputs in cases.items():
            yield from (f"{name}: {item}: {fault}" for case in inputs if (fault := fault_of(case)))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
