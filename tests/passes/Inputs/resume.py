"""Checks that the mir after any pass is all that the later passes need.

It gives each function's text, as printed after each machine pass, to lanewise-pass with the later passes,
and compares the result with that of the whole compile.

usage: resume.py LANEWISE-ARGUMENT...
"""

import subprocess
import sys

command = ["lanewise", *sys.argv[1:], "--verify", "--print-after=all", "-o", "/dev/null"]
log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
functions = []
for section in log.split("; after ")[1:]:
    name, text = section.split("\n", 1)
    if name == "select":
        functions.append([])
    if text.startswith("function @"):
        functions[-1].append((name, text.strip()))
assert functions

for steps in functions:
    for index, (name, text) in enumerate(steps):
        command = ["lanewise-pass", "-", *(later for later, _ in steps[index + 1 :])]
        result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
        if result.strip() != steps[-1][1]:
            sys.exit(f"{text.splitlines()[0]} ends differently when resumed after {name}")
