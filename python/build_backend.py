"""Builds the package for pip (PEP 517). It needs a C++ compiler and Python's headers.

It downloads nothing, since the machines that are profiled often have no way out.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

SOURCES = ["CMakeLists.txt", "LICENSE", "pyproject.toml", "include", "python"]
FLAGS = ["-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC", "-fno-exceptions", "-fno-plt"]


def _version_and_summary() -> tuple[str, str]:
    pattern = r'project\(weft VERSION (\S+) DESCRIPTION "(.*?)"'
    version, summary = re.findall(pattern, Path("CMakeLists.txt").read_text())[0]
    return version, summary


def _metadata() -> bytes:
    version, summary = _version_and_summary()
    return (
        f"Metadata-Version: 2.2\nName: weft\nVersion: {version}\nSummary: {summary}\n"
        "License: MIT\nRequires-Python: >=3.10\n"
    ).encode()


def _compile_extension() -> bytes:
    headers = Path(sysconfig.get_path("include"))
    if sys.version_info < (3, 10) or sysconfig.get_config_var("Py_GIL_DISABLED"):
        sys.exit("weft needs CPython 3.10 or later, and not a free-threaded build")
    if not (headers / "Python.h").exists():
        sys.exit(f"weft needs Python's headers (python3-dev), which are not in {headers}")
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = [*FLAGS, "-fvisibility=hidden", *shlex.split(os.environ.get("CXXFLAGS", ""))]
    # As one unit, which takes a third of the time.
    unit = "".join(f'#include "{path}"\n' for path in sorted(Path("python/native").glob("*.cpp")))
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "native.so")
        command = [*compiler, *flags, "-Iinclude", f"-isystem{headers}", "-xc++", "-"]
        try:
            subprocess.run([*command, "-o", output, "-pthread"], input=unit, text=True, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"weft needs a working C++20 compiler, which CXX can name: {error}")
        return output.read_bytes()


def _record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    release = f"weft-{_version_and_summary()[0]}"
    tag = "cp310-abi3-" + re.sub("[-.]", "_", sysconfig.get_platform())
    info = f"{release}.dist-info"
    package = (path for path in sorted(Path("python/weft").iterdir()) if path.is_file())
    files = {f"weft/{path.name}": path.read_bytes() for path in package} | {
        "weft/_native.abi3.so": _compile_extension(),
        f"{info}/LICENSE": Path("LICENSE").read_bytes(),
        f"{info}/METADATA": _metadata(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = "".join(_record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    path = Path(wheel_directory, f"{release}-{tag}.whl")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, content in (files | {f"{info}/RECORD": record.encode()}).items():
            wheel.writestr(name, content)
    return path.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    release = f"weft-{_version_and_summary()[0]}"
    path = Path(sdist_directory, f"{release}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for source in SOURCES:
            archive.add(
                source,
                f"{release}/{source}",
                filter=lambda member: None if "__pycache__" in member.name else member,
            )
        member = tarfile.TarInfo(f"{release}/PKG-INFO")
        member.size = len(_metadata())
        archive.addfile(member, io.BytesIO(_metadata()))
    return path.name
