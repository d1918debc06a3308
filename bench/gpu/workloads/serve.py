"""The worker's side of the protocol in harness/worker.py: serve.py TASK... CHANNEL.

A task is a module beside this one with a `make_step` function.
"""

import importlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path


def time_step(step: Callable[[], None]) -> int:
    start = time.perf_counter_ns()
    step()
    return time.perf_counter_ns() - start


def main() -> None:
    *tasks, channel = sys.argv[1:]
    modules = {task: importlib.import_module(task) for task in tasks}
    steps: dict[str, Callable[[], None]] = {}
    with Path(channel, "requests").open() as requests, Path(channel, "replies").open("w") as out:
        print(os.getpid(), file=out, flush=True)
        for request in requests:
            task, count = request.split()
            # Set up on first use, so that the GPU is only touched during a turn.
            if task not in steps:
                steps[task] = modules[task].make_step()
            print(*(time_step(steps[task]) for _ in range(int(count))), file=out, flush=True)


if __name__ == "__main__":
    main()
