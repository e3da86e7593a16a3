"""Running other programs."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]

TIMEOUT_SECONDS = 600


class Failure(Exception):
    """A program failed or a result is wrong. The message is for the user."""


class ProgramError(Failure):
    """A program ended with a status other than 0."""

    def __init__(self, program: str | Path, status: int, output: bytes) -> None:
        said = output.decode(errors="replace")
        from_first_error = re.search(r"^.*error:(?s:.*)", said, re.IGNORECASE | re.MULTILINE)
        self.reason = " ".join((from_first_error[0] if from_first_error else said).split())
        super().__init__(f"{Path(program).name}: status {status}: {self.reason[:500]}")


def run_binary(
    *command: str | Path, stdin: bytes = b"", cwd: Path | None = None, timeout: float = TIMEOUT_SECONDS
) -> bytes:
    """Gives the standard output."""
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise Failure(f"{Path(command[0]).name}: no result in {timeout:g} s") from None
    if done.returncode:
        raise ProgramError(command[0], done.returncode, done.stderr or done.stdout)
    return done.stdout


def run(
    *command: str | Path, stdin: str = "", cwd: Path | None = None, timeout: float = TIMEOUT_SECONDS
) -> str:
    return run_binary(*command, stdin=stdin.encode(), cwd=cwd, timeout=timeout).decode(errors="replace")
