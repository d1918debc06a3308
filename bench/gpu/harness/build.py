"""Builds the CUDA C++ workloads and the floor tool."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.commands import BenchError, Deadline, output_of

SOURCES = Path(__file__).resolve().parent.parent / "native"
WORKLOADS = "cuda_workloads"
FLOOR_TOOL = "libfloor_tool.so"


def find_nvcc() -> Path:
    nvcc = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if nvcc is None:
        raise BenchError("nvcc is not on the PATH; it is needed to build the CUDA workloads")
    return Path(nvcc)


def arguments_for(target: str, toolkit: Path) -> list[str | Path]:
    if target == WORKLOADS:
        sources = [SOURCES / "cuda_workloads.cu", SOURCES / "mixed_work.cu"]
        return [*sources, "-arch=native", f"-L{toolkit}/lib64/stubs", "-lcuda", "-ldl"]
    # CUPTI lies under extras/ in NVIDIA's installers, and with the rest in other packages.
    arguments: list[str | Path] = [SOURCES / "floor_tool.cpp", "-shared", "-Xcompiler=-fPIC"]
    for root in (toolkit / "extras/CUPTI", toolkit):
        arguments += [f"-I{root}/include", f"-L{root}/lib64", f"-Xlinker=-rpath={root}/lib64"]
    return [*arguments, "-cudart=none", "-lcupti"]


def build_native(directory: Path, deadline: Deadline) -> None:
    """Builds whatever `directory` doesn't hold yet."""

    def build(target: str) -> None:
        nvcc = find_nvcc()
        arguments = arguments_for(target, nvcc.resolve().parent.parent)
        output_of([nvcc, "-O2", "-std=c++20", "-o", directory / target, *arguments], deadline)

    directory.mkdir(parents=True, exist_ok=True)
    missing = [target for target in (WORKLOADS, FLOOR_TOOL) if not (directory / target).exists()]
    with ThreadPoolExecutor() as pool:
        list(pool.map(build, missing))
