"""--keep, and snapshots."""

import json
import os
import signal

import pytest
from support.fake_cuda import player, work_of
from support.trace import FINISHED_SLICES, Trace
from support.waiting import wait_until

KEEP_BYTES = 200_000
KEEP = ("-q", "--keep", "200kB")
# Several times what is kept.
MANY = 200_000


@pytest.fixture(scope="session")
def server(build):
    return build("server.c")


def served(requests):
    return {"request": requests, "step": 2 * requests}


def bytes_in(folder):
    return sum(file.stat().st_size for file in folder.iterdir() if file.is_file())


def snapshots_of(weft, trace):
    return [Trace(weft, path) for path in sorted(trace.path.glob("snapshots/[!.]*"))]


def assert_self_times_add_up(trace):
    total, own = trace.by_name("total_ns"), trace.by_name("self_ns")
    waits = sum(row["total_ns"] for row in trace.stats() if row["category"] == "weft")
    assert own["serving"] + own["request"] + own["step"] + waits == total["serving"]


def test_disk_is_bounded_and_statistics_are_of_the_whole_run(weft, server):
    trace = weft.record(server, "requests", MANY, flags=KEEP[1:])
    assert bytes_in(trace.path) <= KEEP_BYTES
    trace.assert_holds(served(MANY) | {"serving": 1})
    assert_self_times_add_up(trace)
    info = json.loads(weft("info", trace.path, "--verify", "--format", "json").stdout)
    assert info["complete"] and (info["processes"], info["threads"]) == (1, 1)
    assert info["events"] < info["evicted_events"] == 3 * MANY + 1 - info["events"]
    assert "server ran for" in trace.run.stderr
    assert "The time line has the last" in " ".join(trace.run.stderr.split())


def test_old_events_go_and_a_range_that_outlasts_them_stays_whole(weft, server):
    steps = ("requests", 10, "threads", 300, "children", 20, "wait", "slow", 1)
    job = weft.start(server, *steps, flags=("-q", "--keep", "100ms"))
    job.wait_until_ready()
    wait_until(lambda: job.trace.info()["evicted_events"] == 3 * 330 + 300 + 1)
    trace = job.finish().trace

    sessions = {f"session {number}": 1 for number in range(300)}
    trace.assert_holds(served(330) | sessions | {"serving": 1, "slow": 1})
    info = trace.info()
    assert (info["processes"], info["threads"]) == (21, 321)
    assert b"session" not in trace.export().read_bytes()
    (slices,) = trace.in_perfetto(f"select name, dur from {FINISHED_SLICES} where depth = 0")
    assert slices == [{"name": "serving", "dur": trace.by_name("total_ns")["serving"]}]


def test_device_work_stays_linked_to_its_launches(weft):
    play = player(weft, weft.folder)
    once = work_of(play())
    trace = play("start", "play", "sleep", "play", flags=("--keep", "10ms"))
    assert trace.info()["evicted_events"] > 0
    assert work_of(trace) == {name: 2 * count for name, count in once.items()}
    assert trace.problems() == {}
    assert trace.by_name("launched_ns")["play"] == sum(map(trace.by_name("total_ns").get, once))


def test_trace_can_be_read_while_it_turns_over_and_after_a_kill(weft, server):
    job = weft.start(server, "forever", flags=KEEP)

    def requests_counted():
        counts = job.trace.counts()
        assert set(job.trace.problems()) <= {"incomplete", "unfinished_ranges"}
        assert 0 <= counts.get("step", 0) - 2 * counts.get("request", 0) <= 2
        return counts.get("request", 0)

    wait_until(lambda: list(job.trace.path.glob("*.history.wft")))
    seen = [0]
    while len(seen) < 4 or seen[-1] < 2 * MANY:
        seen.append(requests_counted())
    os.killpg(job.pid, signal.SIGKILL)
    job.finish(-signal.SIGKILL)
    seen.append(requests_counted())
    assert seen == sorted(seen)


