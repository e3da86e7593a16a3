"""Checks that every pass has a test in the given folder, which fails if the pass does nothing.

An optional step of a group must also be missed by another pass's test, so that no group can drop it unseen.

usage: lanewise --print-pipeline | without_each_pass.py FOLDER
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

folder = Path(sys.argv[1])
tests = {test.stem: test for test in sorted([*folder.glob("*.ir"), *folder.glob("*.mir")])}


def passes(test, flags=""):
    """Runs a test's RUN lines as lit does, with more flags for lanewise-pass."""
    script = "\n".join(re.findall(r"RUN: (.*)", test.read_text()))
    wrapper = f'lanewise-pass() {{ command lanewise-pass "$@" {flags}; }}\n'
    with tempfile.TemporaryDirectory() as work:
        values = {"%s": test, "%S": folder, "%t": Path(work, "t"), "%python": sys.executable}
        script = re.sub("|".join(values), lambda found: str(values[found[0]]), script)
        return (
            subprocess.run(
                ["bash", "-eo", "pipefail", "-c", wrapper + script], capture_output=True
            ).returncode
            == 0
        )


def misses(test, name):
    return not passes(test, f"--disable-pass={name} --no-verify") and passes(test, "--no-verify")


pipeline = dict(line.partition(" ")[::2] for line in sys.stdin.read().splitlines())
# These two make the ir and the mir, so nothing can run without them.
del pipeline["translate"], pipeline["select"]
for name, note in pipeline.items():
    if name not in tests:
        sys.exit(f"the pass {name} has no test {folder}/{name}.ir or .mir")
    if not misses(tests[name], name):
        sys.exit(f"{tests[name]} does not notice when {name} does nothing")
    others = (test for test in tests.values() if f" {name} " not in test.read_text().partition("\n")[0])
    if note == "(optional, within groups)" and not any(misses(test, name) for test in others):
        sys.exit(f"no test of a group notices when its step {name} does nothing")
