"""Tests wait for things to happen, never for time to pass."""

import os
import select
import time
from pathlib import Path

from support import PATIENCE_SECONDS


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def read_until(descriptor, ending):
    """Reads no byte beyond the ending."""
    seen = b""
    while not seen.endswith(ending.encode()):
        readable, _, _ = select.select([descriptor], [], [], PATIENCE_SECONDS)
        byte = os.read(descriptor, 1) if readable else b""
        assert byte, f"no {ending!r} after {seen!r}"
        seen += byte
    return seen.decode()


def _state_and_parent(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[:2]
    except OSError:
        return None, None


def is_stopped(pid):
    return _state_and_parent(pid)[0] == "T"


def children_of(parent):
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if _state_and_parent(pid)[1] == str(parent)]
