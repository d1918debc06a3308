import os
import signal

import pytest
from support import ROOT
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
    weft.record(nvtx, "payloads").assert_holds({"outer": 1, "inner": 1, "(named by a payload)": 3})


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
