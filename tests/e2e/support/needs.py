"""Each of these skips the test, naming what is absent."""

import os
import shutil
import subprocess
from ctypes.util import find_library
from pathlib import Path

import pytest

from support import ROOT

MACHINE_LACKS = "this machine lacks"

CUDA_TOOLKITS = [Path(root) for root in (os.environ.get("CUDA_HOME"), "/usr/local/cuda") if root]


def need(present, what):
    __tracebackhide__ = True
    if not present:
        pytest.skip(f"needs {what}")


def need_from_machine(present, what):
    """For hardware and permissions, whose absence is no failure even under WEFT_TEST_ALL."""
    __tracebackhide__ = True
    if not present:
        pytest.skip(f"{MACHINE_LACKS} {what}")


def need_command(name):
    """Returns the command's path."""
    folders = [os.environ["PATH"], *(str(root / "bin") for root in CUDA_TOOLKITS)]
    path = shutil.which(name, path=os.pathsep.join(folders))
    # nvcc comes with a toolkit, which is too large to install for one test.
    (need_from_machine if name == "nvcc" else need)(path, name)
    return path


def need_nvtx():
    """Returns the compiler flags for NVIDIA's NVTX headers."""
    roots = [*CUDA_TOOLKITS, *ROOT.glob(".deps/cuda/targets/*")]
    found = [root / "include" for root in roots if (root / "include/nvtx3").is_dir()]
    need(found, "NVTX's headers")
    return ["-isystem", found[0], "-ldl"]


def need_opencl(driver):
    """Returns the variables under which the loader finds that driver alone: pocl or intel."""
    need(Path("/usr/include/CL/cl.h").exists() and find_library("OpenCL"), "an OpenCL loader")
    listing = {
        "pocl": Path("/etc/OpenCL/vendors/pocl.icd"),
        "intel": ROOT / ".deps/sycl/etc/OpenCL/vendors/intel-ocl-cpu.icd",
    }[driver]
    need(listing.exists(), f"the OpenCL driver {driver}, which ./dev test --all installs")
    # Intel's needs a newer C++ library than a C++ program of the system's would load.
    newer = {"LD_PRELOAD": str(ROOT / ".deps/sycl/lib/libstdc++.so.6")} if driver == "intel" else {}
    return {"OCL_ICD_VENDORS": str(listing)} | newer


def need_namespaces(*kinds):
    """Returns the start of a command that runs in new namespaces, such as "--pid"."""
    command = [need_command("unshare"), "--user", "--map-root-user", *kinds]
    allowed = subprocess.run([*command, "true"], capture_output=True).returncode == 0
    need_from_machine(allowed, "permission to make namespaces")
    return command
