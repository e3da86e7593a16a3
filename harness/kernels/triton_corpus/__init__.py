"""The Triton kernels of the corpus, which compile for any processor. reference/triton has their inputs."""

from harness.kernels.triton_corpus import attention, matmul, pointwise

MODULES = attention.MODULES | matmul.MODULES | pointwise.MODULES
