"""What the parts of one benchmark run share."""

import itertools
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from harness import build
from harness.commands import Deadline
from harness.processes import kill_descendants
from harness.results import Results
from harness.tools import Tool
from harness.worker import Worker

SERVE = Path(__file__).resolve().parent.parent / "workloads/serve.py"
NATIVE_TASKS = ("launch", "graph", "mixed")
PYTORCH_MODELS = ("train", "decode", "compiled")


@dataclass
class Session:
    weft: Path | None
    nsys: Path | None
    tools: dict[str, Tool]
    build_directory: Path
    scratch: Path
    timed_cpus: list[int]
    results: Results
    processes_per_tool: int
    rounds: int
    deadline: Deadline = field(default_factory=lambda: Deadline(0))
    _workers: list[Worker] = field(default_factory=list)
    _serial_numbers: "itertools.count[int]" = field(default_factory=itertools.count)

    def start(self, tool_names: Iterable[str], *tasks: str) -> list[Worker]:
        """Starts a worker for `tasks` under each of these tools that is installed."""
        command = [sys.executable, str(SERVE), *tasks]
        if tasks[0] in NATIVE_TASKS:
            command = [str(self.build_directory / build.WORKLOADS)]
        first = len(self._workers)
        for name in tool_names:
            if name in self.tools:
                directory = self.scratch / f"{next(self._serial_numbers)}-{tasks[0]}-{name}"
                self._workers.append(Worker(self.tools[name], command, directory, self.deadline))
        return self._workers[first:]

    def in_parallel(
        self, workers: list[Worker], action: Callable[[Worker], object]
    ) -> list[Worker]:
        """Returns the workers for which `action` succeeded, and reports the others."""
        with ThreadPoolExecutor(max(1, len(workers))) as pool:
            futures = {worker: pool.submit(action, worker) for worker in workers}
        succeeded = []
        for worker, future in futures.items():
            with self.results.surviving_failure(worker.tool.name):
                future.result()
                succeeded.append(worker)
        return succeeded

    def close_workers(self) -> None:
        kill_descendants()
        while self._workers:
            self._workers.pop().close()
