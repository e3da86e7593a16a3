"""The SPIR-V corpus, against Mesa's lavapipe or NumPy."""
