"""Measures Weft on the CPU beside the floor and its peers, as ratios against the targets.

The floor is two reads of the cycle counter and two stores. Contenders take turns, round by round;
a figure is the median of the rounds, with their range. A missed target is reported but is no
error: the exit status is 1 only if a measurement failed. Traces go to $TMPDIR and need about 1 GB.
"""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import footprint
import metrics
import opencl_cost
import python_cost
import range_cost
import reading
import steering
from errors import BenchError
from programs import ROOT
from scoreboard import Scoreboard
from weft_commands import Weft
from workbench import Workbench

PARTS = {
    "scope": range_cost.scope_in_thread,
    "peers": range_cost.peers_in_thread,
    "total-cpu": range_cost.scope_total_cpu,
    "untraced": range_cost.scope_untraced,
    "switched-off": steering.scope_switched_off,
    "annotations": steering.other_annotations,
    "metrics": metrics.range_with_metrics,
    "windows": steering.window_edges,
    "push-pop": range_cost.push_and_pop,
    "python": python_cost.ranges,
    "opencl": opencl_cost.kernel_latency,
    "bytes": footprint.trace_size,
    "start-up": footprint.start_up,
    "memory": footprint.collector_memory,
    "stats": reading.stats,
    "export": reading.perfetto_export,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only",
        type=lambda text: text.split(","),
        default=list(PARTS),
        metavar="PART,...",
        help=f"any of: {', '.join(PARTS)}",
    )
    parser.add_argument("--rounds", type=int, default=7, help="default: %(default)s")
    parser.add_argument("--weft", type=Path, default=ROOT / "build/bin/weft", help="the binary")
    arguments = parser.parse_args()
    if unknown := [part for part in arguments.only if part not in PARTS]:
        parser.error(f"no part named '{unknown[0]}'; there are: {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not arguments.weft.is_file():
        parser.error(f"{arguments.weft} does not exist; ./dev build makes it")
    return arguments


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else os.uname().machine
    cores = len(os.sched_getaffinity(0))
    return f"{processor}, {cores} cores, load average {os.getloadavg()[0]:.1f} at the start"


def main() -> int:
    arguments = parse_arguments()
    print(describe_machine())
    board = Scoreboard()
    failed = []
    with tempfile.TemporaryDirectory(prefix="weft-bench-") as scratch:
        bench = Workbench(Path(scratch), arguments.rounds)
        weft = Weft(bench, arguments.weft.resolve())
        for part in arguments.only:
            try:
                PARTS[part](bench, weft, board)
            except BenchError as error:
                print(f"  FAILED: {error}", flush=True)
                failed.append(part)
    board.summarise()
    if failed:
        print(f"Failed to measure: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
