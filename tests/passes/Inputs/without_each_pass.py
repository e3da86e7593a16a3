"""Checks that every pass has a test in the given folder, and that the test fails if the pass does nothing.

usage: lanewise --print-pipeline | without_each_pass.py FOLDER
"""

import re
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
# These two make the ir and the mir, so nothing can run without them.
names = sorted({line.split()[0] for line in sys.stdin} - {"translate", "select"})
assert names
for name in names:
    [test] = [*folder.glob(f"{name}.ir"), *folder.glob(f"{name}.mir")] or sys.exit(f"{name} has no test")
    passes, check = re.search(r"RUN: lanewise-pass %s (.*?) \| FileCheck %s(.*)", test.read_text()).groups()
    command = ["lanewise-pass", test, *passes.split(), f"--disable-pass={name}", "--no-verify"]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    if subprocess.run(["FileCheck", test, *check.split()], input=output, capture_output=True).returncode != 1:
        sys.exit(f"{test} does not notice when {name} does nothing")
