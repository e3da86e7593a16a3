"""The OpenCL kernels of the corpus, against llc's code."""
