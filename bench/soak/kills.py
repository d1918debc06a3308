"""What is left of runs that are killed at random moments."""

import os
import random
import signal
import struct
import time
from collections.abc import Iterator

from errors import BenchError
from rig import Rig
from scoreboard import Scoreboard

RUNS = 1000
# The arguments of steady.cpp. The collector drains full chunks and half-filled ones differently.
PACES = [(1000, 0), (1000, 1000), (1, 100)]


def random_runs(rig: Rig, longest_s: float) -> Iterator[tuple[tuple[int, int], float]]:
    """The pace of each run, and how long it lives."""
    chance = random.Random(1)
    for _ in range(rig.scaled(RUNS)):
        yield chance.choice(PACES), chance.uniform(0, longest_s)


def progress_word(rig: Rig, index: int) -> int:
    with (rig.scratch / "progress").open("rb") as progress:
        progress.seek(8 * index)
        return int(struct.unpack("q", progress.read(8))[0])


def program_killed(rig: Rig, board: Scoreboard) -> None:
    board.heading(f"{rig.scaled(RUNS):,} runs whose program is killed")
    finished = lost = invented = 0
    for pace, lifetime_s in random_runs(rig, 0.08):
        with rig.running("steady", *pace) as job:
            time.sleep(lifetime_s)
            os.kill(job.program_pid, signal.SIGKILL)
            job.leader.wait()
        (kept, _), counted = rig.stats(), progress_word(rig, 0)
        finished += counted
        lost += max(0, counted - kept)
        invented += max(0, kept - counted - 1)  # The program may not have counted its last one.
    board.figure("finished", [finished / 1e6], "million")
    board.figure("lost", [lost], "ranges", at_most=0)
    board.figure("kept but never made", [invented], "ranges", at_most=0)


def both_killed(rig: Rig, board: Scoreboard) -> None:
    board.heading(f"{rig.scaled(RUNS):,} runs killed together with their collector")
    unreadable = 0
    lacks_ms = []
    for (ranges_per_round, pause), lifetime_s in random_runs(rig, 0.25):
        with rig.running("steady", ranges_per_round, pause) as job:
            time.sleep(lifetime_s)
            killed_ns = time.monotonic_ns()
            os.killpg(job.leader.pid, signal.SIGKILL)
            job.leader.communicate()
        try:
            kept, _ = rig.stats()
        except BenchError as error:
            print(f"  {error}")
            unreadable += 1
            continue
        # From the start of the round that holds the first missing range, which errs against Weft.
        is_whole = kept >= progress_word(rig, 0)
        since_ns = killed_ns if is_whole else progress_word(rig, 1 + kept // ranges_per_round)
        lacks_ms.append(max(0, killed_ns - since_ns) / 1e6)
    board.figure("traces that don't open", [unreadable], "", at_most=0)
    if lacks_ms:
        board.figure("missing at the end", lacks_ms, "ms")
        board.figure("missing at the end, worst", [max(lacks_ms)], "ms", at_most=100)
