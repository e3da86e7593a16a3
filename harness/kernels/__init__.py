"""Kernels written for this project, with their inputs."""
