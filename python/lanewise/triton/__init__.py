"""Importing this makes lanewise the code generator of Triton's AMD back end, and on request its device.

$LANEWISE_TRITON          "on" (the default), "strict", "compare" or "off"
$LANEWISE_TRITON_OPTIONS  options for the compiler
$LANEWISE_DEVICE          a processor, such as gfx942, on whose emulator `kernel[grid](...)` then runs
$LANEWISE_DEVICE_OPTIONS  options for the emulator
$LANEWISE_AUTOTUNE        "cycles" (the default), or "first" to take the first configuration that fits
"""

import os
import warnings
from typing import TYPE_CHECKING, Any

import triton

from lanewise._library import UsageError
from lanewise.triton._backend import FallbackWarning, InternalErrorWarning, disable, enable, explain
from lanewise.triton._environment import choice, device
from lanewise.triton._timing import EstimateWarning

if TYPE_CHECKING:
    from lanewise._comparison import Mismatch
    from lanewise.triton._launcher import FindingWarning, launch

__all__ = [
    "EstimateWarning",
    "FallbackWarning",
    "FindingWarning",
    "InternalErrorWarning",
    "Mismatch",
    "disable",
    "enable",
    "explain",
    "launch",
]

# The versions whose back-end interface this follows. docs/triton.md says which of them it was run with.
KNOWN_TRITON = ("3.6.", "3.7.", "3.8.", "3.9.")


def __getattr__(name: str) -> Any:
    """Only launches need NumPy, so their modules are imported late."""
    if name not in ("FindingWarning", "Mismatch", "launch"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from lanewise.triton import _launcher

    return getattr(_launcher, name)


def enable_from_environment() -> None:
    mode, processor = choice("LANEWISE_TRITON", "on", "strict", "off", "compare"), device()
    if mode == "compare" and not processor:
        raise UsageError("LANEWISE_TRITON=compare runs on the emulator, so set LANEWISE_DEVICE too")
    if (mode != "off" or processor) and not triton.__version__.startswith(KNOWN_TRITON):
        known = f"{KNOWN_TRITON[0]}x to {KNOWN_TRITON[-1]}x"
        warnings.warn(f"lanewise is written for Triton {known}, not {triton.__version__}", stacklevel=1)
    if mode == "off":
        disable()
    else:
        options = os.environ.get("LANEWISE_TRITON_OPTIONS", "")
        enable(strict=mode == "strict", compare=mode == "compare", options=options)
    if processor:
        from lanewise.triton import _driver

        _driver.install(processor)


enable_from_environment()
