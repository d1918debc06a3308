"""How fast a finished trace is read, and in how much memory."""

from errors import BenchError
from footprint import MEMORY_LIMIT_MB, show_flat_memory
from peers import Uftrace
from range_cost import DISTINCT_RANGES, RANGES
from scoreboard import Scoreboard, ratios
from weft_commands import Weft
from workbench import Contender, Run, Workbench, bytes_under

# These commands take seconds, so they vary little and many rounds would be slow.
MOST_ROUNDS = 3
UFTRACE_BYTES_PER_CALL = 32


def measure_readers(
    bench: Workbench, board: Scoreboard, readers: dict[str, Contender], limit_mb: float | None
) -> dict[str, list[float]]:
    """Prints the time and memory of each, and returns the seconds."""
    runs = bench.interleave(readers, min(bench.rounds, MOST_ROUNDS))
    seconds = {name: [run.wall_s for run in runs[name]] for name in runs}
    for name in runs:
        board.figure(name, seconds[name], "s")
        peaks = [run.peak_rss_mb for run in runs[name]]
        board.figure(f"{name}, peak RSS", peaks, "MB", at_most=limit_mb if name == "Weft" else None)
    return seconds


def stats(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    for workload in ("regular", "irregular"):
        board.heading(f"Statistics of {RANGES:,} {workload} ranges")
        weft.record(bench.programs.scopes("weft"), workload, RANGES, 1)
        readers: dict[str, Contender] = {"Weft": weft.stats}
        with board.skipping_missing_peers():
            uftrace = Uftrace(bench)
            uftrace.record(bench.programs.scopes("uftrace"), workload, RANGES, 1)
            calls = bytes_under(uftrace.trace) / UFTRACE_BYTES_PER_CALL
            if abs(calls / RANGES - 1) > 0.01:
                raise BenchError(f"uftrace recorded about {calls:.0f} calls, not {RANGES}")
            readers["uftrace"] = uftrace.report
        seconds = measure_readers(bench, board, readers, MEMORY_LIMIT_MB)
        if "uftrace" in seconds:
            speed = ratios(seconds["uftrace"], seconds["Weft"])
            board.figure("Weft's speed", speed, "x uftrace", at_least=15)

    # No peer here: uftrace would need a program with as many functions.
    board.heading(f"Statistics of {DISTINCT_RANGES:,} ranges, every name different")
    recording = weft.record(bench.programs.push_pop("roctx"), "distinct", DISTINCT_RANGES, 1)
    board.figure("collector, peak RSS", [recording.peak_rss_mb], "MB")
    measure_readers(bench, board, {"Weft": weft.stats}, None)


def perfetto_export(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    board.heading(f"Perfetto export of {RANGES:,} irregular ranges")

    def export(ranges: int, rounds: int) -> list[Run]:
        weft.record(bench.programs.scopes("weft"), "irregular", ranges, 1)
        return [weft.export_perfetto() for _ in range(rounds)]

    short = export(RANGES // 4, 1)
    long = export(RANGES, min(bench.rounds, MOST_ROUNDS))
    board.figure("time", [run.wall_s for run in long], "s")
    rates = [weft.events / run.cpu_s / 1e6 for run in long]
    board.figure("events per second of CPU", rates, "million", at_least=10)
    show_flat_memory(board, short[0], long[0], None)
