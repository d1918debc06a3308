"""weft.h and weft.hpp, however a program is built."""

import pytest
from support.compiler import LIBRARY

C_COUNTS = {"outer": 1, "buffer 0": 3, "buffer 1": 3, "first": 6, "second": 6, "mark": 1}
CPP_COUNTS = {
    "outer": 1,
    "buffer 0": 3,
    "buffer 1": 3,
    "temporary string, too long to be stored inline": 6,
    "view": 6,
    "first": 6,
    "second": 6,
    "lambda": 1,
    "template": 2,
    "thrown through": 1,
    "caught": 1,
}
STRICT = ["-pedantic", "-Wshadow", "-Wconversion", "-Wundef"]


def check_traced_and_untraced(weft, program, counts):
    weft.record(program).assert_holds(counts)
    untraced = weft.launch(program).finish()
    assert untraced.stdout + untraced.stderr == ""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags", ["-std=c17 -O0", "-std=c17 -O2", "-std=c99 -O0", "-std=c99 -O2", "-fno-pie -no-pie"]
)
def test_c(weft, build, compiler, flags):
    program = build("annotated.c", *STRICT, *flags.split(), compiler=compiler)
    check_traced_and_untraced(weft, program, C_COUNTS)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    "flags", ["-std=c++11 -O0", "-std=c++11 -O2", "-std=c++20 -O0", "-std=c++20 -fno-pie -no-pie"]
)
def test_cpp(weft, build, compiler, flags):
    program = build("scopes.cpp", *STRICT, *flags.split(), compiler=compiler)
    check_traced_and_untraced(weft, program, CPP_COUNTS)


def test_nvcc(weft, build):
    check_traced_and_untraced(weft, build("scopes.cpp", compiler="nvcc"), CPP_COUNTS)
    build("full_api.c", "-c", compiler="nvcc")


@pytest.mark.parametrize("flags", ["-fno-lto", "-flto"])
def test_c_and_cpp_in_one_program(weft, build, flags):
    part = build("annotated.c", flags, "-c", "-Dmain=unused_main")
    check_traced_and_untraced(weft, build("scopes.cpp", flags, part), CPP_COUNTS)


def test_library_that_is_loaded_again_and_again(weft, build):
    command = [build("load_library.c", "-ldl"), build("annotated.c", *LIBRARY), 50]
    weft.record(*command).assert_holds({name: 50 * count for name, count in C_COUNTS.items()})
    weft.launch(*command).finish()


def test_static_program_runs_and_is_named(weft, build):
    trace = weft.record(build("annotated.c", "-static"), flags=())
    trace.assert_holds({}, unfollowed_processes=1)
    assert "annotated is static" in trace.run.stderr
    assert "no annotations" not in trace.run.stderr


@pytest.mark.parametrize("sanitizer", ["address", "undefined"])
def test_program_with_a_sanitizer(weft, build, sanitizer):
    trace = weft.record(build("annotated.c", f"-fsanitize={sanitizer}"))
    trace.assert_holds(C_COUNTS)
    assert trace.run.stderr == ""
