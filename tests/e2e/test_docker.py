"""Jobs under Docker and Podman, whose clients are mocks."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

import mock_engine
from pool import HELD, alive, wait_for

DOCKER = "universe = docker\ndocker_image = debian:12\n"


@pytest.fixture
def site(shell):
    folder = shell.root / "engine"
    folder.mkdir()
    for name in ("docker", "podman"):
        shell.write(name, f'#!/bin/sh\nexec {sys.executable} -S {mock_engine.__file__} "$@"\n', 0o755)
    shell.env["DOCKER_MOCK"] = str(folder)
    shell.engine = mock_engine.Engine(folder)
    shell.start_server()
    yield shell
    shell.engine.close()


def start(site, engine="docker", config=""):
    return site.start_worker(config=f"DOCKER =\nPODMAN =\nSINGULARITY =\n{engine} = {site.work / engine}\n{config}")


def created(site):
    return json.loads((site.engine.folder / "last").read_text())


def containers(site):
    return list(site.engine.folder.glob("*/spec"))


def hold(site, job):
    site.await_status(job, HELD)
    return site.queued(job, "HoldReasonCode", "HoldReason")[0]


@pytest.mark.parametrize("is_down", [False, True])
def test_only_an_engine_that_answers_is_offered(site, is_down):
    if is_down:
        (site.engine.folder / "down").touch()
    start(site)
    claims = site.lines("condor_status", "-af", "HasDocker", "HasContainer", "HasDockerURL", "HasSIF")
    assert claims[0].split() == ["undefined" if is_down else "true"] * 3 + ["undefined"]


@pytest.mark.parametrize("engine, transfers", [("docker", "YES"), ("podman", "NO")])
def test_a_job_has_its_files_words_and_share(site, engine, transfers):
    start(site, engine, "MACHINE_RESOURCE_GPUs = CUDA3")
    site.write("in", "typed\n")
    job = site.submit_script('cat; echo "$1 $DOCKER_MOCK"; echo complaint >&2; touch made; exit 125',
                             f"{DOCKER}arguments = --privileged\nenvironment = \"DOCKER_MOCK='a `b`'\"\ninput = in\n"
                             "output = out\nerror = err\nrequest_memory = 256\nrequest_gpus = 1\n"
                             f"docker_network_type = none\nshould_transfer_files = {transfers}")
    assert site.finished(job, "ExitCode") == ["125"]
    assert (site.read("out"), site.read("err")) == (["typed", "--privileged a `b`"], ["complaint"])
    assert (site.work / "made").exists() and not containers(site)

    spec = created(site)
    assert (spec["image"], spec["memory"], spec["network"]) == ("debian:12", "256m", "none")
    assert spec["user"] == f"{os.getuid()}:{os.getgid()}" and "PATH" not in spec["env"]
    assert f"type=bind,source={spec['workdir']},destination={spec['workdir']}" in spec["mount"]
    assert (spec["gpus"], spec["device"], spec["cpu_shares"]) == {
        "docker": ('"device=3"', [], "100"), "podman": (None, ["nvidia.com/gpu=3"], None)}[engine]


@pytest.mark.parametrize("commands, output", [
    ("", "entry a"),
    ("executable = echo\ntransfer_executable = false", "entry echo a"),
    ("executable = /bin/echo\ndocker_override_entrypoint = true", "a"),
])
def test_an_image_has_its_own_entry_point(site, commands, output):
    start(site)
    site.finished(site.submit(f"container_image = docker://greeter\narguments = a\noutput = out\n{commands}\nqueue"))
    assert site.read("out") == [output]


def test_galaxy_runs_a_tool_in_a_container_and_follows_it_by_its_log(site):
    start(site)
    tool = site.write("galaxy_1.sh", "#!/bin/sh\necho counted\n", 0o755)
    said = site.run("condor_submit", site.write("galaxy_1.condor.desc", f"""
        {DOCKER}getenv = true
        notification = NEVER
        docker_enabled = true
        executable = {tool}
        output = {site.work}/galaxy_1.o
        error = {site.work}/galaxy_1.e
        log = {site.work}/galaxy_1.condor.log
        queue""")).stdout
    assert "submitted to cluster 1." in said
    wait_for(lambda: "005 (001." in "".join(site.read("galaxy_1.condor.log")), "the tool to end")
    assert "001 (001." in "".join(site.read("galaxy_1.condor.log"))
    assert (site.read("galaxy_1.o"), created(site)["image"]) == (["counted"], "debian:12")


def test_a_signal_is_reported_as_one(site):
    start(site)
    assert site.finished(site.submit_script("kill -USR1 $$", DOCKER), "ExitBySignal", "ExitSignal") == ["true 10"]


@pytest.mark.parametrize("commands, code, cause", [
    ("docker_image = missing", "35", "pull access denied for missing"),
    ("docker_image = glutton", "34", "gone over its memory limit"),
    ("docker_image = --privileged", "6", "is not the name of an image"),
    (f"{DOCKER}docker_network_type = container:other", "6", "DOCKER_NETWORKS"),
    (f"{DOCKER}container_target_dir = srv", "6", "not an absolute path"),
])
def test_a_failure_holds_the_job(site, commands, code, cause):
    start(site)
    reason = hold(site, site.submit_script("kill -KILL $$", commands))
    assert reason.split()[0] == code and cause in reason
    assert not containers(site)


def test_suspension_and_the_jobs_signal_reach_the_container(site):
    start(site)
    job = site.submit_running(f"{DOCKER}kill_sig = SIGUSR2", "trap 'touch warned; exit' USR2")
    status = Path(f"/proc/{site.read('pids')[0]}/stat")
    site.run("condor_suspend", job)
    wait_for(lambda: status.read_text().rpartition(")")[2].split()[0] == "T", "the container to pause")
    site.run("condor_rm", job)
    site.finished(job)
    assert (site.work / "warned").exists() and not containers(site)


@pytest.mark.parametrize("cause", ["removal", "eviction", "lease", "worker", "keeper"])
def test_the_container_does_not_outlive_the_run(site, cause):
    worker = start(site)
    lease = "job_lease_duration = 3" if cause == "lease" else ""
    job = site.submit_running(f"{DOCKER}job_max_vacate_time = 0\n{lease}", "trap '' TERM")
    pid, container = site.read("pids")[0], containers(site)[0]
    keeper = int(Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text())
    {"removal": lambda: site.run("condor_rm", job),
     "eviction": lambda: site.run("condor_vacate_job", "-fast", job),
     "lease": site.crash_server,
     "worker": lambda: (worker.kill(), worker.wait()),
     "keeper": lambda: os.kill(keeper, signal.SIGKILL)}[cause]()
    wait_for(lambda: not alive(pid) and not container.exists(), "the container to go", 20)
