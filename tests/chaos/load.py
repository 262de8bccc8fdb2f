"""The users of a chaos run: they submit jobs and DAGs, and hold, release, remove and vacate them."""

import random

from audit import Batch
from pool import BUILD, COMPLETED, HELD, wait_for

LEASE = 3
BACKLOG = 400
USERS = ["ann", "bob", "cy"]
STEADY = "steady"  # a worker that is left alone, so that its jobs must run exactly once
DAG_NODES = 9


class Load:
    def __init__(self, pool, seed):
        self.pool = pool
        self.chance = random.Random(f"{seed} load")
        self.batches = []
        self.acknowledged = 0
        self.held = None

    def attempt(self, *command, **options):
        """Whether the server acknowledged it. If not, it may have been done all the same."""
        return self.pool.run(*command, check=False, **options).returncode == 0

    def answer(self, *query):
        def ask():
            done = self.pool.run(*query, check=False)
            return done.returncode == 0 and done
        return wait_for(ask, f"an answer to {query}", 300).stdout.splitlines()

    def backlog(self):
        return len(self.answer("condor_q", "-limit", BACKLOG, "-af", "ProcId"))

    def new_batch(self, size, step=1, may_be_steady=True):
        first = -(-self.batches[-1].keys.stop // step) * step if self.batches else 0
        self.batches.append(Batch(keys=range(first, first + size * step, step), user=self.chance.choice(USERS),
                                  log=f"{self.chance.randrange(4)}.events",
                                  steady=self.chance.random() < 0.2 and may_be_steady))
        return self.batches[-1]

    def describe(self, batch):
        return f"""
            executable = {BUILD}/tests/witness
            transfer_executable = false
            initialdir = {self.pool.work}
            arguments = {self.pool.work} $(key) $(rest)
            output = $(key).out
            log = {batch.log}
            should_transfer_files = {self.chance.choice(["YES", "NO", "NO"])}
            accounting_group_user = {batch.user}
            job_lease_duration = {3600 if batch.steady else LEASE}
            requirements = Machine {"==" if batch.steady else "!="} "{STEADY}"
            My.Key = $(key)
            """

    def behaviour(self):
        milliseconds = self.chance.choices([0, 30, 500, 7000], [900, 80, 18, 2])[0]
        return f"{milliseconds}{' detach' * (self.chance.random() < 0.05)}"

    def submit(self, batch):
        rows = "\n".join(f"{key} {self.behaviour()}" for key in batch.keys)
        description = f"{self.describe(batch)}queue key, rest from (\n{rows}\n)"
        batch.acknowledged = self.attempt("condor_submit", "-", input=description)
        return batch

    def submit_dag(self):
        """A binary tree, whose keys are those with which a witness succeeds."""
        batch = self.new_batch(DAG_NODES, step=3)
        batch.parents = {key: batch.keys[index // 2] for index, key in enumerate(batch.keys[1:])}
        folder = self.pool.root / f"dag{batch.keys.start}"
        folder.mkdir()
        (folder / "node.sub").write_text(f"{self.describe(batch)}queue\n")
        (folder / "tree.dag").write_text("".join(
            [f'JOB n{key} node.sub\nVARS n{key} key="{key}" rest="{self.behaviour()}"\n' for key in batch.keys] +
            [f"PARENT n{parent} CHILD n{child}\n" for child, parent in batch.parents.items()]))
        batch.acknowledged = self.attempt("condor_submit_dag", "tree.dag", cwd=folder)

    def order(self, command):
        """Submits a batch and gives an order about it, while some of its jobs start, run and end."""
        batch = self.submit(self.new_batch(20, may_be_steady=False))
        batch.order = command
        batch.obeyed = self.attempt(command, "-constraint", batch.constraint)
        return batch

    def release(self):
        batch, self.held = self.held, None
        if not batch:
            return
        query = ("condor_q", "-constraint", batch.constraint, "-af", "JobStatus")
        assert not batch.obeyed or set(self.answer(*query)) <= {HELD, COMPLETED}, f"the hold of {batch} was lost"
        while HELD in self.answer(*query):
            if self.attempt("condor_release", "-constraint", batch.constraint):
                assert HELD not in self.answer(*query), f"the release of {batch} was lost"

    def step(self):
        """Submits one more batch. Each kind comes early, so that a short run has them all."""
        turn = len(self.batches)
        if turn % 50 == 1:
            self.submit_dag()
        elif turn % 20 == 3:
            self.release()
            self.held = self.order("condor_hold")
        elif turn % 20 == 5:
            self.order("condor_rm")
        else:
            self.submit(self.new_batch(self.chance.choice([1, 3, 20, 100])))
        self.acknowledged += len(self.batches[-1].keys) * self.batches[-1].acknowledged
        if self.chance.random() < 0.05:
            self.attempt("condor_vacate_job", "-constraint", f"JobLeaseDuration == {LEASE}")
