"""Slow and full storage, containers, launchers and ranks."""

import json
import os
import signal

import pytest
from support.compiler import LIBRARY
from support.needs import need_namespaces
from support.trace import Trace
from support.waiting import is_stopped, wait_until

# Their names take more than all buffers between a program and its storage.
NOISY_RANGES = 15_000


@pytest.fixture
def stalled(weft, build):
    """Starts to record into storage that hangs once the program is ready, until `stall` goes."""

    def start(*command, flags=()):
        words = ["run", "-q", "-o", "slow", *flags, "--", *command]
        preload = {"LD_PRELOAD": str(build("slow_storage.c", *LIBRARY))}
        job = weft.launch(weft.binary, *words, env=preload)
        job.trace, job.stall = Trace(weft, weft.folder / "slow"), weft.folder / "stall"
        job.wait_until_ready()
        job.stall.touch()
        job.proceed()
        return job

    return start


def test_storage_that_hangs_does_not_hang_the_program(stalled, build):
    job = stalled(build("noise.c"), NOISY_RANGES)
    job.wait_until_ready()
    job.stall.unlink()
    info = job.finish().trace.info()
    assert info["lost_events"] > 0
    assert info["events"] + info["lost_events"] == NOISY_RANGES
    assert "--spool" in job.stderr


def test_processes_start_and_signals_arrive_while_storage_hangs(stalled, ranges):
    script = f"{ranges} wait a 1; sleep 0.2; {ranges} b 1; "
    script += "trap 'echo got; exit 3' TERM; echo ready; read x"
    job = stalled("sh", "-c", script)
    job.wait_until_ready()
    os.kill(job.pid, signal.SIGTERM)
    assert job.read_line() == "got"
    job.stall.unlink()
    job.finish(3).trace.assert_holds({"a": 1, "b": 1})


def test_a_spool_loses_nothing_to_storage_that_hangs(weft, stalled, build):
    spool = weft.folder / "local"
    spool.mkdir()
    job = stalled(build("noise.c"), NOISY_RANGES, flags=("--spool", spool))
    job.wait_until_ready()
    wait_until(lambda: Trace(weft, spool).info()["events"] == NOISY_RANGES)
    job.stall.unlink()
    info = job.finish().trace.info()
    assert (info["events"], info["problems"]) == (NOISY_RANGES, [])
    assert list(spool.iterdir()) == []


def test_a_spool_that_is_missing_is_refused(weft):
    weft("run", "--spool", "absent", "--", "true", status=125).assert_complains("absent")
    assert list(weft.folder.iterdir()) == []


def test_dropping_never_waits(weft, ranges):
    job = weft.start(ranges, "wait", "work", 2_000_000, "wait", flags=("-q", "--on-full", "drop"))
    job.wait_until_ready()
    os.kill(job.pid, signal.SIGSTOP)
    wait_until(lambda: is_stopped(job.pid))
    job.proceed()
    job.wait_until_ready()
    os.kill(job.pid, signal.SIGCONT)
    info = job.finish().trace.info()
    assert 0 < info["lost_events"] == 2_000_000 - info["events"]
    assert {row["category"] for row in job.trace.stats()} == {"user"}


def test_recording_stops_before_the_disk_is_full(weft, build):
    (weft.folder / "disk").mkdir()
    script = (
        f"mount -t tmpfs -o size=16m tmpfs disk && {weft.binary} run -q -o disk/t --"
        f" {build('noise.c')} {NOISY_RANGES} >/dev/null && head -c 2000000 /dev/zero >disk/more &&"
        f" {weft.binary} info disk/t --verify --format json"
    )
    job = weft.launch(*need_namespaces("--mount"), "sh", "-c", script).finish()
    assert "nearly full" in job.stderr
    info = json.loads(job.stdout)
    assert info["events"] > 0 and not info["complete"]
    assert "disk_full" in {problem["kind"] for problem in info["problems"]}


