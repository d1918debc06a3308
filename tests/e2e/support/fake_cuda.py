"""Runs tests/cuda/play, a "CUDA program" on top of a CUPTI that plays recordings back."""

from support import ROOT
from support.needs import need
from support.weft import BINARY

PLAY = BINARY.parent.parent / "tests/cuda/play"
RECORDINGS = ROOT / "tests/cuda/recordings"
KERNEL_RECORD = "record 0a000000"


def lines_of(name="cuda13"):
    return (RECORDINGS / f"{name}.txt").read_text().splitlines()


def player(weft, folder):
    need(PLAY.exists(), "the CUDA headers")

    def record(*steps, lines=None, flags=(), **options):
        recording = folder / "recording.txt"
        recording.write_text("\n".join(lines or lines_of()))
        steps = steps or ("start", "play")
        env = {"FAKE_CUPTI_RECORDING": str(recording)}
        return weft.record(PLAY, *steps, env=env, flags=("-q", *flags), **options)

    return record


def counts_in(trace, *categories):
    return {row["name"]: row["count"] for row in trace.stats() if row["category"] in categories}


def work_of(trace):
    return counts_in(trace, "kernel", "copy", "memset", "graph")
