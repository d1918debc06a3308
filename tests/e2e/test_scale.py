import re
from pathlib import Path

import pytest
from support.waiting import children_of


def test_50_000_threads_in_turn(weft, build):
    trace = weft.record(build("threads.c"), "in_turn", 50_000)
    trace.assert_holds({"thread": 50_000, "work": 100_000})
    assert trace.info()["threads"] == 50_001


def test_2_000_threads_at_once(weft, build):
    trace = weft.record(build("threads.c"), "at_once", 2000)
    trace.assert_holds({"thread": 2000, "work": 4000})
    assert trace.info()["threads"] == 2001


def test_2_000_children_in_turn(weft, build):
    trace = weft.record(build("forks.c"), "fork", 2000)
    trace.assert_holds({"before": 1, "around": 1, "child": 4000})
    assert trace.info()["processes"] == 2001


def test_2_000_children_at_once(weft, build):
    trace = weft.record(build("forks.c"), "at_once", 2000)
    trace.assert_holds({"before": 1, "around": 1, "child": 4000})


@pytest.mark.unsanitized("it would take a fifth of the suite's time")
def test_two_million_names(weft, build):
    trace = weft.record(build("names.c"), 2_000_000)
    table = trace.report("--view", "stats", "--format", "csv")
    names = re.findall(r"^user,(\d+),1,", table, re.MULTILINE)
    assert sorted(map(int, names)) == list(range(2_000_000))
    assert trace.problems() == {}


def peak_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.unsanitized("ASan's own memory would count")
def test_memory_does_not_grow_with_events(weft, ranges):
    job = weft.start(ranges, "a name that is copied each time", 20_000_000, "wait")
    job.wait_until_ready()
    assert max(map(peak_bytes, [job.pid, *children_of(job.pid)])) < 64 << 20
    job.finish().trace.assert_holds({"a name that is copied each time": 20_000_000})
