"""--metrics, and what reports say of metrics, counters and pauses."""

import csv
import io
import json
import mmap
import os
import re
import resource

import pytest
from support.limits import limited
from support.needs import need_from_machine

MS = 1_000_000
PAGES = 2000
CORES = sorted(os.sched_getaffinity(0))
FEW_DESCRIPTORS = limited(resource.RLIMIT_NOFILE, 256)


@pytest.fixture(scope="session")
def measured(build):
    return build("measured.c", "-rdynamic", "-ldl")


@pytest.fixture
def measure(weft, measured):
    """Returns the trace, and the rows of its metrics view by name."""

    def run(metrics, *arguments, **options):
        trace = weft.record(measured, *arguments, flags=["--metrics", metrics], **options)
        for refusal in ("perf events are not allowed", "/proc/thread-self can't"):
            need_from_machine(refusal not in " ".join(trace.run.stderr.split()), "perf or /proc")
        rows = json.loads(trace.report("--view", "metrics", "--format", "json"))
        return trace, {row["name"]: row for row in rows}

    return run


def lacks(trace):
    return " ".join(trace.run.stderr.split())


def test_each_metric_measures_what_it_says(measure):
    trace, rows = measure("ALL", "each_kind", CORES[-1])
    spin, wait, touch, free, copy = map(rows.get, ("spin", "wait", "touch", "free", "copy"))
    assert 19.9 * MS < spin["thread_cpu_ns"] <= spin["process_cpu_ns"]
    assert spin["user_ns"] + spin["kernel_ns"] == pytest.approx(spin["thread_cpu_ns"], rel=0.2)
    assert spin["task_clock_ns"] > 19 * MS
    assert wait["thread_cpu_ns"] < 19.9 * MS < wait["process_cpu_ns"]
    assert 0 < wait["cpu_percent"] < 50
    assert wait["context_switches"] > wait["preemptions"]

    for key in ("page_faults", "user_faults"):
        assert touch[key] == pytest.approx(PAGES, rel=0.1)
    size = PAGES * mmap.PAGESIZE
    assert touch["virtual_growth_bytes"] == size == -free["virtual_growth_bytes"]
    assert size < touch["virtual_bytes"] < 500e6
    assert touch["rss_growth_bytes"] > size / 2 > -size / 2 > free["rss_growth_bytes"]
    assert free["peak_rss_bytes"] > free["rss_bytes"] + size / 2
    assert touch["peak_rss_growth_bytes"] > size / 2 > free["peak_rss_growth_bytes"]

    assert (copy["read_bytes"], copy["written_bytes"]) == (1000, 6)
    assert (rows["inside"]["count"], rows["inside"]["read_bytes"]) == (50, 0)
    assert {row["core"] for row in rows.values()} == {str(CORES[-1])}

    assert "instructions" not in spin
    assert "instructions, cache_references, " in lacks(trace)
    assert trace.problems() == {"missing_metrics": 1}
    for text in (
        trace.report(env={"COLUMNS": "70"}),
        trace.report("--view", "metrics", env={"COLUMNS": "70"}),
    ):
        assert all(word in text for word in ("thread CPU", "virtual grew", "user faults"))
        assert re.search(r" -[\d.]+ MB", text)
        assert max(len(line) for line in text.splitlines() if str(trace.path) not in line) <= 70
    assert trace.in_perfetto(
        "select extract_arg(arg_set_id, 'debug.read_bytes') n from slice where name = 'copy'"
    ) == [[{"n": 1000}]]


def test_multiplexed_counts_are_scaled_and_flagged(measure):
    need_from_machine(len(CORES) > 1, "a second core")
    trace, rows = measure("cycles task_clock", "take_turns", *CORES[:2])
    assert rows["whole"]["estimated_percent"] == 0 < rows["half"]["estimated_percent"] < 100
    assert rows["half"]["cycles"] == pytest.approx(rows["half"]["task_clock_ns"], rel=0.2)
    assert rows["never"]["cycles"] is None
    assert "cycles: no counter of the CPU was free" in lacks(trace)


def test_a_program_that_reuses_every_descriptor(measure):
    trace, rows = measure("bytes_read,user_faults,rss", "reuse_descriptors", **FEW_DESCRIPTORS)
    for name in ("before", "after"):
        assert rows[name]["read_bytes"] == 10
        assert 100 <= rows[name]["user_faults"] < 200
    assert (rows["across"]["read_bytes"], rows["across"]["user_faults"]) == (0, None)
    assert "user_faults: the program closed" in lacks(trace)


def test_threads_leave_the_program_its_descriptors(measure):
    trace, rows = measure("bytes_read,user_faults,rss", "many_threads", **FEW_DESCRIPTORS)
    assert (rows["thread"]["count"], rows["thread"]["read_bytes"]) == (200, 2000)
    assert 200 - 64 <= rows["thread"]["incomplete"] <= 200 - 32
    assert rows["afterwards"]["user_faults"] >= 100
    assert "raise ulimit -n" in lacks(trace)


def test_children_measure_themselves(measure):
    trace, rows = measure("bytes_read,user_faults,peak_rss", "fork_and_exec", **FEW_DESCRIPTORS)
    assert {name: row["read_bytes"] for name, row in rows.items()} == {
        "parent": 20,
        "child": 10,
        "small": 10,
    }
    assert rows["child"]["user_faults"] >= 100
    assert (
        rows["small"]["peak_rss_bytes"]
        < rows["child"]["peak_rss_bytes"] - 5 * PAGES * mmap.PAGESIZE
    )
    assert trace.problems() == {}


def test_ranges_in_a_signal_handler(measure):
    trace, rows = measure("bytes_read,task_clock,virtual_memory", "interrupted")
    assert rows["handler"]["count"] == 300
    assert {(row["read_bytes"], row["incomplete"]) for row in rows.values()} == {(0, 0)}
    assert trace.problems() == {}


def test_an_unknown_metric_is_refused_before_the_program_starts(weft):
    job = weft("run", "--metrics", "rss,heap", "--", "echo", "started", status=125)
    job.assert_complains("unknown metric 'heap'; choose from thread_cpu, ")


def test_counters(weft, measured):
    trace = weft.record(measured, "counters", flags=[])
    assert "2 counters: loss, queue." in trace.run.stderr
    text = trace.report("--view", "counters", "--format", "json")
    queue, loss = json.loads(text, parse_constant=pytest.fail)
    assert [loss[key] for key in ("samples", "first", "last", "max", "not_finite")] == [
        3,
        1e-9,
        None,
        2.5,
        1,
    ]
    assert (queue["category"], queue["mean"]) == ("io", None)
    rows = csv.DictReader(io.StringIO(trace.report("--view", "counters", "--format", "csv")))
    assert [row["last"] for row in rows] == ["nan", "inf"]
    assert "1e-09" in trace.report("--view", "counters")
    assert "holds no metrics" in trace.report("--view", "metrics")


def test_the_summary_says_how_long_was_recorded(weft, measured):
    trace = weft.record("sh", "-c", f"{measured} stretches; exec true", flags=["--paused"])
    assert "in 3 stretches." in trace.run.stderr
    summary = json.loads(trace.report("--format", "json"))
    assert 3 * MS < summary["recorded_ns"] < summary["duration_ns"] - 15 * MS

    text = weft.record("sh", "-c", f"exec {measured} small", flags=["--paused"]).run.stderr
    assert "recording never came on" in text and "annotations" not in text
