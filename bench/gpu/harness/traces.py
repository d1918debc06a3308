"""Reads the device operations of either tool's trace into one form."""

import contextlib
import csv
import ctypes
import io
import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness.commands import Deadline, output_of

# Indexed by CUPTI's CUpti_ActivityMemcpyKind.
DIRECTIONS = ("?", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP")


@dataclass
class Operations:
    # By demangled name, by "copy DIRECTION" and "memset".
    counts: Counter[str] = field(default_factory=Counter)
    kernel_ns: Counter[str] = field(default_factory=Counter)

    def add_kernels(self, name: str, count: int, total_ns: int) -> None:
        self.counts[name] += count
        self.kernel_ns[name] += total_ns

    def kernel_count(self) -> int:
        return sum(self.counts[name] for name in self.kernel_ns)


def read_weft(weft: Path, trace: Path, deadline: Deadline) -> Operations:
    table = output_of([weft, "report", trace, "--view", "stats", "--format", "csv"], deadline)
    operations = Operations()
    for row in csv.DictReader(io.StringIO(table)):
        count = int(row["count"])
        if row["category"] == "kernel":
            operations.add_kernels(row["name"], count, int(row["total_ns"]))
        elif row["category"] == "copy":
            operations.counts[f"copy {row['name'].split()[1]}"] += count
        elif row["category"] == "memset":
            operations.counts["memset"] += count
    return operations


def demangle(symbol: str) -> str:
    """Spells a name as Weft does. nsys has a demangler of its own, which differs in details."""
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_char_p
    name: bytes | None = function(symbol.encode(), None, None, None)
    return name.decode() if name and symbol.startswith("_Z") else symbol


def read_nsys(nsys: Path, trace: Path, deadline: Deadline) -> Operations:
    export = trace.with_suffix(".sqlite")
    # Without --lazy=false, a table with no rows is left out.
    output_of([nsys, "export", "--type=sqlite", "--lazy=false", "-o", export, trace], deadline)
    operations = Operations()
    with contextlib.closing(sqlite3.connect(export)) as database:
        for symbol, count, total_ns in database.execute(
            "SELECT value, count(*), sum(end - start) FROM CUPTI_ACTIVITY_KIND_KERNEL"
            " JOIN StringIds ON id = coalesce(mangledName, demangledName) GROUP BY value"
        ):
            operations.add_kernels(demangle(symbol), count, total_ns)
        for kind, count in database.execute(
            "SELECT copyKind, count(*) FROM CUPTI_ACTIVITY_KIND_MEMCPY GROUP BY copyKind"
        ):
            operations.counts[f"copy {DIRECTIONS[kind]}"] = count
        (memsets,) = database.execute("SELECT count(*) FROM CUPTI_ACTIVITY_KIND_MEMSET").fetchone()
        operations.counts["memset"] = memsets
    return operations
