"""When CUDA's work is recorded, without a GPU. The records are an H100's, and the calls and graph
callbacks come in the order that was seen there."""

import json
import struct

import pytest
from support.fake_cuda import KERNEL_RECORD, counts_in, lines_of, player, work_of

RELAX = "void relax<500>(float*)"
COPY_RECORD, MEMSET_RECORD = "record 01000000", "record 02000000"
CREATED, DESTROYED, CLONED, UPDATED = 13, 14, 20, 22
CALL_IDS = {
    "LaunchKernel": (211, 307),
    "ProfilerStart": (171, 308),
    "ProfilerStop": (172, 309),
    "StreamBeginCapture": (315, 539),
    "StreamEndCapture": (319, 497),
    "GraphInstantiate": (443, 643),
    "GraphLaunch": (311, 514),
    "DeviceSynchronize": (165, 17),
}


def call(name, *inside, number=1, runtime=True):
    """A call of the runtime with the driver's inside it, or the driver's alone."""
    lines = list(inside)
    for domain, prefix in [(1, "cu"), (2, "cuda")][: 1 + runtime]:
        site = f"{domain} {CALL_IDS[name][2 - domain]} {number} 0 {prefix}{name}"
        lines = [f"enter {site}", *lines, f"exit {site}"]
    return lines


def record(kind=KERNEL_RECORD, node=0, number=1):
    _, digits, *name = next(line for line in lines_of() if line.startswith(kind)).split()
    fields = bytearray.fromhex(digits)
    correlation_at, node_at, graph_at = (92, 144, 156) if kind == KERNEL_RECORD else (44, 64, 72)
    struct.pack_into("<I", fields, correlation_at, number)
    struct.pack_into("<Q", fields, node_at, node)
    struct.pack_into("<I", fields, graph_at, int(node > 0))
    return " ".join(["record", fields.hex(), *name])


def launch(*inside):
    return [*call("LaunchKernel", *inside), record()]


def steps(*texts):
    return [f"step {text}" for text in texts]


@pytest.fixture
def play(weft, tmp_path):
    """Takes the program's steps, which can play the given parts and a few usual ones."""
    record_steps = player(weft, tmp_path)

    def run(*program, flags="", **parts):
        parts |= {
            "launch": [*launch(), "step returned=1"],
            "profiler_start": call("ProfilerStart"),
            "profiler_stop": call("ProfilerStop"),
            "driver_start": call("ProfilerStart", runtime=False),
            "driver_stop": call("ProfilerStop", runtime=False),
        }
        lines = lines_of() + [x for name, part in parts.items() for x in (f"part {name}", *part)]
        return record_steps(*program, lines=lines, flags=flags.split())

    return run


def assert_launches(trace, kernels, calls=None):
    calls = kernels if calls is None else calls
    assert work_of(trace).get(RELAX, 0) == kernels
    assert counts_in(trace, "cuda").get("cudaLaunchKernel", 0) == calls
    assert trace.problems() == {}


@pytest.mark.parametrize(
    ("flags", "on", "off"),
    [
        ("--paused", "resume", "pause"),
        ("--paused", "resume-thread", "pause-thread"),
        ("--paused", "play=profiler_start", "play=profiler_stop"),
        ("--paused --api none", "play=driver_start", "play=driver_stop"),
        ("--capture-range round", "push=round", "pop"),
    ],
)
def test_20_rounds_hold_50_kernels_each(play, flags, on, off):
    """Some rounds find CUPTI still collecting and some at rest, and work is always in flight."""
    one_round = steps(on, "50*play=launch", off, "7*play=launch")
    rounds = steps("4*play=one_round", "await-rest")
    program = ["start", "lag=20", "3*play=launch", "5*play=rounds", "lag=0"]
    trace = play(*program, flags=flags, one_round=one_round, rounds=rounds)
    assert_launches(trace, 1000, 0 if "none" in flags else 1000)


@pytest.mark.parametrize("flags", ["", "--api none"])
def test_a_paused_thread_launches_beside_two_that_record(play, flags):
    paused = steps("pause-thread", "500*play=launch")
    program = ["start", "spawn=play=paused", "spawn=300*play=launch", "300*play=launch", "join"]
    assert_launches(play(*program, flags=flags, paused=paused), 600, 0 if flags else 600)


def test_a_call_that_outlasts_a_pause_or_a_resume_is_kept_or_dropped_whole(play):
    trace = play(
        *["start", "play=waits", "await-rest", "play=resumes", "play=pauses", "await-rest"],
        waits=call("DeviceSynchronize", *steps("pause", "await-rest")),
        resumes=launch("step resume"),
        pauses=launch(*steps("pause", "sleep=60")),
    )
    assert_launches(trace, 1)
    assert counts_in(trace, "cuda")["cudaDeviceSynchronize"] == 1


def test_windows_keep_calls_with_their_work(play):
    window = steps("await-recording=1", "play=launch", "await-recording=0")
    program = ["start", "spawn=150*play=steady", "3*play=window", "join"]
    steady = steps("5*play=launch", "sleep=1")
    trace = play(*program, flags="--window 30ms:10ms:0", window=window, steady=steady)
    kept = work_of(trace)[RELAX]
    assert kept < 750
    assert_launches(trace, kept)


@pytest.mark.parametrize(
    ("flags", "disabled", "absent"),
    [
        ("--no-trace kernel", {"kernel"}, {"kernel"}),
        ("--no-trace copy,memset,alloc", {"copy", "memset", "alloc"}, {"copy", "memset", "alloc"}),
        ("--no-trace cuda", {"runtime", "driver"}, {"cuda"}),
        ("--api none", {"runtime", "driver"}, {"cuda"}),
    ],
)
def test_what_is_not_traced_is_not_asked_of_cupti(play, flags, disabled, absent):
    trace = play("start", "play", "enabled", flags=flags)
    assert {name for name, is_on in json.loads(trace.run.stdout).items() if not is_on} == disabled
    categories = {"user", "cuda", "kernel", "copy", "memset", "alloc"} - absent
    assert {row["category"] for row in trace.stats()} == categories
    assert trace.problems() == {}


def test_categories_are_switched_by_the_launch(play):
    program = "start lag=99 play=launch disable=kernel 2*play=launch enable=kernel 4*play=launch"
    program += " disable=cuda 8*play=launch enable=cuda 16*play=launch disable=kernel lag=0"
    assert_launches(play(*program.split()), 1 + 4 + 8 + 16, 1 + 2 + 4 + 16)


@pytest.mark.parametrize("flags", ["", "--api none"])
def test_a_guest_is_served_during_a_pause(play, flags):
    program = "start 3*play=launch pause play=launch await-rest guest resume 2*play=launch"
    trace = play(*program.split(), flags=flags)
    assert json.loads(trace.run.stdout)["kernels"] == 4
    assert_launches(trace, 5, 0 if flags else 5)


def test_tools_hear_how_far_work_has_been_delivered(play):
    """Also while the latest work is unfinished, so that CUPTI keeps the buffer, and when paused."""
    program = ["observe", "start", "lag=5", "3*play=busy", "play", "returned=12"]
    program += ["1500*play=launch", "await-delivery=750", "lag=0", "pause", "await-delivery=0"]
    busy = steps("10*play=launch", "sleep=45", "10*play=launch", "await-delivery=10")
    assert play(*program, busy=busy).problems() == {}
