"""Packages of Debian and conda-forge, unpacked into the cache on first use. Nothing is installed.

This needs `apt-get update` to have run, and micromamba.
"""

from pathlib import Path

from harness.common.cache import cached
from harness.common.process import run


def debian(name: str, version: str, only: str = "*") -> Path:
    """The root of the package's files, or of those that match the pattern `only`."""

    def unpack(out: Path) -> None:
        run("apt-get", "download", f"{name}={version}", cwd=out.parent)
        out.mkdir()
        script = 'dpkg-deb --fsys-tarfile ../*.deb | tar -x --wildcards "$0"'
        run("bash", "-o", "pipefail", "-c", script, only, cwd=out)

    return cached(f"packages/{name}_{version}", unpack)


def conda(specification: str) -> Path:
    """The prefix of the package alone, without what it depends on."""
    command = ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", specification, "-p"]
    return cached(f"packages/{specification.replace('=', '_')}", lambda out: run(*command, out))


def device_library_flag() -> str:
    """Makes clang link ROCm's device library.

    libclc 22 does not serve: its get_global_id, get_global_offset and get_work_dim read Mesa's hidden
    arguments, not those of the HSA ABI.
    """
    return f"--rocm-device-lib-path={conda('rocm-device-libs=6.4.3')}/lib/amdgcn/bitcode"
