"""Input of any size, in the shapes that make a compiler's time or its code go quadratic.

Each shape is a function from a count of instructions to the lines of a module with about that many.
"""

from harness.bench.shapes import blocks, branches, loops, memory, modules, shaders
from harness.bench.shapes.writing import SHAPES, Shape

__all__ = ["SHAPES", "Shape", "blocks", "branches", "loops", "memory", "modules", "shaders"]
