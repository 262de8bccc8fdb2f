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

from audit import Batch, audit
from pool import BUILD, Pool, wait_for

LEASE = 3
PAST_THE_LEASE = LEASE + 3
CORES = 8
BACKLOG = 400
USERS = ["ann", "bob", "cy"]
STEADY = "steady"  # a worker that is left alone, so that its jobs must run exactly once
WORKERS = [STEADY, "shaky1", "shaky2", "shaky3"]


def keeper_of(worker):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if stat.read_text().rpartition(")")[2].split()[1] == str(worker.pid):
                return int(stat.parent.name)
        except OSError:
            continue
    return None


class Chaos:
    def __init__(self, root, seed, jobs, kills):
        self.pool = Pool(root)
        self.seed, self.jobs, self.kills = seed, jobs, kills
        self.batches = []
        self.keys = 0
        self.faults = Counter()
        self.calm = threading.Event()

    def start(self, name):
        if name == "server":
            self.pool.server = self.pool.spawn(name, "", "kuntur", "server")
            return self.pool.server
        config = f"NUM_CPUS = {CORES}\nMEMORY = 4096\nDISK = 1000000000"
        return self.pool.spawn(name, config, "kuntur", "worker", "--name", name)

    def killed(self):
        return sum(count for fault, count in self.faults.items() if fault.startswith("kill"))

    # The load

    def next_batch(self, chance):
        batch = Batch(keys=range(self.keys, self.keys + chance.choice([1, 3, 20, 100])), user=chance.choice(USERS),
                      log=f"{chance.randrange(4)}.events", steady=chance.random() < 0.2)
        self.keys = batch.keys.stop
        rows = "\n".join(f"{key} {chance.choices([0, 30, 500, 7000], [900, 80, 18, 2])[0]}"
                         f"{' detach' * (chance.random() < 0.05)}" for key in batch.keys)
        return batch, f"""
            executable = {BUILD}/tests/witness
            transfer_executable = false
            arguments = {self.pool.work} $(key) $(rest)
            output = $(key).out
            log = {batch.log}
            should_transfer_files = {chance.choice(["YES", "NO", "NO"])}
            accounting_group_user = {batch.user}
            job_lease_duration = {3600 if batch.steady else LEASE}
            requirements = Machine {"==" if batch.steady else "!="} "{STEADY}"
            My.Key = $(key)
            queue key, rest from (\n{rows}\n)"""

    def backlog(self):
        """The number of jobs in the queue, up to the size that the load keeps; that size while the server is away."""
        done = self.pool.run("condor_q", "-limit", BACKLOG, "-af", "ProcId", check=False)
        return done.stdout.count("\n") if done.returncode == 0 else BACKLOG

    def load(self):
        chance = random.Random(f"{self.seed} load")
        acknowledged = 0
        while not self.calm.is_set() and (acknowledged < self.jobs or self.killed() < self.kills):
            wait_for(lambda: self.calm.is_set() or self.backlog() < BACKLOG, "the queue to shrink", 300)
            batch, description = self.next_batch(chance)
            batch.acknowledged = self.pool.run("condor_submit", "-", input=description, check=False).returncode == 0
            acknowledged += len(batch.keys) * batch.acknowledged
            self.batches.append(batch)
            if chance.random() < 0.05:
                self.pool.run("condor_vacate_job", "-constraint", f"JobLeaseDuration == {LEASE}", check=False)

    # The faults

    def strike(self, name, process, chance):
        """Does one thing to a daemon, and returns the daemon that stands in its place."""
        role = "server" if name == "server" else "worker"
        fault = chance.choices(["kill", "stop", "freeze", "kill the keeper of"], [12, 2, 4, 2 * (role == "worker")])[0]
        absence = PAST_THE_LEASE if chance.random() < 0.03 else chance.uniform(0, 0.3)
        if fault == "freeze":
            process.send_signal(signal.SIGSTOP)
            self.calm.wait(absence)
            process.send_signal(signal.SIGCONT)
        elif fault == "kill the keeper of":
            os.kill(wait_for(lambda: keeper_of(process), "a keeper"), signal.SIGKILL)
            process.wait(60)
        else:
            process.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGTERM)
            assert process.wait(60) in (0, -signal.SIGKILL, -signal.SIGTERM), f"{name} did not stop cleanly"
            self.calm.wait(absence)
        self.faults[f"{fault} a {role}"] += 1
        return process if fault == "freeze" else self.start(name)

    def torment(self, name):
        chance = random.Random(f"{self.seed} {name}")
        process = self.start(name)
        while not self.calm.wait(chance.expovariate(0.8 if name == "server" else 0.4)):
            assert process.poll() is None, f"{name} ended by itself with status {process.returncode}"
            process = self.strike(name, process, chance)

    def until_calm(self, task, *arguments):
        try:
            task(*arguments)
        finally:
            self.calm.set()

    def run(self):
        began = time.monotonic()
        self.start(STEADY)
        with ThreadPoolExecutor() as threads:
            tasks = [threads.submit(self.until_calm, self.torment, name) for name in ["server"] + WORKERS[1:]]
            for task in tasks + [threads.submit(self.until_calm, self.load)]:
                task.result()
        wait_for(lambda: self.backlog() == 0, "the queue to empty", 300)
        seconds = time.monotonic() - began
        findings = list(itertools.islice(audit(self.pool, self.batches, seconds * CORES * len(WORKERS)), 20))
        assert not findings, "\n".join(findings)
        jobs = sum(len(batch.keys) for batch in self.batches if batch.acknowledged)
        faults = ", ".join(f"{fault}: {count}" for fault, count in sorted(self.faults.items()))
        return f"{jobs} acknowledged jobs and {self.killed()} kills in {seconds:.0f} s, and all is in order ({faults})"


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
