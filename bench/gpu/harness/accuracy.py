"""Checks what Weft recorded against what nsys recorded of the same program."""

import json
from pathlib import Path

from harness.commands import BenchError, output_of
from harness.estimates import Estimate
from harness.results import Results
from harness.session import Session
from harness.traces import Operations, read_nsys, read_weft
from harness.worker import Worker

COMPARED_STEPS = {"mixed": 200, "train": 30, "decode": 50, "compiled": 200}
# These need only be recorded. nsys 2025.3 loses the kernels of a short JAX run.
RECORDED_STEPS = {"jax_descent": 20, "triton_add": 20, "nccl_average": 20}
LONG_KERNEL_NS = 10_000
DIFFERENCES_SHOWN = 8


def compare_counts(results: Results, task: str, ours: Operations, theirs: Operations) -> None:
    names = sorted(n for n in ours.counts | theirs.counts if ours.counts[n] != theirs.counts[n])
    kinds = len(+theirs.counts)
    label = f"{task}, counts unlike nsys's (of {kinds}; {theirs.counts.total()} in all)"
    results.at_most(label, Estimate(len(names)), 0)
    for name in names[:DIFFERENCES_SHOWN]:
        results.note(f"    weft {ours.counts[name]}, nsys {theirs.counts[name]}: {name[:70]}")


def compare_times(results: Results, task: str, ours: Operations, theirs: Operations) -> None:
    # Chosen by nsys's mean for each name, so that both sums are over the same launches.
    long = [n for n, total in theirs.kernel_ns.items() if total > LONG_KERNEL_NS * theirs.counts[n]]
    if not long:
        raise BenchError("nsys recorded no kernel over 10 us")
    ratio = sum(ours.kernel_ns[n] for n in long) / sum(theirs.kernel_ns[n] for n in long)
    name = f"{task}, time of kernels over 10 us: weft / nsys"
    results.figure(name, Estimate(ratio), "0.97 to 1.03", abs(ratio - 1) <= 0.03)


def check_health(session: Session, weft: Path, task: str, trace: Path) -> None:
    info = json.loads(output_of([weft, "info", trace, "--format", "json"], session.deadline))
    for key in ("started_before_launch", "without_launch", "lost_events"):
        session.results.at_most(f"{task}, {key.replace('_', ' ')}", Estimate(info[key]), 0)
    for problem in info["problems"]:
        session.results.note(f"    {problem['kind']} ({problem['count']}): {problem['message']}")


def check_task(session: Session, task: str, traces: dict[str, Path]) -> None:
    results = session.results
    found: dict[str, Operations] = {}
    for tool, program, read in (
        ("nsys", session.nsys, read_nsys),
        ("weft", session.weft, read_weft),
    ):
        if program and tool in traces:
            found[tool] = read(program, traces[tool], session.deadline)
            results.keep(f"operations {task} {tool}", vars(found[tool]))
            kernels = found[tool].kernel_count()
            results.figure(f"{task}, kernels: {tool}", Estimate(kernels), "at least 1", kernels > 0)
    if session.weft and "weft" in found:
        check_health(session, session.weft, task, traces["weft"])
    if len(found) == 2 and task in COMPARED_STEPS:
        compare_counts(results, task, found["weft"], found["nsys"])
        compare_times(results, task, found["weft"], found["nsys"])


def measure(session: Session) -> None:
    steps = COMPARED_STEPS | RECORDED_STEPS
    tasks: dict[Worker, str] = {}
    for task in steps:
        tools = ["weft", "nsys"] if task in COMPARED_STEPS else ["weft"]
        tasks |= dict.fromkeys(session.start(tools, task), task)
    untimed = [worker for worker, task in tasks.items() if task in RECORDED_STEPS]
    done = session.in_parallel(
        untimed, lambda worker: worker.run(tasks[worker], steps[tasks[worker]])
    )
    # One at a time: a kernel that is preempted by another process's looks longer.
    for worker, task in tasks.items():
        if task in COMPARED_STEPS:
            with session.results.surviving_failure(task):
                worker.run(task, steps[task])
                done.append(worker)
    done = session.in_parallel(done, lambda worker: worker.finish())
    for task in steps:
        with session.results.surviving_failure(task):
            check_task(session, task, {w.tool.name: w.trace for w in done if tasks[w] == task})
