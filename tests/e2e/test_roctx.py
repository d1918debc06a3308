from support.compiler import LIBRARY


def test_calls_to_the_library_are_recorded(weft, build):
    program = build("roctx.c", build("roctx_library.c", *LIBRARY))
    weft.record(program).assert_holds({"outer": 1, "inner": 4, "mark": 4, "handed over": 1})
