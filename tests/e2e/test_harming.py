"""The program runs as it would untraced."""

import os

import pytest
from support.needs import need_from_machine, need_namespaces
from support.trace import Trace


@pytest.mark.parametrize("status", [0, 1, 125, 255])
def test_streams_and_exit_status_are_the_programs(weft, status):
    job = weft.start("sh", "-c", f"cat; echo error >&2; exit {status}")
    job.process.stdin.write(b"input")
    job.finish(status)
    assert (job.stdout, job.stderr) == ("input", "error\n")


@pytest.mark.parametrize("closed", [[], [0], [0, 2]])
def test_descriptors_are_as_given(weft, closed):
    command = ["ls", "/proc/self/fd"]
    with open(os.devnull) as extra:
        options = {"pass_fds": [extra.fileno()], "preexec_fn": lambda: list(map(os.close, closed))}
        untraced = weft.launch(*command, **options).finish()
        assert weft.record(*command, **options).run.stdout == untraced.stdout


def test_reader_sees_the_end_when_the_program_closes_its_output(weft):
    job = weft.start("sh", "-c", "exec >&-; read line; true")
    assert job.process.stdout.read() == b""
    job.finish()


def test_program_closes_and_reuses_every_descriptor(weft, build):
    weft.record(build("descriptors.c")).assert_holds({"work": 3_000_000})


def test_constructors_destructors_and_longjmp(weft, build):
    trace = weft.record(build("lifetimes.cpp"))
    once = ["key destructor", "unwound", "at exit", "around the jump", "after the jump"]
    counts = {"constructor": 3, "destructor": 3} | dict.fromkeys(once, 1)
    trace.assert_holds(counts, unfinished_ranges=1)
    assert trace.unfinished() == {"jumped out of": 1}
    assert trace.info()["threads"] == 2


def test_thread_sanitizer_finds_nothing(weft, build):
    program = build("threads.c", "-fsanitize=thread")
    untraced = weft.launch(program, "at_once", 8).process
    need_from_machine(untraced.wait() == 0, "an address layout that ThreadSanitizer accepts")
    trace = weft.record(program, "at_once", 8)
    trace.assert_holds({"thread": 8, "work": 16})
    assert trace.run.stderr == ""


def test_small_dev_shm(weft, ranges):
    script = f"mount -t tmpfs -o size=4k tmpfs /dev/shm && exec {weft.binary} run -o t -- $0 $@"
    weft.launch(*need_namespaces("--mount"), "sh", "-c", script, ranges, "work", 10**6).finish()
    Trace(weft, "t").assert_holds({"work": 10**6})
