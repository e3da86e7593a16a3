"""Where the source tree, the program under test and the inputs are."""

import os
from collections.abc import Iterable
from pathlib import Path

from harness.common.process import Failure

ROOT = Path(__file__).resolve().parents[2]
LANEWISE = os.environ.get("LANEWISE", str(ROOT / "build/lanewise"))


def find_files(paths: Iterable[Path], *suffixes: str) -> list[Path]:
    """Each path is a file, or a folder to search for files with these suffixes."""
    files = []
    for path in paths:
        found = sorted(file for file in path.rglob("*") if file.suffix in suffixes)
        if not found and not path.is_file():
            raise Failure(f"no {' or '.join(suffixes)} file at {path}")
        files += found or [path]
    return files


def short_name(module: Path) -> str:
    """SUITE/NAME for a module of a corpus."""
    return f"{module.absolute().parent.name}/{module.stem}"
