"""Confidence intervals that take the process, not the step, as the unit of repetition.

Steps of one process resemble each other far more than they resemble those of another, so an
interval over steps would be much too narrow.
"""

import math
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass

DRAWS = 2000

TimeByTask = dict[str, float]
TimeByTool = dict[str, TimeByTask]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        interval = "" if self.low is None else f" [{self.low:.3f}, {self.high:.3f}]"
        digits = 0 if isinstance(self.value, int) else 3
        return f"{self.value:.{digits}f}{interval}"


def interquartile_mean(values: list[float]) -> float:
    quarter = (len(values) + 1) // 4
    return statistics.fmean(sorted(values)[quarter : len(values) - quarter])


def mean_of(processes: list[TimeByTask]) -> TimeByTask:
    return {task: statistics.fmean(times[task] for times in processes) for task in processes[0]}


def draw_mean(processes: list[TimeByTask], rng: random.Random) -> TimeByTask:
    """Draws from the mean's multivariate t distribution, so that tasks stay correlated."""
    count = len(processes)
    chi_squared = rng.gammavariate((count - 1) / 2, 2)
    weights = [rng.gauss(0, 1) / math.sqrt(count * chi_squared) for _ in processes]
    return {
        task: mean + sum(w * (p[task] - mean) for w, p in zip(weights, processes, strict=True))
        for task, mean in mean_of(processes).items()
    }


class Timings:
    """Step times of two or more processes for each tool."""

    def __init__(self, processes: dict[str, list[TimeByTask]]) -> None:
        rng = random.Random(0)
        self.means = {tool: mean_of(times) for tool, times in processes.items()}
        self._draws = [
            {tool: draw_mean(times, rng) for tool, times in processes.items()} for _ in range(DRAWS)
        ]

    def has(self, *tools: str) -> bool:
        return all(tool in self.means for tool in tools)

    def estimate(self, figure: Callable[[TimeByTool], float]) -> Estimate:
        """Any function of the mean times, with its 95% interval."""
        cuts = statistics.quantiles(map(figure, self._draws), n=40)
        return Estimate(figure(self.means), cuts[0], cuts[-1])
