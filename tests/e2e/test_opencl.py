"""OpenCL on two real drivers, through the loader's layers and without them."""

import json
import signal
from pathlib import Path

import pytest
from support.needs import need, need_command, need_opencl
from support.waiting import wait_until

pytestmark = pytest.mark.large_runtime

# Each kernel, with the launch that its arrow comes from and the first wait to end after that.
KERNELS = """
    select kernel.ts - launch.ts after_launch,
      (select min(ts + dur) from slice where name = 'clFinish' and ts > launch.ts)
        - kernel.ts - kernel.dur before_wait_ended
    from flow join slice launch on launch.id = slice_out join slice kernel on kernel.id = slice_in
    where kernel.category = 'kernel'
"""


@pytest.fixture(params=["pocl", "intel"])
def driver(request):
    return need_opencl(request.param)


@pytest.fixture
def pocl():
    return need_opencl("pocl")


@pytest.fixture
def program(build, pocl):
    return build("opencl.c", "-lOpenCL")


def counts_in(trace, *categories):
    return {row["name"]: row["count"] for row in trace.stats() if row["category"] in categories}


def assert_kernels_are_in_place(trace, count):
    (kernels,) = trace.in_perfetto(KERNELS)
    assert len(kernels) == count
    assert min(kernel["after_launch"] for kernel in kernels) >= 0
    assert min(kernel["before_wait_ended"] for kernel in kernels) >= 0
    assert trace.problems() == {}


@pytest.mark.parametrize("way_in", [{}, {"NO_LAYERS": "1"}], ids=["layer", "hooks"])
def test_every_command(weft, program, driver, way_in):
    trace = weft.record(program, "every_command", env=driver | way_in)
    assert trace.run.stdout == weft.launch(program, "every_command", env=driver).finish().stdout
    assert counts_in(trace, "kernel", "copy", "memset") == {
        "scale": 3, "copy HtoD": 1, "copy DtoH": 1, "copy DtoD": 1, "copy shared": 1,
        "fill": 1, "map": 1, "unmap": 1,
    }  # fmt: skip
    assert counts_in(trace, "alloc") == {
        "allocate device": 2, "allocate managed": 1, "free managed": 1, "free device": 2,
    }  # fmt: skip
    calls = counts_in(trace, "opencl")
    assert (calls["clEnqueueNDRangeKernel"], calls["clFinish"], calls["clBuildProgram"]) == (
        3,
        3,
        1,
    )
    assert "clSetKernelArg" not in calls
    failed = {"clEnqueueReadBuffer": 1, "clEnqueueTask": 1, "clCreateBuffer": 1}
    assert trace.by_name("failed") == failed
    assert trace.by_name("launched_ns")["round"] == trace.by_name("total_ns")["scale"]
    assert trace.problems() == {}


def test_attributes(weft, program, pocl):
    trace = weft.record(program, "every_command", env=pocl)
    (rows,) = trace.in_perfetto(
        "select name, key, display_value value from slice join args using (arg_set_id)"
    )
    seen = {(row["name"], row["key"].removeprefix("debug.")): row["value"] for row in rows}
    sizes = {"copy HtoD": 4096, "copy DtoH": 64, "copy DtoD": 200, "fill": 400, "map": 100}
    assert {name: int(seen[name, "bytes"]) for name in sizes} == sizes
    shape = [seen["scale", key] for key in ("global_x", "global_y", "block_x", "block_y")]
    assert shape == ["1024", "1", "64", "1"]
    assert int(seen["scale", "since_queued_ns"]) >= int(seen["scale", "since_submitted_ns"]) >= 0
    assert seen["clBuildProgram", "kernels"] == "scale;spin"
    assert seen["clEnqueueReadBuffer", "error"] == "-30"
    (device,) = trace.info()["devices"]
    assert device["platform"] == "Portable Computing Language" and device["compute_units"] > 0


def test_program_cannot_tell(weft, program, driver):
    trace = weft.record(program, "queues", env=driver)
    assert trace.run.stdout == weft.launch(program, "queues", env=driver).finish().stdout
    assert trace.run.stdout.count("profiling -7") == 3
    assert trace.counts()["scale"] == 4


def test_kernels_lie_between_launch_and_wait(weft, program, driver):
    assert_kernels_are_in_place(weft.record(program, "rounds", env=driver), 300)


def test_clblast(weft, build, driver):
    need(Path("/usr/include/clblast_c.h").exists(), "CLBlast")
    trace = weft.record(build("clblast.c", "-lclblast", "-lOpenCL"), env=driver)
    assert counts_in(trace, "kernel") == {"Xdot": 10, "XdotEpilogue": 10}
    assert_kernels_are_in_place(trace, 20)


def test_clpeak(weft, driver):
    trace = weft.record(need_command("clpeak"), "--kernel-latency", env=driver)
    assert sum(counts_in(trace, "kernel").values()) == 20_002
    assert trace.problems() == {}


@pytest.mark.parametrize(
    ("how", "kernels"), [("threads", 500), ("pauses", 50), ("return", 51), ("_exit", 51)]
)
def test_exact_counts(weft, program, pocl, how, kernels):
    trace = weft.record(program, how, env=pocl)
    assert trace.counts()["scale"] == trace.counts()["clEnqueueNDRangeKernel"] == kernels
    assert trace.problems() == {}


@pytest.mark.parametrize(
    ("flags", "kernels", "launches", "settings"),
    [
        ("--api all", 300, 300, 1),
        ("--api none", 300, None, None),
        ("--no-trace opencl", 300, None, None),
        ("--no-trace kernel", None, 300, None),
    ],
)
def test_choice_of_events(weft, program, pocl, flags, kernels, launches, settings):
    trace = weft.record(program, "rounds", env=pocl, flags=flags.split())
    names = ["scale", "clEnqueueNDRangeKernel", "clSetKernelArg"]
    assert list(map(trace.counts().get, names)) == [kernels, launches, settings]
    assert trace.problems() == {}


def test_kill_names_the_kernel_that_hangs(weft, program, pocl):
    job = weft.start(program, "hang", env=pocl)
    job.wait_until_ready()
    wait_until(lambda: job.trace.unfinished() == {"spin": 1})
    summary = json.loads(job.finish(-signal.SIGKILL).trace.report("--format", "json"))
    assert [row["name"] for row in summary["never_completed"]] == ["spin"]
    assert job.trace.counts()["scale"] == 5


def test_hooks_are_invisible_to_dlsym(weft):
    look = "import ctypes; print(hasattr(ctypes.CDLL(None), 'clGetPlatformIDs'))"
    assert weft.record("python3", "-c", look).run.stdout == "False\n"


def test_doctor(weft, pocl):
    checks = json.loads(weft("doctor", "--format", "json", env=pocl).stdout)
    (check,) = (check for check in checks if check["name"] == "OpenCL")
    assert check["works"] and "Portable Computing Language" in check["detail"]
