"""The options, output folder and failures of `weft run`."""

import shutil

import pytest
from support.trace import Trace


def files(weft):
    return sorted(path.name for path in weft.folder.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("-- no-such-command", 127, "'no-such-command': command not found"),
        ("-- /no/such/command", 127, "command not found"),
        ("-- /etc/passwd", 126, "Permission denied"),
        ("-- /", 126, "'/'"),
        ("", 125, "no command"),
        ("--", 125, "no command"),
        ("--frobnicate -- true", 125, "unknown option '--frobnicate'"),
        ("--api some -- true", 125, "work|all|none"),
        ("-o", 125, "--output"),
        ("-o /proc/trace -- touch ran", 125, "/proc/trace"),
        ("-o /etc/passwd -- touch ran", 125, "not a folder"),
        ("-o no/such/folder -- touch ran", 125, "no/such/folder"),
        ("--config absent.toml -- true", 125, "absent.toml"),
        ("--cupti absent.so -- true", 125, "absent.so"),
    ],
)
def test_failure_gets_one_line_and_leaves_nothing(weft, arguments, status, message):
    weft("run", *arguments.split(), status=status).assert_complains(message)
    assert files(weft) == []


def test_default_names_count_up(weft, ranges):
    for _ in range(2):
        weft("run", "--", ranges)
    assert files(weft) == ["ranges.1.weft", "ranges.2.weft"]


def test_existing_trace_is_replaced_only_by_force_and_a_command_that_runs(weft, ranges):
    trace = weft.record(ranges, "old", 1)
    weft("run", "-o", trace.path, "--", ranges, status=125).assert_complains("--force")
    weft("run", "--force", "-o", trace.path, "--", "no-such-command", status=127)
    trace.assert_holds({"old": 1})
    weft("run", "--force", "-o", trace.path, "--", ranges, "new", 2)
    trace.assert_holds({"new": 2})


def test_force_spares_a_folder_of_other_files(weft):
    (weft.folder / "thesis.tex").touch()
    weft("run", "--force", "-o", ".", "--", "true", status=125).assert_complains("other files")
    assert files(weft) == ["thesis.tex"]


def test_two_runs_that_name_one_output(weft, ranges):
    first = weft.start(ranges, "wait", "first", 3)
    first.wait_until_ready()
    second = weft("run", "--force", "-o", first.trace.path, "--", ranges, "second", 1, status=125)
    second.assert_complains("another run")
    first.finish().trace.assert_holds({"first": 3})


def test_summary_goes_to_stderr_unless_quiet(weft, ranges):
    loud = weft.record(ranges, "solve", 1234, flags=()).run
    assert loud.stdout == ""
    assert "solve" in loud.stderr and "1,234" in loud.stderr and "weft export" in loud.stderr
    assert weft.record(ranges, "solve", 1).run.stderr == ""


@pytest.mark.parametrize("dashes", [["--"], []])
def test_arguments_reach_the_command_untouched(weft, dashes):
    words = ["-q", "--help", "", "--", "a b", "-o"]
    assert weft("run", *dashes, "printf", "%s|", *words).stdout == "|".join(words) + "|"


def test_command_line_then_variables_then_file(weft):
    (weft.folder / "weft.toml").write_text('output = "from-file"\nquiet = true\n')
    variables = {"WEFT_CONFIG": "weft.toml", "WEFT_OUTPUT": "from-variable"}
    assert weft("run", "--config", "weft.toml", "--", "true").stderr == ""
    assert weft("run", "--", "true", env=variables).stderr == ""
    assert weft("run", "-o", "from-line", "--", "true", env=variables | {"WEFT_QUIET": "0"}).stderr
    assert files(weft) == ["from-file", "from-line", "from-variable", "weft.toml"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_config_as_windows_saves_it(weft, encoding):
    text = '# settings\r\nOutput = "café😀"\r\nquiet = true'
    (weft.folder / "weft.toml").write_bytes(text.encode(encoding))
    assert weft("run", "--config", "weft.toml", "--", "true").stderr == ""
    assert files(weft) == ["café😀", "weft.toml"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nquiet = = true", "weft.toml:2"),
        ("colour = 1", "no option 'colour'"),
        ('api = "some"', "work|all|none"),
        ('quiet = "perhaps"', "weft.toml"),
        ("output = [[1]]", "must be a string"),
        ("output = [1, 2]", "takes one value"),
    ],
)
def test_mistake_in_config(weft, text, message):
    (weft.folder / "weft.toml").write_text(text)
    weft("run", "--config", "weft.toml", "--", "true", status=125).assert_complains(message)


def test_mistake_in_a_variable(weft):
    weft("run", "--", "true", env={"WEFT_API": "some"}, status=125).assert_complains("WEFT_API")


def test_installed_under_a_path_with_a_space(weft, ranges):
    for part in ("bin", "lib/weft"):
        shutil.copytree(weft.binary.parent.parent / part, weft.folder / "my tools" / part)
    weft.binary = weft.folder / "my tools/bin/weft"
    trace = weft.record("sh", "-c", f"{ranges} plain 1; env -i {ranges} cleared 1")
    trace.assert_holds({"plain": 1, "cleared": 1})
    assert trace.run.stderr == ""


def test_binary_copied_without_its_libraries(weft):
    weft.binary = shutil.copy(weft.binary, weft.folder)
    weft("run", "--", "true", status=125).assert_complains("libweft-probe.so")
    weft("doctor", status=2)


def test_nested_run_keeps_its_own_program(weft, ranges):
    inner = [weft.binary, "run", "-q", "-o", "inner", "--", "env", "-i", ranges, "inner", 2]
    weft.record(*inner).assert_holds({})
    Trace(weft, "inner").assert_holds({"inner": 2})
