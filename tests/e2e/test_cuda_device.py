"""The CUDA adapter on a real GPU. The other test_cuda files check what they can without one."""

import json
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from support import ROOT
from support.compiler import PROGRAMS
from support.limits import limited
from support.needs import need_from_machine

TORCH_JOBS = PROGRAMS / "torch_jobs.py"
STEPS = 20


@pytest.fixture(autouse=True)
def gpu():
    need_from_machine(Path("/dev/nvidiactl").exists(), "an NVIDIA GPU")


@pytest.fixture(scope="session")
def python():
    finds_torch = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('torch'))"
    need_from_machine(subprocess.run(["python3", "-c", finds_torch]).returncode == 0, "PyTorch")
    return "python3"


@pytest.fixture
def device_work(build):
    return build("device_work.cu", "-arch=native")


@pytest.fixture
def switching(build):
    return build("device_switching.cu", "-arch=native", "-L/usr/local/cuda/lib64/stubs", "-lcuda")


def count(trace, part, category="kernel"):
    rows = trace.stats()
    return sum(row["count"] for row in rows if row["category"] == category and part in row["name"])


def test_doctor_finds_the_gpu(weft):
    checks = json.loads(weft("doctor", "--format", "json").stdout)
    assert [check["works"] for check in checks if check["name"] == "CUDA"] == [True]


def test_the_example(weft, build):
    trace = weft.record(build(ROOT / "examples/streams.cu", "-arch=native"), 5)
    counts = trace.counts()
    assert counts["void relax<500>(float*)"] == counts["scale(float*, float)"] == 5
    assert counts["copy HtoD pinned"] == counts["copy DtoH pageable"] == counts["copy DtoD"] == 5
    assert counts["memset"] == counts["cudaGraphLaunch"] == 5
    assert trace.by_name("failed") == {"cudaMalloc": 1}
    assert trace.problems() == {}


@pytest.mark.parametrize(
    ("how", "counted", "spins"),
    [
        ("threads", 8100, 1),
        ("in-flight", 200, 1),
        ("_exit", 100, 1),
        ("reset", 100, 2),
        ("spin", 100, 2),
    ],
)
def test_every_kernel_is_kept(weft, device_work, how, counted, spins):
    trace = weft.record(device_work, how)
    assert (count(trace, "counted"), count(trace, "spin")) == (counted, spins)
    assert trace.problems() == {}


@pytest.mark.parametrize("how", ["deep-queue", "spin-killed"])
def test_a_kill_loses_at_most_100_ms_of_finished_work(weft, device_work, how):
    trace = weft.record(device_work, how, status=-signal.SIGKILL)
    assert count(trace, "counted") >= int(trace.run.stdout) >= 100
    assert trace.info()["started_before_launch"] == 0


def test_work_beside_a_long_kernel_is_kept(weft, device_work):
    trace = weft.record(device_work, "beside-spin", 1000)
    assert (count(trace, "counted"), count(trace, "spin"), trace.problems()) == (1100, 2, {})


def test_a_kernel_that_holds_back_a_million_others_does_not_fill_memory(weft, device_work):
    trace = weft.record(device_work, "beside-spin", 1_000_000)
    summary = json.loads(trace.report("--format", "json"))
    assert summary["device_operations"] + summary["lost_events"] == 1_000_102
    assert summary["lost_events"] < 10_000
    assert summary["peak_rss_bytes"] < 400e6


def test_a_kill_names_the_kernel_that_hung(weft, device_work):
    trace = weft.record(device_work, "spin-killed", status=-signal.SIGKILL)
    summary = json.loads(trace.report("--format", "json"))
    assert [(row["name"], row["count"]) for row in summary["never_completed"]] == [("spin", 1)]
    assert [row["name"] for row in summary["still_inside"]] == ["cudaDeviceSynchronize"]


def test_the_program_runs_on_when_recording_stops(weft, build):
    streams = build(ROOT / "examples/streams.cu", "-arch=native")
    trace = weft.record(streams, 10_000, **limited(resource.RLIMIT_FSIZE, 128 << 10))
    assert "recording has stopped" in trace.run.stderr
    assert trace.run.stdout == "result: 0.500\n"


def test_data_loader_workers(weft, python):
    trace = weft.record(python, TORCH_JOBS, "data_loader")
    assert (count(trace, "erfinv"), count(trace, "sample", "user")) == (STEPS, 4 * STEPS)
    assert trace.info()["lost_events"] == 0


