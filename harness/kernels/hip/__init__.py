"""Hand-scheduled matrix kernels, and a kernel with calls, in HIP without its headers."""
