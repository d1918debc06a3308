"""Prints figures beside their targets and counts the verdicts."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from errors import MissingPeerError


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    """Round by round, which cancels what the two had in common at the time."""
    return [above / below for above, below in zip(numerators, denominators, strict=True)]


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


class Scoreboard:
    def __init__(self) -> None:
        self.met = 0
        self.missed: list[str] = []
        self._heading = ""

    def heading(self, text: str) -> None:
        self._heading = text
        print(f"\n{text}", flush=True)

    def figure(
        self,
        label: str,
        samples: Sequence[float],
        unit: str,
        *,
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        value = median(samples)
        spread = f"({number(min(samples))} to {number(max(samples))})" if len(samples) > 1 else ""
        verdict = ""
        if at_most is not None:
            verdict = f"at most {at_most:g}: {self._judge(label, unit, value <= at_most)}"
        elif at_least is not None:
            verdict = f"at least {at_least:g}: {self._judge(label, unit, value >= at_least)}"
        line = f"  {label:<32}{number(value):>8} {unit:<11}{spread:<22}{verdict}"
        print(line.rstrip(), flush=True)

    @contextmanager
    def skipping_missing_peers(self) -> Iterator[None]:
        try:
            yield
        except MissingPeerError as missing:
            print(f"  skipped: {missing}", flush=True)

    def summarise(self) -> None:
        print(f"\n{self.met} targets met, {len(self.missed)} missed")
        for label in self.missed:
            print(f"  MISSED {label}")

    def _judge(self, label: str, unit: str, met: bool) -> str:
        if met:
            self.met += 1
            return "met"
        self.missed.append(f"{self._heading}: {label} ({unit})")
        return "MISSED"
