import os
import random
import resource
import shutil
import signal
import sys
import time

import pytest
from support.limits import limited
from support.waiting import is_stopped, wait_until

# More than the buffers between a program and its collector hold.
PLENTY = 2_000_000


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("kill", -signal.SIGKILL),
        ("fault", -signal.SIGSEGV),
        ("abort", -signal.SIGABRT),
        ("_exit", 3),
        ("_Exit", 4),
        ("exec", 0),
        ("return", 0),
        ("thread_running", 0),
        ("pthread_exit", 0),
    ],
)
def test_sudden_end_keeps_every_event(weft, build, how, status):
    trace = weft.record(build("ending.c"), how, status=status)
    trace.assert_holds({"finished": 100_000}, unfinished_ranges=1)
    assert trace.unfinished() == {"open": 1}


def test_hung_program_can_be_read_and_then_killed_with_its_collector(weft, build):
    job = weft.start(build("ending.c"), "hang")
    job.wait_until_ready()
    wait_until(lambda: job.trace.counts() == {"finished": 100_000})
    os.killpg(job.pid, signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    job.trace.assert_holds({"finished": 100_000}, unfinished_ranges=1, incomplete=1)
    assert not job.trace.info()["complete"]


@pytest.mark.parametrize("seed", range(8))
def test_kill_at_any_moment_loses_no_finished_range(weft, build, seed):
    job = weft.start(build("until_killed.c"))
    pid = int(job.read_line())
    time.sleep(random.Random(seed).uniform(0, 0.05))
    os.kill(pid, signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    finished = int.from_bytes((weft.folder / "finished").read_bytes(), sys.byteorder)
    assert job.trace.counts().get("work", 0) - finished in (0, 1)


@pytest.mark.parametrize("delay", [0, 0.03, 0.1])
def test_trace_opens_after_both_are_killed_at_full_speed(weft, build, delay):
    job = weft.start(build("until_killed.c"))
    job.read_line()
    time.sleep(delay)
    os.killpg(job.pid, signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    assert set(job.trace.counts()) <= {"work"}
    assert {"incomplete"} <= set(job.trace.problems()) <= {"incomplete", "unfinished_ranges"}


def test_stopped_collector_counts_what_is_lost(weft, ranges):
    job = weft.start(ranges, "wait", "during", PLENTY, "wait", "after", 1000)
    job.wait_until_ready()
    os.kill(job.pid, signal.SIGSTOP)
    wait_until(lambda: is_stopped(job.pid))
    job.proceed()
    job.wait_until_ready()
    os.kill(job.pid, signal.SIGCONT)
    wait_until(lambda: "during" in job.trace.counts())
    job.finish()

    counts, info = job.trace.counts(), job.trace.info()
    assert counts["after"] == 1000
    assert info["lost_events"] > 0
    assert counts["during"] + info["unfinished_ranges"] + info["lost_events"] == PLENTY
    assert "Events lost" in job.stderr


def test_program_outlives_a_killed_collector(weft, ranges):
    job = weft.start("sh", "-c", f"{ranges} wait work {PLENTY} && {ranges} late 1 && echo done")
    job.wait_until_ready()
    os.kill(job.pid, signal.SIGKILL)
    job.process.wait()
    job.finish(-signal.SIGKILL)
    assert (job.stdout, job.stderr) == ("done\n", "")
    job.trace.assert_holds({}, incomplete=1)


def test_output_folder_goes_away(weft, ranges):
    job = weft.start(ranges, "wait", "work", PLENTY)
    job.wait_until_ready()
    shutil.rmtree(job.trace.path)
    job.finish().assert_complains("was removed")


def test_recording_works_under_a_limit_on_file_size(weft, ranges):
    limit = limited(resource.RLIMIT_FSIZE, 4 << 20)
    weft.record(ranges, "work", 500_000, **limit).assert_holds({"work": 500_000})
    weft("doctor", **limit)


def test_trace_that_reaches_the_limit_on_file_size(weft, build):
    trace = weft.record(build("names.c"), 500_000, **limited(resource.RLIMIT_FSIZE, 128 << 10))
    assert "File too large" in trace.run.stderr
    assert trace.problems()["incomplete"] == 1


def test_limit_on_file_size_that_leaves_no_room(weft, ranges):
    trace = weft.record(ranges, "work", 1, **limited(resource.RLIMIT_FSIZE, 8 << 10))
    trace.assert_holds({}, unfollowed_processes=1)
    assert "ulimit -f" in trace.run.stderr


@pytest.mark.unsanitized("ASan needs terabytes of address space")
def test_recording_works_under_a_limit_on_address_space(weft, build, ranges):
    limit = limited(resource.RLIMIT_AS, 256 << 20)
    weft.record(ranges, "work", PLENTY, **limit).assert_holds({"work": PLENTY})
    trace = weft.record(build("forks.c"), "at_once", 100, **limit)
    trace.assert_holds({"before": 1, "around": 1, "child": 200})


@pytest.mark.unsanitized("ASan needs terabytes of address space")
def test_collector_that_runs_out_of_memory_still_ends_like_the_program(weft, build):
    script = f"{build('names.c')} 2000 100000; exit 7"
    trace = weft.record("sh", "-c", script, status=7, **limited(resource.RLIMIT_AS, 100 << 20))
    assert "out of memory" in trace.run.stderr
    assert trace.problems()["incomplete"] == 1


@pytest.fixture
def long_trace(weft, ranges):
    trace = weft.record(ranges, "work", PLENTY)
    (file,) = trace.path.iterdir()
    return trace, file, file.read_bytes()


def test_file_cut_at_any_byte(long_trace):
    trace, file, whole = long_trace
    kept = []
    for size in sorted([1, 30, 200, *random.Random(1).sample(range(len(whole) - 1000), 10)]):
        file.write_bytes(whole[:size])
        assert trace.problems()["incomplete"] == 1
        kept.append(trace.counts().get("work", 0))
    assert kept == sorted(kept) and 0 < kept[-1] < PLENTY


def test_damaged_block_is_named_and_the_rest_is_read(long_trace):
    trace, file, whole = long_trace
    middle = len(whole) // 2
    file.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
    assert trace.problems()["damaged_blocks"] == 1
    assert trace.counts()["work"] > 0.9 * PLENTY
    assert not trace.info()["complete"]
