"""lanewise.triton against the real Triton. scripts/test-clients runs this."""

import functools
import os
import re
import subprocess
import sys
import tempfile
import unittest
import unittest.mock
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import triton

import lanewise
import lanewise.triton
from harness.common.launch import Buffer
from harness.common.triton_compiler import compile_module
from harness.kernels.triton_corpus import MODULES
from harness.reference.triton.cases import case_for

# Too few registers for any kernel, which lanewise therefore refuses.
IMPOSSIBLE = "--max-sgprs=1"


class ColdCache(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        triton.knobs.cache.dir = str(self.folder / "cache")
        lanewise.triton.enable(strict=True)


class Corpus(ColdCache):
    def agree(self, processor: str) -> None:
        for name, module in MODULES.items():
            with self.subTest(name):
                kernel = compile_module(module, processor)
                self.assertEqual(kernel.metadata.code_generator, "lanewise")
                self.assertEqual(lanewise.check(kernel.asm["hsaco"]), [])
                case = case_for(name)
                arguments = [each.data if isinstance(each, Buffer) else each for each in case.arguments]
                lanewise.triton.launch(kernel, case.groups, *arguments)
                case.judge(dict(enumerate(arguments)), kernel.asm["llir"])

    def test_gfx942(self) -> None:
        self.agree("gfx942")

    def test_gfx1100(self) -> None:
        self.agree("gfx1100")


def vector_add() -> Any:
    return compile_module(MODULES["vector_add"], "gfx1100")


def doubled(kernel: Any) -> list[float]:
    """One array serves as all three arguments."""
    x = np.arange(16, dtype=np.float32)
    lanewise.triton.launch(kernel, [1], x, x, x, 16)
    return x[:3].tolist()


class Switch(ColdCache):
    def test_explain(self) -> None:
        [ours] = lanewise.triton.explain(vector_add()).data["functions"]
        lanewise.triton.disable()
        report = lanewise.triton.explain(vector_add())
        [both] = report.data["functions"]
        self.assertEqual(("beside" in ours, both["assembly"]), (False, ours["assembly"]))
        self.assertGreater(both["beside"]["instructions"], 10)
        self.assertIn("tl.load", report.text)

    def test_each_code_generator_has_its_own_cache_entry(self) -> None:
        ours = vector_add()
        lanewise.triton.disable()
        theirs = vector_add()
        self.assertFalse(hasattr(theirs.metadata, "code_generator"))
        self.assertNotEqual(ours.asm["hsaco"], theirs.asm["hsaco"])
        lanewise.triton.enable(strict=True, options="-O0")
        self.assertNotIn(vector_add().hash, [ours.hash, theirs.hash])
        lanewise.triton.enable(strict=True)
        again = vector_add()
        self.assertEqual((again.hash, again.asm["hsaco"]), (ours.hash, ours.asm["hsaco"]))
        self.assertEqual([doubled(ours), doubled(theirs)], [[0, 2, 4]] * 2)

    def test_a_refused_kernel_goes_to_llvm_with_one_warning(self) -> None:
        lanewise.triton.enable(options=IMPOSSIBLE)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            kernel = vector_add()
            vector_add()
        self.assertEqual([warning.category for warning in caught], [lanewise.triton.FallbackWarning])
        self.assertRegex(str(caught[0].message), "LLVM compiles vector_add for gfx1100.*SGPR")
        self.assertEqual(
            (kernel.metadata.code_generator, kernel.metadata.fallback_cause), ("llvm", "refusal")
        )
        self.assertEqual(doubled(kernel), [0, 2, 4])
        lanewise.triton.enable(strict=True, options=IMPOSSIBLE)
        self.assertRaisesRegex(lanewise.Error, "vector_add.*SGPR", vector_add)

    def test_an_internal_error_is_no_refusal(self) -> None:
        error = lanewise.InternalError("vector_add: internal error: v1 holds nothing")
        with unittest.mock.patch("lanewise.compile", side_effect=error):
            self.assertRaises(lanewise.InternalError, vector_add)
            lanewise.triton.enable()
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                warnings.simplefilter("ignore", lanewise.triton.FallbackWarning)
                self.assertEqual(doubled(vector_add()), [0, 2, 4])
        self.assertEqual([warning.category for warning in caught], [lanewise.triton.InternalErrorWarning])
        self.assertRegex(str(caught[0].message), "had an internal error.*v1 holds nothing")
        self.assertEqual(vector_add().metadata.fallback_cause, "internal error")

    def test_the_allocation_is_checked_unless_switched_off(self) -> None:
        def is_checked(options: str) -> bool:
            lanewise.triton.enable(strict=True, options=options)
            with unittest.mock.patch("lanewise.compile", wraps=lanewise.compile) as spy:
                vector_add()
            passes = lanewise.compile(*spy.call_args.args).stats["passes"]
            return any(entry["name"] == "check-allocation" for entry in passes)

        self.assertEqual([is_checked(""), is_checked("--no-check-allocation")], [True, False])

    def test_packed_operations_stay_apart_on_request(self) -> None:
        def packs(scalarize: bool) -> bool:
            with triton.knobs.amd.scope():
                triton.knobs.amd.scalarize_packed_fops = scalarize
                kernel = compile_module(MODULES["layer_norm_fwd"], "gfx942")
            return re.search(r"v_pk_(add|mul|fma)_f32", kernel.asm["amdgcn"]) is not None

        self.assertEqual([packs(False), packs(True)], [True, False])

    def test_a_wrong_option_is_refused_at_once(self) -> None:
        self.assertRaisesRegex(
            lanewise.UsageError, "--max-vgprs", lanewise.triton.enable, options="--max-vgpr=9"
        )

    def test_fusion_follows_tritons_option(self) -> None:
        def fused(enabled: bool) -> int:
            kernel = compile_module(MODULES["layer_norm_fwd"], "gfx1100", enable_fp_fusion=enabled)
            return len(re.findall(r"v_(dual_)?fma", kernel.asm["amdgcn"]))

        self.assertGreater(fused(True), fused(False))

    def test_lds_size_is_passed_on(self) -> None:
        with unittest.mock.patch("lanewise.compile", wraps=lanewise.compile) as spy:
            kernel = compile_module(MODULES["cumsum"], "gfx1100")
        self.assertGreater(kernel.metadata.shared, 0)
        self.assertIn(f"--dynamic-lds={kernel.metadata.shared}", spy.call_args.args[2])

    def test_edited_assembly_overrides_the_kernel(self) -> None:
        triton.knobs.cache.dump_dir = triton.knobs.cache.override_dir = str(self.folder / "dump")
        with triton.knobs.compilation.scope():
            triton.knobs.compilation.dump_ir = triton.knobs.compilation.always_compile = True
            vector_add()
            [text], [binary] = (self.folder.glob(f"dump/*/*.{suffix}") for suffix in ("amdgcn", "hsaco"))
            text.write_text(re.sub(r"\b(v_(dual_)?)add_f32", r"\1mul_f32", text.read_text()))
            binary.unlink()
            triton.knobs.compilation.override = True
            self.assertEqual(doubled(vector_add()), [0, 1, 4])

    def test_the_inspection_hook_stays_the_users(self) -> None:
        seen: list[str] = []
        with triton.knobs.runtime.scope():
            triton.knobs.runtime.add_stages_inspection_hook = lambda _, stages, *__: seen.extend(stages)
            self.assertEqual(vector_add().metadata.code_generator, "lanewise")
        self.assertEqual(seen[-2:], ["amdgcn", "hsaco"])

    def test_launch_refuses_wrong_arguments(self) -> None:
        kernel, x = vector_add(), np.zeros(16, np.float32)
        launch = functools.partial(lanewise.triton.launch, kernel, [1])
        self.assertRaisesRegex(lanewise.UsageError, r"4 arguments \(x, y, out, n\)", launch, x)
        self.assertRaisesRegex(lanewise.UsageError, "n: 0.5 is not", launch, x, x, x, 0.5)

    def test_the_environment_chooses_the_mode(self) -> None:
        def start(mode: str) -> str:
            program = """import lanewise.triton
from harness.common.triton_compiler import compile_module
from harness.kernels.triton_corpus import MODULES
kernel = compile_module(MODULES["vector_add"], "gfx1100")
print("made by", getattr(kernel.metadata, "code_generator", "Triton"))"""
            settings = {"LANEWISE_TRITON": mode, "LANEWISE_TRITON_OPTIONS": IMPOSSIBLE}
            environment = os.environ | settings | {"TRITON_CACHE_DIR": str(self.folder)}
            done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
            return (done.stderr + done.stdout).decode().splitlines()[-1]

        self.assertEqual(start(""), "made by llvm")
        self.assertEqual(start("off"), "made by Triton")
        self.assertRegex(start("strict"), "Error: vector_add")
        self.assertRegex(start("yes"), "not one of on, strict, off")


if __name__ == "__main__":
    unittest.main()
