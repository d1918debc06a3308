"""Prints figures as they come, and keeps a JSON file of them up to date."""

import contextlib
import json
import traceback
from collections.abc import Iterator
from pathlib import Path

from harness.commands import BenchError
from harness.estimates import Estimate


class Results:
    def __init__(self, json_path: Path | None) -> None:
        self.failures: list[str] = []
        self.missed: list[str] = []
        self._json_path = json_path
        self._figures: list[dict[str, object]] = []
        self._measurements: dict[str, object] = {}

    def note(self, text: str) -> None:
        print(text, flush=True)

    def keep(self, name: str, measurement: object) -> None:
        """Stores the numbers behind a figure."""
        self._measurements[name] = measurement
        self._save()

    def figure(self, name: str, value: Estimate, target: str = "", met: bool = True) -> None:
        verdict = "" if not target else "met" if met else "MISSED"
        self.note(f"  {name:<54} {value!s:<24} {target:<14} {verdict}".rstrip())
        if not met:
            self.missed.append(name)
        self._figures.append({"name": name, **vars(value), "target": target, "verdict": verdict})
        self._save()

    def at_most(self, name: str, value: Estimate, limit: float) -> None:
        self.figure(name, value, f"at most {limit:g}", value.value <= limit)

    @contextlib.contextmanager
    def surviving_failure(self, name: str) -> Iterator[None]:
        """Reports a failure and carries on, so that it costs no other figure."""
        try:
            yield
        except Exception as error:
            reason = str(error) if isinstance(error, BenchError) else traceback.format_exc()
            self.note(f"  FAILED {name}: {reason}")
            self.failures.append(f"{name}: {reason}")
            self._save()

    def _save(self) -> None:
        if self._json_path:
            content = {
                "figures": self._figures,
                "failures": self.failures,
                "measurements": self._measurements,
            }
            self._json_path.write_text(json.dumps(content) + "\n")
