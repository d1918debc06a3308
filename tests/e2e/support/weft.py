import contextlib
import os
import signal
import subprocess
from pathlib import Path

from support import PATIENCE_SECONDS, ROOT
from support.trace import Trace
from support.waiting import read_until

BINARY = Path(os.environ.get("WEFT_BIN") or ROOT / "build/bin/weft").resolve()
PROBE = BINARY.parent.parent / "lib/weft/libweft-probe.so"


class Weft:
    """Runs weft in `folder`. In each method `env` adds variables; other keywords go to Popen."""

    def __init__(self, folder):
        self.folder = folder
        self.binary = BINARY
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name == "WEFT_CUPTI" or not name.startswith(("WEFT_", "COLUMNS"))
        }
        self._jobs = []

    def __call__(self, *arguments, status=0, **options):
        """Runs `weft ARGUMENTS` to its end, and checks its status (minus N for signal N)."""
        return self.launch(self.binary, *arguments, **options).finish(status)

    def record(self, *command, status=0, **options):
        """Returns the Trace of a command. Its `run` has the stdout and stderr of the recording."""
        job = self.start(*command, **options)
        job.finish(status)
        return job.trace

    def start(self, *command, flags=("-q",), **options):
        """Starts to record a command, and returns the Job, whose `trace` can be read at once."""
        path = self.folder / f"{len(self._jobs)}.weft"
        job = self.launch(self.binary, "run", "-o", path, *flags, "--", *command, **options)
        job.trace = Trace(self, path, job)
        return job

    def launch(self, *command, env=None, **options):
        """Starts any command, untraced."""
        job = Job(command, cwd=self.folder, env=self.environment | (env or {}), **options)
        self._jobs.append(job)
        return job

    def end_jobs(self):
        for job in self._jobs:
            job.end()


class Job:
    """A command in a session of its own, so that signals to its group reach nothing else."""

    def __init__(self, command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = [word if isinstance(word, bytes) else str(word) for word in command]
        self.process = subprocess.Popen(words, bufsize=0, start_new_session=True, **pipes | options)
        self.pid = self.process.pid
        self.trace = self.stdout = self.stderr = None

    def read_line(self):
        return read_until(self.process.stdout.fileno(), "\n").rstrip("\n")

    def wait_until_ready(self):
        """The other half of wait_for_test() in programs/testing.h."""
        assert self.read_line() == "ready"

    def proceed(self):
        self.process.stdin.write(b"\n")

    def finish(self, status=0):
        outputs = self.process.communicate(timeout=PATIENCE_SECONDS)
        self.stdout, self.stderr = ((output or b"").decode() for output in outputs)
        assert self.process.returncode == status, self.stderr
        return self

    def assert_complains(self, message):
        """All that it printed is one line of error, which holds the message."""
        assert self.stdout == ""
        assert self.stderr.startswith("weft: ") and self.stderr.count("\n") == 1
        assert message in self.stderr

    def end(self):
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()
