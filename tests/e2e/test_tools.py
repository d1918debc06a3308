"""weft/tool.h. tests/unit/tools_test.cpp has the property test of retirement."""

import time
from collections import Counter

import pytest
from support import ROOT
from support.compiler import LIBRARY
from support.needs import need
from support.tools import (
    COUNTER,
    FAILED,
    LAUNCHES,
    MARK,
    RANGE,
    SPAN,
    UNFINISHED,
    LoggingTool,
    check_work,
)
from support.waiting import wait_until
from support.weft import BINARY

PLAY = BINARY.parent.parent / "tests/cuda/play"
RECORDING = {"FAKE_CUPTI_RECORDING": str(ROOT / "tests/cuda/recordings/cuda13.txt")}


@pytest.fixture
def tool(build, tmp_path):
    return LoggingTool(build, tmp_path / "tool.so")


@pytest.fixture
def program(build):
    return build("for_tools.c")


@pytest.fixture
def run(weft, tool, program):
    def record(*arguments, does="", flags=()):
        trace = weft.record(program, *arguments, flags=(*tool.flags, *flags), env={"TOOL": does})
        return trace, tool.log()

    return record


@pytest.fixture
def play():
    need(PLAY.exists(), "the CUDA headers")
    return PLAY


def test_each_kind_of_annotation(run):
    before = time.monotonic_ns()
    _, log = run("kinds")
    outer, step, seek = log.record("outer"), log.record("step 1"), log.record("seek")
    assert (outer.kind, outer.category, outer.parent_id, outer.tool_id) == (RANGE, "io", 0, 0)
    assert outer.attributes == {"n": -3, "file": "a.txt"}
    assert before < outer.start < step.start < step.end < outer.end < time.monotonic_ns()
    assert (step.parent_id, step.tool_id, step.thread) == (outer.id, 77, step.pid)
    assert (log.record("pop").kind, log.record("pop").id) == (MARK, 0)
    assert (log.record("depth").kind, log.record("depth").attributes) == (COUNTER, {"value": 1.5})
    assert (seek.kind, seek.start, seek.end, seek.parent_id) == (SPAN, 1000, 3000, outer.id)
    assert seek.attributes == {"track": "disk"}
    abandoned = log.record("left open by its thread")
    assert abandoned.flags == UNFINISHED
    for name in ("started", "named"):
        assert (log.record(name).parent_id, log.record(name).flags) == (outer.id, 0)
        threads = [line.on for line in log.of("enter", "exit") if line.name == name]
        assert threads == [outer.thread, abandoned.thread]
    assert log.counts("enter") == log.counts("exit") == log.counts() - Counter(["seek"])


def test_selectors(run):
    _, log = run("kinds", does="select")
    assert log.counts() == log.counts("enter") == {"outer": 1, "step 1": 1}


def test_a_category_that_is_left_out_of_the_trace_is_not_shown(run):
    _, log = run("kinds", flags=("--no-trace", "user"))
    assert log.counts() == {"outer": 1}


def test_start_stop_and_flush(run):
    _, log = run("steered")
    before_flush = ["stop", "begun while started", "inside"]
    order = [getattr(line, "name", line.what) for line in log.of("record", "flushed")]
    assert order == [*before_flush, "flushed", "flush", "after the flush"]
    assert log.of("flushed")[0].number == 1


def test_each_window_opens_and_closes(run):
    _, log = run("pauses", does="windows", flags=("--paused",))
    notices = [(line.what, line.number) for line in log.of("open", "close")]
    assert notices == [(what, n) for n in range(1, 51) for what in ("open", "close")]
    assert log.counts() == {"recorded": 50}


def test_notices_come_while_the_program_runs_and_need_no_event(weft, tool):
    job = weft.start("cat", flags=(*tool.flags, "--paused"), env={"TOOL": "windows"})
    job.proceed()
    job.read_line()
    for order, notice in (("resume", '"open"'), ("pause", '"close"')):
        weft("ctl", job.trace.path, order)
        wait_until(lambda notice=notice: notice in tool.log_path.read_text())
    job.finish()
    assert [line.what for line in tool.log()] == ["open", "close", "finish"]


def test_lossless_and_several_tools(weft, build, tool, program, tmp_path):
    other = LoggingTool(build, tmp_path / "other.so")
    weft.record(program, "many", flags=tool.flags + other.flags[1:], env={"TOOL": "small slow"})
    logs = tool.log(), other.log()
    for log in logs:
        assert log.counts() == {"many": 200}
        assert max(batch.number for batch in log.of("batch")) == 4
    assert [r.id for r in logs[0].of("record")] == [r.id for r in logs[1].of("record")]


def test_discard_and_count(run):
    trace, log = run("many", does="small slow discard")
    dropped = sum(line.number for line in log.of("dropped"))
    assert log.counts()["many"] + dropped == trace.counts()["many"] == 200


def test_a_tool_that_annotates_and_flushes_in_its_callbacks(run):
    trace, log = run("many", does="small meddle")
    assert log.counts("enter") == {"many": 200}
    assert log.counts() == {"many": 200, "from the tool": 200}
    assert trace.counts()["from the tool"] == 200 + len(log.of("batch"))


