"""Has a pool's daemons die at a chosen fault point. tests/crashes/fault_points.c has the points."""

import itertools
import mmap
import re
import signal
import struct
from pathlib import Path

from pool import BUILD, wait_for

FAULTY = BUILD / "tests/faulty/kuntur"
SOURCE = Path(__file__).parents[1] / "crashes/fault_points.c"
POINTS = sorted(set(re.findall(r'"((?:server|worker) [a-z ]+)"', SOURCE.read_text())))
LAYOUT = struct.Struct("q64s256s")
COUNTDOWN = struct.Struct("q")


class Fuse:
    """Make it before the pool's daemons start."""

    def __init__(self, pool, config=""):
        self.pool, self.config = pool, config
        path = pool.root / "fuse"
        path.write_bytes(bytes(LAYOUT.size))
        path.chmod(0o666)
        with open(path, "r+b") as file:
            self.memory = mmap.mmap(file.fileno(), 0)
        pool.env |= {"KUNTUR_FUSE": str(path), "PATH": f"{FAULTY.parent}:{pool.env['PATH']}"}

    def light(self, point, count):
        """The daemon that reaches a point whose name starts so, for the `count`th time from now, is killed there."""
        self.memory[:] = LAYOUT.pack(0, point.encode(), b"")
        self.memory[:COUNTDOWN.size] = COUNTDOWN.pack(count)

    def blown_at(self):
        return LAYOUT.unpack(self.memory)[2].rstrip(b"\0").decode()

    def snuff(self):
        """Returns where it blew, or an empty text if it did not."""
        self.memory[:COUNTDOWN.size] = COUNTDOWN.pack(0)
        return self.blown_at()

    def revive(self):
        """Starts each daemon that is not running, without a request, which would pass points of its own."""
        pool = self.pool
        for name, process in [("server", pool.server), *pool.workers.items()]:
            if process and process.poll() is None:
                continue
            assert not process or process.returncode in (0, -signal.SIGKILL, -signal.SIGTERM), f"{name} failed"
            if name == "server":
                pool.server = pool.spawn(name, self.config, "kuntur", "server")
            else:
                pool.workers[name] = pool.spawn(name, "NUM_CPUS = 2\nMEMORY = 4096\nDISK = 1000000000",
                                                "kuntur", "worker", "--name", name)

    def outlast(self, condition, what):
        wait_for(lambda: self.revive() or condition(), what)

    def finish(self):
        """Takes the server through its remaining points by stopping it, and starts another. Returns as snuff does."""
        self.pool.server.terminate()
        self.pool.server.wait(60)
        point = self.snuff()
        self.outlast(lambda: self.pool.run("condor_q", check=False).returncode == 0, "the server to answer")
        return point


def walk(trial, counts=None):
    """Calls the trial with each count, by default 1, 2..., until its fuse outlasts it. Returns where it blew."""
    points = []
    for count in counts or itertools.count(1):
        print(f"Point {count}")
        if not (point := trial(count)):
            break
        points.append(point)
    return points
