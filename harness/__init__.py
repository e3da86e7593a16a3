"""The corpus builders, reference runs and benchmarks of lanewise. `scripts/harness` lists the commands."""
