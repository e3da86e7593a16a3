"""Runs kernels whose addresses wrap or stray, at each level, and compares with the values written here."""

import unittest

import numpy as np
from numpy.typing import ArrayLike

import lanewise

PRIVATE, LOCAL = "ptr addrspace(5)", "ptr addrspace(3)"
LANES = np.arange(8)


def expect(body: str, x: ArrayLike, y: ArrayLike, wanted: ArrayLike, functions: str = "") -> None:
    """`body` makes %r of each lane's %x and %y. @shared and %a, the only private array, hold 10 to 17."""
    values = ", ".join(f"i32 {10 + i}" for i in LANES)
    text = f"""target triple = "amdgcn-amd-amdhsa"
    @shared = internal addrspace(3) global [8 x i32] poison, align 4
    {functions}
    define amdgpu_kernel void @k(ptr addrspace(1) %xs, ptr addrspace(1) %ys) {{
      %a = alloca [8 x i32], align 4, addrspace(5)
      store <8 x i32> <{values}>, {PRIVATE} %a, align 4
      store <8 x i32> <{values}>, {LOCAL} @shared, align 4
      %id = call i32 @llvm.amdgcn.workitem.id.x()
      %px = getelementptr i32, ptr addrspace(1) %xs, i32 %id
      %py = getelementptr i32, ptr addrspace(1) %ys, i32 %id
      %x = load i32, ptr addrspace(1) %px
      %y = load i32, ptr addrspace(1) %py
      {body}
      store i32 %r, ptr addrspace(1) %px
      ret void
    }}"""
    for processor in ("gfx1100", "gfx1201", "gfx1030", "gfx942"):
        for level in ("-O0", "-O1", "-O3"):
            xs, ys = (np.broadcast_to(each, LANES.shape).astype(np.uint32) for each in (x, y))
            code = lanewise.compile(text, processor, [level, "--verify"])
            lanewise.run(code, "k", xs, ys, global_size=len(LANES), local_size=len(LANES))
            np.testing.assert_array_equal(xs, wanted, f"{processor} {level}")


class PrivateIndices(unittest.TestCase):
    def test_a_constant_brings_the_index_back(self) -> None:
        for flag, first in (
            ("", 2**29),
            ("", 2**29 - 3),
            ("nuw", 2**30 - 8),
            ("nuw", 2**29 - 3),
            ("nsw", -(2**29)),
        ):
            body = f"""%bytes = shl {flag} i32 %x, 2
              %far = getelementptr i8, {PRIVATE} %a, i32 %bytes
              %p = getelementptr i32, {PRIVATE} %far, i32 {-first}
              %r = load i32, {PRIVATE} %p"""
            expect(body, first + LANES, 0, 10 + LANES)

    def test_a_negative_offset_has_no_unsigned_wrap(self) -> None:
        body = f"""%bytes = shl nuw i32 %x, 2
          %end = getelementptr inbounds i32, {PRIVATE} %a, i32 8
          %p = getelementptr inbounds i8, {PRIVATE} %end, i32 %bytes
          %r = load i32, {PRIVATE} %p"""
        expect(body, 2**30 - 8 + LANES, 0, 10 + LANES)

    def test_two_indices_in_bounds_cancel(self) -> None:
        for flag, back in (("nsw", -LANES), ("nuw", (2**30 - LANES) % 2**30)):
            body = f"""%far = getelementptr inbounds i32, {PRIVATE} %a, i32 %x
              %bytes = shl {flag} i32 %y, 2
              %p = getelementptr inbounds i8, {PRIVATE} %far, i32 %bytes
              %r = load i32, {PRIVATE} %p"""
            expect(body, 7, back, 17 - LANES)

    def test_two_indices_wrap_together(self) -> None:
        place = f"""%far = getelementptr i32, {PRIVATE} %a, i32 %x
          %p = getelementptr i32, {PRIVATE} %far, i32 %y\n"""
        expect(place + f"%r = load i32, {PRIVATE} %p", 2**29, 2**29 + LANES, 10 + LANES)
        stored = f"store i32 5, {PRIVATE} %p\n%r = load i32, {PRIVATE} %a"
        expect(place + stored, 2**29, 2**29 + LANES, np.where(LANES == 0, 5, 10))


