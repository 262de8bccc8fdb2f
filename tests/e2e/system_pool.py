"""A throwaway system pool, shared by accounts that every Debian machine has."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from pool import BUILD, Pool

SERVICE, ANN, BOB, ADMIN = "daemon", "games", "nobody", "news"
SETTINGS = f"SERVICE_ACCOUNT = {SERVICE}\nQUEUE_SUPER_USERS = {ADMIN}\n"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="a system pool needs root")


class User(Pool):
    """The pool as one account sees it, from a folder that no other can enter."""

    def __init__(self, system, name):
        account = pwd.getpwnam(name)
        (system.root / name).mkdir()
        super().__init__(system.root / name)
        self.name, self.uid, self.gid = name, account.pw_uid, account.pw_gid
        self.home = system.home
        self.env = system.env | {"HOME": str(self.root)}
        self.work.chmod(0o700)
        os.chown(self.work, self.uid, self.gid)

    def run(self, *command, **options):
        return super().run(*command, user=self.uid, group=self.gid, extra_groups=[], **options)

    def write(self, name, text, mode=0o644):
        path = super().write(name, text, mode)
        shutil.chown(path, self.root.name)
        return path

    def hold_reason(self, job):
        self.await_status(job, "5")
        return self.queued(job, "HoldReason")[0]


class SystemPool(Pool):
    """Its own commands are root's. pytest's folders, and perhaps the build's, are closed to other accounts."""

    def __init__(self):
        super().__init__(Path(tempfile.mkdtemp(prefix="kuntur-test-", dir="/tmp")))
        self.root.chmod(0o755)
        tools = self.root / "bin"
        tools.mkdir()
        shutil.copy(BUILD / "bin/kuntur", tools)
        for link in (BUILD / "condor").iterdir():
            (tools / link.name).symlink_to("kuntur")
        self.env["PATH"] = f"{tools}:/usr/bin:/bin"
        self.ann, self.bob, self.admin = (User(self, name) for name in (ANN, BOB, ADMIN))

    def close(self):
        for user in self.ann, self.bob, self.admin:
            (user.work / "gate").unlink(missing_ok=True)
        try:
            super().close()
        finally:
            shutil.rmtree(self.root, ignore_errors=True)

    def spawn(self, name, config, *command):
        if command[-1] == "server":
            return super().spawn(name, SETTINGS + config, *command, "--system")
        return super().spawn(name, config, *command)

    def children(self, parent, name):
        """The pids of a process's children of that name."""
        pids = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        return [int(pid) for pid in pids if status_of(pid).get("Name") == name]

    def stewards(self, user):
        (spawner,) = self.children(self.server.pid, "kuntur-spawner")
        return [pid for pid in self.children(spawner, "kuntur-steward")
                if status_of(pid).get("Uid") == "\t".join([str(user.uid)] * 4)]


def status_of(pid):
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
