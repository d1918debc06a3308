#!/usr/bin/env python3
"""Measures Weft on an NVIDIA GPU, beside Nsight Systems and the least a CUPTI tool can cost.

Needs nvcc, and PyTorch, Triton and JAX in the Python that runs it. Figures are printed beside
their targets, with 95% intervals in brackets. The exit status is 1 if a measurement failed;
a missed target is only reported.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import accuracy, build, footprint, overhead, paused
from harness.commands import Deadline
from harness.cores import reserve_cores
from harness.processes import adopt_orphans
from harness.results import Results
from harness.session import Session
from harness.tools import available_tools, find_nsys

ROOT = Path(__file__).resolve().parents[2]

# Each part with the seconds after which it is given up.
PARTS: dict[str, tuple[Callable[[Session], None], int]] = {
    "accuracy": (accuracy.measure, 120),
    "footprint": (footprint.measure, 70),
    "launch": (overhead.measure_native, 70),
    "pytorch": (overhead.measure_pytorch, 170),
    "paused-launch": (paused.measure_native, 100),
    "paused-pytorch": (paused.measure_pytorch, 240),
}
PART_GROUPS = {"overhead": ["launch", "pytorch"], "paused": ["paused-launch", "paused-pytorch"]}
PREPARE_SECONDS = 150


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--weft", type=Path, help="default: build/bin/weft")
    add("--nsys", type=Path, help="default: on the PATH, or in Nsight Compute's install")
    add("--baseline", type=Path, help="another build's weft, to time in the same rounds")
    add("--only", action="append", choices=[*PARTS, *PART_GROUPS], help="repeatable")
    add("--json", type=Path, metavar="FILE", help="also write figures and raw times here")
    add("--keep", type=Path, metavar="DIR", help="keep traces and logs in a new folder in DIR")
    add("--build", type=Path, metavar="DIR", help="use and keep binaries and compile caches here")
    add("--processes", type=int, default=5, help="processes per tool (default: %(default)s)")
    add("--rounds", type=int, default=5, help="turns per process (default: %(default)s)")
    add("--patience", type=float, default=1, help="multiplies the time limits, for slow machines")
    arguments = parser.parse_args()
    if arguments.processes < 2 or arguments.rounds < 1:
        parser.error("an interval takes at least two processes and one round")
    for program in (arguments.weft, arguments.nsys):
        if program and not shutil.which(program.absolute()):
            parser.error(f"{program} is not a program")
    if not (Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi")):
        parser.error("found no NVIDIA driver")
    return arguments


def set_workload_environment(scratch: Path, caches: Path) -> None:
    os.environ.update(
        TMPDIR=str(scratch),
        PYTHONHASHSEED="0",
        # An install may come without bytecode, and then each worker would compile PyTorch.
        PYTHONPYCACHEPREFIX=str(caches / "python"),
        OMP_NUM_THREADS="1",
        TORCHINDUCTOR_COMPILE_THREADS="1",
        TORCHINDUCTOR_CACHE_DIR=str(caches / "inductor"),
        TRITON_CACHE_DIR=str(caches / "triton"),
        JAX_PLATFORMS="cuda",
        XLA_FLAGS="--xla_gpu_autotune_level=0",
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
        NCCL_SOCKET_IFNAME="lo",
    )


def make_session(arguments: argparse.Namespace, scratch: Path) -> Session:
    results = Results(arguments.json)
    weft: Path | None = (arguments.weft or ROOT / "build/bin/weft").absolute()
    if weft and not weft.exists():
        results.note("Weft is not built, so only its peers are measured. Run ./dev build first.")
        weft = None
    nsys = arguments.nsys.absolute() if arguments.nsys else find_nsys()
    if nsys is None:
        results.note("nsys was not found, so most targets can't be checked. Name it with --nsys.")
    binaries = (arguments.build or scratch).absolute()
    set_workload_environment(scratch, binaries)
    return Session(
        weft=weft,
        nsys=nsys,
        tools=available_tools(binaries / build.FLOOR_TOOL, weft, nsys, arguments.baseline),
        build_directory=binaries,
        scratch=scratch,
        timed_cpus=reserve_cores(),
        results=results,
        processes_per_tool=arguments.processes,
        rounds=arguments.rounds,
    )


def prepare(session: Session, parts: list[str]) -> None:
    """Builds, and fills the compile caches so that every later process does the same work."""
    needs_caches = bool({"accuracy", "pytorch", "paused-pytorch"} & set(parts))
    workers = session.start(["untraced"] if needs_caches else [], "compiled")
    with session.results.surviving_failure("build"):
        build.build_native(session.build_directory, session.deadline)
    session.in_parallel(workers, lambda worker: worker.run("compiled", 3))


def run_part(session: Session, name: str, part: Callable[[Session], None], limit: float) -> None:
    session.results.note(name)
    session.deadline = Deadline(limit)
    start = time.monotonic()
    try:
        with session.results.surviving_failure(name):
            part(session)
    finally:
        session.close_workers()
    session.results.note(f"  ({time.monotonic() - start:.0f} s)")


def main() -> int:
    arguments = parse_arguments()
    parts = [part for name in arguments.only or PARTS for part in PART_GROUPS.get(name, [name])]
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix="gpu-bench-", dir=arguments.keep)).absolute()
    adopt_orphans()
    try:
        session = make_session(arguments, scratch)
        patience = arguments.patience
        run_part(session, "prepare", lambda s: prepare(s, parts), PREPARE_SECONDS * patience)
        for name in dict.fromkeys(parts):
            part, seconds = PARTS[name]
            run_part(session, name, part, seconds * patience)
    finally:
        if not arguments.keep:
            shutil.rmtree(scratch, ignore_errors=True)
    results = session.results
    results.note(f"{len(results.missed)} targets missed, {len(results.failures)} failures")
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
