import csv
import io

import pytest

AWKWARD = [
    'say "hi"',
    "back\\slash",
    "a,b;c",
    "two\nlines",
    "\x1b[31mred\x1b]0;title\x07",
    "\u009b31m",
    "<script>alert(1)</script>",
    "'; drop table slice; --",
    "=1+1",
    "{0} %s %n",
    "世界",
    "long " + "x" * 100_000,
]
INVALID = b"bad \xff\xfe bytes"


def once_each(names):
    return [word for name in names for word in (name, 1)]


@pytest.fixture
def awkward(weft, ranges):
    return weft.record(ranges, *once_each([*AWKWARD, INVALID]), flags=())


def check_whole(names, expected):
    (mended,) = (name for name in names if name.startswith("bad "))
    assert mended.endswith(" bytes") and len(mended) > len("bad  bytes")
    assert sorted(names) == sorted([*expected, mended])


def test_awkward_names_survive_json(awkward):
    check_whole([row["name"] for row in awkward.stats()], AWKWARD)


def test_awkward_names_survive_csv_and_are_no_formulas(awkward):
    rows = csv.DictReader(io.StringIO(awkward.report("--view", "stats", "--format", "csv")))
    expected = ["'" + name if name.startswith("=") else name for name in AWKWARD]
    check_whole([row["name"] for row in rows], expected)


def test_awkward_names_survive_perfetto(awkward):
    (rows,) = awkward.in_perfetto("select name from slice where category = 'user'")
    check_whole([row["name"] for row in rows], AWKWARD)


def test_awkward_names_stay_text_on_a_terminal(awkward):
    stats = awkward.report("--view", "stats")
    assert len(stats.splitlines()) == 1 + len(AWKWARD) + 1
    for text in (stats, awkward.report("--top", "99"), awkward.run.stderr):
        assert text.replace("\n", "").isprintable()


def test_names_that_differ_only_in_their_last_byte(weft, build):
    trace = weft.record(build("names.c"), 10, 5000)
    trace.assert_holds({f"{number:05000}": 1 for number in range(10)})


def test_names_over_a_mebibyte_are_cut_and_counted(weft, build):
    trace = weft.record(build("names.c"), 2, 3_000_000)
    trace.assert_holds({"0" * (1 << 20): 2}, truncated_names=2)


PYTORCH = [
    "aten::copy_, op_id = 993182",
    "aten::copy_, seq = 7, op_id = 993183",
    "aten::copy_, seq = 8, op_id = 9, sizes = [[2, 3], []], input_op_ids = [(1,0), (0,-1)]",
    "ProfilerStep#12",
    "ProfilerStep#13",
]


def test_pytorch_suffixes_group_under_one_name(weft, ranges):
    lookalikes = ["ProfilerStep#x", "mine, seq = 7 of 9", "mine, sizes = [1", "mine, size = 3"]
    trace = weft.record(ranges, *once_each(PYTORCH + lookalikes))
    trace.assert_holds({"aten::copy_": 3, "ProfilerStep": 2} | dict.fromkeys(lookalikes, 1))


def test_pytorch_suffixes_become_attributes(weft, ranges):
    (rows,) = weft.record(ranges, *once_each(PYTORCH[1:4])).in_perfetto(
        "select key, display_value from slice join args using (arg_set_id)"
        " where category = 'user' and key like 'debug.%'"
    )
    assert {(row["key"].removeprefix("debug."), row["display_value"]) for row in rows} == {
        ("seq", "7"),
        ("op_id", "993183"),
        ("seq", "8"),
        ("op_id", "9"),
        ("sizes", "[[2, 3], []]"),
        ("input_op_ids", "[(1,0), (0,-1)]"),
        ("step", "12"),
    }
