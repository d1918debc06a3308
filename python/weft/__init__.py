"""Weft's annotations. They do nothing unless the program runs under `weft run`.

@weft.range
def step(batch):
    with weft.range("forward", size=len(batch)):
        ...
"""

import copyreg
from functools import partial

from weft._native import (
    Address,
    Bytes,
    Range,
    begin,
    counter,
    disable,
    enable,
    end,
    is_recording,
    mark,
    name_thread,
    pause,
    pause_thread,
    resume,
    resume_thread,
    snapshot,
    start,
    start_named,
    stop,
    stop_named,
    unique_id,
)
from weft._native import range as range
from weft._spans import Clock, now, span

# Without range, so that `from weft import *` leaves the built-in one alone.
__all__ = [
    "Address",
    "Bytes",
    "Clock",
    "Range",
    "begin",
    "counter",
    "disable",
    "enable",
    "end",
    "is_recording",
    "mark",
    "name_thread",
    "now",
    "pause",
    "pause_thread",
    "resume",
    "resume_thread",
    "snapshot",
    "span",
    "start",
    "start_named",
    "stop",
    "stop_named",
    "unique_id",
]

# Objects that hold a range get copied, and sent to workers.
copyreg.pickle(Range, lambda held: (partial(range, held.name, **held.keywords), ()))
