"""The CUDA adapter without a GPU, on what CUPTI said on an H100 about two steps of
examples/streams.cu. tests/cuda has the recordings, the recorder and the player."""

import json
import signal
import struct

import pytest
from support.fake_cuda import KERNEL_RECORD, counts_in, lines_of, player, work_of
from support.trace import FINISHED_SLICES

RELAX, SCALE = "void relax<500>(float*)", "scale(float*, float)"
WORK = {
    RELAX: 2,
    SCALE: 2,
    "copy HtoD pinned": 2,
    "copy DtoH pageable": 2,
    "copy DtoD": 2,
    "memset": 2,
}


def kernel_nanos(lines):
    records = [bytes.fromhex(line.split()[1]) for line in lines if line.startswith(KERNEL_RECORD)]
    return sum(end - start for start, end in (struct.unpack_from("<QQ", r, 16) for r in records))


@pytest.fixture
def play(weft, tmp_path):
    return player(weft, tmp_path)


def times(count):
    return {name: count * each for name, each in WORK.items()}


@pytest.mark.parametrize("release", ["cuda12", "cuda13"])
def test_work_and_calls(play, release):
    trace = play(lines=lines_of(release))
    assert work_of(trace) == WORK
    assert counts_in(trace, "alloc") == {
        "allocate pinned": 1,
        "allocate device": 2,
        "free device": 1,
    }
    calls = counts_in(trace, "cuda")
    # One launch and one copy are made while the graph is being captured.
    assert (calls["cudaLaunchKernel"], calls["cudaMemcpyAsync"], calls["cudaGraphLaunch"]) == (
        3,
        3,
        2,
    )
    assert not {"cuLaunchKernel", "cuDeviceGetAttribute"} & calls.keys()
    assert trace.by_name("failed") == {"cudaMalloc": 1}
    assert trace.problems() == {}
    totals = trace.by_name("total_ns")
    assert totals[RELAX] + totals[SCALE] == kernel_nanos(lines_of(release))


def test_device_time_is_charged_to_the_call_and_the_range_that_launched_it(play):
    trace = play()
    totals, launched = trace.by_name("total_ns"), trace.by_name("launched_ns")
    assert launched["cudaLaunchKernel"] == totals[RELAX]
    assert launched["cudaGraphLaunch"] == totals[SCALE] + totals["memset"] + totals["copy DtoD"]
    assert launched["play"] == sum(totals[name] for name in WORK)


def test_the_device_is_described(play):
    trace = play()
    (device,) = trace.info()["devices"]
    assert (device["name"], device["compute_capability"]) == ("NVIDIA H100 80GB HBM3", "9.0")
    assert (device["compute_units"], device["warp_size"]) == (132, 32)
    (use,) = json.loads(trace.report("--format", "json"))["devices"]
    assert use["operations"] == 12
    assert use["busy_ns"] == sum(trace.by_name("total_ns")[name] for name in WORK)


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_the_summary_fits(play, columns):
    summary = play().report(env={"COLUMNS": str(columns)})
    assert "relax<500>" in summary
    assert max(len(line) for line in summary.splitlines() if ".weft" not in line) <= columns


def test_perfetto_has_attributes_arrows_and_named_streams(play):
    kernel = next(line for line in lines_of() if line.startswith(KERNEL_RECORD))
    (stream,) = struct.unpack_from("<I", bytes.fromhex(kernel.split()[1]), 48)
    trace = play("start", f"name={stream}", "play")

    def arguments(name):
        return (
            "select key, display_value value from args where arg_set_id ="
            f" (select arg_set_id from slice where name = '{name}' order by ts desc limit 1)"
        )

    *found, arrows, tracks, slices = trace.in_perfetto(
        *map(arguments, (RELAX, SCALE, "copy DtoH pageable", "cudaMalloc")),
        "select a.name call, count(*) n from flow join slice a on a.id = slice_out"
        " join slice b on b.id = slice_in where b.dur > 0 group by 1",
        f"select t.name from slice s join track t on t.id = track_id where s.name = '{RELAX}'",
        f"select name, count(*) n, sum(dur) total from {FINISHED_SLICES} where dur > 0 group by 1",
    )
    relax, scale, copy, malloc = ({row["key"][6:]: row["value"] for row in rows} for rows in found)
    assert (relax["grid_x"], relax["block_x"], relax["dynamic_shared_memory"]) == (
        "1024",
        "256",
        "0",
    )
    assert int(relax["registers"]) > 0
    assert "graph" not in relax
    assert {"graph", "node"} <= scale.keys()
    assert (copy["bytes"], copy["direction"], copy["destination"]) == (
        "1048576",
        "DtoH",
        "pageable",
    )
    assert malloc["error"] == "2"
    assert {row["call"]: row["n"] for row in arrows} == {
        "cudaLaunchKernel": 2,
        "cudaGraphLaunch": 6,
        "cudaMemcpyAsync": 2,
        "cudaMemcpy": 2,
    }
    assert all("named" in row["name"] for row in tracks)
    assert {row["name"]: row["total"] for row in slices} == trace.by_name("total_ns")


def test_all_calls(play):
    trace = play(flags=("--api", "all"))
    assert sum(counts_in(trace, "cuda").values()) == sum(x.startswith("enter") for x in lines_of())
    assert trace.problems() == {}


