"""What --metrics adds to a range."""

from functools import partial

from range_cost import RANGES
from scoreboard import Scoreboard
from weft_commands import Weft
from workbench import Workbench

# One for each source of readings.
METRICS = (
    "core",
    "thread_cpu",
    "page_faults",
    "rss",
    "peak_rss",
    "bytes_read",
    "task_clock",
    "all",
)


def range_with_metrics(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("WEFT_SCOPE in thread, with --metrics")
    workload = (bench.programs.scopes("weft"), "regular", RANGES // 100, 1)
    record = partial(weft.record_with_summary, *workload)
    runs = bench.interleave(
        {name: partial(record, options=["--metrics", name]) for name in METRICS}
    )
    for name in METRICS:
        board.figure(name, [run.thread_ns for run in runs[name]], "ns")
