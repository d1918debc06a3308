"""The flight recorder, on a server with ever new names, threads and processes."""

import contextlib
import csv
import io
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from footprint import FLAT_GROWTH
from long_runs import megabytes
from rig import Job, Rig
from scoreboard import Scoreboard
from workbench import MEGABYTE

KEEP_MB = 20
STAGES = 5
SNAPSHOTS = 5


def megabytes_in(folder: Path) -> float:
    size = 0
    for file in folder.glob("*.wft"):
        with contextlib.suppress(FileNotFoundError):
            size += file.stat().st_size
    return size / MEGABYTE


def watch(rig: Rig, job: Job, requests: int) -> tuple[float, float]:
    """The most disk, and the most of the collector's memory, in MB, while it serves so many."""
    disk = memory = 0.0
    with ThreadPoolExecutor() as pool:
        serving = pool.submit(job.make_ranges, requests)
        while not serving.done():
            size = megabytes(job.leader.pid)
            memory = max(memory, size["VmRSS"] - size["RssShmem"])
            disk = max(disk, megabytes_in(rig.trace))
            time.sleep(0.01)
        serving.result()
    return disk, memory


def slowest_request_ms(rig: Rig, job: Job, requests: int, *, with_snapshot: bool) -> float:
    with ThreadPoolExecutor() as pool:
        serving = pool.submit(job.make_ranges, requests)
        # Starting a command disturbs a small machine too, so both cases start one.
        rig.weft("ctl", rig.trace, "snapshot" if with_snapshot else "status")
        return serving.result() * 1000


def flight_recorder(rig: Rig, board: Scoreboard) -> None:
    per_stage = rig.scaled(1_000_000)
    per_snapshot = 50_000  # Half a second or more, which is longer than a snapshot takes.
    board.heading(f"{STAGES * per_stage:,} requests under --keep {KEEP_MB}MB")
    with rig.running("churning", flags=("--keep", f"{KEEP_MB}MB")) as job:
        peaks = [watch(rig, job, per_stage) for _ in range(STAGES)]
        slowest = {
            taken: [
                slowest_request_ms(rig, job, per_snapshot, with_snapshot=taken)
                for _ in range(SNAPSHOTS)
            ]
            for taken in (False, True)
        }
        job.leader.communicate()

    for stage, (disk, memory) in enumerate(peaks, 1):
        board.figure(f"most disk up to {stage / STAGES:.0%}", [disk], "MB", at_most=KEEP_MB)
        board.figure("collector, besides the buffers", [memory], "MB")
    board.figure("its growth from 40% on", [peaks[-1][1] / peaks[1][1]], "x", at_most=FLAT_GROWTH)
    board.figure("slowest request", slowest[False], "ms")
    board.figure("the same during a snapshot", slowest[True], "ms", at_most=10)

    report = rig.weft("report", rig.trace, "--view=stats", "--format=csv")
    rows = list(csv.DictReader(io.StringIO(report.stdout)))
    waited = sum(int(row["total_ns"]) for row in rows if row["category"] == "weft")
    board.figure("waits for the collector", [waited / 1e6], "ms", at_most=0)
    requests = STAGES * per_stage + 2 * SNAPSHOTS * per_snapshot
    made = 51 * requests + 50 * len(range(0, requests, 100))
    counted = sum(int(row["count"]) for row in rows if row["category"] == "user")
    board.figure("error in the count", [abs(counted - made)], "ranges", at_most=0)
