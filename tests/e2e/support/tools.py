"""Runs programs/logging_tool.c, and reads what it was shown."""

import json
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from support.compiler import LIBRARY

CALL, RANGE, MARK, COUNTER, SPAN, WORK = range(1, 7)
FAILED, UNFINISHED, WAITS, LAUNCHES = 1, 2, 4, 8


class LoggingTool:
    def __init__(self, build, path):
        self.path = shutil.copy(build("logging_tool.c", *LIBRARY, "-ldl"), path)
        self.flags = ("-q", "--tool", self.path)
        self.log_path = Path(f"{self.path}.log")

    def log(self):
        """Having checked the promises that hold for any program."""
        lines = self.log_path.read_text().splitlines()
        log = Log(SimpleNamespace(**json.loads(line)) for line in lines)
        for pid in {line.pid for line in log}:
            check_process([line for line in log if line.pid == pid])
        assert set(Counter(line.number for line in log.of("retire")).values()) <= {1}
        return log


class Log(list):
    def of(self, *whats):
        return [line for line in self if line.what in whats]

    def counts(self, what="record"):
        return Counter(line.name for line in self.of(what))

    def record(self, name):
        (found,) = (line for line in self.of("record") if line.name == name)
        return found


def check_process(lines):
    in_flight, retired = set(), set()
    for line in lines:
        if line.what == "retire":
            in_flight.remove(line.number)
            retired.add(line.number)
        elif line.what in ("enter", "exit", "record"):
            ids = {line.id, line.parent_id} - {0}
            assert not ids & retired, line
            in_flight |= ids
    assert in_flight == set()
    assert [line for line in lines if line.what == "finish"] == lines[-1:]
    background = {line.on for line in lines if line.what in ("record", "open", "close", "finish")}
    assert len(background) == 1
    assert not background & {line.on for line in lines if line.what in ("enter", "exit")}


def check_work(log):
    """All work has the ids and the thread of its call. Returns the pairs of the two."""
    calls = {record.id: record for record in log.of("record") if record.kind == CALL}
    pairs = [(calls[record.id], record) for record in log.of("record") if record.kind == WORK]
    for call, work in pairs:
        assert (work.parent_id, work.thread) == (call.parent_id, call.thread)
        assert work.tool_id == call.tool_id == call.id + 1  # which the tool pushed on entry
        assert call.start - 1_000_000 < work.start <= work.end < call.start + 30_000_000_000
    return pairs
