"""What one range costs, in its thread and in all."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from operator import attrgetter

from peers import Nsys, Uftrace, lttng_daemon
from scoreboard import Scoreboard, ratios
from weft_commands import Weft
from workbench import Contender, Run, Workbench

RANGES = 10_000_000
DISTINCT_RANGES = 2_000_000
# Enough for a steady figure from the peers, which take up to 40 times as long.
PEER_RANGES = 2_000_000
NSYS_RANGES = 300_000

FLOOR = "floor"
FLOOR_AT_WORK = "floor at work"
IN_THREAD: Callable[[Run], float] = attrgetter("thread_ns")
TOTAL_CPU: Callable[[Run], float] = attrgetter("cpu_ns")


def empty_floor(bench: Workbench, threads: int = 1) -> Contender:
    return partial(bench.run, bench.programs.scopes("floor"), "regular", RANGES, threads)


def measure_costs(
    bench: Workbench,
    board: Scoreboard,
    contenders: dict[str, Contender],
    read: Callable[[Run], float],
) -> dict[str, list[float]]:
    """Prints and returns each tracer's nanoseconds per range, less the workload's own.

    Left in, the workload's time would pull every ratio towards one. It is what the floor takes on
    that workload (FLOOR_AT_WORK) beyond what it takes on empty ranges (FLOOR).
    """
    costs = {name: list(map(read, runs)) for name, runs in bench.interleave(contenders).items()}
    if at_work := costs.pop(FLOOR_AT_WORK, None):
        work = [busy - empty for busy, empty in zip(at_work, costs[FLOOR], strict=True)]
        board.figure("workload, subtracted below", work, "ns")
        for name in costs.keys() - {FLOOR}:
            costs[name] = [total - own for total, own in zip(costs[name], work, strict=True)]
    for name, samples in costs.items():
        board.figure(name, samples, "ns")
    return costs


def thread_counts(free_cores: int) -> list[int]:
    """Every count up to 16, then doubling, so that a large machine finishes too."""
    counts = [n for n in range(1, free_cores) if n <= 16 or n.bit_count() == 1]
    return [*counts, free_cores]


def scope_in_thread(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    cores = len(os.sched_getaffinity(0))
    free_cores = max(1, cores - 1)  # One is the collector's.
    for threads in sorted({*thread_counts(free_cores), cores}):
        crowded = threads > free_cores
        note = ", no core left for the collector" if crowded else ""
        board.heading(f"WEFT_SCOPE in thread, {threads} thread{'s' * (threads > 1)}{note}")
        contenders: dict[str, Contender] = {
            FLOOR: empty_floor(bench, threads),
            "Weft": partial(weft.record, bench.programs.scopes("weft"), "regular", RANGES, threads),
        }
        costs = measure_costs(bench, board, contenders, IN_THREAD)
        target = None if crowded else 1.15
        board.figure("Weft", ratios(costs["Weft"], costs[FLOOR]), "x floor", at_most=target)


def peers_in_thread(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading("A scoped range in thread, beside the peers")
    scopes = bench.programs.scopes
    contenders: dict[str, Contender] = {
        FLOOR: empty_floor(bench),
        "Weft": partial(weft.record, scopes("weft"), "regular", RANGES, 1),
    }
    with ExitStack() as daemons:
        with board.skipping_missing_peers():
            record = Uftrace(bench).record
            contenders["uftrace"] = partial(record, scopes("uftrace"), "regular", PEER_RANGES, 1)
        with board.skipping_missing_peers():
            record = daemons.enter_context(lttng_daemon(bench)).record
            contenders["LTTng"] = partial(record, scopes("lttng"), "regular", PEER_RANGES, 1)
        costs = measure_costs(bench, board, contenders, IN_THREAD)
    for peer in sorted(costs.keys() - {FLOOR, "Weft"}):
        board.figure("Weft", ratios(costs["Weft"], costs[peer]), f"x {peer}")


def scope_total_cpu(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    scopes = bench.programs.scopes
    for workload, target in (("regular", 2), ("irregular", 3)):
        board.heading(f"WEFT_SCOPE, CPU of program and collector, {workload} ranges")
        contenders: dict[str, Contender] = {
            FLOOR: empty_floor(bench),
            "Weft": partial(weft.record, scopes("weft"), workload, RANGES, 1),
        }
        if workload != "regular":
            contenders[FLOOR_AT_WORK] = partial(bench.run, scopes("floor"), workload, RANGES, 1)
        costs = measure_costs(bench, board, contenders, TOTAL_CPU)
        board.figure("Weft", ratios(costs["Weft"], costs[FLOOR]), "x floor", at_most=target)


def scope_untraced(bench: Workbench, _weft: Weft, board: Scoreboard) -> None:
    board.heading("WEFT_SCOPE when not traced")
    program = bench.programs.scopes("weft")
    runs = [bench.run(program, "regular", 10 * RANGES, 1) for _ in range(bench.rounds)]
    board.figure("Weft, with the loop around it", [run.thread_ns for run in runs], "ns", at_most=1)


def push_and_pop(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    push_pop = bench.programs.push_pop
    for workload, names, ranges, floor_target, nsys_target in (
        ("stable", "200 names from stable pointers", RANGES, 1.5, 0.1),
        ("reused", "200 names from a reused buffer", RANGES, 2.5, 0.1),
        ("distinct", "every name different", DISTINCT_RANGES, None, None),
    ):
        board.heading(f"Push and pop in thread, {names}")
        contenders: dict[str, Contender] = {
            FLOOR: empty_floor(bench),
            FLOOR_AT_WORK: partial(bench.run, push_pop("floor"), workload, ranges, 1),
            "Weft, ROCTx": partial(weft.record, push_pop("roctx"), workload, ranges, 1),
        }
        with board.skipping_missing_peers():
            nvtx = push_pop("nvtx")
            contenders["Weft, NVTX"] = partial(weft.record, nvtx, workload, ranges, 1)
            contenders["nsys"] = partial(Nsys(bench).record, nvtx, workload, NSYS_RANGES, 1)
        costs = measure_costs(bench, board, contenders, IN_THREAD)

        for name in sorted(costs.keys() - {FLOOR, "nsys"}):
            board.figure(name, ratios(costs[name], costs[FLOOR]), "x floor", at_most=floor_target)
            if "nsys" in costs:
                against_nsys = ratios(costs[name], costs["nsys"])
                board.figure(name, against_nsys, "x nsys", at_most=nsys_target)
