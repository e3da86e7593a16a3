"""What the JSON says of kernels.cl, against what the source implies and what compiling again gives."""

import json
import subprocess
import sys
from typing import Any

SOURCE = sys.argv[1]


def output(*words: str) -> Any:
    return json.loads(subprocess.run(["lanewise", *words], stdout=subprocess.PIPE, check=True).stdout)


def explain(kernel: str, *options: str) -> Any:
    return output("explain", SOURCE, "--json", "--kernel", kernel, *options)["functions"][0]


def limit(report: Any) -> Any:
    [entry] = [entry for entry in report["limits"] if entry["for_more_waves"] is not None]
    return entry


for processor in ("-mcpu=gfx1100", "-mcpu=gfx942"):
    holds = explain("holds", processor)
    stats = output(SOURCE, processor, "--stats=json", "-o", "/dev/null")["kernels"][0]
    assert all(holds[key] == stats[key] for key in ("vgprs", "waves_per_simd", "code_bytes")), (holds, stats)
    peak = holds["vgpr_peak"]
    assert (peak["live"][0]["line"], peak["live"][0]["registers"]) == (8, 100), peak
    assert sum(group["registers"] for group in peak["live"]) == peak["registers"] <= holds["vgprs"]
    assert 100 <= max(instruction["vgprs"] for instruction in holds["assembly"]) <= peak["registers"]

    assert f"{holds['vgprs'] - 96} fewer VGPRs (96)" in holds["summary"][0]
    assert limit(holds)["resource"] == "vgprs" and limit(holds)["for_more_waves"] == 96
    capped = explain("holds", processor, "--max-vgprs=96")
    assert capped["waves_per_simd"] == holds["next_waves_per_simd"] > holds["waves_per_simd"]
    assert not any(loop["scratch_reloads"] for loop in holds["loops"])
    [outside, loop] = capped["loops"]
    assert (loop["line"], loop["depth"]) == (10, 1) and loop["scratch_reloads"] >= 4, loop
    assert outside["scratch_stores"] >= 4 and loop["scratch_stores"] == 0, capped["loops"]

parts = explain("parts", "-mcpu=gfx1100")
assert [(entry["line"], entry["leaves_loop"]) for entry in parts["divergent_branches"]] == [
    (18, False),
    (19, True),
]
assert [(entry["line"], entry["instruction"]) for entry in parts["waterfalls"]] == [(21, "buffer_load_b32")]

# Three groups of 20,000 bytes fit in gfx942's 64 KiB. Five waves would give some SIMD a second.
shares = explain("shares", "-mcpu=gfx942")
assert limit(shares) == {"resource": "lds_bytes", "used": 20000, "waves": 1, "for_more_waves": 65536 // 5}
assert limit(explain("parts", "-mcpu=gfx942", "--dynamic-lds=20000")) == limit(shares)
