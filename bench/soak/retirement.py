"""A tool's ids over a long run, with device work that finishes out of order."""

from footprint import FLAT_GROWTH, MEMORY_LIMIT_MB
from long_runs import STAGES, megabytes
from programs import ROOT
from rig import Rig
from scoreboard import Scoreboard

IDS_PER_ROUND = 10_000  # as in pretend_device.cpp


def hundred_million_ids(rig: Rig, board: Scoreboard) -> None:
    per_stage = IDS_PER_ROUND * rig.scaled(10**8 // STAGES // IDS_PER_ROUND)
    board.heading(f"{STAGES * per_stage:,} ids shown to a tool")
    tool = rig.programs.named("counting_tool", "-shared", "-fPIC")
    plugins = rig.binary.parent.parent / "lib/weft"
    rig.programs.named("pretend_device", f"-I{ROOT / 'src'}", str(plugins / "libweft-probe.so"))

    seconds, sizes = [], []
    with rig.running("pretend_device", flags=("--tool", tool)) as job:
        for _ in range(STAGES):
            seconds.append(job.order(per_stage))
            sizes.append(megabytes(job.program_pid))
        retired, faults = map(int, job.leader.communicate()[0].split())

    own = [size["VmRSS"] - size["RssShmem"] for size in sizes]
    for stage, size in enumerate(sizes, 1):
        label = f"RSS at {stage / STAGES:.0%}"
        board.figure(label, [size["VmRSS"]], "MB", at_most=MEMORY_LIMIT_MB)
        board.figure("  besides the trace's buffers", [own[stage - 1]], "MB")
    board.figure("growth besides the buffers", [own[-1] / own[0]], "x", at_most=FLAT_GROWTH)
    board.figure("error in the count", [abs(retired - STAGES * per_stage)], "ids", at_most=0)
    board.figure("retired early, twice or never", [faults], "ids", at_most=0)
    board.figure("time for an id, all told", [each * 1e9 / per_stage for each in seconds], "ns")
