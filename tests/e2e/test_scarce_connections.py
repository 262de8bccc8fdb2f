"""Clients that stall or come in crowds, and descriptors that run out. See docs/trouble.md and docs/limits.md."""

import contextlib
import os
import resource
import socket
import struct
import subprocess

import pytest

from pool import COMPLETED, HELD, wait_for
from remote import Site
from system_pool import SETTINGS, SystemPool, needs_root

NEW_CLUSTER, ADD_JOBS, LIST_QUEUE, JOIN, BEAT = 10, 11, 13, 30, 31
FEW = 256  # descriptors, of which a user gets 16 for each kind of connection
JOB = "executable = /bin/true\nhold = true\n"


def frame(kind, *ads):
    def pack(text):
        return b"\xdb" + struct.pack(">I", len(text)) + text.encode()

    body = bytes([1, kind]) + b"".join(bytes([0x80 + len(ad)]) + b"".join(pack(name) + pack(ad[name]) for name in ad)
                                       for ad in ads or [{}])
    return struct.pack(">I", len(body)) + body


STALLS = {
    "never sends": b"",
    "stops in a request": frame(LIST_QUEUE, {"Jobs": "1"})[:-1],
    "stops in a submission": frame(NEW_CLUSTER) + frame(ADD_JOBS, {}, {"A": "b"}),
    "stops reading": frame(LIST_QUEUE),
}


@pytest.fixture
def call():
    """Connects to a pool's socket and sends some bytes, unless the server hangs up first."""
    def connect(pool, sent=b""):
        link = links.enter_context(socket.socket(socket.AF_UNIX))
        with contextlib.chdir(pool.home), contextlib.suppress(ConnectionError):
            link.connect("socket")
            link.sendall(sent)
        return link

    with contextlib.ExitStack() as links:
        yield connect


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


def limit_descriptors(pid, count):
    """Returns the limit that was in force."""
    soft, hard = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (count, hard))
    return soft


def await_log(pool, name, words):
    wait_for(lambda: words in (pool.root / f"{name}.log").read_text(), f"{name} to log '{words}'")


def start_with_few(pool, config="", *flags):
    pool.server = pool.spawn("server", config, "prlimit", f"--nofile={FEW}", "kuntur", "server", *flags)
    wait_for(lambda: pool.run("condor_q", check=False).returncode == 0, "the server to answer")


@pytest.mark.parametrize("stall", ["never sends", "stops in a request",
                                   *(pytest.param(stall, marks=pytest.mark.full) for stall in [*STALLS][2:])])
def test_stalled_clients_keep_out_neither_their_own_account_nor_a_worker(shell, call, stall):
    start_with_few(shell)
    shell.submit(JOB + f'+Padding = "{"x" * 500}$(Process)"\nqueue 2000')
    for _ in range(FEW):
        call(shell, STALLS[stall])
    shell.start_worker()
    assert shell.finished(shell.submit_script("true", "should_transfer_files = yes")) == [COMPLETED]
    assert len(shell.lines("condor_q", "-af", "ProcId")) == 2000
    wait_for(lambda: descriptors(shell.server.pid) < FEW / 4, "the server to keep few of them")


def all_at_once(pool, count, command, env):
    """What each of so many copies of a shell command prints. They are let go together."""
    script = f"for n in $(seq {count}); do (flock -s start true; {command}) & done; flock -u 9; wait"
    done = pool.run("sh", "-c", f"exec 9> start; flock 9; {script}", env=env, timeout=600)
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("way, count, has_few", [
    ("socket", 50, True), ("token", 50, True), pytest.param("socket", 1000, True, marks=pytest.mark.full),
    pytest.param("token", 1000, False, marks=pytest.mark.full)])
def test_a_crowd_of_commands_all_succeed(shell, way, count, has_few):
    site = Site(shell, prefix=["prlimit", f"--nofile={FEW}"] * has_few)
    env = site.env(site.token("--user", "ann")) if way == "token" else shell.env
    shell.write("job.sub", JOB + "queue")
    submitted = all_at_once(shell, count, "condor_submit -terse job.sub", env)
    assert len(set(submitted) - {"-"}) == count
    assert all_at_once(shell, count, "condor_q -limit 1 -af JobStatus", env) == [HELD] * count


