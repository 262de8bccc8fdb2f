"""Throwaway pools of one machine, of Kuntur and of HTCondor, that answer to the same commands."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SLOTS = 16
MACHINE = {"NUM_CPUS": SLOTS, "MEMORY": SLOTS * 1024}
TRUE = str(shutil.which("true"))
SMALL = "should_transfer_files = no\nrequest_memory = 128\nrequest_disk = 1024\n"


def seconds(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


@dataclass
class Pool:
    folder: Path
    env: dict[str, str]
    uid: int | None = None

    def run(self, *command: str, stdin: str = "") -> str:
        return subprocess.check_output(command, input=stdin, cwd=self.folder, env=self.env, user=self.uid, text=True,
                                       stderr=subprocess.STDOUT)

    def rate_after(self, begin: Callable[[], object], count: int) -> float:
        """Jobs per second, from `begin` until condor_wait has seen the last of the `count` jobs in rate.log end."""
        rate = count / seconds(lambda: (begin(), self.run("condor_wait", "rate.log")))
        if (self.folder / "rate.log").read_text().count("(return value 0)") != count:
            raise RuntimeError("not every job ran to its end")
        return rate


def write_config(folder: Path, settings: dict[str, object]) -> str:
    path = folder / "config"
    path.write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
    return str(path)


@contextmanager
def kuntur_pool(build: Path, policy: Mapping[str, object] | None = None) -> Iterator[Pool]:
    with tempfile.TemporaryDirectory() as name:
        pool = Pool(Path(name), {"PATH": f"{build}/bin:{build}/condor", "KUNTUR_HOME": f"{name}/home",
                                 "KUNTUR_CONFIG": write_config(Path(name), {**MACHINE, **(policy or {})})})
        pool.run("kuntur", "start")
        try:
            yield pool
        finally:
            pool.run("kuntur", "stop")


def find_htcondor() -> Path | None:
    prefix = Path(os.environ.get("HTCONDOR_PREFIX") or "/")
    return prefix if (prefix / "usr/sbin/condor_master").exists() else None


def htcondor_settings(prefix: Path, folder: Path) -> dict[str, object]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    places = {"RELEASE_DIR": prefix / "usr", "LIBEXEC": prefix / "usr/libexec/condor", "LOCAL_DIR": folder,
              "EXECUTE": folder / "execute",
              **dict.fromkeys(["LOG", "SPOOL", "LOCK", "RUN"], folder)}
    loopback_only = {"CONDOR_HOST": "127.0.0.1", "COLLECTOR_HOST": f"127.0.0.1:{port}", "NO_DNS": True,
                     "NETWORK_INTERFACE": "127.0.0.1", "BIND_ALL_INTERFACES": False, "ENABLE_IPV6": False,
                     "USE_SHARED_PORT": False,
                     **dict.fromkeys(["DEFAULT_DOMAIN_NAME", "UID_DOMAIN", "FILESYSTEM_DOMAIN"], "bench")}
    trust = {"SEC_DEFAULT_AUTHENTICATION_METHODS": "FS", "TRUST_UID_DOMAIN": True,
             **{f"ALLOW_{level}": "*" for level in ("READ", "WRITE", "DAEMON", "NEGOTIATOR", "ADMINISTRATOR")}}
    # By default a job waits up to a minute for its match, which would flatter Kuntur.
    quick = {**dict.fromkeys(["NEGOTIATOR_INTERVAL", "SCHEDD_INTERVAL", "UPDATE_INTERVAL"], 2),
             **dict.fromkeys(["NEGOTIATOR_CYCLE_DELAY", "NEGOTIATOR_MIN_INTERVAL", "SCHEDD_MIN_INTERVAL"], 1)}
    bare = {"RUNBENCHMARKS": "false",
            **dict.fromkeys(["SINGULARITY", "DOCKER", "STARTD_DETECT_GPUS", "BASE_CGROUP"], "")}
    return {"DAEMON_LIST": "MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD", **places, **loopback_only, **trust, **quick,
            **bare, **MACHINE}


def await_machine(pool: Pool) -> None:
    for _ in range(300):
        try:
            if pool.run("condor_status", "-af", "Name") and pool.run("condor_status", "-schedd", "-af", "Name"):
                return
        except subprocess.CalledProcessError:
            pass  # the collector is not up yet
        time.sleep(0.2)
    raise RuntimeError("HTCondor did not come up within a minute")


@contextmanager
def htcondor_pool(prefix: Path) -> Iterator[Pool]:
    uid = pwd.getpwnam("daemon").pw_uid if os.geteuid() == 0 else None  # HTCondor refuses root's jobs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "execute").mkdir()
        for path in (folder, folder / "execute"):
            os.chown(path, uid or -1, -1)
        pool = Pool(folder, {"PATH": f"{prefix}/usr/bin:{prefix}/usr/sbin",
                             "CONDOR_CONFIG": write_config(folder, htcondor_settings(prefix, folder))}, uid)
        group = pwd.getpwuid(uid).pw_gid if uid else None  # in root's, it starts no job of the scheduler universe
        with subprocess.Popen(["condor_master", "-f"], cwd=folder, env=pool.env, user=uid, group=group) as master:
            try:
                await_machine(pool)
                yield pool
            finally:
                master.send_signal(signal.SIGQUIT)
