"""`kuntur submit` warns of jobs that no machine could run."""

import pytest

from pool import IDLE, wait_for


def submit(pool, commands, program=("kuntur", "submit")):
    return pool.run(*program, "-", input=f"executable = /bin/true\n{commands}\n")


@pytest.mark.parametrize("command, cause", [
    ("request_cpus = 5", "RequestCpus is 5"),
    ("request_memory = 1T", "RequestMemory is 1048576 MiB"),
    ("request_gpus = 1", "RequestGPUs is 1"),
    ('requirements = Colour == "mauve"', '`Colour == "mauve"`'),
])
def test_a_job_that_fits_nowhere_is_queued_with_a_warning(pool, command, cause):
    done = submit(pool, f"{command}\nqueue")
    assert done.stdout == "Submitting job(s).\n1 job(s) submitted to cluster 1.\n"
    assert done.stderr.startswith("kuntur submit: warning: no machine in the pool can run job 1.0")
    assert cause in done.stderr
    assert pool.queued(1, "JobStatus") == [IDLE]
    assert submit(pool, f"{command}\nqueue", ["condor_submit"]).stderr == ""


def test_jobs_that_only_wait_their_turn_get_no_warning(pool):
    pool.submit_running("request_cpus = 4")
    for commands in "request_cpus = 4\nqueue 3", "hold = true\nqueue", "universe = local\nqueue":
        assert submit(pool, commands).stderr == ""


def test_the_few_misfits_of_a_large_cluster_are_counted(pool):
    pool.submit_running("request_cpus = 4")
    warning = submit(pool, "queue 20000\nrequest_cpus = 9\nqueue 3\nrequest_cpus = 2\nqueue 5").stderr
    assert "can run 3 of the 20008 jobs" in warning and "Job 2.20000: The job's RequestCpus is 9" in warning


def test_the_job_is_judged_as_the_site_has_transformed_it(shell):
    shell.start_server("JOB_TRANSFORM_NAMES = Wide\nJOB_TRANSFORM_Wide @=end\nSET RequestCpus 64\n@end")
    shell.start_worker()
    assert "any of the 2 jobs" in submit(shell, "queue 2").stderr


def test_a_pool_without_workers_says_so(shell):
    shell.start_server()
    assert "No worker is connected" in submit(shell, "queue").stderr


def test_machines_that_drain_are_not_taken_for_missing(pool):
    def why():
        return " ".join(pool.run("kuntur", "why", 1).stdout.split())

    pool.run("kuntur", "drain", "node1")
    assert "Every machine is draining or off." in submit(pool, "request_cpus = 4\nqueue").stderr
    pool.start_worker("small", cpus=1)
    assert "too_large" in why() and "leaves out 1 machine that is draining or off" in why()
    pool.workers["node1"].terminate()
    wait_for(lambda: "draining" not in why(), "the drained machine to leave")
