"""Starting and stopping a pool, and what a user is told when there is none."""

import os
import re
import shutil
import socket
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pool import AT_GATE, BUILD, COMPLETED, alive, wait_for

OWN_COMMANDS = {"start", "stop", "env", "server", "worker", "why", "check", "backup", "token", "glidein", "simulate",
                "usage", "web", "run", "watch"}


@pytest.fixture
def personal(shell):
    """For tests that run `kuntur start`."""
    yield shell
    shell.run("kuntur", "stop")


def test_start_needs_no_configuration_and_stop_keeps_the_queue(personal):
    del personal.env["KUNTUR_HOME"]
    personal.env["XDG_STATE_HOME"] = str(personal.root / ("a long name with spaces " * 6))
    assert f"/kuntur/{socket.gethostname()} is ready" in personal.run("kuntur", "start").stdout
    assert len(personal.lines("kuntur", "status", "-af", "Machine")) == 1
    assert "already running" in personal.run("kuntur", "start").stdout
    cluster = personal.submit_script(f"echo $$ >> pids; {AT_GATE}", "request_disk = 1")
    wait_for(lambda: personal.read("pids"), "the job to start")

    assert "has stopped" in personal.run("kuntur", "stop").stdout
    assert not alive(personal.read("pids")[0])
    assert personal.events(cluster) == ["submit", "execute", "evict"]
    assert "not running" in personal.run("kuntur", "stop").stdout

    personal.open_gate()
    personal.run("kuntur", "start")
    assert personal.finished(cluster, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 2"]


@pytest.mark.parametrize("mistake", ["PRIORITY_HALFLIFE = soon", "NUM_CPUS = many", "Odd = (\nSTARTD_ATTRS = Odd"])
def test_start_reports_a_mistake_in_the_configuration_and_leaves_nothing_running(personal, mistake):
    personal.config("tools", f"# first\n{mistake}")
    assert "tools.config:2: " in personal.refusal("kuntur", "start")
    assert "not running" in personal.run("kuntur", "stop").stdout


def test_starts_at_the_same_moment_make_one_pool(personal):
    with ThreadPoolExecutor() as threads:
        said = list(threads.map(lambda _: personal.run("kuntur", "start").stdout, range(4)))
    assert sum("is ready" in line for line in said) == 1
    assert len(personal.lines("kuntur", "status", "-af", "Machine")) == 1


def test_a_worker_whose_home_is_deleted_stops_with_its_jobs(pool):
    pool.submit_running()
    pool.crash_server()
    shutil.rmtree(pool.home)
    pool.start_server()
    assert pool.workers["node1"].wait(60) == 1
    wait_for(lambda: not alive(pool.read("pids")[0]), "the job to be killed")
    assert "has joined" not in (pool.root / "server.log").read_text().rpartition(" serves ")[2]


def test_start_repeats_the_warnings(personal):
    personal.config("tools", "FLOCK_TO = elsewhere")
    assert re.search(r"warning: .*tools.config:1: .*FLOCK_TO", personal.run("kuntur", "start").stderr)


@pytest.mark.parametrize("command", ["q", "history", "status", "userprio", "rm 1", "submit"])
def test_a_command_with_no_server_says_how_to_start_one(shell, command):
    said = shell.refusal("kuntur", *command.split(), input="executable = /bin/true\nqueue")
    assert "`kuntur start`" in said and len(said.splitlines()) == 1


def test_a_second_server_on_one_home_is_refused(pool):
    said = pool.refusal("kuntur", "server")
    assert f"process {pool.server.pid}" in said and "`kuntur stop`" in said and len(said.splitlines()) == 1
    assert pool.finished(pool.submit_script("true")) == [COMPLETED]


def test_env_puts_the_commands_on_the_path(shell):
    found = shell.run("sh", "-c", f'eval "$("{BUILD}/bin/kuntur" env)"; command -v condor_q kuntur; command -v kuntur',
                      env={"PATH": "/usr/bin:/bin"}).stdout.splitlines()
    assert (found[0], found[-1]) == (f"{BUILD}/condor/condor_q", f"{BUILD}/bin/kuntur")


def test_every_command_has_help_under_each_of_its_names(shell):
    names = re.findall(r"^  (\w+) ", shell.run("kuntur", "--help").stdout, re.MULTILINE)
    links = sorted(link.name for link in (BUILD / "condor").iterdir())
    assert {link.removeprefix("condor_") for link in links} == set(names) - OWN_COMMANDS
    for command in [["kuntur", name] for name in names] + [[link] for link in links]:
        assert shell.run(*command, "--help").stdout.startswith(f"Usage: {' '.join(command)}")
        assert "-no-such-flag?" in shell.refusal(*command, "-no-such-flag?", input="")


@pytest.mark.parametrize("frame, cause", [
    (b"GET / HTTP/1.1\r\n\r\n", b"limit"),
    (struct.pack(">I3B", 3, 99, 13, 0x80), b"protocol 99"),
    (struct.pack(">I3B", 3, 1, 250, 0x80), b"request 250"),
    (struct.pack(">I3B", 3, 1, 12, 0x80), b"no submission"),
    (struct.pack(">I3B", 3, 1, 30, 0x80), b"Machine"),
])
def test_a_peer_that_talks_nonsense_is_told_so_and_dropped(shell, monkeypatch, frame, cause):
    shell.start_server()
    monkeypatch.chdir(shell.home)
    with socket.socket(socket.AF_UNIX) as peer:
        peer.settimeout(60)
        peer.connect("socket")
        peer.sendall(frame)
        assert cause in peer.makefile("rb").read()
    shell.run("condor_q")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second account")
def test_a_personal_pool_refuses_another_account(shell):
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        shell.env["KUNTUR_HOME"] = public
        shell.start_server()
        os.chmod(f"{public}/socket", 0o777)
        program = shutil.copy(BUILD / "bin/kuntur", public)
        assert "serves only root" in shell.refusal(program, "q", cwd=public, user="nobody",
                                                   env={"KUNTUR_HOME": public, "CONDOR_CONFIG": "ONLY_ENV"})
        shell.run("kuntur", "stop")


def test_the_demo_shows_even_shares(shell):
    shown = shell.run(Path(__file__).parents[2] / "scripts/demo", BUILD).stdout
    assert re.search(r"ann +#{12} +12 +bob +0 +cy +0", shown)
    assert re.search(r"ann +#{4} +4 +bob +#{4} +4 +cy +#{4} +4", shown)
    assert re.findall(r"^\S+ +(\w+) +\d+/\d+ ", shown, re.MULTILINE) == ["ann", "bob", "cy"]
