"""GPUs, as a mock of NVIDIA's library reports them."""

import secrets
import subprocess
from pathlib import Path

import pytest

from mock_slurm import MockSlurm
from pool import AT_GATE, IDLE, wait_for

TELL = f'echo "$CUDA_VISIBLE_DEVICES" >> "$WORK/told"; {AT_GATE}'


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvml")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "libnvidia-ml.so.1",
                    Path(__file__).with_name("mock_nvml.c")], check=True)
    return folder


@pytest.fixture
def site(shell, library):
    shell.env |= {"LD_LIBRARY_PATH": str(library), "MOCK_SERIAL": secrets.token_hex(3), "MOCK_GPUS": "sl"}
    shell.start_server()
    return shell


def gpu(site, index):
    return f"GPU-{site.env['MOCK_SERIAL']}{index:02x}"


def machine(site, *attributes, name="node1"):
    return site.lines("condor_status", "-constraint", f'Name == "slot1@{name}"', "-af", *attributes)[0]


def told(site, count):
    wait_for(lambda: len(site.read("told")) >= count, f"{count} jobs to run")
    return site.read("told")


def test_the_ad_describes_each_gpu_and_what_they_share(site):
    site.start_worker(config="use feature : GPUs")
    large = "GPUs_" + gpu(site, 1).replace("-", "_")
    assert machine(site, "GPUs", "DetectedGPUs") == f"2 {gpu(site, 0)}, {gpu(site, 1)}"
    assert machine(site, f"{large}.Capability", f"{large}.GlobalMemoryMb", f"{large}.Id") == f"9.0 81920 {gpu(site, 1)}"
    assert machine(site, "size(AvailableGPUs)", "GPUs_DriverVersion", "GPUs_Capability") == "2 12.4 undefined"
    assert "warning" not in (site.root / "node1.log").read_text()


@pytest.mark.parametrize("kinds, visible, config, offered", [
    ("sls", "2,0", "", [0, 2]),
    ("sls", "GPU-{serial}01", "", [1]),
    ("sl", "", "", []),
    ("sl", "NoDevFiles", "", []),
    ("dsl", "0", "", [1]),
    ("fs", "1", "", [1]),
    ("!", None, "", []),
    ("sl", None, "STARTD_DETECT_GPUS =", []),
    ("sl", None, "MACHINE_RESOURCE_GPUs = 0", []),
    ("sl", None, "MACHINE_RESOURCE_GPUs = 1", [0]),
    ("sl", None, "MACHINE_RESOURCE_GPUs = CUDA1, GPU-{serial}01", [1]),
    ("sls", "0,1", "MACHINE_RESOURCE_GPUs = CUDA1, CUDA2", [1]),
    ("sl", None, "MACHINE_RESOURCE_NAMES = Seats\nMACHINE_RESOURCE_Seats = 1", []),
])
def test_which_are_offered(site, kinds, visible, config, offered):
    serial = site.env["MOCK_SERIAL"]
    site.env["MOCK_GPUS"] = kinds
    if visible is not None:
        site.env["CUDA_VISIBLE_DEVICES"] = visible.format(serial=serial)
    site.start_worker(config=config.format(serial=serial))
    names = ",".join(gpu(site, index) for index in offered)
    assert machine(site, "GPUs ?: 0", 'AssignedGPUs ?: ""').strip() == f"{len(offered)} {names}".strip()


def test_a_divided_gpu_is_offered_as_its_parts(site):
    site.env["MOCK_GPUS"] = "m"
    site.start_worker()
    assert machine(site, "GPUs", "GPUs_GlobalMemoryMb", "GPUs_Capability") == "2 10240 9.0"
    site.submit_script(TELL, "request_gpus = 1")
    assert told(site, 1) == [f"MIG-{site.env['MOCK_SERIAL']}10-1111-2222-3333-444444444444"]


