import json
import subprocess

import pytest

from support import PATIENCE_SECONDS, ROOT
from support.needs import need_command

FINISHED_SLICES = (
    "(select * from slice where category is not 'metadata'"
    " and extract_arg(arg_set_id, 'debug.unfinished') is null)"
)
THREADS_OF_SLICES = (
    "(select slice.name, thread.name thread_name, upid from slice"
    " join thread_track on thread_track.id = track_id join thread using (utid)"
    " where category = 'user')"
)
IMPORT_ERRORS = "select name from stats where severity in ('error', 'data_loss') and value > 0"


class Trace:
    """A trace as a user sees it: through weft's own commands, run afresh for each question."""

    def __init__(self, weft, path, run=None):
        self._weft = weft
        self.path = path
        self.run = run

    def info(self):
        return json.loads(self._weft("info", self.path, "--format", "json").stdout)

    def report(self, *options, **keywords):
        return self._weft("report", self.path, *options, **keywords).stdout

    def stats(self):
        return json.loads(self.report("--view", "stats", "--format", "json"))

    def by_name(self, column):
        """A column of the stats, added up over categories, for the names where it is not zero.

        Waits for the collector are left out, since they depend on the machine's load.
        """
        sums = {}
        for row in self.stats():
            if row["category"] != "weft" and row[column]:
                sums[row["name"]] = sums.get(row["name"], 0) + row[column]
        return sums

    def counts(self):
        return self.by_name("count")

    def unfinished(self):
        return self.by_name("unfinished")

    def problems(self):
        counts = {}
        for problem in self.info()["problems"]:
            counts[problem["kind"]] = counts.get(problem["kind"], 0) + problem["count"]
        return counts

    def assert_holds(self, counts, **problems):
        """Exactly these finished events, and exactly these problems."""
        assert self.counts() == counts
        assert self.problems() == problems

    def export(self):
        path = self.path.with_suffix(".pftrace")
        self._weft("export", self.path, "--format", "perfetto", "-o", path)
        return path

    def in_perfetto(self, *queries):
        """Each query's rows, from Perfetto's own parser, which must find no fault in the export."""
        script = ROOT / "tests/perfetto/query.js"
        result = subprocess.run(
            [need_command("node"), script, self.export(), IMPORT_ERRORS, *queries],
            capture_output=True,
            timeout=PATIENCE_SECONDS,
        )
        if result.returncode == 2:
            pytest.skip("needs Perfetto's parser, which ./dev test --all installs")
        assert result.returncode == 0, result.stderr
        errors, *answers = map(json.loads, result.stdout.splitlines())
        assert errors == []
        return answers
