"""Arguments, counters, started ranges, named tracks, clocks and categories."""

import subprocess

import pytest

STRICT = ["-pedantic", "-Wshadow", "-Wconversion", "-Wundef"]
COUNTS = dict.fromkeys(
    [
        "request",
        "across threads",
        "send",
        "receive",
        "first",
        "second",
        "mark",
        "explicit",
        "drifted",
    ],
    1,
)
ARGUMENTS = (
    "select name, key, display_value value from slice join args using (arg_set_id)"
    " where key glob 'debug.*' and category is not 'metadata'"
)


def arguments_by_name(trace):
    found = {}
    for row in trace.in_perfetto(ARGUMENTS)[0]:
        found.setdefault(row["name"], {})[row["key"].removeprefix("debug.")] = row["value"]
    return found


@pytest.mark.parametrize(
    ("compiler", "standard"),
    [("gcc", "c99"), ("clang", "c17"), ("g++", "c++11"), ("clang++", "c++20")],
)
def test_traced_untraced_and_compiled_out(weft, build, compiler, standard):
    flags = [*STRICT, f"-std={standard}", *["-Wno-deprecated"] * (compiler == "clang++")]
    program = build("full_api.c", *flags, compiler=compiler)
    trace = weft.record(program)
    trace.assert_holds(COUNTS)
    assert trace.run.stdout == "evaluated 1, recording 1, ids differ 1\n"
    assert weft.launch(program).finish().stdout == "evaluated 1, recording 0, ids differ 0\n"

    without = build("full_api.c", *flags, "-O0", "-DWEFT_DISABLE", compiler=compiler)
    trace = weft.record(without)
    trace.assert_holds({})
    assert trace.run.stdout == "evaluated 0, recording 0, ids differ 0\n"
    assert b"weft_" not in subprocess.check_output(["nm", without])
    assert b"across threads" not in without.read_bytes()


def test_scopes_are_compiled_out(weft, build):
    weft.record(build("scopes.cpp", "-DWEFT_DISABLE")).assert_holds({})


def test_arguments_tracks_and_clocks(weft, build):
    trace = weft.record(build("full_api.c"))
    arguments = arguments_by_name(trace)
    assert arguments["send"] == {
        "signed": "-3", "unsigned": "4", "real": "0.5", "size": "1024", "at": "0x10",
        "text": "reused", "null": "", "flow_out": "7",
    }  # fmt: skip
    assert arguments["request"] == {"number": "1"}
    assert arguments["across threads"] == {"peer": "left"}
    assert arguments["mark"] == {"attempt": "2"}
    assert arguments["drifted"] == {"unit": "dma"}

    slices, threads = trace.in_perfetto(
        "select slice.name, ts, dur, category, track.name track from slice"
        " join track on track.id = track_id",
        "select name from thread",
    )
    by_name = {row["name"]: row for row in slices}
    explicit, drifted, first, second = map(by_name.get, ["explicit", "drifted", "first", "second"])
    assert (explicit["track"], explicit["category"], explicit["dur"]) == ("wire", "net", 2_000_000)
    assert drifted["track"] == "board"
    assert drifted["ts"] == pytest.approx(explicit["ts"], abs=2)
    assert drifted["dur"] == pytest.approx(1_000_000, abs=2)
    assert explicit["ts"] - by_name["request"]["ts"] <= 1_001_000
    assert first["ts"] < second["ts"] < first["ts"] + first["dur"] < second["ts"] + second["dur"]
    assert {"name": "finisher"} in threads


def test_odd_input_is_kept_or_counted(weft, steered):
    trace = weft.record(steered, "odd")
    trace.assert_holds(
        {"many": 1, "long": 1, "odd": 1},
        dropped_arguments=3, bad_span_times=4, unmatched_ends=1, unfinished_ranges=1,
    )  # fmt: skip
    arguments = arguments_by_name(trace)
    assert arguments["long"] == {"kept": "x" * 100_000}
    assert sorted(arguments["odd"].values()) == ["1", "1.5", 'a\\x00"\n']
    assert arguments["never stopped"]["why"] == "forgotten"


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ("--no-trace user", "connect handshake read"),
        ("--no-trace NET,disk", "plain handshake"),
        ("--no-trace net* --no-trace kernel", "plain read"),
        ("--trace net.tls --no-trace all", "handshake"),
        ("--no-trace all --trace net* --no-trace net", "handshake"),
    ],
)
def test_categories_from_the_command_line(weft, steered, flags, kept):
    trace = weft.record(steered, "categories", flags=["-q", *flags.split()])
    trace.assert_holds(dict.fromkeys(kept.split(), 1))
    assert trace.run.stderr == ""


def test_program_switches_categories_as_the_command_line_does(weft, steered):
    weft.record(steered, "patterns").assert_holds({"before": 1, "on": 1})


def test_misspelt_category_is_pointed_out(weft, steered):
    trace = weft.record(steered, "categories", flags=["-q", "--no-trace", "disk, kernal"])
    assert trace.run.stderr == "weft: the program used no category 'kernal'\n"


def test_more_categories_than_gates(weft, steered):
    weft.record(steered, "many_categories").assert_holds({"on": 1000})
