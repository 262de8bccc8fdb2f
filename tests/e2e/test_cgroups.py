"""Jobs in cgroups, below one that the test makes for itself and delegates to the worker."""

import os
import signal
from pathlib import Path

import pytest

from pool import HELD, alive, wait_for
from system_pool import SystemPool, needs_root


def own_cgroup():
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if " cgroup2 " in line]
    paths = [line[3:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line.startswith("0::")]
    return Path(mounts[0] + paths[0]) if mounts and paths else Path("/nonexistent")


@pytest.fixture
def cgroup(tmp_path):
    path = own_cgroup() / f"kuntur-test-{os.getpid()}-{tmp_path.name}"
    try:
        path.mkdir()
    except OSError:
        pytest.skip("needs to create a cgroup v2")
    yield path
    wait_for(lambda: "populated 0" in (path / "cgroup.events").read_text(), "the cgroup to empty")
    for folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(folder)


@pytest.fixture
def site(cgroup, shell):
    shell.cgroup = cgroup
    os.setxattr(cgroup, "user.delegate", b"1")
    shell.start_server()
    return shell


def start(site, config=""):
    worker = site.spawn("node1", f"NUM_CPUS = 4\nMEMORY = 4096\n{config}", "sh", "-c",
                        'echo $$ > "$0/cgroup.procs" && exec kuntur worker --name node1', site.cgroup)
    wait_for(lambda: site.lines("condor_status", "-af", "Machine"), "the worker to join")
    return worker


def jobs_cgroups(site):
    return list(site.cgroup.glob("*/dir_*"))


def test_status_names_the_subreaper_only_under_its_own_name(shell):
    shell.start_server()
    shell.start_worker(config="BASE_CGROUP =")
    assert shell.lines("kuntur", "status")[-1] == "Containment: subreaper on 1 machine"
    assert "Containment" not in shell.run("condor_status").stdout


def test_a_cgroup_that_is_not_delegated_is_left_alone(site):
    os.removexattr(site.cgroup, "user.delegate")
    start(site)
    site.submit_running()
    assert site.lines("condor_status", "-af", "Containment")[0] == "subreaper"
    assert not [path for path in site.cgroup.iterdir() if path.is_dir()]


def test_a_job_is_frozen_and_killed_in_its_cgroup(site):
    worker = start(site)
    assert site.lines("kuntur", "status")[-1].startswith("Containment: cgroup (")
    job = site.submit_running(setup="setsid sleep 600 & echo $! > child")
    [cgroup] = jobs_cgroups(site)
    assert {*site.read("pids"), *site.read("child")} <= set((cgroup / "cgroup.procs").read_text().split())
    site.run("condor_suspend", job)
    wait_for(lambda: "frozen 1" in (cgroup / "cgroup.events").read_text(), "the job to freeze")
    site.run("condor_rm", job)
    site.finished(job)
    assert not alive(site.read("child")[0]) and not cgroup.exists()
    worker.terminate()
    worker.wait()
    assert not list(site.cgroup.glob("kuntur-*"))


def test_a_child_that_nobody_waits_for_is_counted(site):
    start(site)
    site.write("job", "#!/usr/bin/python3\nimport os, signal, time\nsignal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
                      "if os.fork() == 0:\n    while time.process_time() < 0.5: pass\n    os._exit(0)\n"
                      "try: os.wait()\nexcept ChildProcessError: pass\n", 0o755)
    assert float(site.finished(site.submit("executable = job\nqueue"), "RemoteUserCpu + RemoteSysCpu")[0]) > 0


def test_what_a_crashed_worker_left_is_killed_before_the_next_joins(site):
    worker = start(site)
    site.submit_running(setup="setsid sleep 600 & echo $! >> child")
    keeper = int(Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text())
    worker.send_signal(signal.SIGSTOP)
    os.kill(keeper, signal.SIGKILL)
    worker.kill()
    worker.wait()
    wait_for(lambda: not site.lines("condor_status", "-af", "Machine"), "the server to miss the worker")
    assert alive(site.read("child")[0])
    start(site)
    assert not alive(site.read("child")[0])


def test_a_job_over_its_memory_is_held(site):
    if "memory" not in (site.cgroup / "cgroup.controllers").read_text():
        pytest.skip("needs the memory controller of cgroup v2")
    start(site)
    job = site.submit_script("dd if=/dev/zero bs=300M count=1 | sleep 600", "request_memory = 128")
    site.await_status(job, HELD)
    assert site.queued(job, "HoldReasonCode", "HoldReasonSubCode") == ["34 102"]


@needs_root
def test_a_root_workers_job_cannot_leave_its_cgroup(cgroup):
    system = SystemPool()
    try:
        system.cgroup = cgroup
        os.setxattr(cgroup, "user.delegate", b"1")
        system.start_server()
        start(system)
        job = system.ann.submit_running(setup=f"echo $$ > {cgroup}/cgroup.procs; setsid sleep 600 & echo $! > child")
        [own] = jobs_cgroups(system)
        assert {*system.ann.read("pids"), *system.ann.read("child")} <= set((own / "cgroup.procs").read_text().split())
        system.ann.run("condor_rm", job)
        system.ann.finished(job)
        assert not alive(system.ann.read("child")[0]) and not own.exists()
    finally:
        system.close()