def test_torchrun(weft, python):
    torchrun = [python, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1"]
    trace = weft.record(
        *torchrun, *loopback, TORCH_JOBS, "distributed", env={"GLOO_SOCKET_IFNAME": "lo"}
    )
    assert count(trace, "erfinv") == 2 * STEPS
    assert len(trace.info()["devices"]) == 1


def test_killed_in_mid_step(weft, python):
    trace = weft.record(python, TORCH_JOBS, "killed", status=-signal.SIGKILL)
    assert count(trace, "erfinv") == STEPS
    assert trace.unfinished() == {"last step": 1}


def test_pytorch_operators_group_by_name(weft, python):
    trace = weft.record(python, TORCH_JOBS, "annotated")
    (operator,) = (row for row in trace.stats() if row["name"] == "aten::erfinv")
    (kernel,) = (
        row for row in trace.stats() if row["category"] == "kernel" and "erfinv" in row["name"]
    )
    assert (operator["count"], operator["launched_ns"]) == (STEPS, kernel["total_ns"])


@pytest.mark.parametrize(("order", "rounds"), [("first", 4), ("later", 5)])
@pytest.mark.parametrize("teardown", ["0", "1"])
def test_torch_profiler_and_weft_both_see_all(weft, python, order, rounds, teardown):
    command = [python, TORCH_JOBS, "profiled", order]
    alone = weft.launch(*command, env={"TEARDOWN_CUPTI": "0"})
    trace = weft.record(*command, env={"TEARDOWN_CUPTI": teardown})
    assert count(trace, "erfinv") == rounds * STEPS
    assert trace.info()["lost_events"] == trace.info()["without_launch"] == 0
    for seen, wanted in zip(
        json.loads(trace.run.stdout), json.loads(alone.finish().stdout), strict=True
    ):
        assert seen["kernels"] == seen["linked"] == STEPS
        assert (seen["launches"], seen["device_events"]) == (
            wanted["launches"],
            wanted["device_events"],
        )
        assert seen["kernel_us"] == pytest.approx(wanted["kernel_us"], rel=0.25)
        assert 0 < seen["least_delay_us"] < 5000


@pytest.mark.parametrize(
    ("how", "flags"),
    [
        ("weft", "--paused"),
        ("thread", "--paused"),
        ("runtime", "--paused"),
        ("runtime", "--paused --api none"),
        ("runtime", "--paused --api all"),
        ("runtime", ""),
        ("driver", "--paused"),
        ("range", "--capture-range round"),
    ],
)
def test_20_rounds_hold_50_kernels_each(weft, switching, how, flags):
    trace = weft.record(switching, "rounds", how, flags=["-q", *flags.split()])
    assert (count(trace, "kept"), count(trace, "dropped"), trace.problems()) == (1000, 0, {})
    assert count(trace, "cudaLaunchKernel", "cuda") == (0 if "none" in flags else 1000)


def test_switching_under_threads_that_launch(weft, switching):
    trace = weft.record(switching, "storm", flags=["-q", "--paused"])
    # A runtime call that is under way as CUPTI comes on is first seen as the driver's.
    assert 0 < count(trace, "kept") == count(trace, "LaunchKernel", "cuda") < 90_000
    assert (count(trace, "dropped"), trace.problems()) == (0, {})


def test_windows_of_10_ms_keep_their_edges(weft, switching):
    trace = weft.record(switching, "steady", 21, flags=["-q", "--window", "90ms:10ms:0"])
    assert (count(trace, "kept"), trace.problems()) == (count(trace, "LaunchKernel", "cuda"), {})
    counts = trace.counts()
    # The first may have opened while CUDA was starting.
    sizes = [counts[f"window {number}"] for number in range(1, 21)]
    assert count(trace, "kept") == pytest.approx(count(trace, "window", "user"), abs=10)
    print("launches in each window:", sizes)
    # Other processes on the GPU can hold a launch up.
    assert sum(abs(size - 100) <= 20 for size in sizes) >= 17


@pytest.mark.parametrize("flags", ["--paused", ""])
def test_replayed_work_counts_toward_the_ranges_of_its_capture(weft, switching, flags):
    trace = weft.record(switching, "graphs", flags=["-q", *flags.split()])
    totals, launched = trace.by_name("total_ns"), trace.by_name("launched_ns")
    assert (count(trace, "first"), count(trace, "second"), trace.problems()) == (7, 7, {})
    assert launched["memory"] == totals["memset"] + totals["copy DtoD"]
    # An update tells of the nodes that it changes, and the others stay as they were captured.
    ranges = [launched[name] for name in ("plain", "child", "old", "new")]
    assert sum(ranges) == launched["memory"] + totals["first()"]


def test_whole_graphs_that_were_built_during_a_pause(weft, switching):
    trace = weft.record(switching, "graphs", flags=["-q", "--paused", "--graphs", "whole"])
    assert (count(trace, "graph", "graph"), count(trace, "first"), trace.problems()) == (7, 0, {})


def test_pytorch_resumes_and_pauses(weft, python):
    trace = weft.record(python, TORCH_JOBS, "switched", flags=["-q", "--paused"])
    assert (count(trace, "erfinv"), count(trace, "step", "user")) == (STEPS, STEPS)
    assert trace.problems() == {}


@pytest.mark.parametrize("flags", ["--paused", ""])
def test_pytorch_graphs_count_toward_their_operators_once(weft, python, flags):
    trace = weft.record(python, TORCH_JOBS, "graphed", flags=["-q", *flags.split()])
    launched = trace.by_name("launched_ns")
    assert trace.problems() == {}
    assert launched["model"] == launched["cudaGraphLaunch"]
    assert 0 < launched["aten::erfinv"] < launched["model"]
    assert 0 < launched["ErfinvBackward0"] < launched["model"]
    if flags:  # The backward pass runs it too.
        (kernel,) = (row for row in trace.stats() if "erfinv_kernel" in row["name"])
        assert (kernel["count"], kernel["total_ns"]) == (2 * STEPS, launched["aten::erfinv"])


def test_torch_profiler_sees_all_while_weft_is_paused(weft, python):
    trace = weft.record(python, TORCH_JOBS, "profiled", "later", flags=["-q", "--paused"])
    assert [(x["kernels"], x["linked"]) for x in json.loads(trace.run.stdout)] == 2 * [
        (STEPS, STEPS)
    ]
    assert (count(trace, ""), trace.problems()) == (0, {})
