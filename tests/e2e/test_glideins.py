"""Glide-ins against stand-ins for Slurm's commands. test_glideins_slurm.py has the real ones."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

from mock_slurm import LIVE, MockSlurm
from pool import AT_GATE, IDLE, RUNNING, wait_for
from remote import free_port

SIZE = ("--cpus", 2, "--memory", "1G", "--time", "1h")


@pytest.fixture
def slurm(shell):
    mock = MockSlurm(shell)
    yield mock
    mock.close()


def listen():
    return f"SERVER_LISTEN = 127.0.0.1:{free_port()}\n"


def add(pool, *more, most=3, idle="1m"):
    return pool.run("kuntur", "glidein", "add", "cpu", *SIZE, "--max", most, "--idle", idle, *more)


def report(pool):
    return json.loads(pool.run("kuntur", "glidein", "list", "-json").stdout)[0]


def why(pool, job):
    answer = json.loads(pool.run("kuntur", "why", "-json", job).stdout)[0]
    return f"{answer['Reason']}: {answer['Message']}"


def submit(pool, count=1, commands=""):
    return pool.submit_script(AT_GATE, commands, f"queue {count}")


def pending(slurm, count):
    wait_for(lambda: len(slurm.jobs("PENDING")) == count, f"{count} pending allocations")
    return slurm.jobs("PENDING")


def await_listing(slurm):
    before = len(slurm.calls("squeue"))
    wait_for(lambda: len(slurm.calls("squeue")) > before, "squeue to be run")


def test_bad_definitions_are_refused(shell, slurm):
    shell.start_server()
    whole = (*SIZE, "--max", 1)
    for words, sentence in [(("a;b", *whole), "cannot be a glide-in's name"), (("a", *SIZE), "needs --max"),
                            (whole, "give the glide-in a name"), (("a", *whole, "--time", "10"), "not a duration"),
                            (("a", *whole, "--memory", "lots"), "needs a size"), (("a", *whole, "--cpus", 0), "--cpus"),
                            (("a", *whole, "--", "--array=1-9"), "leave out sbatch's --array")]:
        assert sentence in shell.refusal("kuntur", "glidein", "add", *words)
    assert "no glide-in named" in shell.refusal("kuntur", "glidein", "remove", "cpu")
    assert json.loads(shell.run("kuntur", "glidein", "list", "-json").stdout) == []
    assert not slurm.calls("squeue")
    assert "--mem has no effect" in add(shell, "--", "--mem=9G").stderr
    assert "already" in shell.refusal("kuntur", "glidein", "add", "cpu", *whole)
    assert shell.lines("kuntur", "glidein", "list")[1].split()[:6] == ["cpu", "2", "1G", "1h", "1m", "3"]


def test_only_an_administrator_adds_or_removes(shell, slurm):
    shell.start_server(listen())
    add(shell)
    token = shell.write("token", shell.run("kuntur", "token", "create", "--user", "guest").stdout, 0o600)
    guest = shell.env | {"KUNTUR_TOKEN_FILE": str(token)}
    for words in (("add", "more", *SIZE, "--max", 1), ("remove", "cpu")):
        assert "permission denied" in shell.refusal("kuntur", "glidein", *words, env=guest)
    assert "cpu" in shell.run("kuntur", "glidein", "list", env=guest).stdout


def test_asks_for_what_policy_would_start_and_withdraws_the_rest(shell, slurm):
    quotas = "GROUP_NAMES = lab, rest\nGROUP_QUOTA_DYNAMIC_lab = 0.25\nGROUP_QUOTA_rest = 4\n"
    shell.start_server(quotas)
    add(shell, most=10, idle="1s")
    large = submit(shell, commands="request_cpus = 3")
    long = submit(shell, commands="allowed_execute_duration = 3600")
    many = submit(shell, 50, "accounting_group = lab\naccounting_group_user = ann")
    pending(slurm, 2)
    wait_for(lambda: "2 pending in Slurm, of at most 10. Slurm's reason is Priority" in why(shell, f"{many}.0"), "why")
    assert why(shell, large).startswith("too_large")
    assert why(shell, long).startswith("machines_refuse")
    assert "quotas in the pool add up to 21, but it has 20" in shell.run(
        "kuntur", "check", shell.write("more.conf", "GROUP_NAMES = a\nGROUP_QUOTA_a = 21\n")).stdout
    shell.run("condor_rm", many)
    pending(slurm, 0)
    assert len(slurm.calls("sbatch")) == 2


def test_a_worker_has_the_allocations_size_and_leaves_when_idle(shell, slurm):
    shell.start_server(listen() + "FILESYSTEM_DOMAIN = it's; a $place")
    odd = ["--comment=$(touch x); `y` 'z' \"", "-C", "a b\\", "--qos", ""]
    assert add(shell, "--", *odd, idle="1s").stderr == ""
    cluster = submit(shell, commands="should_transfer_files = YES")
    job, = pending(slurm, 1)
    assert slurm.calls("sbatch")[0][3:8] == odd
    script = slurm.start(job, SLURM_CPUS_ON_NODE="5", SLURM_MEM_PER_NODE="3000")
    shell.await_status(cluster, RUNNING)
    assert shell.lines("condor_status", "-constraint", "PartitionableSlot", "-af", "Machine", "TotalSlotCpus",
                       "TotalMemory", "GlideinName", "FileSystemDomain") == [f"{job['name']} 5 3000 cpu it's; a $place"]

    file, = (shell.root / "node").glob("*/token")
    token = file.read_bytes().strip()
    assert file.stat().st_mode & 0o077 == 0 and token.decode() not in str(slurm.calls("sbatch"))
    worker = Path(f"/proc/{script.pid}/task/{script.pid}/children").read_text().strip()
    assert token not in Path(f"/proc/{worker}/cmdline").read_bytes() + Path(f"/proc/{worker}/environ").read_bytes()

    shell.open_gate()
    assert script.wait(60) == 0
    assert shell.finished(cluster, "ExitCode", "NumJobStarts") == ["0 1"]
    assert not list((shell.root / "node").iterdir())
    slurm.end(job, "COMPLETED")
    wait_for(lambda: report(shell)["SlurmJobs"] == "", "the allocation to end")
    assert "revoked" in shell.refusal("kuntur", "worker", "--join", shell.write("token", token.decode(), 0o600))
    assert "Problem" not in report(shell) and len(slurm.calls("sbatch")) == 1


def test_gpus_are_those_that_slurm_gave(shell, slurm):
    shell.start_server()
    add(shell, "--", "--gres=gpu:2")
    cluster = shell.submit_script('echo "$CUDA_VISIBLE_DEVICES" >> "$WORK/devices"; ' + AT_GATE, "request_gpus = 1",
                                  "queue 2")
    slurm.start(*pending(slurm, 1), SLURM_JOB_GPUS="2,3", CUDA_VISIBLE_DEVICES="2,3")
    wait_for(lambda: sorted(shell.read("devices")) == ["2", "3"], "each job to get one")
    assert why(shell, submit(shell, commands="request_gpus = 3")).startswith("too_large")
    shell.await_status(cluster, RUNNING, RUNNING)


@pytest.mark.parametrize("wish", [
    "request_gpus = 2\ngpus_minimum_memory = 80G\ngpus_minimum_runtime = 12.4\ncuda_version = 12.1",
    "request_gpus = 1\ngpus_minimum_capability = 7\ngpus_maximum_capability = 8.6",
    "request_gpus = 1\nrequire_gpus = Capability > 8\nrequirements = GPUs_GlobalMemoryMb > 9000",
    'request_gpus = 2\nrequire_gpus = DeviceName == "NVIDIA L4"',
    "request_gpus = 1\nrequire_gpus = Capability == 8.6 && GlobalMemoryMb < 50000 && !ECCEnabled",
    "container_image = /cvmfs/a.sif", "universe = docker\ndocker_image = debian",
])
def test_what_only_a_node_could_have_brings_up_a_first_worker(shell, slurm, wish):
    shell.start_server("SINGULARITY = /on/the/nodes")
    add(shell, "--", "--gpus=2")
    cluster = submit(shell, commands=wish)
    slurm.start(*pending(slurm, 1), _CONDOR_DOCKER="", _CONDOR_PODMAN="", _CONDOR_SINGULARITY="")
    wait_for(lambda: why(shell, cluster).startswith(("requirements", "too_large")), "the worker to correct the guess")
    assert len(slurm.calls("sbatch")) == 1


def test_a_runtime_that_is_switched_off_is_not_hoped_for(shell):
    ad = shell.run("kuntur", "glidein", "describe", env=shell.env | {"_CONDOR_DOCKER": "", "_CONDOR_PODMAN": ""}).stdout
    assert "HasSIF = true" in ad and "HasDocker = " not in ad


def test_without_a_port_the_socket_serves(shell, slurm):
    shell.home = shell.root / "o'dd $home"
    shell.env["KUNTUR_HOME"] = str(shell.home)
    shell.start_server()
    assert "SERVER_LISTEN" in add(shell).stderr
    cluster = submit(shell)
    script = slurm.start(*pending(slurm, 1))
    shell.await_status(cluster, RUNNING)
    shell.run("kuntur", "glidein", "remove", "cpu")
    assert not slurm.jobs(*LIVE)
    script.wait(60)
    shell.await_status(cluster, IDLE)
    assert not list((shell.home / "workers").iterdir())


def test_backs_off_when_sbatch_fails(shell, slurm):
    slurm.set_fault("sbatch.fails", "sbatch: error: Invalid account")
    shell.start_server()
    add(shell)
    cluster = submit(shell, 6)
    wait_for(lambda: "Invalid account" in why(shell, f"{cluster}.0"), "why to tell")
    assert "Invalid account" in shell.run("kuntur", "glidein", "list").stdout
    assert report(shell)["Failures"] == len(slurm.calls("sbatch"))
    slurm.mend("sbatch.fails")
    pending(slurm, 3)
    assert "Problem" not in report(shell)


def test_tells_why_a_worker_died_at_once(shell, slurm):
    shell.start_server()
    add(shell)
    cluster = submit(shell)
    job, = pending(slurm, 1)
    assert slurm.start(job, _CONDOR_START="(").wait(60) == 1
    slurm.end(job, "FAILED")
    problem = wait_for(lambda: report(shell).get("Problem"), "a problem")
    assert "ended before its worker joined" in problem and "START" in problem and "SERVER_LISTEN" in problem
    assert problem in why(shell, cluster)


@pytest.mark.parametrize("fault", ["squeue.fails", "squeue.hangs"])
def test_a_broken_squeue_loses_and_doubles_nothing(shell, slurm, fault):
    shell.start_server()
    add(shell)
    submit(shell, 4)
    pending(slurm, 2)
    slurm.set_fault(fault, "slurm_load_jobs error: Unable to contact slurm controller")
    await_listing(slurm)
    if fault == "squeue.fails":
        wait_for(lambda: "Unable to contact" in report(shell).get("Problem", ""), "the list to tell")
    assert report(shell)["SlurmJobs"] == "1 2"
    slurm.mend(fault)
    await_listing(slurm)
    assert len(slurm.calls("sbatch")) == 2


def test_a_restart_finds_an_allocation_whose_id_was_never_stored(shell, slurm):
    config = listen()
    slurm.set_fault("sbatch.hangs")
    shell.start_server(config)
    add(shell)
    cluster = submit(shell)
    job, = pending(slurm, 1)
    shell.crash_server()
    slurm.mend("sbatch.hangs")
    slurm.enqueue(job["name"][:-8] + "stray")
    slurm.enqueue("kuntur-00000000-cpu-00000000")
    shell.start_server(config)
    wait_for(lambda: slurm.jobs("CANCELLED"), "the stray to be cancelled")
    assert [job["id"] for job in slurm.jobs(*LIVE)] == [1, 3] and report(shell)["SlurmJobs"] == "1"
    slurm.start(job)
    shell.await_status(cluster, RUNNING)
    assert len(slurm.calls("sbatch")) == 1


def test_a_removal_is_finished_after_a_restart(shell, slurm):
    shell.start_server()
    add(shell)
    submit(shell)
    pending(slurm, 1)
    slurm.set_fault("scancel.fails", "scancel: error: Unable to contact slurm controller")
    shell.run("kuntur", "glidein", "remove", "cpu")
    shell.crash_server()
    slurm.mend("scancel.fails")
    shell.start_server()
    pending(slurm, 0)


def test_a_job_that_slurm_signals_first_has_not_failed(shell, slurm):
    shell.start_server()
    add(shell)
    cluster = shell.submit_script('echo $$ >> "$WORK/pids"; exec sleep 600')
    script = slurm.start(*pending(slurm, 1))
    shell.await_status(cluster, RUNNING)
    worker = int(Path(f"/proc/{script.pid}/task/{script.pid}/children").read_text())
    pid = int(wait_for(lambda: shell.read("pids"), "the job to run")[0])
    os.kill(worker, signal.SIGSTOP)
    os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not Path(f"/proc/{pid}").exists(), "the keeper to reap the job")
    os.kill(worker, signal.SIGTERM)
    os.kill(worker, signal.SIGCONT)
    shell.await_status(cluster, IDLE)
    wait_for(lambda: shell.events(cluster)[-1] == "evict", "the eviction")


def test_a_job_that_exits_well_on_slurms_signal_has_not_completed(shell, slurm):
    shell.start_server()
    add(shell)
    cluster = shell.submit_script(f'trap "exit 0" TERM; echo $$ >> "$WORK/pids"; {AT_GATE}')
    script = slurm.start(*pending(slurm, 1))
    shell.await_status(cluster, RUNNING)
    worker = int(Path(f"/proc/{script.pid}/task/{script.pid}/children").read_text())
    pid = int(wait_for(lambda: shell.read("pids"), "the job to run")[0])
    os.kill(worker, signal.SIGCONT)
    os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not Path(f"/proc/{pid}").exists(), "the keeper to reap the job")
    os.kill(worker, signal.SIGTERM)
    wait_for(lambda: shell.events(cluster)[2:], "the run to end")
    assert shell.events(cluster)[2] == "evict"


def test_a_jobs_own_failure_is_reported(shell, slurm):
    shell.start_server()
    add(shell)
    cluster = shell.submit_script("kill -TERM $$")
    slurm.start(*pending(slurm, 1))
    assert shell.finished(cluster, "ExitSignal") == ["15"]


def test_the_jobs_of_a_killed_allocation_need_not_wait_for_their_lease(shell, slurm):
    shell.start_server()
    add(shell)
    cluster = submit(shell)
    job, = pending(slurm, 1)
    script = slurm.start(job)
    shell.await_status(cluster, RUNNING)
    os.killpg(script.pid, signal.SIGKILL)
    slurm.end(job, "CANCELLED")
    shell.await_status(cluster, IDLE)


def test_the_jobs_of_an_allocation_that_slurm_has_forgotten_wait_for_their_lease(shell, slurm):
    shell.start_server()
    add(shell)
    cluster = submit(shell)
    job, = pending(slurm, 1)
    script = slurm.start(job)
    shell.await_status(cluster, RUNNING)
    os.killpg(script.pid, signal.SIGKILL)
    (slurm.folder / f"{job['id']}.job").unlink()
    wait_for(lambda: not shell.lines("condor_status", "-af", "Name"), "the worker to be missed")
    polls = len(slurm.calls("squeue"))
    shell.crash_server()
    shell.start_server()
    wait_for(lambda: len(slurm.calls("squeue")) > polls, "the server to ask Slurm")
    wait_for(lambda: not list(shell.home.rglob(f"{job['name']}.log")), "the allocation to be given up")
    assert shell.queued(cluster, "JobStatus") == [RUNNING]


def test_a_worker_gives_its_jobs_back_before_the_end(shell, slurm):
    shell.start_server()
    add(shell)
    outlasts = submit(shell, commands="allowed_job_duration = 600")
    cluster = submit(shell)
    script = slurm.start(*pending(slurm, 1), SLURM_JOB_END_TIME=str(int(time.time()) + 30 + 4))
    assert script.wait(30) == 0
    wait_for(lambda: shell.events(cluster)[-1] == "evict", "the eviction")
    assert shell.events(outlasts) == ["submit"]


def test_a_worker_leaves_if_its_server_never_returns(shell, slurm):
    shell.start_server(listen())
    add(shell, idle="1s")
    submit(shell)
    job, = pending(slurm, 1)
    shell.crash_server()
    assert slurm.start(job).wait(60) == 1
    assert "no server" in (shell.home / "glideins" / f"{job['name']}.log").read_text()
