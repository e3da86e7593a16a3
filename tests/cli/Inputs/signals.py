"""A signal leaves no file and no child behind."""

import fcntl
import os
import select
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

KERNELS = Path(__file__).with_name("kernels.ll")
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
PATIENCE = 60


def default_signals() -> None:
    """A shell starts its background jobs with some signals ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Signals(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *words: str, stdout: int | None = None) -> "subprocess.Popen[bytes]":
        environment = os.environ | {"TMPDIR": str(self.folder)}
        return subprocess.Popen(
            ["lanewise", *words], cwd=self.folder, env=environment, stdout=stdout, preexec_fn=default_signals
        )

    def names(self) -> list[str]:
        return sorted(os.listdir(self.folder))

    def test_a_closed_pipe_keeps_the_old_output(self) -> None:
        (self.folder / "out").write_text("old")
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start(str(KERNELS), "-mcpu=gfx1100", "-o", "out", "--stats", stdout=writer)
        os.close(writer)
        self.assertEqual(process.wait(), -signal.SIGPIPE)
        self.assertEqual((self.names(), (self.folder / "out").read_text()), (["out"], "old"))

    def test_between_two_results(self) -> None:
        """The second result goes to a pipe that is too small for it, while the first waits."""
        self.assertEqual(self.start(str(KERNELS), "-mcpu=gfx1100", "-o", "k").wait(), 0)
        os.mkfifo(self.folder / "arg2.bin")
        for number in SIGNALS:
            with open(os.open(self.folder / "arg2.bin", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
                (self.folder / "in").write_bytes(bytes(2 * fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
                launch = ["--global=1", "--local=1", "--out-dir=.", "buffer:in", "i32:1", "buffer:in"]
                process = self.start("run", "k", "add", *launch)
                self.assertTrue(select.select([pipe], [], [], PATIENCE)[0])
                process.send_signal(number)
                self.assertEqual(process.wait(PATIENCE), -number)
            self.assertEqual(self.names(), ["arg2.bin", "in", "k"])

    def test_clang_ends_too(self) -> None:
        """It waits for a header that is a pipe, which breaks once nothing reads it."""
        os.mkfifo(self.folder / "slow.h")
        for source in ("k.cl", "k.hip"):
            (self.folder / source).write_text('#include "slow.h"')
            for number in (signal.SIGTERM, signal.SIGKILL):
                process = self.start(source, "-mcpu=gfx1100", "--clang-option=-nogpuinc")
                with open(self.folder / "slow.h", "wb") as pipe:
                    process.send_signal(number)
                    self.assertEqual(process.wait(PATIENCE), -number)
                    broken = select.poll()
                    broken.register(pipe, select.POLLERR)
                    self.assertTrue(broken.poll(1000 * PATIENCE))
                self.assertEqual(self.names(), [source, "slow.h"])
            (self.folder / source).unlink()


unittest.main()