def test_no_calls(play):
    trace = play(flags=("--api", "none"))
    assert (counts_in(trace, "cuda"), work_of(trace), trace.problems()) == ({}, WORK, {})


def test_whole_graphs(play):
    trace = play(lines=lines_of("cuda13-whole-graphs"), flags=("--graphs", "whole"))
    assert work_of(trace) == {
        RELAX: 2,
        "copy HtoD pinned": 2,
        "copy DtoH pageable": 2,
        "graph 2": 2,
    }
    assert trace.problems() == {}


@pytest.mark.parametrize(
    ("symbol", "is_communication"),
    [
        ("_Z40ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE", True),
        ("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", True),
        ("_Z13my_nccl_inputPf", False),
    ],
)
def test_nccl_kernels_are_communication(play, symbol, is_communication):
    lines = [
        f"{line.rpartition(' ')[0]} {symbol}" if line.startswith(KERNEL_RECORD) else line
        for line in lines_of()
    ]
    (row,) = (row for row in play(lines=lines).stats() if row["category"] == "kernel")
    assert row["communication"] == is_communication


def test_correlation_ids_that_wrap(play):
    def launch(correlation):
        kernel = next(line for line in lines_of() if line.startswith(KERNEL_RECORD)).split()
        record = bytearray.fromhex(kernel[1])
        struct.pack_into("<I", record, 92, correlation)
        calls = [
            f"{site} 2 211 {correlation} 0 cudaLaunchKernel_v7000" for site in ("enter", "exit")
        ]
        return [*calls, f"record {record.hex()} {kernel[2]}"]

    ids = [2**32 - 2, 2**32 - 1, 1, 2]
    trace = play(lines=[lines_of()[0], *(line for number in ids for line in launch(number))])
    assert (work_of(trace), trace.problems()) == ({RELAX: len(ids)}, {})


def with_a_kernel_that_hangs(lines):
    """The second step's first kernel."""
    at = max(at for at, line in enumerate(lines) if line.startswith("record") and "relax" in line)
    return [*lines[:at], lines[at][:39] + "0" * 32 + lines[at][71:], *lines[at + 1 :]]


def never_completed(trace):
    rows = json.loads(trace.report("--format", "json"))["never_completed"]
    return {row["name"]: row["count"] for row in rows}


def test_work_with_no_launch_is_counted(play):
    trace = play(lines=[x for x in lines_of() if "Memcpy_v" not in x and "cuMemcpyDtoH" not in x])
    assert (work_of(trace), trace.problems()) == (WORK, {"without_launch": 2})


def test_work_that_is_still_running_at_exit_is_counted(play):
    trace = play(lines=with_a_kernel_that_hangs(lines_of()))
    assert work_of(trace) == WORK | {RELAX: 1}
    assert (trace.info()["lost_events"], trace.problems()["never_completed"]) == (1, 1)


def test_a_kill_keeps_the_work_before_a_hung_kernel(play):
    lines = with_a_kernel_that_hangs(lines_of())
    trace = play("start", "play", "sleep", "kill", lines=lines, status=-signal.SIGKILL)
    assert work_of(trace) == dict.fromkeys(WORK, 1) | {RELAX: 1, "copy HtoD pinned": 2}
    assert never_completed(trace) == {"relax<500> in play": 1, "cudaGraphLaunch in play": 1}
    assert "relax<500> in play" in trace.report()


def test_launches_are_listed_when_no_work_has_finished(play):
    trace = play(lines=[line for line in lines_of() if not line.startswith("record")])
    assert never_completed(trace) == {"cudaLaunchKernel in play": 2, "cudaGraphLaunch in play": 2}
    assert trace.problems() == {"never_completed": 4}


@pytest.mark.parametrize(
    ("steps", "status", "rounds"),
    [("_exit", 0, 1), ("exec start play", 0, 2), ("sleep kill", -signal.SIGKILL, 1)],
)
def test_work_outlasts_any_ending(play, steps, status, rounds):
    trace = play("start", "play", *steps.split(), status=status)
    assert (work_of(trace), trace.problems()) == (times(rounds), {})


@pytest.mark.parametrize(
    ("steps", "rounds"), [("start play guest play", 3), ("guest start play", 2)]
)
def test_a_second_client_of_cupti_gets_its_own_records(play, steps, rounds):
    trace = play(*steps.split())
    assert work_of(trace) == times(rounds)
    guest = json.loads(trace.run.stdout)
    runtime_callbacks = sum(line.startswith(("enter 2", "exit 2")) for line in lines_of())
    assert (guest["subscribed"], guest["callbacks"]) == (0, runtime_callbacks)
    assert (guest["kernels"], guest["other_records"], guest["buffers_lent"]) == (4, 0, 0)
    # Its clock ticks twice a nanosecond, and the work came at least 20 ms after it started.
    assert guest["kernel_ticks"] == pytest.approx(2 * kernel_nanos(lines_of()), rel=0.01)
    assert 40e6 < guest["ticks_to_first"] < 120e9


@pytest.mark.parametrize(
    ("steps", "version", "reason"),
    [
        ("rival start play", 130001, "another profiler"),
        ("start play", 140000, "API version 140000"),
    ],
)
def test_the_trace_says_why_there_is_no_device_work(play, steps, version, reason):
    trace = play(*steps.split(), lines=[f"version {version}", *lines_of()[1:]])
    trace.assert_holds({"play": 1}, device_not_traced=1)
    assert reason in trace.run.stderr
