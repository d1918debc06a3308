"""What a paused Weft costs: before it has ever recorded, and in the same processes afterwards."""

import time

from harness.commands import output_of
from harness.overhead import print_times, time_ratio
from harness.rounds import WARM_UP_STEPS, start_workers, time_workers
from harness.session import PYTORCH_MODELS, Session
from harness.tools import PAUSED
from harness.worker import Worker

MOST_SLOWDOWN = 1.01
# The adapter keeps CUPTI on for 20 ms, and then takes its last records.
SECONDS_TO_REST = 0.2


def record_a_while(session: Session, worker: Worker, tasks: tuple[str, ...]) -> None:
    def order(word: str) -> None:
        if session.weft and worker.tool.name == PAUSED:
            output_of([session.weft, "ctl", worker.trace, word], session.deadline)

    order("resume")
    for task in tasks:
        worker.run(task, WARM_UP_STEPS)
    order("pause")


def measure(session: Session, tasks: tuple[str, ...], unit: str) -> None:
    # The effect is small beside the differences between processes, so it takes more of them.
    workers = start_workers(session, 3 * ["untraced", PAUSED], tasks)
    for state in ("never resumed", "after recording"):
        if state == "after recording":
            for worker in workers:
                record_a_while(session, worker, tasks)
            time.sleep(SECONDS_TO_REST)
        timings = time_workers(session, workers, tasks, state)
        for task in tasks:
            print_times(session, timings, task, unit)
            if timings.has("untraced", PAUSED):
                ratio = time_ratio(timings, PAUSED, "untraced", task)
                session.results.at_most(f"{task}, {state}: paused / untraced", ratio, MOST_SLOWDOWN)


def measure_native(session: Session) -> None:
    measure(session, ("launch", "graph"), "us per kernel")


def measure_pytorch(session: Session) -> None:
    measure(session, PYTORCH_MODELS, "ms per step")
