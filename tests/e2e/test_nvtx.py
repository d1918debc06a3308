import os
import signal

import pytest
from support import ROOT
from support.arguments import ARGUMENTS, arguments_by_event
from support.needs import need_nvtx
from support.trace import THREADS_OF_SLICES
from support.waiting import wait_until


@pytest.fixture(scope="module")
def nvtx(build):
    return build("nvtx.c", *need_nvtx())


def test_interface_agrees_with_nvidias_headers(build):
    build("nvtx_abi.cpp", "-std=c++20", "-c", f"-I{ROOT / 'src'}", *need_nvtx()[:2])


def test_push_and_pop_return_the_depth(weft, nvtx):
    weft.record(nvtx, "push_and_pop").assert_holds({"outer": 1, "inner": 5, "mark": 10})


def test_calls_with_payloads_pair_with_plain_ones(weft, nvtx):
    weft.record(nvtx, "payloads").assert_holds({"outer": 1, "inner": 1, "(unnamed)": 3})


def test_payloads_become_arguments(weft, build):
    trace = weft.record(build("nvtx_payloads.c", *need_nvtx()))
    reduction = {"Size _bytes_": 4096, "Operation": "Max"}
    expected = {
        "UNSIGNED_INT64": {"payload": 2**40},
        "INT64": {"payload": -(2**40)},
        "DOUBLE": {"payload": 0.1},
        "UNSIGNED_INT32": {"payload": 4_000_000_000},
        "INT32": {"payload": -7},
        "FLOAT": {"payload": 1.5},
        "at push": reduction,
        "at pop": reduction,
        "cut short": {"Size _bytes_": 4096},
        "pushed": {"step": 1, "message": "done"},
        "started": {"step": 1, "message": "done"},
        "bad handle": {"step": 1},
        "static": {
            "tag": "abc",
            "points_0__x": 1,
            "points_0__y": -1,
            "points_1__x": 2,
            "points_1__y": -2,
            "access": "read|write",
            "other": 5,
            "either_real": 2.5,
            "precise": 0.25,
            "half": -2.5,
            "brain": 3,
            "utf16": "é😀",
            "wide": -3,
        },
        "dynamic": {"word": "hi", "ended_0_": 5, "last": "世"}
        | {f"cells_{index}_": index + 1 for index in range(4)},
        "several": {
            "payload_0_": 2,
            "values_0_": 0.5,
            "values_1_": 1.5,
            "payload_6_": "text",
            "inside": "inside",
            "copied": "copied",
            "from_base": "tail",
            "from_here": "ail",
        },
    }
    trace.assert_holds(dict.fromkeys([*expected, "done", "overriding"], 1))
    in_third = {row["name"] for row in trace.stats() if row["category"] == "third"}
    assert in_third == {"pushed", "started", "bad handle"}
    # Perfetto turns the dots and brackets of a key into underscores.
    assert arguments_by_event(*trace.in_perfetto(ARGUMENTS)) == expected


def test_unmatched_ends_close_nothing_and_are_counted(weft, nvtx):
    trace = weft.record(nvtx, "unmatched")
    trace.assert_holds({"kept": 1, "inner": 1, "ended twice": 1}, unmatched_ends=4)


def test_ranges_ended_on_another_thread(weft, nvtx):
    weft.record(nvtx, "across_threads").assert_holds({"handed over": 1000})


def test_open_ranges_survive_a_kill_of_program_and_collector(weft, nvtx):
    job = weft.start(nvtx, "left_open")
    job.wait_until_ready()
    wait_until(lambda: len(job.trace.unfinished()) == 2)
    os.killpg(job.pid, signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    job.trace.assert_holds({"ended": 1}, unfinished_ranges=2, incomplete=1)
    assert job.trace.unfinished() == {"started": 1, "pushed": 1}


def test_open_ranges_at_exit_are_counted_once(weft, nvtx):
    trace = weft.record(nvtx, "left_open")
    trace.assert_holds({"ended": 1}, unfinished_ranges=2)
    assert trace.unfinished() == {"started": 1, "pushed": 1}


def test_domains_overlap_and_name_categories(weft, nvtx):
    trace = weft.record(nvtx, "domains")
    assert sorted((row["category"], row["name"], row["count"]) for row in trace.stats()) == [
        ("disk", "step", 1),
        ("disk", "write", 1),
        ("net", "request", 1),
        ("net", "send", 1),
        ("physics", "step", 1),
        ("tcp", "step", 1),
        ("user", "step", 1),
    ]
    own, total = trace.by_name("self_ns"), trace.by_name("total_ns")
    assert 900_000 < own["send"] <= total["send"]
    assert 900_000 < own["write"] == total["write"]
    assert trace.problems() == {}


def test_registered_wide_and_null_strings(weft, nvtx):
    weft.record(nvtx, "strings").assert_holds({"registered": 2, "wide é世😀": 4, "": 2})


def test_thread_names(weft, nvtx):
    (rows,) = weft.record(nvtx, "thread_names").in_perfetto(
        f"select name, thread_name from {THREADS_OF_SLICES}"
    )
    assert sorted(row["name"] for row in rows) == ["by handle", "by id", "by libc"]
    assert all(row["name"] == row["thread_name"] for row in rows)


def test_another_tools_variable_is_displaced_and_said(weft, nvtx):
    trace = weft.record(nvtx, "across_threads", env={"NVTX_INJECTION64_PATH": "libother.so"})
    trace.assert_holds({"handed over": 1000})
    assert "NVTX_INJECTION64_PATH named another tool" in trace.run.stderr


def test_child_with_an_empty_environment(weft, nvtx):
    weft.record("env", "-i", nvtx, "across_threads").assert_holds({"handed over": 1000})
