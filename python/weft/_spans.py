"""Work with times of its own, on Weft's clock or on a foreign one."""

import operator
from time import monotonic_ns

from weft import _native


def now() -> int:
    """The time for spans and clocks: CLOCK_MONOTONIC in nanoseconds, traced or not."""
    return monotonic_ns()


def _reading(ticks: int, time: int | None) -> tuple[int, int]:
    reading = operator.index(ticks), now() if time is None else operator.index(time)
    if not all(0 <= number < 2**64 for number in reading):
        raise ValueError(f"a clock's ticks and time must be from 0 to 2**64 - 1, not {reading}")
    return reading


class Clock:
    """A foreign clock, which read `ticks` when now() was `time`, or else just now."""

    def __init__(self, ticks_per_second: float, ticks: int, time: int | None = None) -> None:
        reading = _reading(ticks, time)
        if not 0 < ticks_per_second < float("inf"):
            raise ValueError(f"ticks_per_second must be positive, not {ticks_per_second}")
        self._fields = (_native.unique_id(), float(ticks_per_second), *reading)

    def sync(self, ticks: int, time: int | None = None) -> None:
        """A later pair of readings. Times between pairs are interpolated, which removes drift."""
        _native.sync_clock(self._fields, *_reading(ticks, time))


def span(
    track: str,
    start: int,
    end: int,
    name: str,
    /,
    *,
    clock: Clock | None = None,
    **keywords: object,
) -> None:
    """Records work on a named track, with times from now() or in ticks of `clock`.

    The other keywords are those of weft.range.
    """
    if clock is not None and not isinstance(clock, Clock):
        raise TypeError(f"clock must be a weft.Clock, not {type(clock)}")
    _native.span(track, start, end, name, clock._fields if clock else None, **keywords)
