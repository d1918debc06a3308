"""info, report, export and doctor."""

import csv
import io
import json
import os
import resource
import time
import unicodedata

import pytest
from support.limits import limited
from support.needs import need_nvtx
from support.terminal import Terminal
from support.trace import FINISHED_SLICES

STATS_COLUMNS = (
    "category,name,count,total_ns,self_ns,mean_ns,median_ns,p99_ns,min_ns,max_ns,stddev_ns,percent,"
    "unfinished"
)
READERS = [["info"], ["report"], ["export", "--format", "perfetto", "-o", "out"]]


@pytest.fixture
def tree(weft, build):
    return weft.record(build("tree.c"), 3, 1000, 4)


def width(line):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in line)


def test_info(weft, tree):
    expected = {
        "format_version": 1,
        "complete": True,
        "hosts": 1,
        "processes": 1,
        "threads": 5,
        "events": 16004,
        "lost_events": 0,
        "unfinished_ranges": 0,
        "problems": [],
    }
    info = tree.info()
    assert {key: info[key] for key in expected} == expected
    assert "16,004" in weft("info", tree.path).stdout
    (row,) = csv.DictReader(io.StringIO(weft("info", tree.path, "--format", "csv").stdout))
    assert row["events"] == "16004"


def test_csv_and_json_agree(tree):
    text = tree.report("--view", "stats", "--format", "csv")
    assert text.startswith(STATS_COLUMNS)
    for as_csv, as_json in zip(csv.DictReader(io.StringIO(text)), tree.stats(), strict=True):
        assert list(as_csv) == list(as_json)
        for key, value in as_json.items():
            assert value == (as_csv[key] if isinstance(value, str) else json.loads(as_csv[key]))


def test_summary_agrees_with_stats(tree):
    ranges = json.loads(tree.report("--format", "json"))["ranges"]
    assert sorted(ranges, key=str) == sorted(tree.stats(), key=str)
    rows = csv.DictReader(io.StringIO(tree.report("--format", "csv", "--top", "2")))
    assert [row["name"] for row in rows] == [row["name"] for row in ranges[:2]]


@pytest.mark.parametrize(("depth", "branches", "threads"), [(3, 50_000, 4), (200_000, 1, 1)])
def test_self_times_add_up(weft, build, depth, branches, threads):
    trace = weft.record(build("tree.c"), depth, branches, threads)
    leaves = branches * threads
    trace.assert_holds({"root": threads, "node": depth * leaves, "leaf": leaves})
    rows = trace.stats()
    assert sum(row["self_ns"] for row in rows) == trace.by_name("total_ns")["root"]
    assert sum(row["percent"] for row in rows) == pytest.approx(100, abs=0.01)
    for row in rows:
        assert 0 <= row["self_ns"] <= row["total_ns"]
        assert row["min_ns"] <= row["median_ns"] <= row["p99_ns"] <= row["max_ns"]


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_text_fits(weft, ranges, columns):
    trace = weft.record(ranges, "short", 123456, "long " * 100, 1, "世界" * 100, 1)
    trace.path = trace.path.name  # A path is never broken, and the temporary folder's can be long.
    narrow = {"env": {"COLUMNS": str(columns)}}
    for view in ("summary", "stats"):
        text = trace.report("--view", view, **narrow)
        assert "123,456" in text and "short" in text
        assert max(map(width, text.splitlines())) <= columns
    for command in (["info", trace.path], ["doctor"]):
        assert max(map(width, weft(*command, **narrow).stdout.splitlines())) <= columns


def test_text_fits_the_terminal(weft, ranges):
    trace = weft.record(ranges, "long " * 100 + "end", 1)
    with Terminal(columns=70) as terminal:
        weft("report", trace.path, "--view", "stats", **terminal.attached())
        assert 60 < max(map(width, terminal.expect("end\r\n").splitlines())) <= 70


def test_progress_on_a_terminal(weft, ranges):
    trace = weft.record(ranges, "work", 500_000)
    os.mkfifo(weft.folder / "slow")
    with Terminal() as terminal:
        job = weft.launch(weft.binary, "export", trace.path, "-o", "slow", **terminal.attached())
        with open(weft.folder / "slow", "rb") as slow:
            slow.read(1)
            time.sleep(0.6)  # Shorter work shows none.
            slow.read()
        job.finish()
        terminal.expect("weft: exporting")
        terminal.expect("%\r\x1b[K")


def test_trace_with_no_events(weft):
    trace = weft.record("true", flags=())
    assert "no annotations" in trace.run.stderr
    assert "no events" in trace.report("--view", "stats")
    assert trace.report("--view", "stats", "--format", "csv").count("\n") == 1
    assert json.loads(trace.report("--format", "json"))["events"] == 0
    trace.assert_holds({})
    assert trace.in_perfetto(f"select name from {FINISHED_SLICES}") == [[]]


def test_perfetto_finds_what_the_report_does(weft, build):
    nvtx = build("nvtx.c", *need_nvtx())
    commands = [
        f"{build('tree.c')} 3 1000 4",
        f"{build('forks.c')} fork 3",
        *(f"{nvtx} {scenario}" for scenario in ("domains", "across_threads", "left_open")),
    ]
    trace = weft.record("sh", "-c", " && ".join(commands))
    (found,) = trace.in_perfetto(
        "select category, name, count(*) count, sum(dur) total_ns, min(dur) min_ns,"
        f" max(dur) max_ns from {FINISHED_SLICES} group by category, name"
    )
    reported = [{key: row[key] for key in found[0]} for row in trace.stats() if row["count"]]
    assert sorted(found, key=str) == sorted(reported, key=str)


def test_exports_of_one_run_are_the_same(tree):
    assert tree.export().read_bytes() == tree.export().read_bytes()


def test_export_that_fails_leaves_the_old_file(weft, tree):
    (weft.folder / "out").write_text("old")
    limit = limited(resource.RLIMIT_FSIZE, 1000)
    weft("export", tree.path, "-o", "out", status=2, **limit).assert_complains("too large")
    assert [path.read_text() for path in weft.folder.glob("out*")] == ["old"]


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_not_a_trace(weft, command):
    (weft.folder / "folder").mkdir()
    (weft.folder / "empty").touch()
    (weft.folder / "notes").write_text("some notes\n" * 100)
    for path in ("absent", "folder", "empty", "notes", "/dev/zero"):
        weft(*command, path, status=2).assert_complains(path)
    assert not (weft.folder / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("frobnicate", "frobnicate"),
        ("--frobnicate", "--frobnicate"),
        ("report", "TRACE"),
        ("report x --frobnicate", "--frobnicate"),
        ("report x --view pie", "summary|stats"),
        ("report x --top 0", "--top"),
        ("info x --format xml", "text|csv|json"),
        ("export x", "--output"),
    ],
)
def test_wrong_usage(weft, arguments, message):
    weft(*arguments.split(), status=2).assert_complains(message)


def test_full_output_is_an_error(weft, tree):
    with open("/dev/full", "wb") as full:
        weft("report", tree.path, stdout=full, status=2).assert_complains("No space")


def test_help_and_version(weft):
    assert "report" in weft().stdout
    assert "--force" in weft("run", "--help").stdout
    assert weft("--version").stdout.startswith("weft 0.")


def test_doctor(weft):
    checks = {row["name"]: row for row in json.loads(weft("doctor", "--format", "json").stdout)}
    assert all(checks[name]["works"] for name in ("recording", "clock", "NVTX", "ROCTx"))
    assert checks["CUDA"]["detail"]
    assert weft("doctor", "--format", "csv").stdout.startswith("name,works,detail\n")
