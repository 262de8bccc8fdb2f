"""A worker on another machine, as near as namespaces come: its own network and no view of the submit folder. The
server is in a network of its own too, and a bridge between the two can be cut without either end being told."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from pool import wait_for
from remote import Site

pytestmark = [pytest.mark.full,
              pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="needs root and iproute2")]


class Network:
    def __init__(self):
        self.holders = {}

    def lay(self):
        for place in ("server", "switch", "worker"):
            self.holders[place] = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec cat"],
                                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            if not self.holders[place].stdout.readline():
                pytest.skip("needs network namespaces")
        self.ip("switch", "link add hub up type bridge")
        for number, place in enumerate(("server", "worker"), 1):
            self.ip("switch", f"link add {place} up master hub type veth peer eth0 netns {self.holders[place].pid}")
            self.ip(place, f"address add 192.0.2.{number}/24 dev eth0")
            self.ip(place, "link set eth0 up")

    def close(self):
        for holder in self.holders.values():
            holder.communicate()

    def enter(self, place):
        return ["nsenter", f"--net=/proc/{self.holders[place].pid}/ns/net"]

    def ip(self, place, words):
        subprocess.run([*self.enter(place), "ip", *words.split()], check=True)

    def cut(self):
        self.ip("switch", "link set worker nomaster")

    def restore(self):
        self.ip("switch", "link set worker master hub")


@pytest.fixture
def network():
    network = Network()
    try:
        network.lay()
        yield network
    finally:
        network.close()


@pytest.fixture
def site(network, shell):
    site = Site(shell, "192.0.2.1", port=9618, prefix=network.enter("server"))
    hide = f'mount -t tmpfs none "{shell.work}" && mount -t tmpfs none "{shell.home}" && exec "$@"'
    site.join(site.token(), prefix=[*network.enter("worker"), "unshare", "--mount", "sh", "-c", hide, "sh"])
    (shell.root / "witness").mkdir()
    return site


def submit_witnessed(pool, lease):
    """A job that runs until `witness/go` exists, and notes there each start and any second live copy."""
    pool.write("in", "carried\n")
    script = f"""W='{pool.root}/witness'
        exec 9>>"$W/lock{lease}"; flock -n 9 || touch "$W/twice"; echo >> "$W/starts{lease}"
        until [ -e "$W/go" ]; do sleep 0.05; done
        cat in; ls "$WORK"; touch "$W/ended{lease}" """
    commands = f"job_lease_duration = {lease}\ntransfer_input_files = in\noutput = out{lease}"
    cluster = pool.submit_script(script, commands)
    wait_for(lambda: "execute" in pool.events(cluster), "the job to run")
    return cluster


def starts(pool, lease):
    assert not (pool.root / "witness/twice").exists()
    return len((pool.root / f"witness/starts{lease}").read_text())


def test_a_job_that_ends_while_the_link_is_cut_runs_once(network, site):
    pool = site.pool
    cluster = submit_witnessed(pool, 600)
    network.cut()
    (pool.root / "witness/go").touch()
    wait_for(lambda: "fallen silent" in site.log("far") and "fallen silent" in site.log("server"), "both to notice")
    assert (pool.root / "witness/ended600").exists() and pool.queued(cluster, "JobStatus") == ["2"]
    network.restore()
    assert pool.finished(cluster, "ExitCode", "NumJobStarts") == ["0 1"]
    assert pool.read("out600") == ["carried"] and starts(pool, 600) == 1


def test_only_the_job_whose_lease_the_cut_outlasts_starts_again(network, site):
    pool = site.pool
    brief, long = submit_witnessed(pool, 4), submit_witnessed(pool, 600)
    network.cut()
    pool.start_worker(config="FILESYSTEM_DOMAIN = third")
    wait_for(lambda: starts(pool, 4) == 2, "the job to move")
    network.restore()
    wait_for(lambda: site.log("server").count("far has joined") == 2, "the worker to come back")
    (pool.root / "witness/go").touch()
    assert pool.finished(brief, "ExitCode", "LastRemoteHost") == ["0 slot1_1@node1"]
    assert pool.finished(long, "ExitCode") == ["0"] and pool.read("out600") == ["carried"]
    assert (starts(pool, 4), starts(pool, 600), pool.events(brief).count("terminate")) == (2, 1, 1)


def test_a_transfer_that_is_cut_halfway_arrives_whole(network, site):
    pool = site.pool
    throttle = "tc qdisc add dev worker root tbf rate 40mbit burst 64k latency 1s"
    subprocess.run([*network.enter("switch"), *throttle.split()], check=True)
    (pool.work / "large").write_bytes(data := os.urandom(16 << 20))
    pool.finished(pool.submit_script("dirname $PWD", "output = scratch"))
    cluster = pool.submit_script("cp large copy", "transfer_input_files = large")
    wait_for(lambda: list(Path(pool.read("scratch")[0]).glob("*/large")), "the transfer to begin")
    network.cut()
    wait_for(lambda: "fallen silent" in site.log("server"), "the server to notice")
    assert "execute" not in pool.events(cluster)
    network.restore()
    assert pool.finished(cluster, "ExitCode", "NumJobStarts") == ["0 1"]
    assert (pool.work / "copy").read_bytes() == data
