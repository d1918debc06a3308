"""The tracers that Weft is compared with, each at its leanest."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from errors import BenchError, MissingPeerError
from programs import ROOT
from workbench import Run, Word, Workbench, bytes_under


def require(command: str) -> None:
    if not shutil.which(command):
        raise MissingPeerError(f"{command} is not on the PATH")


class Nsys:
    def __init__(self, bench: Workbench) -> None:
        require("nsys")
        self._bench = bench

    def record(self, *workload: Word) -> Run:
        report = self._bench.fresh_path("trace.nsys-rep")
        options = ["-t", "nvtx", "-s", "none", "--cpuctxsw=none"]
        run = self._bench.run("nsys", "profile", *options, "-o", report, *workload)
        if report.stat().st_size < run.ranges:
            raise BenchError(f"nsys's report is too small to hold {run.ranges} ranges")
        return run


def python_with_peers() -> Path:
    python = ROOT / ".deps/python-peers/bin/python"
    if not python.exists():
        raise MissingPeerError("nvtx and VizTracer are not installed; ./dev bench does that")
    return python


class VizTracer:
    """Records only what the program marks, and no other calls."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    def record(self, python: Word, *script: Word) -> Run:
        output = self._bench.fresh_path("viztracer.json")
        options = ["--quiet", "--log_sparse", "-o", str(output)]
        run = self._bench.run(python, "-m", "viztracer", *options, "--", *script)
        if output.stat().st_size < 50 * run.ranges:
            raise BenchError(f"VizTracer's trace is too small to hold {run.ranges} ranges")
        return run


class Uftrace:
    def __init__(self, bench: Workbench) -> None:
        require("uftrace")
        self._bench = bench
        self.trace = bench.scratch / "uftrace.data"

    def record(self, *command: Word) -> Run:
        output = self._bench.fresh_path(self.trace.name)
        # --force admits a program with no instrumented functions, such as true.
        options = ["--force", "--no-libcall", "--no-event"]
        return self._bench.run("uftrace", "record", *options, "-d", output, *command)

    def report(self) -> Run:
        return self._bench.run("uftrace", "report", "--no-pager", "-d", self.trace)


class Lttng:
    """Records through the daemon that `lttng_daemon` started."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench

    def record(self, *workload: Word) -> Run:
        output = self._bench.fresh_path("lttng-trace")
        self._control("create", "bench", f"--output={output}")
        try:
            # Blocking, since by default it discards the events that it cannot keep up with.
            buffers = ["--subbuf-size=1M", "--num-subbuf=8", "--blocking-timeout=inf"]
            self._control("enable-channel", "--userspace", *buffers, "ranges")
            self._control("enable-event", "--userspace", "--channel=ranges", "bench:*")
            self._control("start")
            run = self._run("LTTNG_UST_ALLOW_BLOCKING=1", *workload)
        finally:
            self._control("destroy", "bench")
        if bytes_under(output) < 8 * run.ranges:
            raise BenchError(f"LTTng's trace is too small to hold {run.ranges} ranges")
        return run

    def _control(self, *arguments: Word) -> None:
        self._run("lttng", "--no-sessiond", *arguments)

    def _run(self, *command: Word) -> Run:
        return self._bench.run("env", f"LTTNG_HOME={self._bench.scratch}", *command)


@contextmanager
def lttng_daemon(bench: Workbench) -> Iterator[Lttng]:
    require("lttng-sessiond")
    ready = {signal.SIGUSR1}
    signal.pthread_sigmask(signal.SIG_BLOCK, ready)
    daemon = subprocess.Popen(
        ["lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent"],
        env={**os.environ, "LTTNG_HOME": str(bench.scratch)},
    )
    try:
        if signal.sigtimedwait(ready, 10) is None:
            raise MissingPeerError("lttng-sessiond did not start; root can have only one")
        yield Lttng(bench)
    finally:
        daemon.terminate()
        daemon.wait()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ready)
