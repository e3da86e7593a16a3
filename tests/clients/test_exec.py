"""HIP programs on AMD's own runtime, through scripts/run-hip and `lanewise exec`."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "tests/clients/runtime.hip"
os.environ["LANEWISE_HIP"] = "strict"


def run(*words, **options):
    return subprocess.run(words, capture_output=True, text=True, timeout=300, check=False, **options)


def run_hip(*words, **options):
    return run(ROOT / "scripts/run-hip", *words, **options)


def place(text):
    """A pattern for the only line of the source that holds the text."""
    [number] = (i for i, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)
    return rf"runtime\.hip:{number}\b"


class Script(unittest.TestCase):
    def test_example(self):
        done = run_hip("--sanitize")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"^gfx942\S* gives 1484704, and the host 1484704\n$")

    def test_hiprtc_example(self):
        rocm, build = Path(os.environ.get("ROCM_PATH", ROOT / "build/rocm")), ROOT / "build"
        libraries = rocm / "lib/libhiprtc.so", build / "liblanewise.so", f"-Wl,-rpath,{build}"
        done = run_hip(ROOT / "examples/hiprtc.hip", f"-I{ROOT}/include", *libraries)
        self.assertEqual((done.returncode, done.stdout), (0, "y = 0 1 2 ... 127\n"), done.stderr)

    def test_own_files_options_and_arguments(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a b.CU").write_text("""
                #include <hip/hip_runtime.h>
                int main(int, char** words) {
                  int devices;
                  return hipGetDeviceCount(&devices) || !puts(words[1]) ? 1 : TENS + devices;
                }""")
            words = "a b.CU", "-D", "TENS=40", "-mcpu=gfx1201", "--devices", "3", "--", "-c $d"
            done = run_hip(*words, cwd=folder)
        self.assertEqual((done.returncode, done.stdout), (43, "-c $d\n"), done.stderr)


class Runtime(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for processor in "gfx1100", "gfx942":
            done = run_hip(SOURCE, f"-mcpu={processor}", "-o", cls.folder / processor)
            assert done.returncode == 0, done.stderr

    def run_cases(self, cases, *options, processor="gfx942"):
        program = self.folder / processor
        return run(ROOT / "build/lanewise", "exec", f"-mcpu={processor}", *options, "--", program, *cases)

    def assert_fails(self, case, *patterns, options=(), processor="gfx942"):
        done = self.run_cases([case], *options, processor=processor)
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        for pattern in patterns:
            self.assertRegex(done.stderr, pattern)

    def test_cases_that_pass(self):
        common = ["print", "streams", "heap", "host-memory", "atomics", "cooperative", "two-devices", "stack"]
        # gfx942 has no image instructions.
        for processor, cases, option in ("gfx1100", [*common, "textures"], "-j2"), ("gfx942", common, "-j1"):
            with self.subTest(processor):
                done = self.run_cases(cases, "--devices=2", option, processor=processor)
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                passed = [f"{case} passed" for case in cases]
                self.assertEqual(done.stdout.splitlines(), ["hello from thread 70, 2.50", *passed])

    def test_failed_assertion(self):
        self.assert_fails("assert", place("assert(threadIdx") + ".* `threadIdx.x < limit' failed", "lane 63 ")

    def test_a_program_for_another_processor_is_refused(self):
        done = run(ROOT / "build/lanewise", "exec", "-mcpu=gfx1030", "--", self.folder / "gfx942", "stack")
        self.assertEqual(done.returncode, 1)
        self.assertIn("built for gfx942, so none can run on this gfx1030", done.stderr)

    def test_stack_overflow(self):
        for processor in "gfx1100", "gfx942":
            self.assert_fails("stack-overflow", "stack, which has 8192 bytes", processor=processor)

    def test_faults_give_the_source_line_and_the_kernel(self):
        where = place("// wild store") + r": kernel 'store\(int\*, unsigned long\)'"
        self.assert_fails("wild-store", where, "outside every buffer", processor="gfx1100")
        self.assert_fails("overrun", where, "offset 400 .* which has 400 bytes")

    def test_exit_status_and_signal_pass_through(self):
        for options in (), ("--profile",):  # With the second, lanewise outlives the program.
            self.assertEqual(self.run_cases(["exit"], *options).returncode, 42)
            self.assertEqual(self.run_cases(["signal"], *options).returncode, -signal.SIGUSR1)

    def test_sanitizer_finds_a_race(self):
        patterns = place("// racing store"), place("// racing load"), r"exchange\(int\*\)"
        self.assert_fails("race", *patterns, options=["--sanitize"])

    def test_sanitizer_finds_nothing_in_sound_cases(self):
        cases = ["print", "streams", "heap", "host-memory", "cooperative", "stack"]
        done = self.run_cases(cases, "--sanitize")
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_profile(self):
        report = self.folder / "profile.json"
        done = self.run_cases(["host-memory"], "--profile=json", "--profile-file", report)
        self.assertEqual(done.returncode, 0, done.stderr)
        [kernel] = json.loads(report.read_text())["kernels"]
        # Each launch is one wave that loads and stores 64 dwords.
        counts = [kernel[key] for key in ("name", "launches", "waves", "global_bytes")]
        self.assertEqual(counts, ["scale_and_add_id(int*, int)", 3, 3, 3 * 2 * 256])


if __name__ == "__main__":
    unittest.main()