def test_ranks_keep_their_own_through_a_spool(weft, server):
    spool = weft.folder / "local"
    spool.mkdir()
    words = ("run", "-o", "shared", *KEEP, "--spool", spool, "--", server)
    steps = ("requests", MANY, "snapshot", "done")
    ranks = [
        weft.launch(weft.binary, *words, *steps, env={"RANK": str(rank), "WORLD_SIZE": "2"})
        for rank in range(2)
    ]
    assert [rank.finish().stderr for rank in ranks] == ["", ""]
    trace = Trace(weft, weft.folder / "shared")
    trace.assert_holds(served(2 * MANY) | {"serving": 2})
    assert bytes_in(trace.path) <= 2 * KEEP_BYTES
    assert list(spool.iterdir()) == []
    assert [each.counts()["request"] for each in snapshots_of(weft, trace)] == [MANY, MANY]


@pytest.mark.parametrize("flags", [KEEP, ("-q",)])
def test_snapshot_by_ctl_is_a_trace_of_its_own(weft, server, flags):
    job = weft.start(server, "requests", MANY, "wait", "requests", MANY, flags=flags)
    job.wait_until_ready()
    path = weft("ctl", job.trace.path, "snapshot").stdout.strip()
    assert path in weft("ctl", job.trace.path, "status").stdout
    job.finish().trace.assert_holds(served(2 * MANY) | {"serving": 1})

    moved = Trace(weft, weft.folder / "moved")
    os.rename(path, moved.path)
    moved.assert_holds(served(MANY), unfinished_ranges=1)
    assert (moved.info()["complete"], moved.info()["snapshot_reason"]) == (True, "ctl")
    assert moved.export().stat().st_size > 0


@pytest.mark.parametrize(
    ("steps", "status", "reason"),
    [
        (("snapshot", "my reason"), 0, "my reason"),
        (("slow", 30), 0, "slow slow"),
        (("crash",), -signal.SIGABRT, "crash: Aborted"),
        (("crashing_child",), 0, "crash of "),
    ],
)
def test_automatic_snapshots(weft, server, steps, status, reason):
    flags = ("--keep", "1h", "--snapshot-on", "slow:20ms")
    trace = weft.record(server, "requests", 5, *steps, flags=flags, status=status)
    (snapshot,) = snapshots_of(weft, trace)
    assert reason in snapshot.info()["snapshot_reason"]
    assert snapshot.info()["complete"]
    assert snapshot.counts()["request"] == trace.counts()["request"]
    assert "1 snapshot" in trace.run.stderr


def test_requests_share_a_snapshot_and_stop_at_the_limit(weft, server):
    steps = ("snapshot", "a", "snapshot", "b", "wait", "snapshot", "c")
    job = weft.start(server, *steps, flags=("-q", "--snapshots", "1"))
    job.wait_until_ready()
    wait_until(lambda: snapshots_of(weft, job.trace))
    weft("ctl", job.trace.path, "snapshot")
    job.finish()
    reasons = [each.info()["snapshot_reason"] for each in snapshots_of(weft, job.trace)]
    assert reasons == ["a (and 1 more)", "ctl"]
    assert job.trace.problems() == {"skipped_snapshots": 1}
    assert "the limit of 1 automatic" in job.stderr


def test_force_replaces_the_snapshots_but_for_a_renamed_one(weft, server):
    trace = weft.record(server, "snapshot", "old", flags=KEEP)
    (old,) = snapshots_of(weft, trace)
    again = ("run", "-q", "--force", "-o", trace.path, "--", server)
    weft(*again, "snapshot", "new")
    assert old.info()["snapshot_reason"] == "new"
    kept = old.path.rename(old.path.with_name("kept.weft"))
    weft(*again)
    assert [each.path for each in snapshots_of(weft, trace)] == [kept]
    assert len(list(trace.path.glob("*.wft"))) == 1


def test_recording_in_the_background_keeps_to_its_size(weft, server):
    job = weft.start("sh", "-c", f"exec 3<&0; {server} wait requests {MANY} <&3 &", flags=KEEP)
    job.wait_until_ready()
    job.process.wait()
    job.finish()
    wait_until(lambda: job.trace.info()["complete"])
    job.trace.assert_holds(served(MANY) | {"serving": 1})
    assert bytes_in(job.trace.path) <= KEEP_BYTES