@pytest.mark.parametrize("wish, index", [
    ("gpus_minimum_memory = 40G", 1), ("gpus_minimum_capability = 8\ngpus_minimum_runtime = 12.4", 1),
    ("gpus_maximum_capability = 7.5\ncuda_version = 12.1", 0), ('require_gpus = DeviceName == "Mock l"', 1),
    ("require_gpus = Capability > 8\nrequirements = GPUs > 0", 1),
])
def test_a_job_gets_only_a_gpu_that_suits_it(site, wish, index):
    site.start_worker()
    choosy = site.submit_script(TELL, f"request_gpus = 1\n{wish}", "queue 2")
    assert told(site, 1) == [gpu(site, index)]
    site.submit_script(TELL, "request_gpus = 1")
    assert told(site, 2) == [gpu(site, index), gpu(site, 1 - index)]
    assert site.queued(f"{choosy}.1", "JobStatus") == [IDLE]
    site.open_gate()
    assert told(site, 3)[2] == gpu(site, index)


def test_a_job_cannot_name_its_own_gpus_for_nvidias_runtime(site):
    site.start_worker(config="MACHINE_RESOURCE_GPUs = 1")
    site.submit_script('echo "$NVIDIA_VISIBLE_DEVICES" >> "$WORK/told"',
                       "environment = NVIDIA_VISIBLE_DEVICES=all\nrequest_gpus = $(Process)", "queue 2")
    assert sorted(told(site, 2)) == [f"{gpu(site, 0)}-1111-2222-3333-444444444444", "none"]


def test_a_gpu_stays_taken_while_its_machine_drains(site):
    def slots():
        return site.lines("condor_status", "-af", "SlotType", "GPUs", "AssignedGPUs", "size(AvailableGPUs)")

    site.start_worker()
    site.submit_script(TELL, "request_gpus = 1")
    told(site, 1)
    expected = [f"Dynamic 1 {gpu(site, 0)} 1", f"Partitionable 1 {gpu(site, 1)} 1"]
    assert sorted(slots()) == expected
    site.run("kuntur", "off", "-peaceful", "node1")
    assert machine(site, "State") == "Drained" and sorted(slots()) == expected


def test_a_gpu_stays_taken_across_a_restart_and_a_reconfig(site):
    site.start_worker(config="MACHINE_RESOURCE_GPUs = CUDA0")
    site.submit_script(TELL, "request_gpus = 1", "queue 3")
    told(site, 1)
    site.crash_server()
    site.start_server()
    wait_for(lambda: site.lines("condor_status", "-af", "Name"), "the worker to join again")
    site.config("node1", "NUM_CPUS = 4\nMEMORY = 4096\nDISK = 1000000000")
    site.run("condor_reconfig")
    assert told(site, 2) == [gpu(site, 0), gpu(site, 1)]
    assert machine(site, "GPUs", "size(AvailableGPUs)") == "0 0"


def test_two_workers_on_a_host_share_no_gpu(site):
    site.submit_script(AT_GATE, "universe = local")
    wait_for(lambda: "execute" in site.events(1), "the server's own worker to start")
    site.start_worker(config="MACHINE_RESOURCE_GPUs = 1")
    site.start_worker("node2")
    assert [machine(site, "AssignedGPUs", name=name) for name in ("node1", "node2")] == [gpu(site, 0), gpu(site, 1)]
    assert "another worker on this host has it" in (site.root / "node2.log").read_text()


def test_a_glidein_offers_the_gpus_of_its_allocation(shell, library):
    slurm = MockSlurm(shell)
    shell.env["MOCK_SERIAL"] = secrets.token_hex(3)
    shell.start_server()
    shell.run("kuntur", "glidein", "add", "gpu", "--cpus", 2, "--memory", "1G", "--time", "1h", "--max", 1, "--", "-G2")
    shell.submit_script(TELL, "request_gpus = 1\ngpus_minimum_memory = 40G", "queue 2")
    try:
        slurm.start(*wait_for(slurm.jobs, "an allocation"), LD_LIBRARY_PATH=str(library), MOCK_GPUS="lsl",
                    SLURM_JOB_GPUS="1,2", CUDA_VISIBLE_DEVICES="1,2")
        assert told(shell, 1) == [gpu(shell, 2)]
        assert machine(shell, "AssignedGPUs", name=slurm.jobs()[0]["name"]) == gpu(shell, 1)
    finally:
        slurm.close()
