"""The Triton kernels of the corpus, against NumPy."""