def test_signal_handlers(run):
    trace, log = run("interrupted", does="small")
    ranges, signals = map(int, trace.run.stdout.split())
    assert log.counts() == Counter({"main": ranges, "handler": signals})
    assert log.counts("enter") == log.counts("exit")


def test_children_have_their_own_ids_and_helpers_are_left_alone(run):
    trace, log = run("forks")
    assert log.counts() == {"parent": 1, "before": 1, "child": 1, "after": 1}
    parent, child = log.record("parent"), log.record("child")
    assert (parent.flags, child.parent_id) == (0, 0)
    assert [line.pid for line in log.of("finish")] == [child.pid, parent.pid]
    assert trace.problems() == {}


@pytest.mark.parametrize("how", ["return", "_exit", "quick_exit", "exec", "callback"])
def test_the_end_of_the_process(run, how):
    _, log = run("end", how)
    assert {record.name: record.flags for record in log.of("record") if record.id} == {
        "finished": 0,
        "open": UNFINISHED,
        "open in another thread": UNFINISHED,
    }


def test_the_background_thread_does_not_keep_a_process_alive(run):
    _, log = run("end", "pthread_exit", does="windows")
    assert log.counts() == {"open": 1, "finished": 1}


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (None, "file too short"),
        ("int answer;", "has no WEFT_TOOL"),
        ("int weft_tool_version(void) { return 1000; }", "of a newer Weft"),
    ],
)
def test_what_is_no_tool_is_refused_before_the_program_starts(
    weft, build, tmp_path, source, complaint
):
    path = tmp_path / "library.c"
    path.write_text(source or "text")
    library = build(path, *LIBRARY) if source else path
    weft("run", "--tool", library, "--", "echo", "ran", status=125).assert_complains(complaint)


@pytest.mark.parametrize(("does", "why"), [("refuse", "in the mood"), ("greedy", "32 contexts")])
def test_a_tool_that_cannot_run_is_a_problem_in_the_trace(run, does, why):
    trace, log = run("many", does=does)
    assert (log, trace.counts()) == ([], {"many": 200})
    assert trace.problems() == {"tool_failures": 1}
    assert why in trace.run.stderr


@pytest.mark.parametrize("ending", ["return", "_exit"])
def test_cuda_calls_and_their_work(weft, tool, play, ending):
    weft.record(play, "start", "play", ending, flags=tool.flags, env=RECORDING)
    log = tool.log()
    pairs = check_work(log)
    kernels = [(call, work) for call, work in pairs if work.category == "kernel"]
    assert Counter((call.name, work.demangled) for call, work in kernels) == {
        ("cudaLaunchKernel", "void relax<500>(float*)"): 2,
        ("cudaGraphLaunch", "scale(float*, float)"): 2,
    }
    for call, work in kernels:
        assert (call.flags, call.parent_id) == (LAUNCHES, log.record("play").id)
        assert (work.device, work.compute_capability) == ("NVIDIA H100 80GB HBM3", "9.0")
        assert work.attributes["block_x"] > 0
    assert sum(call.name == "cudaGraphLaunch" for call, _ in pairs) == 6
    (failed,) = (record for record in log.of("record") if record.flags & FAILED)
    assert (failed.name, failed.attributes) == ("cudaMalloc", {"error": 2})


def test_a_flush_can_wait_for_device_work_and_its_ids(weft, tool, play):
    weft.record(play, "start", "play", flags=tool.flags, env=RECORDING | {"TOOL": "wait"})
    log = tool.log()
    (flushed,) = log.of("flushed")
    assert flushed.number == 1
    after = log[log.index(flushed) + 1 :]
    assert [line.what for line in after] == ["batch", "record", "retire", "finish"]
    assert after[1].name == "play"


def test_a_kernel_is_selected_by_its_demangled_name(weft, tool, play):
    weft.record(play, "start", "play", flags=tool.flags, env=RECORDING | {"TOOL": "select"})
    log = tool.log()
    assert [record.demangled for record in log.of("record")] == ["scale(float*, float)"] * 2
    assert len(log.of("retire")) == 3  # The two launches, and the range around them.


def test_the_example_slow_calls(weft, build, program):
    flags = (
        "-q",
        "--tool",
        build(ROOT / "examples/tools/slow_calls.c", "-std=c99", "-pedantic", *LIBRARY),
    )
    trace = weft.record(program, "sleep", 11, flags=flags)
    assert trace.run.stderr.startswith("slow: nap took ")


def test_the_example_queue_times(weft, build, play):
    source = ROOT / "examples/tools/queue_times.cpp"
    flags = ("-q", "--tool", build(source, "-std=c++17", "-O0", *LIBRARY))
    lines = weft.record(play, "start", "play", flags=flags, env=RECORDING).run.stderr.splitlines()
    assert sorted(line.split(" waited ")[0] for line in lines) == [
        "NVIDIA H100 80GB HBM3: 2 x scale(float*, float)",
        "NVIDIA H100 80GB HBM3: 2 x void relax<500>(float*)",
    ]
