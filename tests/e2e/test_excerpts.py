"""The server cuts down and folds the rows of a query, and no output shows it."""

import re

import pytest

JOBS = "executable = /bin/true\nrequirements = false\n"


@pytest.fixture
def queue(shell):
    """Clusters whose jobs differ in each way that a summary tells apart."""
    shell.start_server()
    shell.submit(JOBS + "arguments = $(Process)\nqueue 5000\n")
    shell.submit(JOBS + "batch_name = $(name)\nqueue 3 name in a a b a\n")
    shell.submit(JOBS + '+JobBatchName = strcat("half", ProcId % 2)\n+Twice = 2 * ProcId\nqueue 6\n')
    shell.submit(JOBS + "max_materialize = 4\nqueue 9\n")
    shell.submit(JOBS + "+Shade = $(shade)\nqueue 2 shade in 1 2 2 1\n")
    shell.run("condor_hold", "1.7", "1.8", "1.4096", "2.0")
    shell.run("condor_rm", "1.20", "1.4999", "4.1", "5.0")
    return shell


def rows(pool, *arguments):
    return [line for line in pool.lines("condor_q", *arguments) if not re.match("-- Schedd|Total for all", line)]


def test_outputs_are_those_of_whole_ads(queue):
    queue.write("ads", queue.run("condor_q", "-long").stdout)
    for arguments in (
        [], ["-totals"], ["-hold", "-batch"], ["2"], ["1.3", "1.4", "1.6"], ["-limit", "30"],
        ["-constraint", "ProcId % 3 == 0"], ["-constraint", "Shade == 2"], ["-constraint", "Twice > 4"],
        ["-constraint", 'eval("Proc" + "Id") < 5 || MY["ProcId"] > 4990'],
        ["-af:j", "Shade", "JobStatus"], ["-af", "Twice", "JobBatchName"], ["-af", 'eval("Shade")'],
        ["-af:r", "Twice"], ["-format", "%s\n", "Args"],
    ):
        assert rows(queue, *arguments) == rows(queue, "-jobads", "ads", *arguments), arguments


def test_a_constraint_on_what_the_server_computes_is_put_to_each_job(shell):
    shell.start_server("JOB_COUNT_STEP = 1")
    shell.submit(JOBS + "queue 20\n")
    assert "Total for query: 5 jobs" in shell.run("condor_q", "-constraint", "JobCountPriority > 9995").stdout
