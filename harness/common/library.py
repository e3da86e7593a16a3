"""The Python package `lanewise` of the build that holds the program under test."""

import importlib
import sys
from pathlib import Path
from typing import Any

from harness.common.paths import LANEWISE


def import_built(module: str = "lanewise") -> Any:
    if (folder := str(Path(LANEWISE).parent / "python")) not in sys.path:
        sys.path.insert(0, folder)
    return importlib.import_module(module)
