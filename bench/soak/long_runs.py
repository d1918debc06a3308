"""Runs that go on: for a billion ranges, and past the death of their collector."""

import re
from pathlib import Path

from footprint import FLAT_GROWTH, MEMORY_LIMIT_MB
from rig import Job, Rig
from scoreboard import Scoreboard
from workbench import MEGABYTE, bytes_under

STAGES = 5


def megabytes(pid: int) -> dict[str, float]:
    status = Path(f"/proc/{pid}/status").read_text()
    sizes = re.findall(r"^(\w+):\s*(\d+) kB", status, re.MULTILINE)
    return {name: int(size) * 1024 / MEGABYTE for name, size in sizes}


def billion_ranges(rig: Rig, board: Scoreboard) -> None:
    per_stage = rig.scaled(10**9 // STAGES)
    board.heading(f"{STAGES * per_stage:,} ranges in one run")
    with rig.running("on_demand") as job:
        pids = {"program": job.program_pid, "collector": job.leader.pid}
        samples: dict[str, list[dict[str, float]]] = {name: [] for name in pids}
        for _ in range(STAGES):
            job.make_ranges(per_stage)
            for name, pid in pids.items():
                samples[name].append(megabytes(pid))
        job.leader.communicate()
    for name, sizes in samples.items():
        for stage, size in enumerate(sizes, 1):
            label = f"{name}'s RSS at {stage / STAGES:.0%}"
            board.figure(label, [size["VmRSS"]], "MB", at_most=MEMORY_LIMIT_MB)
        first, last = (size["VmRSS"] - size["RssShmem"] for size in (sizes[0], sizes[-1]))
        # The buffers have a fixed budget, of which more is touched whenever the collector lags.
        board.figure("growth besides the buffers", [last / first], "x", at_most=FLAT_GROWTH)

    kept, run = rig.stats()
    board.figure("error in the count", [abs(kept - STAGES * per_stage)], "ranges", at_most=0)
    board.figure("trace", [bytes_under(rig.trace) / MEGABYTE], "MB")
    board.figure("statistics", [run.wall_s], "s")
    board.figure("statistics, CPU", [run.cpu_s], "s")
    board.figure("statistics, peak RSS", [run.peak_rss_mb], "MB", at_most=MEMORY_LIMIT_MB)


def collector_dead(rig: Rig, board: Scoreboard) -> None:
    count = rig.scaled(20_000_000)

    def nanos_per_range(job: Job, macro: str) -> list[float]:
        return [job.make_ranges(count, macro) * 1e9 / count for _ in range(5)]

    # A scope tests one byte. WEFT_BEGIN and WEFT_END still make a call each, which returns at once.
    for macro, target_ns in (("WEFT_SCOPE", 1), ("WEFT_BEGIN", None)):
        board.heading(f"{macro} after the collector has died")
        with rig.running("on_demand", traced=False) as job:
            board.figure("untraced", nanos_per_range(job, macro), "ns")
        with rig.running("on_demand") as job:
            board.figure("traced", nanos_per_range(job, macro), "ns")
            job.leader.kill()
            job.leader.wait()
            # Enough to fill the buffers, which is when the probe finds out.
            board.figure("held up once for", [job.make_ranges(10**6, macro)], "s", at_most=1.5)
            board.figure("from then on", nanos_per_range(job, macro), "ns", at_most=target_ns)
