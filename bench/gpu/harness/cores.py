"""Sets cores aside for the threads being timed."""

import os
from pathlib import Path


def physical_core(cpu: int) -> str:
    siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
    return siblings.read_text() if siblings.exists() else str(cpu)


def reserve_cores() -> list[int]:
    """Returns two CPUs, and moves this process and all that it starts off their cores."""
    cores: dict[str, list[int]] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        cores.setdefault(physical_core(cpu), []).append(cpu)
    *shared, first, second = [*cores.values()] if len(cores) > 1 else 2 * [*cores.values()]
    if shared:
        os.sched_setaffinity(0, [cpu for core in shared for cpu in core])
    return [first[0], second[0]]
