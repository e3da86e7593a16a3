"""Small OpenCL kernels that compile for every processor."""
