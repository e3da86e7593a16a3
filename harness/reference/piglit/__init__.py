"""piglit's OpenCL program tests, against the values that they expect."""
