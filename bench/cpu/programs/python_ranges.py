"""python_ranges.py weft|nvtx|viztracer with|coroutine|decorator RANGES

Prints what a range adds to a call of an empty function, in CPU time of its thread. The figure for
a coroutine takes in the loop around the range.
"""

import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

tracer, form, ranges = sys.argv[1], sys.argv[2], int(sys.argv[3])

annotate: Any
decorate: Any
if tracer == "weft":
    import weft

    annotate = weft.range
    decorate = annotate("step")
elif tracer == "nvtx":
    import nvtx

    annotate = nvtx.annotate
    decorate = annotate("step")
else:
    import viztracer

    annotate = viztracer.get_tracer().log_event
    decorate = viztracer.log_sparse


def empty(_: int) -> None:
    pass


def with_range(_: int) -> None:
    with annotate("step"):
        pass


def thread_ns(function: Callable[[int], None]) -> int:
    start = time.thread_time_ns()
    for index in range(ranges):
        function(index)
    return time.thread_time_ns() - start


async def in_coroutine() -> None:
    for _ in range(ranges):
        with annotate("step"):
            pass


if form == "coroutine":
    start = time.thread_time_ns()
    with contextlib.suppress(StopIteration):
        in_coroutine().send(None)
    added = time.thread_time_ns() - start
else:
    added = thread_ns(with_range if form == "with" else decorate(empty)) - thread_ns(empty)
print(f"ranges={ranges} ns_per_range={added / ranges}")
