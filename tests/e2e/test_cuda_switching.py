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
    program = "observe start lag=5 3*await-delivery=play=launch play returned=12 1500*play=launch"
    program += " await-delivery=play=launch lag=0 pause await-rest await-delivery"
    assert play(*program.split()).problems() == {}


def node_id(graph, index):
    return graph << 32 | index


def created(graph, index, original=None):
    """A node's handle is the id that it has at first."""
    node = node_id(graph, index)
    clones = [f"resource {CLONED} {node} {node_id(original, index)}"] if original else []
    return [f"node {node} {node}", f"resource {CREATED} {node} 0", *clones]


def destroyed(graph, *indexes):
    return [f"resource {DESTROYED} {node_id(graph, index)} 0" for index in indexes]


def captured(graph, *inside):
    begin = call("StreamBeginCapture", number=1)
    return [*begin, *inside, *call("StreamEndCapture", number=3)]


def kernel_node(graph, index):
    return call("LaunchKernel", *created(graph, index), number=2)


def replay(graph, first=0):
    kinds = [KERNEL_RECORD, MEMSET_RECORD, COPY_RECORD, KERNEL_RECORD]
    records = [record(kind, node_id(graph, first + at)) for at, kind in enumerate(kinds)]
    return [*call("GraphLaunch"), *records]


CAPTURE = captured(
    1,
    "step push=decode",
    *steps("push=aten::mm, seq = 3, op_id = 7"),
    *kernel_node(1, 0),
    *steps("pop", "push=a > b"),
    *created(1, 1),
    "step push=decode",
    *created(1, 2),
    *steps("3*pop"),
    *kernel_node(1, 3),
)
CLONES = [line for index in range(4) for line in created(2, index, original=1)]
# The driver replaces the copy, and swaps their ids once the original is gone.
REPLACED = [*created(2, 4), *destroyed(2, 2), f"node {node_id(2, 4)} {node_id(2, 2)}"]
BUILD = [*CAPTURE, *call("GraphInstantiate", *CLONES, *REPLACED, number=4)]
BUILD += destroyed(1, 0, 1, 2, 3)
NEW = 100 * "new "
PATHS = {
    (RELAX, "decode > aten::mm"),
    ("memset", r"decode > a \> b"),
    ("copy HtoD pinned", r"decode > a \> b > decode"),
}


def assert_launched_by_capture(trace):
    totals, launched = trace.by_name("total_ns"), trace.by_name("launched_ns")
    transfers = totals["memset"] + totals["copy HtoD pinned"]
    assert (launched["aten::mm"], launched["a > b"]) == (totals[RELAX] // 2, transfers)
    return launched["decode"], totals[RELAX] // 2 + transfers


@pytest.mark.parametrize("flags", ["", "--paused", "--paused --api none"])
def test_replayed_work_counts_toward_the_ranges_of_its_capture(play, flags):
    """The graph is destroyed long before the work's records come."""
    program = "start play=build push=after pop resume lag=99 3*play=replay play=destroy"
    parts = {"build": BUILD, "replay": replay(2), "destroy": destroyed(2, 0, 1, 4, 3)}
    trace = play(*program.split(), "sleep=90", "lag=0", flags=flags, **parts)
    counted, wanted = assert_launched_by_capture(trace)
    assert (counted, work_of(trace)[RELAX], trace.problems()) == (wanted, 6, {})
    after = {} if flags else {"after": 1}
    assert counts_in(trace, "user") == {"decode": 2, "aten::mm": 1, "a > b": 1} | after


def test_replayed_work_counts_once_inside_a_range_of_the_same_name(play):
    program = "start play=build push=decode play=replay pop"
    trace = play(*program.split(), build=BUILD, replay=replay(2))
    counted, _ = assert_launched_by_capture(trace)
    assert counted == trace.by_name("launched_ns")["cudaGraphLaunch"]


def test_child_graphs_and_updates(play):
    """Flattening renumbers nodes in silence, and an update tells of those that it changes."""
    renumbered = [f"node {node_id(2, index)} {node_id(7, index + 1)}" for index in range(4)]
    build = [*CAPTURE, *call("GraphInstantiate", *CLONES, *renumbered, number=4)]
    update = captured(8, f"step push={NEW}", *kernel_node(8, 0), "step pop")
    update += [f"resource {UPDATED} {node_id(8, 0)} {node_id(2, 3)}"]
    program = "start play=build play=update play=replay"
    trace = play(*program.split(), build=build, update=update, replay=replay(7, first=1))
    launched, kernel = trace.by_name("launched_ns"), trace.by_name("total_ns")[RELAX] // 2
    assert (launched[NEW], launched["aten::mm"]) == (kernel, kernel)


def test_a_destroyed_graph_is_forgotten(play):
    """Which shows when its ids turn up again."""
    program = "observe start play=build play=destroy await-delivery play=replay"
    parts = {"build": BUILD, "replay": replay(2), "destroy": destroyed(2, 0, 1, 4, 3)}
    assert play(*program.split(), **parts).by_name("launched_ns").keys() == {"cudaGraphLaunch"}


def test_another_thread_adds_to_a_capture_and_ends_it(play):
    backward = ["step push=backward", *kernel_node(1, 0), "step pop", *call("StreamEndCapture")]
    program = "start play=begin spawn=play=backward join push=after pop resume play=replay"
    parts = {"begin": call("StreamBeginCapture"), "backward": backward, "replay": replay(1)}
    trace = play(*program.split(), flags="--paused", **parts)
    assert counts_in(trace, "user") == {"backward": 1}
    assert trace.by_name("launched_ns")["backward"] == trace.by_name("total_ns")[RELAX] // 2


def test_attribution_outlives_the_capture_in_a_flight_recorder(play):
    parts = {"build": BUILD, "replay": replay(2), "serve": steps("play=replay", "sleep=20")}
    trace = play("start", "play=build", "40*play=serve", flags="--keep 100ms", **parts)
    counted, wanted = assert_launched_by_capture(trace)
    assert (counted, work_of(trace)[RELAX], trace.problems()) == (wanted, 80, {})
    captures, replays = trace.in_perfetto(
        "select name from slice where name = 'decode'",
        "select distinct name, string_value path from slice join args using (arg_set_id)"
        " where key = 'debug.captured_in'",
    )
    assert (captures, {(row["name"], row["path"]) for row in replays}) == ([], PATHS)
