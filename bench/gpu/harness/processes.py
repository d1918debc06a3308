"""Watches processes, and leaves none behind."""

import contextlib
import ctypes
import os
import signal
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def state_and_parent(pid: int) -> tuple[str, int]:
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (OSError, ValueError):
        return "X", 0
    return state, int(parent)


def has_exited(pid: int) -> bool:
    return state_and_parent(pid)[0] in ("Z", "X")


def adopt_orphans() -> None:
    """nsys starts a daemon that would outlive it. This keeps the daemon among our children."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def own_children() -> list[int]:
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if state_and_parent(pid)[1] == os.getpid()]


def kill_descendants() -> None:
    """Takes one generation at a time, as `adopt_orphans` hands us the next."""
    while children := own_children():
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)
