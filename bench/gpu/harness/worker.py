"""A workload process, under a tool, that runs only when it is told to.

Its last argument is a folder with two FIFOs, since tracers don't all pass stdin and stdout on. It
writes its process id to `replies`. Then it answers each line "TASK STEPS" in `requests` with a
line of the nanoseconds that each step took, and exits when `requests` is closed.
"""

import contextlib
import os
import select
import subprocess
import time
from pathlib import Path

from harness.commands import BenchError, Deadline, last_lines
from harness.processes import has_exited
from harness.tools import Tool

AUTOGRAD_THREAD_PREFIX = "pt_autograd"


def open_fifo(path: Path) -> int:
    os.mkfifo(path)
    # Opening both ends doesn't block while the worker is still starting.
    return os.open(path, os.O_RDWR)


class Worker:
    def __init__(self, tool: Tool, command: list[str], directory: Path, deadline: Deadline) -> None:
        directory.mkdir(parents=True)
        self.tool = tool
        self.trace = directory / tool.trace_name
        self.pid = 0
        self._directory = directory
        self._deadline = deadline
        self._requests = os.fdopen(open_fifo(directory / "requests"), "w")
        self._replies = open_fifo(directory / "replies")
        with (directory / "log").open("w") as log:
            self._launcher = subprocess.Popen(
                [*tool.prefix(self.trace), *command, str(directory)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def wait_until_ready(self) -> None:
        if not self.pid:
            self.pid = self._read_numbers()[0]

    def run(self, task: str, steps: int) -> list[int]:
        self.wait_until_ready()
        print(task, steps, file=self._requests, flush=True)
        return self._read_numbers()

    def pin(self, cpus: list[int]) -> None:
        """Pins the threads that launch work. A tracer's own threads stay on the other cores."""
        os.sched_setaffinity(self.pid, cpus[:1])
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(OSError):
                if (thread / "comm").read_text().startswith(AUTOGRAD_THREAD_PREFIX):
                    os.sched_setaffinity(int(thread.name), cpus[1:])

    def peak_rss_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def finish(self) -> float:
        """Lets the program exit. Returns the seconds that its tool went on for after that."""
        self._requests.close()
        program_end = self._time_of_exit(self.pid)
        launcher_end = self._time_of_exit(self._launcher.pid)
        if self._launcher.wait() != 0:
            raise self._failure(f"ended with status {self._launcher.returncode}")
        return launcher_end - program_end

    def close(self) -> None:
        self._launcher.poll()
        self._requests.close()
        os.close(self._replies)

    def _time_of_exit(self, pid: int) -> float:
        while not has_exited(pid):
            if self._deadline.remaining() == 0:
                raise self._failure("did not exit in time")
            time.sleep(0.001)
        return time.monotonic()

    def _read_numbers(self) -> list[int]:
        line = b""
        while not line.endswith(b"\n"):
            if select.select([self._replies], [], [], 0.2)[0]:
                line += os.read(self._replies, 1 << 16)
            elif self._launcher.poll() is not None:
                raise self._failure(f"ended early with status {self._launcher.returncode}")
            elif self._deadline.remaining() == 0:
                raise self._failure("did not answer in time")
        return [int(word) for word in line.split()]

    def _failure(self, what: str) -> BenchError:
        log = (self._directory / "log").read_text(errors="replace")
        return BenchError(f"{self._directory.name} {what}{last_lines(log)}")
