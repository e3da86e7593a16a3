"""damage.py FILE.bc COUNT: flips one bit of the bitcode at a time; lanewise must succeed or give one line."""

import random
import subprocess
import sys
from pathlib import Path

original = Path(sys.argv[1]).read_bytes()
refused = 0
for bit in random.Random(1).sample(range(8 * len(original)), int(sys.argv[2])):
    damaged = bytearray(original)
    damaged[bit // 8] ^= 1 << bit % 8
    command = ["lanewise", "-mcpu=gfx1100", "-o", "-"]
    result = subprocess.run(command, input=bytes(damaged), capture_output=True, timeout=60, check=False)
    outcome = result.returncode, result.stderr.count(b"\n")
    assert outcome in [(0, 0), (1, 1)], f"bit {bit}: status {result.returncode}, {result.stderr!r}"
    refused += result.returncode
assert refused > 0
