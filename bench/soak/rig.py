"""Starts the programs under programs/, and reads what Weft kept of them."""

import contextlib
import csv
import io
import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from errors import BenchError
from programs import Programs
from workbench import Run, Word, Workbench

SOURCES = Path(__file__).resolve().parent / "programs"


class SoakPrograms(Programs):
    def named(self, name: str, *flags: str) -> Path:
        return self._compile(name, str(SOURCES / f"{name}.cpp"), *flags)


class Job:
    """A running program, with its collector if it is traced."""

    def __init__(self, leader: subprocess.Popen[str]) -> None:
        self.leader = leader
        """The collector, or else the program itself."""
        self.program_pid = int(self._read_line())

    def make_ranges(self, count: int, macro: str = "WEFT_SCOPE") -> float:
        """Gives on_demand.cpp an order, and returns the seconds that it took."""
        return self.order(macro, count)

    def order(self, *words: Word) -> float:
        print(*words, file=self.leader.stdin, flush=True)
        return float(self._read_line())

    def _read_line(self) -> str:
        line = self.leader.stdout.readline() if self.leader.stdout else ""
        if not line:
            raise BenchError("the program ended early")
        return line


class Rig:
    def __init__(self, scratch: Path, binary: Path, scale: float) -> None:
        self.scratch = scratch
        self.trace = scratch / "trace.weft"
        self.binary = binary
        self._scale = scale
        self._bench = Workbench(scratch, rounds=1)
        self.programs = SoakPrograms(scratch)

    def scaled(self, full_size: int) -> int:
        return max(1, round(full_size * self._scale))

    @contextlib.contextmanager
    def running(
        self, program: str, *arguments: Word, traced: bool = True, flags: Sequence[Word] = ()
    ) -> Iterator[Job]:
        command = [self.programs.named(program), *arguments]
        if traced:
            output = self._bench.fresh_path(self.trace.name)
            command = [self.binary, "run", "-q", "-o", output, *flags, "--", *command]
        with subprocess.Popen(
            [str(word) for word in command],
            cwd=self.scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        ) as leader:
            try:
                yield Job(leader)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(leader.pid, signal.SIGKILL)

    def weft(self, *arguments: Word) -> Run:
        return self._bench.run(self.binary, *arguments)

    def stats(self) -> tuple[int, Run]:
        """How many finished ranges of the program the trace holds, and what it cost to count."""
        run = self.weft("report", self.trace, "--view=stats", "--format=csv")
        rows = csv.DictReader(io.StringIO(run.stdout))
        return sum(int(row["count"]) for row in rows if row["category"] == "user"), run
