"""An input that lanewise must refuse, and short ways to write one."""

from dataclasses import dataclass

POINTERS = "ptr %p, ptr addrspace(1) %g, ptr addrspace(3) %l, ptr addrspace(8) %r"
PARAMETERS = POINTERS + ", i32 %i, i64 %w, float %f, double %d"


@dataclass
class Case:
    source: str
    message: str  # A regular expression.
    flags: str = "-mcpu=gfx1100"
    language: str = "ll"  # Or "spvasm", or the stage of a shader in GLSL.


def kernel(body="", top="", parameters=PARAMETERS, attributes=""):
    """A module whose kernel runs `body`, in which " / " separates instructions."""
    lines = body.replace(" / ", "\n")
    return f"{top}\ndefine amdgpu_kernel void @k({parameters}) {attributes} {{\n{lines}\nret void\n}}\n"


def kept(kind, expression):
    """Instructions that compute a value and store it, so that it is not dead."""
    return f"%v = {expression} / store {kind} %v, ptr %p"


def call(kind, intrinsic, arguments=""):
    text = f"call {kind} @llvm.{intrinsic}({arguments})"
    return text if kind == "void" else kept(kind, text)


def intrinsic(kind, name, arguments="", flags="-mcpu=gfx1100"):
    """A call that is refused with the intrinsic's name."""
    return Case(kernel(call(kind, name, arguments)), f"llvm.{name}.* is not supported", flags)
