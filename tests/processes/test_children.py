"""What every kind of child process must do, and the time limit."""

import multiprocessing
import os
import signal
import subprocess
import sys

import psutil
import pytest
from server.served import alive, until

from hoptrail.errors import HoptrailError
from hoptrail.processes.parallel import fork_map
from hoptrail.processes.time_limit import run_with_time_limit
from hoptrail.search.workers import parallel_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="children are forked")

# It has no `if __name__` guard, so a child that imported it again would print twice.
SCRIPT = """
import socket, sys, time
from hoptrail.processes.forking import ForkServer
from hoptrail.processes.parallel import fork_map, fork_stage

print("imported")
if sys.argv[1] == "pool":
    results = fork_map(abs, range(100), 2)
    next(results)
elif sys.argv[1] == "stage":
    results = fork_stage(lambda chunks: iter(lambda: b"x" * 1000, None), [], "the stage")
    next(results)
else:
    server = ForkServer(lambda channel: (channel.send(b"!"), channel.recv(1)))
    ours, theirs = socket.socketpair()
    server.start_worker(theirs)
    ours.recv(1)
print("started", flush=True)
sys.stdin.readline()
"""


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("killed", [True, False])
@pytest.mark.parametrize(("kind", "count"), [("pool", 2), ("stage", 1), ("server", 2)])
def test_children_end_with_their_parent_and_never_import_its_script(tmp_path, kind, count, killed):
    (tmp_path / "script.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "script.py", kind]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as parent:
        try:
            assert [parent.stdout.readline() for _ in range(2)] == ["imported\n", "started\n"]
            children = psutil.Process(parent.pid).children(recursive=True)
            assert len(children) == count
            if killed:
                parent.kill()
            assert parent.communicate(timeout=60) == ("", "")
        finally:
            parent.kill()
    assert until(lambda: not any(map(alive, children)))


def test_a_worker_that_dies_is_an_error_with_a_remedy():
    with pytest.raises(HoptrailError, match="HOPTRAIL_WORKERS=1"):
        list(fork_map(die, range(4), 2))


def test_the_time_limit_ends_work_that_cannot_be_interrupted():
    with pytest.raises(TimeoutError, match=r"0\.2 s"):
        run_with_time_limit(0.2, lambda: sum(range(10**15)))


def test_work_under_a_time_limit_gives_its_result_or_its_failure():
    assert run_with_time_limit(60, os.getpid) != os.getpid() == run_with_time_limit(None, os.getpid)
    with pytest.raises(RuntimeError, match="division by zero"):
        run_with_time_limit(60, lambda: 1 / 0)
    with pytest.raises(RuntimeError, match="died"):
        run_with_time_limit(60, die)


def pids():
    return {*parallel_map(lambda _: os.getpid(), range(8)), run_with_time_limit(60, os.getpid)}


def test_work_stays_in_a_process_that_cannot_fork(monkeypatch):
    monkeypatch.setenv("HOPTRAIL_WORKERS", "2")
    assert os.getpid() not in pids()
    with multiprocessing.get_context("fork").Pool(1) as daemonic:
        assert daemonic.apply(pids) == {daemonic.apply(os.getpid)}
    monkeypatch.setattr(sys, "platform", "darwin")
    assert pids() == {os.getpid()}
