"""Windows, pauses, the capture range and weft ctl."""

import json
import os
import random
import statistics
from collections import Counter

import pytest
from support.compiler import LIBRARY
from support.needs import MACHINE_LACKS

SEEDS = int(os.environ.get("WEFT_TEST_SEEDS", 8))
CLOCKS = {
    "realtime": 0, "monotonic": 1, "cputime": 2, "monotonic_raw": 4,
    "realtime_coarse": 5, "monotonic_coarse": 6, "boottime": 7,
}  # fmt: skip
SWITCHES = ("process", "roctx_process", "own_thread", "roctx_thread", "user", "net")
CLOSERS = {
    "scope": "leave", "net_scope": "leave", "begin": "end", "net_begin": "end", "push": "pop",
    "start": "stop", "start_named": "stop_named",
}  # fmt: skip


class RandomSwitches:
    """A script for programs/scripted.cpp, and what a trace of it must hold."""

    def __init__(self, seed, starts_paused):
        self._chance = random.Random(seed)
        self._tasks = 0
        self.lines, self.counts = [], Counter()
        on = dict.fromkeys(("user", "net", "thread"), True)
        self._add_task(on | {"process": not starts_paused, "alone": False})

    def _add_task(self, inherited):
        chance, task = self._chance, self._tasks
        self._tasks += 1
        on = dict(inherited)
        stacks = {closer: [] for closer in CLOSERS.values()}

        def step(what, argument):
            self.lines.append(f"{task} {what} {argument}\n")

        def note(name, category="user"):
            self.counts[name] += on[category] and on["thread"] and (on["process"] or on["alone"])

        for number in range(600):
            roll, (opener, closer) = chance.random(), chance.choice(list(CLOSERS.items()))
            if roll < 0.005 and self._tasks < 4:
                step("fork", self._tasks)
                self._add_task(on)
            elif roll < 0.15:
                what, is_on = chance.choice(SWITCHES), chance.random() < 0.7
                step(what, "on" if is_on else "off")
                self._flip(on, what.rpartition("_")[2], is_on)
            elif roll < 0.2:
                step("mark", "red")
                note("red")
            elif roll < 0.6 and stacks[closer]:
                stack = stacks[closer]
                step(closer, stack.pop(chance.randrange(len(stack)) if "stop" in closer else -1))
            else:
                name = chance.choice(["red", "green", f"{task}.{number}"])
                name = f"{task}.{number}" if opener == "start" else name
                step(opener, name)
                stacks[closer].append(name)
                note(name, "net" if "net" in opener else "user")
        for closer, stack in stacks.items():
            for name in stack:
                step(closer, name)

    @staticmethod
    def _flip(on, what, is_on):
        on[what] = is_on
        if what in ("process", "thread"):
            on["alone"] = what == "thread" and is_on and not on["process"]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_range_is_ended_if_and_only_if_it_began(weft, build, seed):
    flags = [[], ["--paused"], ["--metrics", "thread-cpu"], []][seed % 4]
    script = RandomSwitches(seed, "--paused" in flags)
    (weft.folder / "script").write_text("".join(script.lines))
    program = build("scripted.cpp", build("roctx_library.c", *LIBRARY))
    weft.record(program, flags=["-q", *flags]).assert_holds(dict(+script.counts))


def test_one_thread_is_paused_by_another(weft, steered):
    weft.record(steered, "other_thread").assert_holds({"bystander": 1, "resumed": 1})


def test_one_thread_of_a_paused_process_records(weft, steered):
    weft.record(steered, "alone", flags=["-q", "--paused"]).assert_holds({"alone": 1})


