"""Running other programs against a deadline."""

import re
import subprocess
import time
from pathlib import Path

NSYS_PROGRESS_BAR = re.compile(r"\[\d/\d\] \[")


class BenchError(Exception):
    """A failure that one message explains."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())


def last_lines(text: str) -> str:
    lines = [line for line in text.splitlines() if line and not NSYS_PROGRESS_BAR.match(line)]
    return "".join(f"\n    {line}" for line in lines[-12:])


def output_of(command: list[str | Path], deadline: Deadline) -> str:
    name = f"{Path(command[0]).name} {command[1]}"
    try:
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=deadline.remaining(), check=False
        )
    except subprocess.TimeoutExpired:
        raise BenchError(f"{name} ran out of time") from None
    if result.returncode != 0:
        detail = last_lines(result.stdout + result.stderr)
        raise BenchError(f"{name} ended with status {result.returncode}{detail}")
    return result.stdout
