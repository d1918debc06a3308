"""Times many processes, one at a time, in shuffled rounds."""

import random
import statistics
import time

from harness.commands import BenchError
from harness.estimates import TimeByTask, Timings, interquartile_mean
from harness.session import Session
from harness.worker import Worker

WARM_UP_STEPS = 8
# Longer than the tracers' flush periods, so that every turn pays for a flush.
TURN_NS = 60e6

Turns = dict[Worker, dict[str, list[float]]]


def time_tools(session: Session, tool_names: list[str], tasks: tuple[str, ...]) -> Timings:
    """Milliseconds per step of each task under each tool."""
    return time_workers(session, start_workers(session, tool_names, tasks), tasks)


def start_workers(session: Session, tool_names: list[str], tasks: tuple[str, ...]) -> list[Worker]:
    workers = session.start(tool_names * session.processes_per_tool, *tasks)
    workers = session.in_parallel(workers, lambda w: [w.run(task, WARM_UP_STEPS) for task in tasks])
    if not workers:
        raise BenchError("no workload started")
    for worker in workers:
        worker.pin(session.timed_cpus)
    return workers


def time_workers(
    session: Session, workers: list[Worker], tasks: tuple[str, ...], title: str = "step_ms"
) -> Timings:
    turns = take_turns(session, workers, tasks)
    session.results.keep(
        f"{title} {' '.join(tasks)}", [{"tool": w.tool.name, **times} for w, times in turns.items()]
    )

    processes: dict[str, list[TimeByTask]] = {}
    for worker, times in turns.items():
        typical = {task: interquartile_mean(times[task]) for task in tasks}
        processes.setdefault(worker.tool.name, []).append(typical)
    return Timings({tool: times for tool, times in processes.items() if len(times) > 1})


def time_turn(worker: Worker, task: str, steps: int) -> float:
    # After a pause, the first 20 ms or so run about 5% slower, on cold caches.
    settling = steps // 3
    return statistics.fmean(worker.run(task, settling + steps)[settling:]) / 1e6


def take_turns(session: Session, workers: list[Worker], tasks: tuple[str, ...]) -> Turns:
    steps = {
        task: max(3, round(TURN_NS / min(workers[0].run(task, WARM_UP_STEPS)))) for task in tasks
    }
    turns: Turns = {worker: {task: [] for task in tasks} for worker in workers}
    for number in range(1, session.rounds + 1):
        start = time.monotonic()
        for task in tasks:
            for worker in random.sample(list(turns), len(turns)):
                # A worker that fails is not put back.
                times = turns.pop(worker)
                with session.results.surviving_failure(worker.tool.name):
                    times[task].append(time_turn(worker, task, steps[task]))
                    turns[worker] = times
        round_seconds = time.monotonic() - start
        if number < session.rounds and session.deadline.remaining() < 2 * round_seconds:
            session.results.note(f"  Out of time after {number} of {session.rounds} rounds")
            break
    return turns
