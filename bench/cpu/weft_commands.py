"""Weft's commands, each checked, so that dropped data cannot pass for speed."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from errors import BenchError
from workbench import Run, Word, Workbench


def _count_in(stats: Run, category: str) -> int:
    rows = csv.DictReader(io.StringIO(stats.stdout))
    return sum(int(row["count"]) for row in rows if row["category"] == category)


class Weft:
    def __init__(self, bench: Workbench, binary: Path) -> None:
        self._bench = bench
        self._binary = binary
        self.trace = bench.scratch / "trace.weft"
        """The latest recording, which the reading commands read."""
        self.python_path = binary.parents[1] / "lib/weft/python"
        self.events = 0
        self._ranges = 0

    def record(self, *workload: Word) -> Run:
        run = self._run("-q", "--", *workload)
        info = json.loads(self._read("info", "--format", "json").stdout)
        self.events, self._ranges = info["events"], run.ranges
        if info["lost_events"] > 0 or self.events < run.ranges:
            raise BenchError(
                f"of {run.ranges} ranges Weft kept {self.events} events"
                f" and lost {info['lost_events']}"
            )
        return run

    def record_with_summary(self, *command: Word, options: Sequence[str] = ()) -> Run:
        return self._run(*options, "--", *command)

    def stats(self) -> Run:
        run = self._read("report", "--view", "stats", "--format", "csv")
        counted = _count_in(run, "user")
        if counted != self._ranges:
            raise BenchError(f"stats counted {counted} of {self._ranges} ranges")
        return replace(run, stdout="")

    def count(self, category: str) -> int:
        return _count_in(self._read("report", "--view", "stats", "--format", "csv"), category)

    def export_perfetto(self) -> Run:
        output = self._bench.fresh_path("export.pftrace")
        run = self._read("export", "--format", "perfetto", "-o", output)
        if output.stat().st_size < self._ranges:
            raise BenchError(f"the export is too small to hold {self._ranges} ranges")
        output.unlink()
        return run

    def _run(self, *arguments: Word) -> Run:
        output = self._bench.fresh_path(self.trace.name)
        return self._bench.run(self._binary, "run", "-o", output, *arguments)

    def _read(self, command: str, *options: Word) -> Run:
        return self._bench.run(self._binary, command, self.trace, *options)
