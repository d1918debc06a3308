"""Runs commands in a scratch folder and measures them."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from errors import BenchError
from programs import Programs

Word = str | int | Path
MEGABYTE = 1e6


@dataclass(frozen=True)
class Run:
    wall_s: float
    cpu_s: float
    """Of the command and every process that it waited for."""
    peak_rss_mb: float
    """Of the largest of those processes."""
    stdout: str

    @property
    def ranges(self) -> int:
        return int(self._printed("ranges"))

    @property
    def thread_ns(self) -> float:
        """A range's time in its thread, as the workload measured it."""
        return float(self._printed("ns_per_range"))

    @property
    def cpu_ns(self) -> float:
        return self.cpu_s * 1e9 / self.ranges

    def _printed(self, key: str) -> str:
        match = re.search(rf"\b{key}=(\S+)", self.stdout)
        if not match:
            raise BenchError(f"the workload did not print {key}: {self.stdout[:200]!r}")
        return match[1]


Contender = Callable[[], Run]


class Workbench:
    def __init__(self, scratch: Path, rounds: int) -> None:
        self.scratch = scratch
        self.rounds = rounds
        self.programs = Programs(scratch)

    def fresh_path(self, name: str) -> Path:
        """Deletes the last run's output here, so that no timed command has to."""
        path = self.scratch / name
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        return path

    def run(self, *command: Word) -> Run:
        words = [str(word) for word in command]
        usage, stdout = self.scratch / "usage", self.scratch / "stdout"
        # A file, as a command with much to print would be slowed to the pace of a pipe's reader.
        with stdout.open("w") as output:
            result = subprocess.run(
                [str(self.programs.measure()), str(usage), *words],
                cwd=self.scratch,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
            )
        if result.returncode != 0:
            problem = result.stderr[-2000:].strip()
            raise BenchError(f"{shlex.join(words)} exited with {result.returncode}: {problem}")
        wall_s, cpu_s, peak_kib = map(float, usage.read_text().split())
        return Run(wall_s, cpu_s, peak_kib * 1024 / MEGABYTE, stdout.read_text())

    def interleave(
        self, contenders: Mapping[str, Contender], rounds: int | None = None
    ) -> dict[str, list[Run]]:
        """Runs each once a round, so that drift in the machine's speed falls on all alike."""
        names = list(contenders)
        runs: dict[str, list[Run]] = {name: [] for name in names}
        for round_number in range(rounds or self.rounds):
            # Rotated, so that none always comes first.
            first = round_number % len(names)
            for name in names[first:] + names[:first]:
                runs[name].append(contenders[name]())
        return runs


def bytes_under(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
