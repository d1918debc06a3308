"""Every way to make a process is followed, or said not to be."""

import os
import platform
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT
from support.compiler import LIBRARY, PROGRAMS
from support.needs import need_from_machine, need_namespaces
from support.trace import THREADS_OF_SLICES
from support.waiting import wait_until
from support.weft import PROBE

OTHER_USER = 1
CALLS = [
    *("execve", "execv", "execvp", "execvpe", "execl", "execlp", "execle", "fexecve", "execveat"),
    *("vfork", "posix_spawn", "posix_spawnp", "system", "popen"),
]


@pytest.fixture
def static(build):
    return build("ranges.c", "-static")


def environment_of(trace):
    return dict(line.split("=", 1) for line in trace.run.stdout.splitlines())


@pytest.mark.parametrize(("how", "processes"), [("fork", 6), ("clone", 6), ("vfork", 1)])
def test_fork_inside_a_range(weft, build, how, processes):
    trace = weft.record(build("forks.c"), how, 5)
    trace.assert_holds({"before": 1, "around": 1, "child": 10})
    assert trace.info()["processes"] == processes


def test_vfork_before_the_first_event_adds_no_thread(weft, build):
    trace = weft.record(build("forks.c"), "vfork_first", 0)
    trace.assert_holds({"before": 1, "around": 1, "child": 2})
    assert trace.info()["threads"] == 1


def test_fork_while_another_thread_records(weft, build):
    trace = weft.record(build("forks.c"), "threaded", 50)
    assert trace.counts() | {"spin": 0} == {"before": 1, "around": 1, "child": 100, "spin": 0}
    assert trace.problems() == {}


def test_daemon_is_recorded_after_the_command_returns(weft, build):
    job = weft.start(build("forks.c"), "daemon", 1)
    job.process.wait()
    assert not job.trace.info()["complete"]
    job.proceed()
    assert "still running" in job.finish().stderr
    wait_until(lambda: job.trace.info()["complete"])
    job.trace.assert_holds({"before": 1, "around": 1, "child": 2})


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_python_workers(weft, method):
    trace = weft.record(sys.executable, PROGRAMS / "workers.py", method)
    wait_until(lambda: trace.info()["complete"])
    trace.assert_holds({"task": 12})


@pytest.mark.parametrize("call", CALLS)
def test_cleared_environment_is_put_back(weft, build, ranges, call):
    weft.record(build("launch.c"), call, ranges, "child", 3).assert_holds({"child": 3})


@pytest.mark.parametrize("call", CALLS)
def test_static_child_is_named(weft, build, static, call):
    trace = weft.record(build("launch.c"), call, static, "child", 3)
    trace.assert_holds({}, unfollowed_processes=1)
    assert "ranges is static, which matters only if" in trace.run.stderr


def test_python_subprocess_with_its_own_environment(weft, ranges):
    code = f"import subprocess; subprocess.run(['{ranges}', 'child', '3'], env={{'A': 'b'}})"
    weft.record(sys.executable, "-c", code).assert_holds({"child": 3})


def test_child_keeps_what_the_program_set(weft):
    given = {"LD_PRELOAD": "libm.so.6", "CUDA_INJECTION64_PATH": "other", "ASAN_OPTIONS": "a=1"}
    settings = [f"{name}={value}" for name, value in given.items()]
    seen = environment_of(weft.record("env", "-i", *settings, "env", "env"))
    assert seen["LD_PRELOAD"] == f"libm.so.6:{PROBE}"
    assert seen["CUDA_INJECTION64_PATH"] == "other"
    assert seen["ASAN_OPTIONS"] == "a=1:verify_asan_link_order=0"
    assert seen["NVTX_INJECTION64_PATH"] == str(PROBE)


def test_empty_endpoint_leaves_a_child_alone(weft):
    trace = weft.record("env", "-i", "WEFT_COLLECTOR=", "env")
    assert environment_of(trace) == {"WEFT_COLLECTOR": ""}


