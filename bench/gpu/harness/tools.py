"""The ways to run a program: untraced, or under one of the tracers."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

NSYS_IN_NSIGHT_COMPUTE = (
    "opt/nvidia/nsight-compute/*/host/target-linux-x64/nsys",
    "usr/local/cuda*/nsight-compute*/host/target-linux-x64/nsys",
)
PAUSED = "weft-paused"


@dataclass(frozen=True)
class Tool:
    name: str
    # The words to put before a command, given where the trace is to go.
    prefix: Callable[[Path], list[str]]
    trace_name: str = "trace"


def find_nsys() -> Path | None:
    if on_path := shutil.which("nsys"):
        return Path(on_path)
    found = (path for pattern in NSYS_IN_NSIGHT_COMPUTE for path in Path("/").glob(pattern))
    return max(found, default=None)


def floor_tool(library: Path, mode: str) -> Tool:
    settings = [f"CUDA_INJECTION64_PATH={library}", f"FLOOR_TOOL_MODE={mode}"]
    return Tool(mode, lambda _: ["env", *settings])


def weft_tool(name: str, weft: Path, *options: str) -> Tool:
    return Tool(
        name, lambda trace: [str(weft), "run", *options, "-o", str(trace), "--"], "trace.weft"
    )


def nsys_tool(name: str, nsys: Path, graph_detail: str) -> Tool:
    options = ["-t", "cuda,nvtx", "-s", "none", "--cpuctxsw=none"]
    options.append(f"--cuda-graph-trace={graph_detail}")
    return Tool(
        name, lambda trace: [str(nsys), "profile", *options, "-o", str(trace)], "trace.nsys-rep"
    )


def available_tools(
    floor_library: Path, weft: Path | None, nsys: Path | None, baseline: Path | None
) -> dict[str, Tool]:
    """The tools by name. Those ending in "-whole" record a graph as one operation."""
    tools = [Tool("untraced", lambda _: [])]
    tools += [floor_tool(floor_library, mode) for mode in ("floor", "selective")]
    if weft:
        tools += [weft_tool("weft", weft), weft_tool("weft-whole", weft, "--graphs", "whole")]
        tools += [weft_tool(PAUSED, weft, "--paused")]
    if baseline:
        tools += [weft_tool("baseline", baseline.resolve())]
    if nsys:
        tools += [nsys_tool("nsys", nsys, "node"), nsys_tool("nsys-whole", nsys, "graph")]
    return {tool.name: tool for tool in tools}
