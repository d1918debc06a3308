"""What annotations cost while they are not recorded, and how exact windows are."""

from functools import partial
from statistics import median

from range_cost import RANGES, empty_floor
from scoreboard import Scoreboard
from weft_commands import Weft
from workbench import Workbench

CLOCKS = {
    "realtime": 0,
    "monotonic": 1,
    "cputime": 2,
    "monotonic_raw": 4,
    "realtime_coarse": 5,
    "monotonic_coarse": 6,
    "boottime": 7,
}
WINDOWS = 100
WINDOW_MS = 10


def scope_switched_off(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("WEFT_SCOPE when not recorded, with the loop around it")
    program = bench.programs.scopes("weft")
    for name, options in (("paused", ["--paused"]), ("category off", ["--no-trace", "user"])):
        runs = [
            weft.record_with_summary(program, "regular", 10 * RANGES, 1, options=options)
            for _ in range(bench.rounds)
        ]
        board.figure(name, [run.thread_ns for run in runs], "ns", at_most=1)


def other_annotations(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("Other annotations in thread")
    program = bench.programs.named("full_api")
    contenders = {"floor": empty_floor(bench)} | {
        workload: partial(weft.record, program, workload, RANGES // 5, 1)
        for workload in ("arguments", "counter", "started", "named", "track")
    }
    for name, runs in bench.interleave(contenders).items():
        board.figure(name, [run.thread_ns for run in runs], "ns")


def window_edges(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading(f"{WINDOWS} windows of {WINDOW_MS} ms, as a busy program sees their edges")
    for clock, number in CLOCKS.items():
        window = f"{WINDOW_MS}ms:{WINDOW_MS}ms:{WINDOWS}:{clock}"
        seconds = 2 * WINDOWS * WINDOW_MS / 1000 + 0.1
        run = weft.record_with_summary(
            bench.programs.named("edges"), number, str(seconds), options=["--window", window]
        )
        tick, *edges = map(float, run.stdout.split())
        if len(edges) != 2 * WINDOWS:
            board.figure(f"{clock}, edges seen", [len(edges)], "", at_least=2 * WINDOWS)
            continue
        errors = [edge - WINDOW_MS * count for count, edge in enumerate(edges, 1)]
        board.figure(f"{clock}, worst", [max(map(abs, errors))], "ms", at_most=round(2 + tick, 2))
        board.figure(f"{clock}, drift", [median(errors[-40:]) - median(errors[:40])], "ms")