@pytest.mark.parametrize("set_by", ["user", "wrapper"])
def test_preloaded_allocator(weft, build, set_by):
    allocator = build("allocator.c", *LIBRARY)
    command = [build("threads.c"), "at_once", 4]
    if set_by == "user":
        trace = weft.record(*command, env={"LD_PRELOAD": str(allocator)})
    else:
        trace = weft.record("sh", "-c", f'LD_PRELOAD={allocator} "$@"', "sh", *command)
    counts = trace.counts()
    assert counts.pop("malloc") > 0
    assert counts == {"thread": 4, "work": 8}


@pytest.mark.parametrize("how", ["_exit", "_Exit", "exec"])
def test_adapters_get_a_last_chance(weft, build, how):
    program = build("last_chance.cpp", "-std=c++20", f"-I{ROOT / 'src'}", PROBE)
    weft.record(program, how).assert_holds({"flushed": 1})


def test_child_of_a_static_program_is_followed(weft, build, ranges):
    launcher = build("launch_plainly.c", "-static")
    trace = weft.record("env", "-i", launcher, ranges, "child", 3)
    trace.assert_holds({"child": 3}, unfollowed_processes=1)


def test_script_with_a_static_interpreter(weft, build):
    script = weft.folder / "script"
    script.write_text(f"#! {build('annotated.c', '-static')} -x\n")
    script.chmod(0o755)
    weft.record("env", script).assert_holds({}, unfollowed_processes=1)


def test_dynamic_linker_is_not_taken_for_a_static_program(weft, ranges):
    maps = Path("/proc/self/maps").read_text().split()
    linker = next(word for word in maps if Path(word).name.startswith("ld-"))
    weft.record("env", linker, ranges, "child", 3).assert_holds({"child": 3})


@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_32_bit_program_runs_without_a_word_from_the_linker(weft, build, launcher):
    can_run = platform.machine() == "x86_64" and Path("/lib/ld-linux.so.2").exists()
    need_from_machine(can_run, "support for 32-bit programs")
    program = build("thirty_two_bit.c", "-m32", "-nostdlib", "-pie", "-fPIE")
    trace = weft.record(*launcher, program)
    trace.assert_holds({}, unfollowed_processes=1)
    trace.run.assert_complains("thirty_two_bit is 32-bit")


@pytest.mark.parametrize("launcher", [[], ["env"]])
def test_setuid_program_is_named(weft, ranges, launcher):
    need_from_machine(os.getuid() == 0, "the privilege to make a setuid program")
    need_from_machine(not os.statvfs(weft.folder).f_flag & os.ST_NOSUID, "setuid in its /tmp")
    program = Path(shutil.copy(ranges, weft.folder))
    os.chown(program, OTHER_USER, OTHER_USER)
    program.chmod(0o4755)
    trace = weft.record(*launcher, program, "child", 1)
    trace.assert_holds({}, unfollowed_processes=1)
    trace.run.assert_complains("ranges is setuid")


def test_child_that_cannot_see_the_probe(weft, ranges):
    script = f"mount -t tmpfs tmpfs {PROBE.parent} && exec {ranges} child 1"
    trace = weft.record(*need_namespaces("--mount"), "sh", "-c", script)
    trace.assert_holds({}, unfollowed_processes=1)
    trace.run.assert_complains("ranges can't read Weft's libraries")


def test_process_ids_that_repeat_across_namespaces(weft, build):
    contained = " ".join([*need_namespaces("--pid", "--fork"), f"{build('forks.c')} fork 2"])
    trace = weft.record("sh", "-c", f"{contained} & {contained}; wait")
    trace.assert_holds({"before": 2, "around": 2, "child": 8})
    (rows,) = trace.in_perfetto(f"select distinct upid from {THREADS_OF_SLICES}")
    assert len(rows) == 6


def test_other_network_namespace_is_said(weft, build, ranges):
    trace = weft.record(*need_namespaces("--net"), ranges, "child", 1)
    trace.assert_holds({}, unfollowed_processes=1)
    trace = weft.record(build("forks.c"), "network_namespace", 2)
    trace.assert_holds({"before": 1, "around": 1}, unfollowed_processes=2)
    trace.run.assert_complains("network namespace")
