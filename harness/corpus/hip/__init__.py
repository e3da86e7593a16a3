"""The HIP suite of the corpus."""
