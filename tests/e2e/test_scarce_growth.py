"""The server keeps nothing of a job that has finished."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from pool import wait_for

FIRST = int(os.environ.get("KUNTUR_GROWTH_JOBS", 20_000))
USERS, CLUSTERS, JOBS_PER_CLUSTER = 5, 20, 10  # in one round
ROUND = USERS * CLUSTERS * JOBS_PER_CLUSTER


def run_round(pool, number):
    """Each cluster has a log of its own, and one in five transfers files."""
    folder = pool.work / str(number)
    folder.mkdir()
    for user in range(USERS):
        description = f"executable = /bin/true\naccounting_group_user = user{user}\ninitialdir = {folder}\n"
        for cluster in range(CLUSTERS):
            moves = cluster % 5 == 0
            pool.submit(f"{description}log = {user}.{cluster}.log\n+Round{number} = {cluster}\n"
                        f"should_transfer_files = {'yes' if moves else 'no'}\n"
                        + f"transfer_input_files = {pool.work}/gate\noutput = {user}.{cluster}.$(Process)\n" * moves
                        + f"queue {JOBS_PER_CLUSTER}")
    wait_for(lambda: not pool.lines("condor_q", "-limit", 1, "-af", "ProcId"), "the queue to empty", 600)
    assert len(pool.lines("condor_history", "-limit", ROUND, "-af", "ExitCode")) == ROUND
    subprocess.run(["rm", "-r", folder], check=True)


def holdings(pool):
    """KiB of memory that is no file's, and descriptors: the least of some seconds, since logs linger."""
    process = Path(f"/proc/{pool.server.pid}")
    samples = []
    for _ in range(10):
        pool.run("sleep", 0.5)
        samples.append((int(re.search(r"RssAnon:\s*(\d+)", (process / "status").read_text())[1]),
                        len(os.listdir(process / "fd"))))
    return [min(amounts) for amounts in zip(*samples)]


@pytest.mark.full
def test_memory_and_descriptors_stay_level_over_ten_times_the_jobs(pool):
    for number in range(FIRST // ROUND):
        run_round(pool, number)
    early = holdings(pool)
    for number in range(FIRST // ROUND, 10 * FIRST // ROUND):
        run_round(pool, number)
    late = holdings(pool)
    print(f"KiB and descriptors: {early} after {FIRST} jobs, {late} after {10 * FIRST}")
    assert all(now <= 1.1 * then for then, now in zip(early, late))
