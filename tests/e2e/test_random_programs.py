"""Random threads, forks, nesting and kills, against a model of what the trace must then hold.

For a longer search: WEFT_TEST_SEEDS=2000 pytest tests/e2e/test_random_programs.py
"""

import os
import random
import signal
from collections import Counter

import pytest
from support.compiler import LIBRARY
from support.waiting import wait_until

SEEDS = int(os.environ.get("WEFT_TEST_SEEDS", 20))
MOST_TASKS = 16
# Each lane's step that opens a range, and the one that closes it.
LANES = {"scope": "leave", "begin": "end", "push": "pop"}
OPENERS = {closer: opener for opener, closer in LANES.items()}
MARKS = ["mark", "roctx_mark"]


class Script:
    """The steps of each task, for programs/scripted.cpp. A task is a thread or a child."""

    def __init__(self, seed):
        self._chance = random.Random(seed)
        self.tasks = []
        self.status = 0
        self._add_task(in_first_process=True)

    def text(self):
        return "".join(
            f"{task} {what} {argument}\n"
            for task, steps in enumerate(self.tasks)
            for what, argument in steps
        )

    def _add_task(self, in_first_process):
        chance, number = self._chance, len(self.tasks)
        steps = self._events(number, chance.choice([1, 30, 1000, 5000]))
        self.tasks.append(steps)
        extras = []
        for how in chance.choices(["thread", "thread", "fork"], k=chance.randint(number == 0, 4)):
            if len(self.tasks) < MOST_TASKS:
                extras.append((how, self._add_task(in_first_process and how == "thread")))
        if chance.random() < 0.15:
            extras.append(("kill", "-"))
            if in_first_process:
                self.status = -signal.SIGKILL
        for extra in extras:
            steps.insert(chance.randint(0, len(steps)), extra)
        return number

    def _events(self, task, count):
        chance = self._chance
        eagerness_to_close = chance.choice([0.4, 0.5, 0.7])
        steps, depths = [], Counter()
        for _ in range(count):
            lane = chance.choice(list(LANES))
            if chance.random() < 0.1:
                steps.append((chance.choice(MARKS), self._name(task)))
            elif depths[lane] > 0 and chance.random() < eagerness_to_close:
                steps.append((LANES[lane], "-"))
                depths[lane] -= 1
            else:
                steps.append((lane, self._name(task)))
                depths[lane] += 1
        # A task can end with ranges open, but not inside a scope.
        return steps + [("leave", "-")] * depths["scope"]

    def _name(self, task):
        chance = self._chance
        if chance.random() < 0.3:
            return chance.choice(["red", "green"])
        # Around the lengths at which the probe changes its way: 64 bytes, a record and a chunk.
        (length,) = chance.choices([0, 63, 4096, 17_000], weights=[400, 100, 2, 1])
        return f"{task}.{chance.randrange(20)}".ljust(length + chance.randint(-1, 1), "x")


def model(tasks, steps_taken):
    """How often each name began, and how often it finished. A child inherits no open range."""
    begun, finished = Counter(), Counter()
    for steps, taken in zip(tasks, steps_taken, strict=True):
        stacks = {lane: [] for lane in LANES}
        for what, name in steps[:taken]:
            if what in LANES:
                begun[name] += 1
                stacks[what].append(name)
            elif what in OPENERS:
                finished[stacks[OPENERS[what]].pop()] += 1
            elif what in MARKS:
                begun[name] += 1
                finished[name] += 1
    return begun, finished


@pytest.mark.parametrize("seed", range(SEEDS))
def test_trace_holds_what_the_program_did(weft, build, seed):
    script = Script(seed)
    (weft.folder / "script").write_text(script.text())
    program = build("scripted.cpp", build("roctx_library.c", *LIBRARY))
    trace = weft.record(program, status=script.status)
    wait_until(lambda: trace.info()["complete"])  # Children can outlive a parent that is killed.

    # The two differ only by the steps that a kill cut short.
    journal = memoryview((weft.folder / "journal").read_bytes()).cast("Q")
    at_least = model(script.tasks, [count // 2 for count in journal])
    at_most = model(script.tasks, [(count + 1) // 2 for count in journal])
    finished = Counter(trace.counts())
    begun = finished + Counter(trace.unfinished())
    for least, kept, most in zip(at_least, (begun, finished), at_most, strict=True):
        assert least - kept == {}, "missing"
        assert kept - most == {}, "never happened"
    assert set(trace.problems()) <= {"unfinished_ranges"}
