"""A throwaway machine: namespaces of its own, with no network, and a root that is in memory and ends with them."""

import copy
import os
import pwd
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from pool import Pool, wait_for

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
USER = pwd.getpwnam("games")

# Each of these fills the folder `root`. The kernel's own settings are read-only, so the guest changes nothing outside.
LIKE_THIS_MACHINE = """
mkdir upper scratch
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=scratch root
mount -t tmpfs tmpfs root/tmp
rm -rf root/etc/kuntur root/var/lib/kuntur root/usr/local/bin/kuntur root/etc/dpkg/dpkg.cfg.d/*
rm -f root/var/lib/man-db/auto-update  # or each run of dpkg would index every man page
"""

# No service of this machine's starts in it.
WITH_SYSTEMD = LIKE_THIS_MACHINE + """
rm -rf root/etc/systemd/system/* root/lib/systemd/system/*.wants root/lib/systemd/system-generators root/etc/fstab
rm -f root/usr/sbin/policy-rc.d
printf '[Unit]\\nWants=systemd-journald.service multi-user.target\\n' > root/etc/systemd/system/default.target
"""

BARE = f"""
mount -t tmpfs -o mode=755 tmpfs root
mkdir -p root/bin root/etc root/lib64 root/lib/x86_64-linux-gnu root/usr/bin
mkdir -m 1777 root/tmp
cp /bin/busybox root/bin && chroot root /bin/busybox --install -s /bin
grep -E '^(root|{USER.pw_name}):' /etc/passwd > root/etc/passwd
cd "$GLIBC"
cp -L ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 libnss_files.so.2 "$OLDPWD/root/lib64"
cd "$OLDPWD"
ln root/lib64/* root/lib/x86_64-linux-gnu
"""

ENTER = """
mkdir -p root/proc root/sys root/dev root/run "root$SHARED"
mount --bind "$SHARED" "root$SHARED"
mount -t proc proc root/proc
mount --bind -o ro root/proc/sys root/proc/sys
mount -t sysfs -o ro sysfs root/sys
[ -z "$CGROUP" ] || mount -t cgroup2 cgroup2 root/sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs root/run
mount -t tmpfs -o mode=755 tmpfs root/dev
cp -a /dev/null /dev/zero /dev/random /dev/urandom root/dev
ln -s /proc/self/fd root/dev/fd
ip link set lo up
cd root && mkdir outside && pivot_root . outside && hash -r && umount -l /outside && cd /
touch /run/entered
"""

REAPER = "sh -c 'sleep 86400 & while wait; do :; done'"
SYSTEMD = "setpriv --bounding-set=-sys_time,-sys_module,-sys_boot env container=test /lib/systemd/systemd"


def make_cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    hierarchy = next((words[1] for words in mounts if words[2] == "cgroup2"), None)
    if not hierarchy or not os.access(hierarchy, os.W_OK):
        pytest.skip("systemd needs a writable cgroup v2")
    return tempfile.mkdtemp(prefix="kuntur-test-", dir=hierarchy)


class Guest(Pool):
    """Its commands are an ordinary account's, and those of `admin` are root's. Both sides see `work`."""

    def __init__(self, filling, **variables):
        if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "--pid", "--net", "true"]).returncode:
            pytest.skip("a throwaway root needs root and namespaces")
        self.cgroup = make_cgroup() if filling is WITH_SYSTEMD else ""
        super().__init__(Path(tempfile.mkdtemp(prefix="kuntur-test-", dir="/tmp")))
        os.chown(self.work, USER.pw_uid, USER.pw_gid)
        self.env = {"PATH": PATH, "HOME": str(self.work)}
        self.account = USER
        self.boot(filling, variables)
        self.admin = copy.copy(self)
        self.admin.account, self.admin.env = pwd.getpwuid(0), {"PATH": PATH, "HOME": "/root"}

    def boot(self, filling, variables):
        (self.root / "memory").mkdir()
        script = f"mount -t tmpfs tmpfs memory; cd memory; mkdir root\n{filling}{ENTER}"
        script += f"exec {SYSTEMD if self.cgroup else REAPER}"
        outside = '[ -z "$CGROUP" ] || echo $$ > "$CGROUP/cgroup.procs"; exec unshare -mpnuiC --kill-child sh -ec "$0"'
        self.holder = subprocess.Popen(["sh", "-ec", outside, script], cwd=self.root, stdin=subprocess.DEVNULL,
                                       env={"PATH": PATH, "SHARED": self.work, "CGROUP": self.cgroup} | variables,
                                       start_new_session=True, umask=0o022)
        children = Path(f"/proc/{self.holder.pid}/task/{self.holder.pid}/children")
        self.init = int(wait_for(children.read_text, "the guest's first process"))
        awaited = self.path("/run/systemd/private" if self.cgroup else "/run/entered")
        wait_for(lambda: self.holder.poll() is not None or (self.path("/run/entered").exists() and awaited.exists()),
                 "the guest to boot")
        assert self.holder.poll() is None

    def close(self):
        os.kill(self.init, signal.SIGKILL)
        self.holder.wait()
        for folder, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(folder)
        shutil.rmtree(self.root)

    def path(self, inside):
        return Path(f"/proc/{self.init}/root{inside}")

    def run(self, *command, **options):
        enter = ["nsenter", "--all", f"--target={self.init}", f"--wdns={self.work}", f"--setuid={self.account.pw_uid}",
                 f"--setgid={self.account.pw_gid}"]
        return super().run(*enter, *command, **options)

    def detach(self, *command):
        """Leaves a command running until the guest ends, with its output in `detached.log`."""
        self.run("sh", "-c", f"{shlex.join(map(str, command))} >> detached.log 2>&1 &")
