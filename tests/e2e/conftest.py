import os
import signal

import pytest

pytest.register_assert_rewrite("support")

from support.compiler import LIBRARY, Compiler  # noqa: E402
from support.needs import MACHINE_LACKS  # noqa: E402
from support.weft import Weft  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "unsanitized(reason): left out where weft is built with sanitizers"
    )
    config.addinivalue_line(
        "markers", "large_runtime: run in the suite e2e alone, since its runtime is slow to start"
    )


@pytest.fixture(scope="session", autouse=True)
def signals_as_at_a_prompt():
    """nohup and a script's "&" ignore signals, and the tests' programs would inherit that."""
    for name in ("SIGINT", "SIGQUIT", "SIGHUP", "SIGTSTP"):
        if signal.getsignal(getattr(signal, name)) == signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda *_: None)  # An exec resets a handler.


@pytest.fixture
def weft(tmp_path):
    """The weft command, run in a folder of the test's own."""
    command = Weft(tmp_path)
    yield command
    command.end_jobs()


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("name.c", *flags) compiles a file of programs/ once, and returns the result's path."""
    return Compiler(tmp_path_factory.mktemp("programs")).build


@pytest.fixture(scope="session")
def ranges(build):
    """The program for tests that need nothing special: see programs/ranges.c."""
    return build("ranges.c")


@pytest.fixture(scope="session")
def steered(build):
    """See programs/steered.cpp."""
    return build("steered.cpp", "-O0", build("roctx_library.c", *LIBRARY))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """Under WEFT_TEST_ALL a skip is a failure, unless installing something could not help."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("WEFT_TEST_ALL") and isinstance(report.longrepr, tuple):
        reason = report.longrepr[2]
        if MACHINE_LACKS not in reason:
            report.outcome = "failed"
            report.longrepr = f"WEFT_TEST_ALL allows no skip. {reason}"
