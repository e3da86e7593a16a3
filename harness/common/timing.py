"""What a command or a call costs."""

import functools
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

from harness.common.process import TIMEOUT_SECONDS, Command, ProgramError


class Cost(NamedTuple):
    seconds: float  # of CPU time, user and system
    peak_bytes: int


def cpu_seconds(command: Command, wrapper: Command = ()) -> float:
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen([*wrapper, *command], stdout=subprocess.DEVNULL, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise ProgramError(command[0], process.returncode, log.read())
    return usage.ru_utime + usage.ru_stime


def wrapper_for(peak_file: str, cpu_limit: int) -> Command:
    """A child of this interpreter would report the interpreter's memory as its peak, but one of GNU time's
    reports its own."""
    return ["prlimit", f"--cpu={cpu_limit}", "/usr/bin/time", "-f%M", "-o", peak_file]


@functools.cache
def wrapper_seconds() -> float:
    def least(wrapper: Command) -> float:
        return min(cpu_seconds(["true"], wrapper) for _ in range(15))

    return max(least(wrapper_for(os.devnull, 1)) - least(()), 0.0)


def cost_of(command: Command, runs: int = 1, cpu_limit: int = TIMEOUT_SECONDS) -> Cost:
    """The whole process's least time in that many runs, and its memory in the first."""
    with tempfile.NamedTemporaryFile("r") as peak:
        first = cpu_seconds(command, wrapper_for(peak.name, cpu_limit)) - wrapper_seconds()
        return Cost(min([first, *(cpu_seconds(command) for _ in range(runs - 1))]), 1024 * int(peak.read()))


def seconds_of(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start
