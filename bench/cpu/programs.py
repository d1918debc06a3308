"""Compiles the programs under programs/, each at its first use."""

import os
import subprocess
from pathlib import Path

from errors import BenchError, MissingPeerError

ROOT = Path(__file__).resolve().parents[2]
SOURCES = Path(__file__).resolve().parent / "programs"


def nvtx_include_folder() -> Path:
    toolkits = [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")), Path("/usr/local/cuda")]
    toolkits += ROOT.glob(".deps/cuda/targets/*")
    for toolkit in toolkits:
        if (toolkit / "include/nvtx3").is_dir():
            return toolkit / "include"
    raise MissingPeerError("the NVTX headers were not found")


class Programs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def measure(self) -> Path:
        return self._compile("measure", "measure.cpp", "-Wl,--as-needed")

    def named(self, name: str) -> Path:
        return self._compile(name, f"{name}.cpp")

    def scopes(self, tracer: str) -> Path:
        """`tracer` is floor, weft, lttng or uftrace."""
        flags = {
            "lttng": [f"-I{SOURCES}", "-llttng-ust"],
            "uftrace": ["-pg", "-fno-optimize-sibling-calls"],
        }.get(tracer, [])
        return self._compile(f"scopes_{tracer}", "scopes.cpp", f"-DTRACER_{tracer.upper()}", *flags)

    def push_pop(self, api: str) -> Path:
        """`api` is floor, nvtx or roctx."""
        flags = [f"-DTRACER_{api.upper()}"]
        if api == "nvtx":
            flags += ["-isystem", str(nvtx_include_folder())]
        elif api == "roctx":
            flags += [str(self._compile("libroctx_stub.so", "roctx_stub.cpp", "-shared", "-fPIC"))]
        return self._compile(f"push_pop_{api}", "push_pop.cpp", *flags)

    def _compile(self, name: str, source: str, *flags: str) -> Path:
        output = self._folder / name
        if not output.exists():
            command = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", f"-I{ROOT / 'include'}"]
            command += [str(SOURCES / source), "-o", str(output), *flags, "-pthread", "-ldl"]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode != 0:
                raise BenchError(f"cannot compile {name}:\n{result.stderr[:2000]}")
        return output
