"""What a range costs in Python, beside nvtx under Nsight Systems and beside VizTracer."""

from functools import partial

from peers import Nsys, VizTracer, python_with_peers
from programs import SOURCES
from range_cost import IN_THREAD, measure_costs
from scoreboard import Scoreboard, ratios
from weft_commands import Weft
from workbench import Contender, Word, Workbench

RANGES = 1_000_000
PEER_RANGES = 200_000
FORMS = {
    "with": "a context manager",
    "coroutine": "a context manager in a coroutine",
    "decorator": "a decorator",
}


def workload(tracer: str, form: str) -> list[Word]:
    count = RANGES if tracer == "weft" else PEER_RANGES
    return [python_with_peers(), SOURCES / "python_ranges.py", tracer, form, count]


def compare(bench: Workbench, board: Scoreboard, contenders: dict[str, Contender]) -> None:
    costs = measure_costs(bench, board, contenders, IN_THREAD)
    for peer in sorted(costs.keys() - {"Weft"}):
        board.figure("Weft", ratios(costs["Weft"], costs[peer]), f"x {peer}", at_most=0.5)


def traced(bench: Workbench, weft: Weft, form: str, board: Scoreboard) -> dict[str, Contender]:
    contenders: dict[str, Contender] = {
        "Weft": partial(weft.record, *workload("weft", form)),
        "VizTracer": partial(VizTracer(bench).record, *workload("viztracer", form)),
    }
    with board.skipping_missing_peers():
        contenders["nvtx"] = partial(Nsys(bench).record, *workload("nvtx", form))
    return contenders


def untraced(bench: Workbench, weft: Weft, form: str) -> dict[str, Contender]:
    """Without VizTracer, whose context manager exists only while it traces."""
    run = partial(bench.run, "env", f"PYTHONPATH={weft.python_path}")
    return {
        "Weft": partial(run, *workload("weft", form)),
        "nvtx": partial(run, *workload("nvtx", form)),
    }


def ranges(bench: Workbench, weft: Weft, board: Scoreboard) -> None:
    with board.skipping_missing_peers():
        for form, words in FORMS.items():
            board.heading(f"Python, CPU time in thread of {words}")
            compare(bench, board, traced(bench, weft, form, board))
        board.heading("Python, a context manager when not traced")
        compare(bench, board, untraced(bench, weft, "with"))
        # Each returns the function itself, so both figures are noise and a ratio means nothing.
        board.heading("Python, a decorator when not traced")
        measure_costs(bench, board, untraced(bench, weft, "decorator"), IN_THREAD)
