"""Triton kernels tuned for one processor each. `built` holds their IR, which build-launches writes."""
