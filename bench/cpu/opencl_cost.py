"""What tracing adds to a program that does nothing but launch OpenCL kernels."""

import re
import shutil
from functools import partial

from errors import BenchError, MissingPeerError
from scoreboard import Scoreboard, ratios
from weft_commands import Weft
from workbench import Run, Workbench

KERNELS = 20_002


def launch_latency(run: Run) -> float:
    match = re.search(r"launch latency : (\S+) us", run.stdout)
    if not match:
        raise MissingPeerError("clpeak found no OpenCL device")
    return float(match[1])


def kernel_latency(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("clpeak --kernel-latency")
    with board.skipping_missing_peers():
        if not (clpeak := shutil.which("clpeak")):
            raise MissingPeerError("clpeak is not installed")
        command = (clpeak, "--platform", "0", "--device", "0", "--kernel-latency")
        launch_latency(bench.run(*command))  # It also fills the driver's cache of kernels.
        # Runs differ by more than the effect, so it takes many.
        runs = bench.interleave(
            {
                "untraced": partial(bench.run, *command),
                "Weft": partial(weft.record_with_summary, *command, options=["-q"]),
            },
            rounds=5 * bench.rounds,
        )
        if (kept := weft.count("kernel")) != KERNELS:
            raise BenchError(f"Weft kept {kept} of {KERNELS} kernels")
        times = {name: [run.wall_s for run in own] for name, own in runs.items()}
        for name, own in runs.items():
            board.figure(f"{name}, whole run", times[name], "s")
            board.figure(f"{name}, latency", list(map(launch_latency, own)), "us")
        board.figure("Weft", ratios(times["Weft"], times["untraced"]), "x untraced", at_most=1.05)
