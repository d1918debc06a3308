"""What a trace gives away, and who can disturb a recording."""

import contextlib
import ctypes
import ctypes.util
import json
import socket
import sys

import pytest
from support.weft import PROBE

SECRET = "hunter2-5f1c9e"


def unpacked(data):
    """The file, and whatever its zstd frames hold."""
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    zstd.ZSTD_findFrameCompressedSize.restype = zstd.ZSTD_decompress.restype = ctypes.c_ssize_t
    room = ctypes.create_string_buffer(1 << 20)
    parts = [data]
    for start in range(len(data)):
        rest = data[start:]
        size = zstd.ZSTD_findFrameCompressedSize(rest, ctypes.c_size_t(len(rest)))
        if size > 0:
            size = zstd.ZSTD_decompress(
                room, ctypes.c_size_t(len(room)), rest, ctypes.c_size_t(size)
            )
            parts.append(room[: max(size, 0)])
    return b"".join(parts)


def test_secrets_stay_out_of_traces_and_exports(weft, ranges):
    (weft.folder / "train.py").touch()
    script = (
        f"echo $WEFT_COLLECTOR; {ranges} visible 1; true {SECRET};"
        f" {sys.executable} train.py --token {SECRET} --key={SECRET};"
        f" {sys.executable} -c '\"{SECRET}\" # x.py'; env TOKEN={SECRET}.py true;"
        f" bash -c 'exec -a \"server --key {SECRET}/{SECRET}\" true'"
    )
    trace = weft.record("sh", "-c", script, SECRET, env={"API_TOKEN": SECRET}, flags=())
    (file,) = trace.path.iterdir()
    for data in (unpacked(file.read_bytes()), trace.export().read_bytes()):
        assert b"visible" in data and b"train.py" in data
        assert SECRET.encode() not in data
        assert trace.run.stdout.strip()[16:32].encode() not in data
    assert SECRET not in trace.run.stderr + json.dumps(trace.info())


def test_program_without_the_secret_is_not_recorded(weft, ranges):
    job = weft.start("sh", "-c", f"echo $WEFT_COLLECTOR; read line; {ranges} own 1")
    endpoint = job.read_line()
    guessed = {"LD_PRELOAD": str(PROBE), "WEFT_COLLECTOR": endpoint[:16] + "0" * 32}
    weft.launch(ranges, "stranger", 1, env=guessed).finish()
    job.finish().trace.assert_holds({"own": 1})
    assert job.trace.info()["processes"] == 2


def test_callers_that_talk_nonsense_or_not_at_all_get_nothing(weft, ranges):
    job = weft.start("sh", "-c", f"echo $WEFT_COLLECTOR; read line; {ranges} own 1")
    address = "\0weft-" + job.read_line()[:16][::-1]
    with contextlib.ExitStack() as callers:
        for message in [None] * 600 + [b"x", bytes(24), bytes(10_000)]:
            caller = callers.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            caller.connect(address)
            if message:
                caller.send(message)
                assert caller.recv(100) == b""
        job.finish().trace.assert_holds({"own": 1})


@pytest.mark.parametrize("seed", [1, 5, 60, 61, 62, 76])
def test_program_that_scribbles_harms_only_its_own_events(weft, build, ranges, seed):
    trace = weft.record("sh", "-c", f"{build('scribble.c')} {seed} && {ranges} bystander 1000")
    assert trace.counts()["bystander"] == 1000
    assert trace.info()["complete"]
    trace.export()
