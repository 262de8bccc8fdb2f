"""Glide-ins on a real Slurm, alone and under real Cromwell."""

import itertools
import json

import pytest

from engines import Cromwell
from pool import AT_GATE, IDLE, RUNNING, wait_for
from remote import free_port
from slurm import Slurm

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def cluster():
    slurm = Slurm()
    try:
        slurm.start()
        yield slurm
    finally:
        slurm.close()


@pytest.fixture
def slurm(cluster, shell):
    shell.env["SLURM_CONF"] = cluster.env["SLURM_CONF"]
    yield cluster
    if shell.server and shell.server.poll() is None:
        shell.run("kuntur", "glidein", "remove", "cpu", check=False)
    cluster.clear()


def start(pool, policy="", most=4, time="1h", idle="2s"):
    """Returns the server's configuration."""
    config = f"SERVER_LISTEN = 127.0.0.1:{free_port()}\n{policy}"
    pool.start_server(config)
    pool.run("kuntur", "glidein", "add", "cpu", "--cpus", 2, "--memory", "4G", "--time", time, "--max", most,
             "--idle", idle, "--", "--partition=batch")
    return config


def report(pool):
    return json.loads(pool.run("kuntur", "glidein", "list", "-json").stdout)[0]


def running(pool, attribute):
    return sorted(pool.lines("condor_q", "-constraint", f"JobStatus == {RUNNING}", "-af", attribute))


def test_dynamic_quotas_bring_glideins_up_and_down(shell, slurm):
    start(shell, "GROUP_NAMES = a, b\nGROUP_QUOTA_DYNAMIC_a = 0.125\nGROUP_QUOTA_DYNAMIC_b = 0.25", most=8)
    clusters = [shell.submit_script(AT_GATE, f"accounting_group = {group}\naccounting_group_user = u", "queue 10")
                for group in "ab"]
    wait_for(lambda: running(shell, "AcctGroup") == list("aabbbb"), "both quotas to fill")
    assert slurm.queue(fields="%T %C %m") == ["RUNNING 2 4G"] * 3
    shell.open_gate()
    for jobs in clusters:
        assert shell.finished(jobs, "ExitCode", "NumJobStarts", count=10) == ["0 1"] * 10
    wait_for(lambda: not slurm.queue(), "Slurm's queue to empty")
    wait_for(lambda: report(shell)["SlurmJobs"] == "", "the server to see that")
    assert "Problem" not in report(shell)


def test_scancel_moves_the_jobs_elsewhere(shell, slurm):
    start(shell)
    clusters = [shell.submit_running(setup=setup) for setup in ("", "trap 'exit 0' TERM", "trap 'exit 7' TERM")]
    first = slurm.queue(fields="%j")
    slurm.run("scancel", *slurm.queue())
    wait_for(lambda: len(shell.read("pids")) == 6, "the jobs to start again")
    assert not {host.split("@")[1] for host in running(shell, "RemoteHost")} & set(first)
    shell.open_gate()
    for job in clusters:
        assert shell.finished(job, "ExitCode") == ["0"]
        assert shell.events(job) == ["submit", "execute", "evict", "execute", "terminate"]


def test_jobs_are_given_back_before_the_time_limit(shell, slurm):
    start(shell, time="1m", most=1)
    job = shell.submit_running()
    first, = slurm.queue()
    wait_for(lambda: shell.events(job)[2:] == ["evict", "execute"], "the job to move", 120)
    assert slurm.queue("--states=all", f"--jobs={first}", fields="%T") == ["COMPLETED"]


def test_a_restart_keeps_the_allocations_and_removal_cancels_them(shell, slurm):
    config = start(shell, idle="1m")
    job = shell.submit_running()
    before = slurm.queue()
    shell.crash_server()
    shell.start_server(config)
    wait_for(lambda: report(shell)["Running"] == 1, "the worker to return")
    assert slurm.queue() == before == [report(shell)["SlurmJobs"]] and len(shell.read("pids")) == 1
    shell.run("kuntur", "glidein", "remove", "cpu")
    wait_for(lambda: not slurm.queue(), "Slurm's queue to empty")
    shell.await_status(job, IDLE)


def test_sbatchs_own_complaint_is_shown(shell, slurm):
    shell.start_server()
    shell.run("kuntur", "glidein", "add", "cpu", "--cpus", 1, "--memory", "1G", "--time", "1h", "--max", 1, "--",
              "-p", "nowhere")
    shell.submit_script("true")
    assert "nvalid partition" in wait_for(lambda: report(shell).get("Problem"), "sbatch to fail")


SCATTERS = """version 1.0
workflow scatters {
  scatter (index in range(8)) { call work as for_ann { input: person = "ann" } }
  scatter (index in range(8)) { call work as for_bob { input: person = "bob" } }
}
task work {
  input { String person }
  command <<<
    echo "~{person} 1" >> WORK/spans
    while [ -e WORK/gate ]; do sleep 0.1; done
    echo "~{person} -1" >> WORK/spans
  >>>
  runtime { person: person }
}
"""


def test_cromwell_keeps_two_people_within_their_caps(shell, slurm):
    cromwell = Cromwell(shell)
    start(shell, 'SUBMITTER_MAX_RUNNING = UserName == "ann" ? 2 : 3', most=8, idle="10s")
    with cromwell.start(*cromwell.command(SCATTERS.replace("WORK", str(shell.work)))) as process:
        wait_for(lambda: len(shell.lines("condor_q", "-af", "ProcId")) == 16 and len(shell.read("spans")) >= 5,
                 "every shard to be queued", 300)
        assert running(shell, "AcctGroupUser") == ["ann"] * 2 + ["bob"] * 3
        assert len(slurm.queue()) == 3
        shell.open_gate()
        assert process.wait(300) == 0
    assert cromwell.metadata()["status"] == "Succeeded"
    for person, cap in (("ann", 2), ("bob", 3)):
        steps = [int(line.split()[1]) for line in shell.read("spans") if line.startswith(person)]
        assert len(steps) == 16 and max(itertools.accumulate(steps)) == cap
    assert len(set(shell.lines("condor_history", "-af", "Owner"))) == 1
    wait_for(lambda: not slurm.queue(), "Slurm's queue to empty")
