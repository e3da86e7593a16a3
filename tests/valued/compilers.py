"""lanewise, and llc to test the generator's own expectations with."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import lanewise

from .builds import Build, builds_of
from .errors import Failure

TOO_FEW_VGPRS = "too few VGPRs"

# The heart of -O3. LLVM 22's promote-alloca and infer-address-spaces are wrong about addresses that wrap.
OPTIMISER_PASSES = (
    "cgscc(inline,function-attrs),function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "reassociate,loop-mssa(licm,loop-rotate),loop(indvars),loop-unroll,gvn,correlated-propagation,dse,"
    "slp-vectorizer,instcombine<no-verify-fixpoint>,simplifycfg),amdgpu-attributor"
)


class Code(NamedTuple):
    binary: bytes
    assembly: str
    spills: list  # Names, to be counted among the features.


def run_tool(command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"{command[0]} failed", done.stderr.strip().partition("\n")[0])
    return done.stdout


def source_of(program, build):
    text = build.text(program)
    if build.form == "optimised":
        return run_tool(["opt-22", f"-passes={OPTIMISER_PASSES}", "-S", *build.target_options(program)], text)
    return text


class Lanewise:
    """Every build must give the known results."""

    is_reference = False

    def builds(self, program):
        return builds_of(program)

    def options(self, program, build):
        return [*build.target_options(program), f"-O{build.level}", *build.caps(), "--verify"]

    def commands(self, program, build):
        return [f"lanewise kernel.ll {' '.join(self.options(program, build))} -o kernel.hsaco"]

    def compile(self, source, options):
        try:
            compiled = lanewise.compile(source, options=options, assembly=True)
        except lanewise.InternalError as error:
            raise Failure("internal error", str(error)) from None
        except lanewise.Error as error:
            raise Failure(
                TOO_FEW_VGPRS if re.search("VGPRs.*budget", str(error)) else "refusal", str(error)
            ) from None
        kernel = compiled.kernels["k"]
        spills = ["spilled-sgprs"] * bool(kernel.sgpr_spills) + ["spilled-vgprs"] * bool(kernel.vgpr_spills)
        return Code(compiled.output, compiled.assembly, spills)


class Llc:
    """It has faults of its own, so one build that gives the known results is enough to bear them out."""

    is_reference = True

    def builds(self, program):
        return [Build("plain", level) for level in (0, 2)]

    def options(self, program, build):
        as_written = [
            "-disable-promote-alloca-to-vector",
            "-amdgpu-load-store-vectorizer=0",
            "-mattr=-load-store-opt",
        ]
        return [*build.target_options(program), f"-O{build.level}", *as_written]

    def commands(self, program, build):
        return [
            f"llc-22 kernel.ll {' '.join(self.options(program, build))} -filetype=obj -o kernel.o",
            "ld.lld-22 -shared kernel.o -o kernel.hsaco",
        ]

    def compile(self, source, options):
        with tempfile.TemporaryDirectory() as folder:
            relocatable, linked = Path(folder, "kernel.o"), Path(folder, "kernel.hsaco")
            run_tool(["llc-22", *options, "-filetype=obj", "-o", relocatable], source)
            run_tool(["ld.lld-22", "-shared", relocatable, "-o", linked])
            return Code(linked.read_bytes(), "", [])


COMPILERS = {"lanewise": Lanewise(), "llc": Llc()}
