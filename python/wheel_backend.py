"""The build backend that pyproject.toml names (PEP 517): CMake builds and installs, and this packs a wheel.

It needs nothing but the standard library, so pip can build lanewise without reaching a package index.
$CMAKE_ARGS is passed to CMake. The setting `build-dir` names a configured build to use in place of a new one.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

Settings = dict[str, str] | None
NOTICES = "THIRD-PARTY-NOTICES"
DEVICE_LIBRARY = "libexec/lanewise/liblanewise-device.so"
# A wheel cannot hold the symbolic links under whose names clang runs the program.
LINKER_NAMES = "lld", "clang-linker-wrapper"
LINKER_SCRIPT = b'#!/bin/bash\nexec -a "$0" "${0%/*}/../../bin/lanewise" "$@"\n'


def version() -> str:
    return re.findall(r"project\(lanewise VERSION (\S+)", Path("CMakeLists.txt").read_text())[0]


def metadata() -> bytes:
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.2",
        f"Name: {project['name']}",
        f"Version: {version()}",
        f"Summary: {project['description']}",
        f"License: {project['license']['text']}",
        f"Requires-Python: {project['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    for extra, needs in project["optional-dependencies"].items():
        lines += [
            f"Provides-Extra: {extra}",
            *(f'Requires-Dist: {need}; extra == "{extra}"' for need in needs),
        ]
    return "\n".join([*lines, "", ""]).encode() + Path(project["readme"]).read_bytes()


def cmake(*words: str) -> None:
    if shutil.which("cmake") is None or subprocess.run(["cmake", *words]).returncode != 0:
        raise SystemExit("CMake is missing or failed. scripts/packages.txt lists the packages that it needs.")


def install(build: str | None, prefix: Path) -> None:
    if build is None:
        build = "build-wheel"
        extra = shlex.split(os.environ.get("CMAKE_ARGS", ""))
        cmake("--preset", "default", "-B", build, "-DLANEWISE_TESTS=OFF", *extra)
    cmake("--build", build, "--target", "installable")
    cmake("--install", build, "--strip", "--prefix", str(prefix))


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: object = None
) -> str:
    stem = f"lanewise-{version()}"
    # The library is loaded with ctypes, so one wheel serves every version of Python.
    tag = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
    program = f"{stem}.data/scripts/lanewise"
    linkers = [f"{stem}.data/data/libexec/lanewise/{name}" for name in LINKER_NAMES]
    info = f"{stem}.dist-info"
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder)
        install((config_settings or {}).get("build-dir"), prefix)
        package = next(prefix.rglob("py.typed")).parent
        paths = sorted(filter(Path.is_file, package.rglob("*")))
        files = {str(path.relative_to(package.parent)): path.read_bytes() for path in paths}
        files[program] = (prefix / "bin/lanewise").read_bytes()
        # pip puts this beside the program's folder, where `lanewise exec` looks for it.
        files[f"{stem}.data/data/{DEVICE_LIBRARY}"] = (prefix / DEVICE_LIBRARY).read_bytes()
        files[f"{info}/{NOTICES}"] = next(prefix.rglob(NOTICES)).read_bytes()
    files |= dict.fromkeys(linkers, LINKER_SCRIPT)
    files[f"{info}/LICENSE"] = Path("LICENSE").read_bytes()
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: lanewise\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = f"{stem}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in (program, *linkers) else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    stem = f"lanewise-{version()}"
    tracked = subprocess.run(["git", "ls-files", "-z"], capture_output=True, text=True, check=True).stdout
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for path in tracked.split("\0")[:-1]:
            archive.add(path, f"{stem}/{path}")
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(data := metadata())
        archive.addfile(entry, io.BytesIO(data))
    return f"{stem}.tar.gz"
