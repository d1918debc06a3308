"""Trace size, memory added to the program, and the wait for a summary."""

import time
from pathlib import Path

from harness.commands import output_of
from harness.estimates import Estimate
from harness.session import Session

TRAINING_STEPS = 200
# In steps of a thousand launches.
SHORT_LOOP, LONG_LOOP = 100, 1000
MB = 1e6
# Four bytes kept for each launch of the long loop would exceed this.
FLAT_MB = 3


def size_of(trace: Path) -> int:
    return sum(path.stat().st_size for path in (trace, *trace.rglob("*")) if path.is_file())


def measure_training(session: Session) -> None:
    results = session.results
    workers = session.start(["untraced", "weft", "nsys"], "train")
    workers = session.in_parallel(workers, lambda worker: worker.run("train", TRAINING_STEPS))
    rss = {worker.tool.name: worker.peak_rss_bytes() / MB for worker in workers}
    sizes: dict[str, float] = {}
    waits: dict[str, float] = {}
    for worker in workers:
        tool = worker.tool.name
        if tool == "untraced":
            continue
        with results.surviving_failure(tool):
            wait = worker.finish()
            if tool == "nsys" and session.nsys:
                start = time.monotonic()
                output_of([session.nsys, "stats", worker.trace], session.deadline)
                wait += time.monotonic() - start
            sizes[tool], waits[tool] = size_of(worker.trace) / MB, wait
            results.figure(f"{TRAINING_STEPS} training steps, MB: {tool}", Estimate(sizes[tool]))
            results.figure(f"exit to summary, s: {tool}", Estimate(wait))

    if len(sizes) == 2:
        results.at_most("trace size: weft / nsys", Estimate(sizes["weft"] / sizes["nsys"]), 0.4)
        results.at_most(
            "exit to summary: weft / nsys", Estimate(waits["weft"] / waits["nsys"]), 0.1
        )
    if "nsys" in rss:
        results.figure(
            "training, peak RSS added, MB: nsys", Estimate(rss["nsys"] - rss["untraced"])
        )
    if "weft" in rss:
        added = Estimate(rss["weft"] - rss["untraced"])
        results.at_most("training, peak RSS added, MB: weft", added, 64)


def measure_growth(session: Session) -> None:
    untraced, traced = session.start(["untraced", "weft"], "launch")
    untraced.run("launch", SHORT_LOOP)
    traced.run("launch", SHORT_LOOP)
    early = traced.peak_rss_bytes()
    traced.run("launch", LONG_LOOP - SHORT_LOOP)
    late = traced.peak_rss_bytes()
    added = Estimate((late - untraced.peak_rss_bytes()) / MB)
    session.results.at_most("launch loop, peak RSS added, MB: weft", added, 64)
    name = f"its growth from {SHORT_LOOP},000 to {LONG_LOOP * 1000:,} launches, MB"
    session.results.at_most(name, Estimate((late - early) / MB), FLAT_MB)


def measure(session: Session) -> None:
    with session.results.surviving_failure("training"):
        measure_training(session)
    if session.weft:
        measure_growth(session)
