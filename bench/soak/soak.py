"""Checks the guarantees that take thousands of runs or a very long one, against their targets.

It takes about five minutes, and 2 GB in $TMPDIR. A missed target is reported but is no error: the
exit status is 1 only if a measurement failed. ./dev bench soak puts bench/cpu on the module path.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import flight
import kills
import long_runs
import retirement
from errors import BenchError
from programs import ROOT
from rig import Rig
from run import describe_machine
from scoreboard import Scoreboard

PARTS = {
    "program-killed": kills.program_killed,
    "both-killed": kills.both_killed,
    "billion": long_runs.billion_ranges,
    "collector-dead": long_runs.collector_dead,
    "retirement": retirement.hundred_million_ids,
    "flight": flight.flight_recorder,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--scale", type=float, default=1, help="of the full size; default: 1")
    parser.add_argument("--weft", type=Path, default=ROOT / "build/bin/weft", help="the binary")
    arguments = parser.parse_args()

    print(describe_machine())
    board = Scoreboard()
    with tempfile.TemporaryDirectory(prefix="weft-soak-") as scratch:
        rig = Rig(Path(scratch), arguments.weft.resolve(), arguments.scale)
        for part in arguments.only:
            try:
                PARTS[part](rig, board)
            except BenchError as error:
                sys.exit(f"Failed to measure {part}: {error}")
            board.figure("load average", [os.getloadavg()[0]], "")
    board.summarise()


if __name__ == "__main__":
    main()