def edges(weft, steered, clock, millis, *windows):
    """When the program saw each edge, in ms: no later than the first, and after the second."""
    flags = [word for window in windows for word in ("--window", window)]
    trace = weft.record(steered, "edges", f"{CLOCKS[clock]}:{millis}", flags=["-q", *flags])
    seen = [[int(word) / 1000 for word in line.split()] for line in trace.run.stdout.splitlines()]
    assert trace.counts() == {"opened": (len(seen) + 1) // 2}
    return seen


def test_windows_do_not_drift(weft, steered):
    """A busy machine delays single edges, so `./dev bench` is what holds each to 2 ms."""
    seen = edges(weft, steered, "monotonic", 2400, "0.1:10ms", "10ms:10ms:99")
    assert 150 <= len(seen) <= 200
    openings = [time for time, _ in seen[::2]]
    early, late = (
        statistics.median((time + 10) % 20 for time in part)
        for part in (openings[:25], openings[-25:])
    )
    assert abs((late - early + 10) % 20 - 10) < 2
    assert seen[-1][1] < 2200


@pytest.mark.parametrize("clock", CLOCKS)
def test_each_clock(weft, steered, clock):
    (opened, _), (closed, still_open) = edges(weft, steered, clock, 250, f"80ms:80ms:1:{clock}")
    assert opened > 20 and closed - opened > 20
    assert still_open < 230


def test_cpu_time_stands_still_while_the_program_waits(weft, steered):
    job = weft.start(
        "sh", "-c", f"sleep 0.3; exec {steered} categories", flags=["--window", "0.2:1:1:cputime"]
    )
    job.finish().trace.assert_holds({})


@pytest.mark.parametrize("how", ["scope", "pytorch", "started", "named"])
def test_capture_range(weft, steered, how):
    trace = weft.record(steered, "steps", how, flags=["--capture-range", "aten::step:2-4"])
    trace.assert_holds({"aten::step": 3, "work 2": 1, "work 3": 1, "work 4": 1})


@pytest.mark.parametrize(
    ("instances", "steps"), [("", "123456"), (":3", "3"), (":5-", "56"), (":9", "")]
)
def test_instances_of_the_capture_range(weft, steered, instances, steps):
    trace = weft.record(
        steered, "steps", "scope", flags=["--capture-range", "aten::step" + instances]
    )
    assert sorted(name[-1] for name in trace.counts() if name.startswith("work")) == list(steps)


def test_capture_range_that_is_left_without_an_end(weft, steered):
    trace = weft.record(steered, "leave", flags=["--capture-range", "step"])
    assert trace.counts() == {"step": 1}
    assert trace.unfinished() == {"step": 2}


@pytest.mark.parametrize(
    ("flags", "notes"),
    [
        (["--capture-range", "Step"], ["the program had no range 'Step'"]),
        (["--capture-range", "aten::step:9"], ["no process got past instance 6 of 'aten::step'"]),
        (["--snapshot-on", "aten::step:1 h, work 2:5min stpe:1s;a, b:2"], ["'stpe'", "'a, b'"]),
    ],
)
def test_name_that_the_program_never_used_is_pointed_out(weft, steered, flags, notes):
    lines = weft.record(steered, "steps", "scope", flags=["-q", *flags]).run.stderr.splitlines()
    assert len(lines) == len(notes) and all(map(str.__contains__, lines, notes))


def test_ctl_waits_for_a_run_that_is_starting(weft, steered):
    order = weft.launch(weft.binary, "ctl", "late.weft", "resume")
    job = weft.launch(weft.binary, "run", "-o", "late.weft", "--paused", "--", steered, "serve")
    assert order.finish().stdout.startswith("recording")
    job.finish()


def ask(job, line):
    job.process.stdin.write(f"{line}\n".encode())
    job.wait_until_ready()


def test_ctl(weft, steered):
    job = weft.start("sh", "-c", f"{steered} serve; {steered} categories", flags=["-q", "--paused"])
    job.wait_until_ready()
    path = job.trace.path
    assert weft("ctl", path, "status").stdout == "paused: 2 processes\nsnapshots: none\n"
    ask(job, "before")
    assert weft("ctl", path, "resume").stdout == "recording: 2 processes\n"
    ask(job, "during")
    ask(job, "during")
    (status,) = json.loads(weft("ctl", path, "pause", "--format", "json").stdout)
    assert (status["state"], status["processes"], status["recording"]) == ("paused", 2, 0)
    ask(job, "after")

    counts = job.finish().trace.counts()
    assert 1 <= counts.pop("waiting") <= 3  # It says "ready" just before it begins to wait.
    assert counts == {"during": 2}
    assert job.trace.problems() == {}
    weft("ctl", path, "status", status=2).assert_complains("nothing on this host is recording")


def test_ctl_obeys_no_other_user(weft, steered):
    if os.geteuid() != 0:
        pytest.skip(f"{MACHINE_LACKS} a second user")
    job = weft.start(steered, "serve")
    job.wait_until_ready()
    # With the capability it can read the trace and run weft, wherever those are.
    stranger = [
        "setpriv",
        "--reuid=nobody",
        "--inh-caps=+dac_override",
        "--ambient-caps=+dac_override",
    ]
    refused = weft.launch(*stranger, weft.binary, "ctl", job.trace.path, "pause").finish(2)
    refused.assert_complains("another user")
    assert weft("ctl", job.trace.path, "status").stdout.startswith("recording: 1 process\n")


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--window", "-1:2", "'-1' is negative"),
        ("--window", "1:2:3:sundial", "there is no clock 'sundial'"),
        ("--window", "1:2:3:boottime:4", "more fields"),
        ("--capture-range", "step:0", "counted from 1"),
        ("--capture-range", "step:5-2", "FIRST-LAST"),
        ("--capture-range", "step:3,5", "FIRST-LAST"),
        ("--keep", "30", "such as 30s"),
        ("--keep", "500M", "minutes or megabytes"),
        ("--snapshot-on", "request", "NAME:DURATION"),
        ("--tool", "missing.so", "missing.so"),
    ],
)
def test_mistake_is_refused_before_the_program_starts(weft, option, value, message):
    weft("run", option, value, "--", "touch", "ran", status=125).assert_complains(message)
    assert list(weft.folder.iterdir()) == []


def test_options_from_a_file_and_a_variable(weft, steered):
    (weft.folder / "weft.toml").write_text('no-trace = ["net*", "disk"]\nwindow = 0.0\n')
    weft.record(steered, "categories", flags=["--config", "weft.toml"]).assert_holds({"plain": 1})
    weft.record(steered, "categories", env={"WEFT_WINDOW": "100:1; 1:1"}).assert_holds({})
    trace = weft.record(steered, "steps", "scope", env={"WEFT_CAPTURE_RANGE": "work 2:1\r"})
    trace.assert_holds({"work 2": 1})