def test_bind_mounted_in_a_container_with_one_core_and_a_small_dev_shm(weft, build):
    (weft.folder / "opt weft").mkdir()
    script = (
        f"mount --rbind {weft.binary.parent.parent} 'opt weft'"
        " && mount -o remount,bind,ro 'opt weft'"
        " && mount -t tmpfs -o size=64m tmpfs /dev/shm && 'opt weft/bin/weft' run -q -o t --"
        f" sh -c '{build('threads.c')} at_once 2000; {build('ranges.c')} many 3000000'"
    )
    container = need_namespaces("--mount", "--pid", "--fork", "--net", "--mount-proc")
    one_core = {min(os.sched_getaffinity(0))}
    weft.launch(
        *container, "sh", "-c", script, preexec_fn=lambda: os.sched_setaffinity(0, one_core)
    ).finish()
    Trace(weft, weft.folder / "t").assert_holds({"thread": 2000, "work": 4000, "many": 3_000_000})


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        (
            "srun -N 2 -l --gpus 8 ./app -n 3",
            "srun -N 2 -l --gpus 8 WEFT run -o job.weft -- ./app -n 3",
        ),
        ("ssh -p 22 node7 ./app", "ssh -p 22 node7 WEFT run -- ./app"),
        (
            "docker run --rm -it --gpus all -e A=1 image python x.py",
            'docker run -v TREE:/opt/weft:ro -v "$PWD":/traces --rm -it --gpus all -e A=1 image'
            " /opt/weft/bin/weft run -o /traces/run.weft -- python x.py",
        ),
        (
            "podman exec -it box",
            "podman cp TREE/. box:/opt/weft &&"
            " podman exec -it box /opt/weft/bin/weft run -- COMMAND",
        ),
    ],
)
def test_a_launcher_that_cannot_be_followed_is_named_before_it_starts(weft, command, advice):
    name, *arguments = command.split()
    stand_in = weft.folder / name
    stand_in.write_text("#!/bin/sh\necho started >&2\n")
    stand_in.chmod(0o755)
    trace = weft.record(f"./{name}", *arguments)
    advice = advice.replace(" -- ", " --quiet -- ")
    advice = advice.replace("WEFT", str(weft.binary)).replace(
        "TREE", str(weft.binary.parent.parent)
    )
    assert f"{advice}\nstarted\n" in trace.run.stderr.replace(f"./{name}", name)
    assert trace.problems() == {"unfollowed_processes": 1}


def test_ranks_of_one_job_share_an_output(weft, ranges):
    def launch(job, *flags, ranks=8, status=0):
        words = [weft.binary, "run", "-q", "-o", "job.weft", *flags, "--", ranges, f"job {job}", 5]
        variables = [{"SLURM_JOB_ID": str(job), "SLURM_PROCID": str(rank)} for rank in range(ranks)]
        for rank in [weft.launch(*words, env=env) for env in variables]:
            rank.finish(status)

    trace = Trace(weft, weft.folder / "job.weft")
    launch(1)
    trace.assert_holds({"job 1": 40})
    launch(1, status=125)
    launch(2, status=125)
    trace.assert_holds({"job 1": 40})
    launch(2, "--force", ranks=3)
    trace.assert_holds({"job 2": 15})
    assert (trace.info()["processes"], trace.info()["hosts"]) == (3, 1)


def test_the_summary_of_a_hang_says_where_each_thread_is(weft, build):
    job = weft.start(build("hang.cpp"))
    job.wait_until_ready()

    def still_inside():
        rows = json.loads(job.trace.report("--format", "json"))["still_inside"]
        return {row["name"]: row["threads"] for row in rows}

    wanted = {"main > step > join": 1, "worker > wait for input": 3}
    wait_until(lambda: still_inside() == wanted)
    os.killpg(job.pid, signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    assert still_inside() == wanted
    assert "main > step > join" in job.trace.report()


def test_verify(weft, ranges):
    trace = weft.record(ranges, "work", 200_000)
    assert json.loads(weft("info", trace.path, "--verify", "--format", "json").stdout)["verified"]
    (file,) = trace.path.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    weft("info", trace.path, "--verify")

    # With a block taken out whole, every checksum still holds.
    lane_header = b"\xb1WBK\x02\x00"
    second = whole.index(lane_header, whole.index(lane_header) + 1)
    size = 64 + int.from_bytes(whole[second + 8 : second + 12], "little")
    file.write_bytes(whole[:second] + whole[second + size :])
    assert "Damaged blocks: 1" in weft("info", trace.path, "--verify", status=1).stderr
