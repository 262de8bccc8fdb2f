"""A real Slurm of one node, on loopback, with all its files in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from pool import wait_for
from remote import free_port

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch")


class Slurm:
    def __init__(self):
        if os.geteuid() != 0:
            pytest.skip("a real Slurm needs root")
        if missing := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
            pytest.skip(f"a real Slurm needs {', '.join(missing)}")
        self.folder = Path(tempfile.mkdtemp(prefix="slurm"))  # pytest's own are too long for a socket's name
        self.env = {"PATH": PATH, "SLURM_CONF": str(self.folder / "slurm.conf")}
        self.daemons = []

    def configure(self):
        settings = {
            "ClusterName": "test", "SlurmUser": "root", "MailProg": "/bin/true",
            "SlurmctldHost": "localhost(127.0.0.1)", "SlurmctldPort": free_port(), "SlurmdPort": free_port(),
            "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny", "AuthInfo": f"socket={self.folder}/munge",
            "StateSaveLocation": self.folder / "controller", "SlurmctldPidFile": self.folder / "controller.pid",
            "SlurmdSpoolDir": self.folder / "node", "SlurmdPidFile": self.folder / "node.pid",
            "ProctrackType": "proctrack/linuxproc", "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU_Memory", "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
            "SlurmdParameters": "config_overrides",  # the node claims more than the machine has
            "NodeName": "localhost NodeAddr=127.0.0.1 CPUs=32 RealMemory=64000",
            "PartitionName": "batch Nodes=localhost Default=YES",
        }
        Path(self.env["SLURM_CONF"]).write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        for name in ("controller", "node"):
            (self.folder / name).mkdir()
        (self.folder / "key").touch(0o600)
        (self.folder / "key").write_bytes(os.urandom(128))

    def spawn(self, *command):
        with open(self.folder / f"{command[0]}.log", "w") as log:
            self.daemons.append(subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL, stdout=log,
                                                 stderr=log, start_new_session=True))

    def start(self):
        self.folder.chmod(0o755)
        self.configure()
        self.spawn("munged", "--foreground", "--force", f"--socket={self.folder}/munge",
                   *(f"--{name}-file={self.folder}/{name}" for name in ("key", "pid", "seed")))
        wait_for((self.folder / "munge").exists, "munged to listen")
        self.spawn("slurmctld", "-D")
        self.spawn("slurmd", "-D", "-N", "localhost")
        wait_for(lambda: self.run("sinfo", "--noheader", "--format=%t", check=False) == ["idle"], "Slurm's node", 120)

    def close(self):
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait(60)
        shutil.rmtree(self.folder)

    def run(self, *command, check=True):
        return subprocess.run(command, env=self.env, check=check, capture_output=True, text=True).stdout.splitlines()

    def queue(self, *options, fields="%i"):
        return self.run("squeue", "--noheader", f"--format={fields}", *options)

    def clear(self):
        self.run("scancel", "--partition=batch")
        wait_for(lambda: not self.queue(), "Slurm's queue to empty")
