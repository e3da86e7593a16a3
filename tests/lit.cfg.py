"""The tests that drive programs: the files under tests/ with the suffixes below, but for Inputs folders."""

import os
from pathlib import Path

import lit.formats

config.name = "lanewise"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".ll", ".cl", ".ir", ".mir", ".test"]
config.excludes = ["Inputs"]

tests = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", tests.parent / "build")).resolve()
config.test_source_root = str(tests)
config.test_exec_root = str(build / "lit")

# LLVM's own folder has its tools without a version suffix, and FileCheck, not and split-file.
config.environment["PATH"] = os.pathsep.join([str(build), "/usr/lib/llvm-22/bin", os.environ["PATH"]])
config.environment["LC_ALL"] = "C"
config.environment["LANEWISE"] = str(build / "lanewise")
# Our own output must draw no warning either.
config.environment["LANEWISE_CHECK_ERROR"] = "all"
# LLVM's code must never pass for ours.
config.environment["LANEWISE_HIP"] = "strict"
config.environment["XDG_CACHE_HOME"] = str(build / "cache")

config.substitutions += [
    ("%build", str(build)),
    ("%clang_cl", "clang -x cl --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -emit-llvm -c"),
    ("%exits", str(tests / "Inputs/exits")),
    ("%harness", str(tests.parent / "scripts/harness")),
    ("%python", "/usr/bin/python3"),
    ("%root", str(tests.parent)),
]
