"""Random kernels whose every value is known while they are written, so that no second compiler is needed.

The generator runs each instruction for all lanes as it writes it. So it can add flags where they hold, solve
for inputs that bring a wrapping index back into its array, reject races, and predict cross-lane operations
under divergence. docs/testing.md says how to use it.
"""