class FlatPointers(unittest.TestCase):
    objects = (f"{PRIVATE} %a", f"{LOCAL} @shared")

    def test_a_callee_gets_a_pointer_outside_the_aperture(self) -> None:
        callee = """define internal i32 @distance(ptr %to, ptr %from) noinline {
          %t = ptrtoint ptr %to to i64
          %f = ptrtoint ptr %from to i64
          %bytes = sub i64 %t, %f
          %scaled = ashr i64 %bytes, 8
          %r = trunc i64 %scaled to i32
          ret i32 %r
        }"""
        for start in self.objects:
            for step, wanted in (("i64 -1024", -4), ("i32 %x", -4), (f"i64 {2**32}", 2**24)):
                body = f"""%flat = addrspacecast {start} to ptr
                  %far = getelementptr i8, ptr %flat, {step}
                  %r = call i32 @distance(ptr %far, ptr %flat)"""
                expect(body, -1024, 0, wanted % 2**32, callee)

    def test_a_callee_steps_back_from_one_byte_before(self) -> None:
        callee = """define internal i32 @after(ptr %before) noinline {
          %p = getelementptr i8, ptr %before, i64 1
          %r = load i32, ptr %p
          ret i32 %r
        }"""
        for start in self.objects:
            body = f"""%flat = addrspacecast {start} to ptr
              %before = getelementptr i8, ptr %flat, i64 -1
              %r = call i32 @after(ptr %before)"""
            expect(body, 0, 0, 10, callee)

    def test_a_step_from_below_does_not_wrap_in_64_bits(self) -> None:
        for start in self.objects:
            body = f"""%flat = addrspacecast {start} to ptr
              %below = getelementptr i32, ptr %flat, i32 %x
              %p = getelementptr nuw i8, ptr %below, i64 32
              %r = load volatile i32, ptr %p"""
            expect(body, LANES - 8, 0, 10 + LANES)

    def test_a_masked_load_starts_outside_its_object(self) -> None:
        for start in self.objects:
            body = f"""%flat = addrspacecast {start} to ptr
              %p = getelementptr i32, ptr %flat, i32 %x
              %v = call <2 x i32> @llvm.masked.load(ptr align 4 %p, <2 x i1> <i1 0, i1 1>, <2 x i32> poison)
              %r = extractelement <2 x i32> %v, i32 1"""
            expect(body, LANES - 1, 0, 10 + LANES)

    def test_an_offset_means_the_same_before_a_cast(self) -> None:
        """LLVM's optimiser moves it there."""
        callee = """define internal i32 @at(ptr %base, i32 %offset) noinline {
          %p = getelementptr i8, ptr %base, i32 %offset
          %r = load i32, ptr %p
          ret i32 %r
        }"""
        for start in self.objects:
            for step, first in (("-4096", -4096), ("%x", -4096), ("%x", -1)):
                body = f"""%below = getelementptr i8, {start}, i32 {step}
                  %flat = addrspacecast {start.rsplit(" ", 1)[0]} %below to ptr
                  %r = call i32 @at(ptr %flat, i32 %y)"""
                expect(body, first, 4 * LANES - first, 10 + LANES, callee)

    def test_an_offset_leads_to_null(self) -> None:
        body = f"""%flat = addrspacecast {LOCAL} @shared to ptr
          %bits = ptrtoint ptr %flat to i64
          %back = sub i64 0, %bits
          %zero = getelementptr i8, ptr %flat, i64 %back
          %p = getelementptr i8, ptr %zero, i32 %x
          %narrow = addrspacecast ptr %p to {PRIVATE}
          %r = ptrtoint {PRIVATE} %narrow to i32"""
        expect(body, LANES, 0, np.where(LANES == 0, 2**32 - 1, LANES))


if __name__ == "__main__":
    unittest.main()
