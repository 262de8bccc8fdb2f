"""Runs a real pool under load while its server and workers are killed, frozen and restarted at random, then audits it.

The seed fixes the jobs and each process's faults, but not how they interleave."""

import argparse
import itertools
import os
import random
import shutil
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from audit import ANCHOR, Reading, audit, audit_anchor
from load import BACKLOG, LEASE, STEADY, Load
from pool import Pool, wait_for
from remote import free_port

PAST_THE_LEASE = LEASE + 3
CORES = 8
HOST = "127.0.0.77"  # no connection comes from here, so none takes the port while the server is down
FAR = "far"  # joins over TLS
WORKERS = [STEADY, "shaky1", "shaky2", FAR]
FAULTS = {
    "server": {"kill": 12, "stop": 2, "freeze": 4},
    "worker": {"kill": 10, "stop": 2, "freeze": 4, "kill the keeper of": 2, "kill, with its keeper,": 2},
}
FAULTS_PER_SECOND = {"server": 1, "worker": 1}


def keeper_of(worker):
    for child in Path(f"/proc/{worker.pid}/task/{worker.pid}/children").read_text().split():
        try:
            if "(job-keeper) Z" not in (stat := Path(f"/proc/{child}/stat").read_text()) and "(job-keeper)" in stat:
                return int(child)
        except OSError:
            continue
    return None


class Chaos:
    def __init__(self, root, seed, jobs, kills):
        self.pool = Pool(root)
        self.load = Load(self.pool, seed)
        self.seed, self.jobs, self.kills = seed, jobs, kills
        self.address = f"{HOST}:{free_port(HOST)}"
        self.faults = Counter()
        self.calm = threading.Event()

    def start(self, name):
        pool = self.pool
        if name == "server":
            pool.server = pool.spawn(name, f"SERVER_LISTEN = {self.address}", "kuntur", "server")
            return pool.server
        config = f"NUM_CPUS = {CORES}\nMEMORY = 4096\nDISK = 1000000000"
        if name != FAR:
            return pool.spawn(name, config, "kuntur", "worker", "--name", name)
        return pool.spawn(name, config, "env", "-u", "KUNTUR_HOME", "HOME=/nonexistent", f"TMPDIR={pool.root / FAR}",
                          "kuntur", "worker", "--name", name, "--join", pool.root / FAR / "token")

    def prepare(self):
        """Starts the server, the steady worker, and there a job that runs through all that follows."""
        pool = self.pool
        self.start("server")
        self.load.backlog()
        (pool.root / FAR).mkdir()
        (pool.root / FAR / "token").write_text(pool.run("kuntur", "token", "create", "--worker").stdout)
        self.start(STEADY)
        anchor = pool.submit(f"""executable = /bin/sh
                                 arguments = "-c 'while [ -e gate ]; do sleep 0.5; done'"
                                 should_transfer_files = NO
                                 accounting_group_user = {ANCHOR}
                                 queue""")
        wait_for(lambda: pool.queued(anchor, "NumJobStarts") == ["1"], "the anchor to run")

    def killed(self):
        return sum(count for fault, count in self.faults.items() if fault.startswith("kill"))

    def work(self):
        while not self.calm.is_set() and (self.load.acknowledged < self.jobs or self.killed() < self.kills):
            wait_for(lambda: self.calm.is_set() or self.load.backlog() < BACKLOG, "the queue to shrink", 300)
            self.load.step()

    def strike(self, name, process, fault, absence):
        """Does one thing to a daemon, and returns the daemon that stands in its place."""
        if fault == "freeze":
            process.send_signal(signal.SIGSTOP)
            self.calm.wait(absence)
            process.send_signal(signal.SIGCONT)
            return process
        if "keeper" in fault:
            keeper = wait_for(lambda: keeper_of(process), "a keeper")
            if fault == "kill the keeper of":
                os.kill(keeper, signal.SIGKILL)
                wait_for(lambda: keeper_of(process) not in (None, keeper), "another keeper")
                return process
            process.send_signal(signal.SIGSTOP)
            os.kill(keeper, signal.SIGKILL)
            absence = 0  # only the next worker can kill what has detached, and the lease does not wait for it
        process.send_signal(signal.SIGTERM if fault == "stop" else signal.SIGKILL)
        assert process.wait(60) in (0, -signal.SIGKILL, -signal.SIGTERM), f"{name} did not stop cleanly"
        self.calm.wait(absence)
        process = self.start(name)
        if "keeper" in fault:
            wait_for(lambda: keeper_of(process), "the worker to clear up")
        return process

    def torment(self, name):
        chance = random.Random(f"{self.seed} {name}")
        role, process = ("server", self.pool.server) if name == "server" else ("worker", self.start(name))
        while not self.calm.wait(chance.expovariate(FAULTS_PER_SECOND[role])):
            assert process.poll() is None, f"{name} ended by itself with status {process.returncode}"
            fault, = chance.choices(list(FAULTS[role]), FAULTS[role].values())
            absence = PAST_THE_LEASE if chance.random() < 0.03 else chance.uniform(0, 0.3)
            process = self.strike(name, process, fault, absence)
            self.faults[f"{fault} a {role}"] += 1

    def until_calm(self, task, *arguments):
        try:
            task(*arguments)
        finally:
            self.calm.set()

    def drain(self):
        self.load.release()
        self.pool.open_gate()
        wait_for(lambda: self.load.backlog() == 0, "the queue to empty", 300)

    def run(self):
        began = time.monotonic()
        self.prepare()
        first = Reading.take(self.pool)
        with ThreadPoolExecutor(len(WORKERS) + 1) as threads:
            tasks = [threads.submit(self.until_calm, self.torment, name) for name in ["server"] + WORKERS[1:]]
            for task in tasks + [threads.submit(self.until_calm, self.work)]:
                task.result()
        self.load.backlog()
        last = Reading.take(self.pool)
        self.drain()
        seconds = time.monotonic() - began
        findings = itertools.chain(audit_anchor(first, last),
                                   audit(self.pool, self.load.batches, seconds * CORES * len(WORKERS)))
        assert not (findings := list(itertools.islice(findings, 20))), "\n".join(findings)
        faults = ", ".join(f"{fault}: {count}" for fault, count in sorted(self.faults.items()))
        return (f"{self.load.acknowledged} acknowledged jobs and {self.killed()} kills in {seconds:.0f} s, "
                f"and all is in order ({faults})")


def run_chaos(root, seed, jobs, kills):
    chaos = Chaos(root, seed, jobs, kills)
    try:
        return chaos.run()
    except BaseException:
        print(f"The pool is kept in {root}. To try again: make chaos SEED={seed} JOBS={jobs} KILLS={kills}")
        raise
    finally:
        chaos.pool.close(show_logs=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--jobs", type=int, default=100000, help="go on until this many are acknowledged")
    parser.add_argument("--kills", type=int, default=500, help="and until this many processes have been killed")
    options = parser.parse_args()
    root = Path(tempfile.mkdtemp(prefix="kuntur-chaos-"))
    print(f"Seed {options.seed}", flush=True)
    print(run_chaos(root, options.seed, options.jobs, options.kills))
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
