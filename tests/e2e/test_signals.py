"""Signals and job control are as in an untraced run."""

import os
import signal

import pytest
from support.needs import need_command
from support.terminal import Terminal
from support.trace import Trace
from support.waiting import children_of, is_stopped, wait_until


def test_masks_and_dispositions_are_inherited(weft):
    def prepare():
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGUSR1, signal.SIGRTMIN])
        for ignored in (signal.SIGINT, signal.SIGHUP, signal.SIGCHLD, signal.SIGPIPE):
            signal.signal(ignored, signal.SIG_IGN)

    command = ["grep", "-E", "^(Sig(Pnd|Blk|Ign|Cgt)|Threads)", "/proc/self/status"]
    for preparation in (None, prepare):
        untraced = weft.launch(*command, preexec_fn=preparation).finish()
        assert weft.record(*command, preexec_fn=preparation).run.stdout == untraced.stdout


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_signal_arrives_exactly_once(weft, build, send):
    job = weft.start(build("signals.c"))
    job.wait_until_ready()
    # Real-time signals are queued, so a second copy can't hide by merging with the first.
    numbers = [signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGRTMIN, signal.SIGRTMIN + 1]
    for number in numbers:
        send(job.pid, number)
        assert job.read_line() == f"got {number}"
    # weft takes signals in the order of their numbers, so any copy comes before this.
    os.kill(job.pid, signal.SIGRTMAX)
    assert job.read_line() == f"got {signal.SIGRTMAX}"
    send(job.pid, signal.SIGTERM)
    assert job.finish().stdout == f"got {signal.SIGTERM}\n"
    job.trace.assert_holds({"signal": len(numbers) + 2})


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_termination_ends_weft_likewise_with_a_whole_trace(weft, build, send):
    job = weft.start(build("ending.c"), "hang", flags=())
    job.wait_until_ready()
    send(job.pid, signal.SIGTERM)
    job.process.wait()
    assert "signal 15" in " ".join(job.finish(-signal.SIGTERM).stderr.split())
    job.trace.assert_holds({"finished": 100_000}, unfinished_ranges=1)


def test_ctrl_c(weft, build):
    with Terminal() as terminal:
        job = weft.start(build("ending.c"), "hang", flags=(), **terminal.attached())
        terminal.expect("ready")
        terminal.type("\x03")
        terminal.expect("100,000")
        job.finish(-signal.SIGINT)
    job.trace.assert_holds({"finished": 100_000}, unfinished_ranges=1)


def test_ctrl_z_and_fg_in_a_shell(weft, ranges):
    with Terminal() as terminal:
        shell = weft.launch(
            need_command("bash"),
            *("--norc", "--noediting", "-i"),
            env={"PS1": "prompt>", "HISTFILE": "", "LC_ALL": "C"},
            **terminal.attached(),
        )
        terminal.expect("prompt>")
        terminal.type(f"{weft.binary} run -q -o trace -- {ranges} before 1 wait after 2\n")
        terminal.expect("ready")
        for _ in range(2):
            terminal.type("\x1a")
            assert "Stopped" in terminal.expect("prompt>")
            (group,) = children_of(shell.pid)
            terminal.type("fg\n")
            wait_until(lambda pid=group: not any(map(is_stopped, [pid, *children_of(pid)])))
        terminal.type("\n")
        terminal.expect("prompt>")
        terminal.type("exit\n")
        shell.finish()
    Trace(weft, "trace").assert_holds({"before": 1, "after": 2})


@pytest.mark.parametrize("how", ["return", "return_on_alternate_stack"])
def test_ranges_in_signal_handlers(weft, build, how):
    trace = weft.record(build("interrupted.cpp"), how)
    _, ended, signals = map(int, trace.run.stdout.split())
    trace.assert_holds({"outer": 1, "work": ended, "handler": signals, "afterwards": 1000})


@pytest.mark.parametrize("how", ["jump", "jump_from_alternate_stack"])
def test_siglongjmp_out_of_events(weft, build, how):
    trace = weft.record(build("interrupted.cpp"), how)
    begun, ended, _ = map(int, trace.run.stdout.split())
    counts = trace.counts()
    work = counts.pop("work")
    assert counts == {"outer": 1, "afterwards": 1000}
    assert ended <= work <= work + trace.unfinished().get("work", 0) <= begun
    assert set(trace.problems()) <= {"unfinished_ranges"}
