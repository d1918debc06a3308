"""The time that each tool adds to launches, graph replay and PyTorch steps."""

import statistics

from harness.estimates import Estimate, TimeByTool, Timings
from harness.rounds import time_tools
from harness.session import PYTORCH_MODELS, Session
from harness.tools import PAUSED

# Noise can make the time added zero or less, which a ratio or a geometric mean can't take.
LEAST_ADDED_FRACTION = 0.001


def added(times: TimeByTool, tool: str, task: str) -> float:
    untraced = times["untraced"][task]
    return max(times[tool][task] - untraced, LEAST_ADDED_FRACTION * abs(untraced))


def added_ratio(timings: Timings, tool: str, peer: str, *tasks: str) -> Estimate:
    return timings.estimate(
        lambda times: statistics.geometric_mean(
            added(times, tool, task) / added(times, peer, task) for task in tasks
        )
    )


def time_ratio(timings: Timings, tool: str, peer: str, *tasks: str) -> Estimate:
    return timings.estimate(
        lambda times: statistics.fmean(times[tool][task] / times[peer][task] for task in tasks)
    )


def print_times(session: Session, timings: Timings, task: str, unit: str) -> None:
    def time_under(tool: str) -> Estimate:
        return timings.estimate(lambda times: times[tool][task])

    for tool in session.tools:
        if timings.has(tool):
            session.results.figure(f"{task}, {unit}: {tool}", time_under(tool))


def compare_with_baseline(session: Session, timings: Timings, *tasks: str) -> None:
    if timings.has("weft", "baseline"):
        ratio = time_ratio(timings, "weft", "baseline", *tasks)
        session.results.figure(f"{', '.join(tasks)}, time: weft / baseline", ratio)


def measure_native(session: Session) -> None:
    results = session.results
    timings = time_tools(
        session, [name for name in session.tools if name != PAUSED], ("launch", "graph")
    )
    print_times(session, timings, "launch", "us per kernel")
    print_times(session, timings, "graph", "us per node")
    compare_with_baseline(session, timings, "launch")
    compare_with_baseline(session, timings, "graph")
    for tool in ("floor", "selective", "weft"):
        if timings.has("untraced", tool, "nsys"):
            name = f"launch, time added: {tool} / nsys"
            ratio = added_ratio(timings, tool, "nsys", "launch")
            if tool == "weft":
                results.figure(name, ratio, "below 1", ratio.value < 1)
            else:
                results.figure(name, ratio)
    for tool, peer in (("weft", "nsys"), ("weft-whole", "nsys-whole")):
        if timings.has(tool, peer):
            ratio = time_ratio(timings, tool, peer, "graph")
            results.at_most(f"graph, time: {tool} / {peer}", ratio, 1.02)


def measure_pytorch(session: Session) -> None:
    results = session.results
    tools = [name for name in session.tools if name not in ("weft-whole", PAUSED)]
    timings = time_tools(session, tools, PYTORCH_MODELS)
    for model in PYTORCH_MODELS:
        print_times(session, timings, model, "ms per step")
        if timings.has("untraced", "weft", "nsys"):
            ratio = added_ratio(timings, "weft", "nsys", model)
            results.figure(f"{model}, time added: weft / nsys", ratio)

    compare_with_baseline(session, timings, *PYTORCH_MODELS)

    # The target holds against nsys at Weft's detail, and at its own default of whole graphs.
    for peer in ("nsys", "nsys-whole"):
        for tool in ("floor", "selective", "weft"):
            if timings.has("untraced", tool, peer):
                name = f"all models, time added: {tool} / {peer}"
                ratio = added_ratio(timings, tool, peer, *PYTORCH_MODELS)
                if tool == "weft":
                    results.at_most(name, ratio, 0.5)
                else:
                    results.figure(name, ratio)
    if timings.has("weft", "selective"):
        ratio = time_ratio(timings, "weft", "selective", *PYTORCH_MODELS)
        level = ratio.low is not None and ratio.low <= 1
        results.figure("all models, time: weft / selective", ratio, "1 in interval", level)
