"""A wall clock that steps, and a server that has no time to answer beats. See docs/trouble.md."""

import os
import struct
import subprocess
import time
from pathlib import Path

import pytest

from pool import COMPLETED, HELD, RUNNING, wait_for

HOURS = 5 * 3600
each_way = pytest.mark.parametrize("step", [HOURS, -HOURS])


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("clock") / "stepping_clock.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, Path(__file__).with_name("stepping_clock.c")], check=True)
    return path


class Clock:
    """The wall clock of the daemons that are started within `with`."""

    def __init__(self, pool, library):
        self.pool = pool
        self.path = pool.root / "step"
        self.path.write_bytes(bytes(8))
        self.env = {"LD_PRELOAD": str(library), "CLOCK_STEP_FILE": str(self.path),
                    "ASAN_OPTIONS": "verify_asan_link_order=0"}

    def __enter__(self):
        self.plain, self.pool.env = self.pool.env, self.pool.env | self.env

    def __exit__(self, *unused):
        self.pool.env = self.plain

    def step(self, seconds):
        with open(self.path, "r+b") as file:
            file.write(struct.pack("q", seconds))


@pytest.fixture
def clock(shell, library):
    return Clock(shell, library)


def await_step(pool):
    wait_for(lambda: "the clock has stepped" in (pool.root / "server.log").read_text(), "the server to see the step")


def assert_timed_truly(pool, job, began):
    """The job ran once and for at least two seconds, and was charged for no more than has passed."""
    pool.open_gate()
    assert pool.finished(job) == [COMPLETED]
    assert pool.events(job) == ["submit", "execute", "terminate"]
    (run_time,) = pool.finished(job, "RemoteWallClockTime")
    (usage,) = pool.lines("condor_userprio", "-af", "WeightedAccumulatedUsage")[-1:]
    assert all(1 <= float(seconds) <= time.monotonic() - began + 2 for seconds in (run_time, usage))


LIMITED = ("allowed_execute_duration = 3600\nallowed_job_duration = 3600\n"
           "periodic_hold = JobStatus == 2 && time() - EnteredCurrentStatus > 3600\n")
POLICY = "PREEMPT = time() - JobStart > 3600\nSTARTER_UPDATE_INTERVAL = 1"


@each_way
@pytest.mark.parametrize("whose", ["server", "worker", "both"])
def test_a_step_changes_no_lease_duration_or_usage(shell, clock, step, whose):
    def start(name, action):
        if whose not in (name, "both"):
            return action()
        with clock:
            action()

    start("server", lambda: shell.start_server("PERIODIC_EXPR_INTERVAL = 0.2"))
    start("worker", lambda: shell.start_worker(config=POLICY))
    began = time.monotonic()
    job = shell.submit_running(LIMITED + "job_lease_duration = 3", setup="sleep 2")
    clock.step(step)
    assert shell.finished(shell.submit_script("sleep 3", LIMITED)) == [COMPLETED]
    shell.run("condor_userprio")
    assert shell.queued(job, "JobStatus") == [RUNNING]
    began -= time.monotonic() - began  # two jobs have been charged
    assert_timed_truly(shell, job, began)


@each_way
def test_a_step_while_the_server_is_down_counts_for_nothing(shell, clock, step):
    with clock:
        shell.start_server()
        shell.start_worker()
        began = time.monotonic()
        job = shell.submit_running(LIMITED, setup="sleep 2")
        shell.crash_server()
        clock.step(step)
        shell.start_server()
    await_step(shell)
    assert_timed_truly(shell, job, began)


@each_way
def test_limits_and_rates_go_on_across_a_step(shell, clock, step):
    with clock:
        shell.start_server("SUBMITTER_START_RATE = 1\nSUBMITTER_START_BURST = 1")
    shell.start_worker()
    limited = shell.submit_running("allowed_execute_duration = 3")
    paced = shell.submit_script("true", queue="queue 3")
    clock.step(step)
    shell.await_status(limited, HELD)
    assert shell.finished(paced, count=3) == [COMPLETED] * 3
    assert len(set(shell.finished(paced, "JobCurrentStartDate"))) > 1


def test_a_long_turn_of_the_loop_costs_no_lease(pool):
    """The loop is kept in one request for as long as the test likes, by a configuration that includes a FIFO."""
    job = pool.submit_running("job_lease_duration = 3")
    os.mkfifo(pool.work / "slow")
    pool.config("server", f"include command : cat {pool.work}/slow")
    with subprocess.Popen(["condor_reconfig"], env=pool.env, stdout=subprocess.DEVNULL) as reconfig:
        with open(pool.work / "slow", "w"):
            (pool.work / "slow").unlink()
            pool.write("slow", "")
            pool.run("sleep", 6)
    assert reconfig.returncode == 0
    pool.open_gate()
    assert pool.finished(job) == [COMPLETED]
    assert pool.events(job) == ["submit", "execute", "terminate"]


@pytest.mark.full
def test_huge_changes_cost_no_lease(pool):
    job = pool.submit_running("job_lease_duration = 3")
    steady = pool.submit_script("sleep 0.5", "job_lease_duration = 3", "queue 1000")
    huge = pool.submit("executable = /bin/true\nrequirements = false\nlog = huge.log\nqueue 500000")
    for command in ["condor_hold", huge], ["condor_qedit", huge, "Colour", "1"], ["condor_rm", huge]:
        pool.run(*command)
    assert set(pool.lines("condor_history", steady, "-af", "JobRunCount")) == {"1"}
    assert pool.events(job) == ["submit", "execute"]