def test_a_thousand_workers_are_not_a_users_connections(shell, call):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < 2048:
        pytest.skip("needs 2,048 descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    shell.start_server()
    for n in range(1100):
        call(shell, frame(JOIN, {"Instance": str(n), "Process": str(n)}, {"Machine": f"m{n}"}))
    wait_for(lambda: (shell.root / "server.log").read_text().count("has joined") == 1100, "all to join")
    shell.run("condor_q")


@needs_root
def test_one_account_cannot_lock_out_another(call):
    with contextlib.closing(SystemPool()) as system:
        start_with_few(system, SETTINGS, "--system")
        os.seteuid(system.ann.uid)
        try:
            for sent in [*STALLS.values()] * (FEW // 2):
                call(system, sent)
        finally:
            os.seteuid(0)
        system.start_worker()
        assert system.bob.finished(system.bob.submit_script("true")) == [COMPLETED]
        await_log(system, "server", f"{system.ann.name} is at the limit of 16 connections")


@pytest.mark.full
@pytest.mark.parametrize("hoard", ["half frames", "submissions"])
def test_a_users_memory_is_limited(shell, call, hoard):
    shell.start_server()
    jobs = frame(ADD_JOBS, {}, *[{"A": "x" * (1 << 20)}] * 60)
    for _ in range(11):
        call(shell, jobs[:-1] if hoard == "half frames" else frame(NEW_CLUSTER) + jobs)
    await_log(shell, "server", "more than the limit of 512 MiB")
    assert shell.queued(shell.submit(JOB + "queue"), "JobStatus") == [HELD]


@pytest.mark.full
def test_a_worker_that_beats_but_does_not_read_is_cut_off(shell, call):
    shell.start_server()
    link = call(shell, frame(JOIN, {"Instance": "i", "Process": "p"}, {"Machine": "deaf"}))

    def is_cut_off():
        with contextlib.suppress(ConnectionError):
            link.sendall(frame(BEAT) * 100)
        return "it has stopped reading" in (shell.root / "server.log").read_text()

    wait_for(is_cut_off, "the server to hang up")


def test_a_server_without_descriptors_makes_callers_wait_and_recovers(pool):
    job = pool.submit_running("should_transfer_files = yes\noutput = out\njob_lease_duration = 3", setup="echo done")
    plenty = limit_descriptors(pool.server.pid, 0)
    pool.open_gate()
    with subprocess.Popen(["condor_q"], env=pool.env, stdout=subprocess.DEVNULL) as waiting:
        await_log(pool, "server", "short of file descriptors")
        pool.run("sleep", 2)  # for the store and the logs to meet the shortage too
        limit_descriptors(pool.server.pid, plenty)
    assert waiting.returncode == 0
    assert pool.finished(job) == [COMPLETED]
    assert pool.events(job) == ["submit", "execute", "terminate"] and pool.read("out") == ["done"]


@pytest.mark.parametrize("transfer", ["yes", "no"])
@pytest.mark.parametrize("process", ["worker", "keeper"])
def test_a_worker_without_descriptors_loses_no_job(pool, process, transfer):
    commands = f"should_transfer_files = {transfer}\noutput = out$(Cluster)"
    running = pool.submit_running(commands, setup="echo done")
    pid = pool.workers["node1"].pid
    if process == "keeper":
        pid = int(pool.run("cat", f"/proc/{pid}/task/{pid}/children").stdout.split()[0])
    plenty = limit_descriptors(pid, 0)
    late = pool.submit_script("echo done", commands)
    pool.open_gate()
    pool.run("sleep", 2)
    limit_descriptors(pid, plenty)
    for job in running, late:
        assert pool.finished(job) == [COMPLETED] and pool.read(f"out{job}") == ["done"]
