"""Files that take long to fetch or to make, kept between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "lanewise"


def digest(*parts: object) -> str:
    """A name for whatever depends on just these parts."""
    pieces = (part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(piece).digest() for piece in pieces)).hexdigest()[:32]


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The file or folder of this name in the cache. If it is missing, `make` writes it to the path given.

    That path lies in a temporary folder, which `make` may use, so a run that fails leaves nothing behind.
    """
    path = CACHE / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as work:
            make(Path(work, path.name))
            if not path.exists():  # Another process may have been quicker.
                Path(work, path.name).rename(path)
    return path
