"""What a recording costs besides its ranges' time: disk, start-up and memory."""

import shutil
from functools import partial

from peers import Uftrace
from range_cost import RANGES
from scoreboard import Scoreboard, ratios
from weft_commands import Weft
from workbench import Contender, Run, Workbench, bytes_under

MEMORY_LIMIT_MB = 64
# "Flat" allows this much growth when the work is made four times as long.
FLAT_GROWTH = 1.1


def show_flat_memory(board: Scoreboard, short: Run, long: Run, limit_mb: float | None) -> None:
    board.figure("peak RSS, a quarter as long", [short.peak_rss_mb], "MB")
    board.figure("peak RSS", [long.peak_rss_mb], "MB", at_most=limit_mb)
    board.figure("growth", [long.peak_rss_mb / short.peak_rss_mb], "x", at_most=FLAT_GROWTH)


def trace_size(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("Bytes per range")
    for workload, target in (("regular", None), ("irregular", 4)):
        ranges = weft.record(bench.programs.scopes("weft"), workload, RANGES, 1).ranges
        board.figure(workload, [bytes_under(weft.trace) / ranges], "bytes", at_most=target)


def start_up(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("Start-up and finish added to true")
    true = shutil.which("true") or "/bin/true"
    contenders: dict[str, Contender] = {
        "alone": partial(bench.run, true),
        "Weft": partial(weft.record_with_summary, true),
    }
    with board.skipping_missing_peers():
        contenders["uftrace"] = partial(Uftrace(bench).record, true)
    runs = bench.interleave(contenders, 8 * bench.rounds)

    alone = runs.pop("alone")
    added_ms = {
        name: [(run.wall_s - base.wall_s) * 1e3 for run, base in zip(traced, alone, strict=True)]
        for name, traced in runs.items()
    }
    for name, samples in added_ms.items():
        board.figure(name, samples, "ms")
    if "uftrace" in added_ms:
        against_uftrace = ratios(added_ms["Weft"], added_ms["uftrace"])
        board.figure("Weft", against_uftrace, "x uftrace", at_most=0.5)


def collector_memory(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    # The peak is the larger of the collector's and the workload's, and takes in the shared
    # buffers, so it errs against Weft.
    board.heading(f"Collector's memory with its buffers, {4 * RANGES:,} irregular ranges")
    record = partial(weft.record, bench.programs.scopes("weft"), "irregular")
    show_flat_memory(board, record(RANGES, 1), record(4 * RANGES, 1), MEMORY_LIMIT_MB)
