import json
import sys

import pytest
from support import ROOT
from support.arguments import ARGUMENTS, arguments_by_event
from support.compiler import PROGRAMS
from support.needs import need
from support.weft import PROBE

PACKAGES = PROBE.parent / "python"
ANNOTATED = (sys.executable, "-Werror", PROGRAMS / "annotated.py")

COUNTS = {
    "decorators": {
        "decorators.<locals>.bare": 1,
        "decorators.<locals>.Model.method": 1,
        "static": 1,
        "of class": 1,
        "len": 1,
        "recursive": 50,
        "generator": 2,
    },
    "asynchronous": {"stream": 3, "task": 100, "shared": 100},
    "threads": {"shared": 300},
    "objects": {"copied": 2, "leak check": 2000},
    "mistakes": {},
}


@pytest.fixture(autouse=True)
def package():
    need(PACKAGES.is_dir(), "a build with Python's headers")


@pytest.mark.parametrize("scenario", COUNTS)
def test_counts(weft, scenario):
    weft.record(*ANNOTATED, scenario).assert_holds(COUNTS[scenario])


def test_all_of_it_runs_untraced(weft):
    scenarios = [*COUNTS, "events", "nesting", "forks", "out_of_order", "switches"]
    job = weft.launch(*ANNOTATED, *scenarios, env={"PYTHONPATH": str(PACKAGES)}).finish()
    assert (job.stdout, job.stderr) == ("False\n", "")


def test_a_range_open_across_a_fork_is_the_parents(weft):
    trace = weft.record(*ANNOTATED, "forks")
    trace.assert_holds({"shared": 3, "suspended": 2}, unfinished_ranges=1)


def test_switches(weft):
    trace = weft.record(*ANNOTATED, "switches")
    assert trace.counts() == {"shared": 1, "other thread": 1, "enabled": 1}
    assert trace.run.stdout == "True\n"


def test_an_exit_out_of_order_closes_no_other_range(weft):
    trace = weft.record(*ANNOTATED, "out_of_order")
    trace.assert_holds({"outer": 1, "a": 1, "b": 1}, unfinished_ranges=1)


def test_events_reach_perfetto(weft):
    trace = weft.record(*ANNOTATED, "events", "nesting", "interleaving")
    arguments, slices, flows, counters = trace.in_perfetto(
        ARGUMENTS,
        "select s.name, s.category, s.ts, s.dur, parent.name parent, track.name track,"
        " (select name from thread where utid = (select utid from thread_track t"
        " where t.id = s.track_id)) thread from slice s"
        " join track on track.id = s.track_id left join slice parent on parent.id = s.parent_id",
        "select a.name a, b.name b from flow"
        " join slice a on a.id = slice_out join slice b on b.id = slice_in",
        "select name, value from counter join counter_track t on t.id = track_id",
    )
    assert trace.problems() == {}
    arguments = arguments_by_event(arguments)
    assert arguments["typed"] == {
        "n": -3,
        "x": 0.5,
        "yes": "True",
        "s": "é",
        "other": "[1]",
        "name": "None",
    }
    assert arguments["odd \\ud800"] == {
        "s": "\\udc80",
        "big": str(2**64),
        "huge": hex(1 << 20000),
        "bad": "(str() failed on <class '__main__.Unprintable'>)",
    }
    # SQL has no unsigned integers.
    assert arguments["units"] == {"size": 5, "at": 16, "top": -1, "low": -(2**63)}
    assert [arguments[name]["n"] for name in ("begun", "by id", "by name", "seek")] == [1, 2, 3, 4]
    assert counters == [{"name": "depth", "value": 3}]
    assert sorted((flow["a"], flow["b"]) for flow in flows) == [
        ("also sent", "received"),
        ("sent", "received"),
        ("sent afar", "received"),
    ]

    named = {row["name"]: row for row in slices}
    assert (named["typed"]["category"], named["received"]["thread"]) == ("io", "receiver")
    assert (named["inner"]["parent"], named["middle"]["parent"]) == ("middle", "outer")
    seek, tick = named["seek"], named["slow tick"]
    assert (seek["track"], seek["dur"]) == ("disk", pytest.approx(5000, abs=50))
    assert (tick["ts"] - seek["ts"], tick["dur"]) == pytest.approx((200_000, 200_000), rel=0.01)

    # Each range is numbered by the place of its start among all starts and ends.
    ranges = [(row["ts"], row["ts"] + row["dur"]) for row in slices if row["name"] == "interleaved"]
    ends = sorted((time, start) for start, end in ranges for time in (start, end))
    places = {}
    order = [places.setdefault(start, place) for place, (_, start) in enumerate(ends)]
    assert order == json.loads(trace.run.stdout) and len(ranges) > 50


def test_the_package_is_offered_without_a_change_to_any_path(weft):
    show = "import os, sys; print(sys.path, os.environ.get('PYTHONPATH'))"
    (weft.folder / "weft").mkdir()  # A folder of that name is no package.
    trace = weft.record(sys.executable, "-c", f"import weft; weft.mark('found'); {show}")
    trace.assert_holds({"found": 1})
    assert trace.run.stdout == weft.launch(sys.executable, "-c", show).finish().stdout

    (weft.folder / "weft.py").write_text("owner = 'the program'")
    trace = weft.record(sys.executable, "-c", "import weft; print(weft.owner)")
    assert trace.run.stdout == "the program\n"


def test_threads_may_import_it_at_once(weft):
    script = (
        "import sys, threading\n"
        "def work():\n  import weft\n  weft.mark('m')\n"
        "sys.setswitchinterval(1e-6)\n"
        "for _ in range(16): threading.Thread(target=work).start()"
    )
    weft.record(sys.executable, "-c", script).assert_holds({"m": 16})


@pytest.mark.unsanitized("pip builds the package itself")
def test_pip_installs_it_with_no_network(weft):
    pytest.importorskip("pip")
    site = weft.folder / "site"
    install = ["install", "--quiet", "--no-index", "--no-cache-dir", "--target", site, ROOT]
    weft.launch(sys.executable, "-m", "pip", *install, env={"CXXFLAGS": "-O0"}).finish()
    assert (site / "weft/py.typed").exists() and (site / "weft/_native.pyi").exists()
    script = "import weft; weft.range('installed')(lambda: print(weft.__file__))()"
    trace = weft.record(sys.executable, "-c", script, env={"PYTHONPATH": str(site)})
    trace.assert_holds({"installed": 1})
    assert trace.run.stdout == f"{site}/weft/__init__.py\n"
