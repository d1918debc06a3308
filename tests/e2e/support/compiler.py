import subprocess
from pathlib import Path

from support import ROOT
from support.needs import need_command

PROGRAMS = ROOT / "tests/e2e/programs"
DEFAULT_COMPILERS = {".c": "gcc", ".cpp": "g++", ".cu": "nvcc"}
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
LIBRARY = ["-shared", "-fPIC"]


class Compiler:
    def __init__(self, folder):
        self._folder = folder
        self._built = {}

    def build(self, source, *flags, compiler=None):
        """`source` is a name in programs/ or a full path. The result is named after its stem."""
        key = (source, flags, compiler)
        if key not in self._built:
            self._built[key] = self._compile(PROGRAMS / source, flags, compiler)
        return self._built[key]

    def _compile(self, source, flags, compiler):
        compiler = compiler or DEFAULT_COMPILERS[source.suffix]
        output = self._folder / str(len(self._built)) / source.stem
        output.parent.mkdir(exist_ok=True)
        host_flags = [*WARNINGS, "-pthread"]
        if Path(compiler).name == "nvcc":
            host_flags = ["-Werror=all-warnings", "-Xcompiler=" + ",".join(host_flags), "-x", "cu"]
        command = [need_command(compiler), "-O2", *host_flags, f"-I{ROOT / 'include'}"]
        result = subprocess.run(
            [*command, source, *flags, "-o", output], capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        return output
