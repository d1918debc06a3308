"""Tools on a real GPU. test_tools.py covers what can be checked without one."""

from collections import Counter
from pathlib import Path

import pytest
from support.needs import need_from_machine
from support.tools import CALL, FAILED, WORK, LoggingTool, check_work

THREADS = 4


@pytest.fixture(autouse=True)
def gpu():
    need_from_machine(Path("/dev/nvidiactl").exists(), "an NVIDIA GPU")


@pytest.mark.parametrize(
    ("rounds", "ending", "does"),
    [(500, "return", ""), (200, "_exit", "small"), (20, "return", "small meddle")],
)
def test_each_id_is_retired_once_after_its_last_record(weft, build, tmp_path, rounds, ending, does):
    tool = LoggingTool(build, tmp_path / "tool.so")
    program = build("streams_and_graphs.cu", "-arch=native", "-Xlinker=--export-dynamic")
    trace = weft.record(program, rounds, ending, flags=tool.flags, env={"TOOL": does})
    log = tool.log()
    pairs = check_work(log)
    each = THREADS * rounds
    work = Counter(
        (call.name, getattr(work, "demangled", work.name).split("(")[0])
        for call, work in pairs
        if work.category != "alloc"
    )
    assert work == {
        ("cudaLaunchKernel", "straggler"): 2,
        ("cudaLaunchKernel", "direct"): each,
        ("cudaGraphLaunch", "in_graph"): 3 * each,
        ("cudaGraphLaunch", "memset"): each,
        ("cudaMemcpyAsync", "copy DtoD"): each,
    }
    records = log.of("record")
    assert sum(r.name == "cudaLaunchKernel" and bool(r.flags & FAILED) for r in records) == each
    assert len({work.queue for _, work in pairs if work.category == "kernel"}) >= THREADS + 1
    ids = [record.id for record in records if record.kind == WORK]
    assert ids != sorted(ids)
    assert "tool_failures" not in trace.problems()

    # Retirement didn't wait for the end: the flush left only the last launch to come.
    (flushed,) = log.of("flushed")
    retired = {line.number for line in log[: log.index(flushed)] if line.what == "retire"}
    late = [call.name for call in records if call.kind == CALL and call.id not in retired]
    assert flushed.number == 1
    assert [name for name in late if name != "cudaStreamQuery"] == ["cudaLaunchKernel"]
    print(f"{len(log.of('retire'))} ids retired, {len(pairs)} records of work")
