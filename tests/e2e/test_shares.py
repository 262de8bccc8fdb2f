"""Fair shares between accounting users who all submit from one account."""

from collections import Counter

import pytest

from pool import AT_GATE, RUNNING, wait_for


@pytest.fixture
def server(shell):
    """Jobs queued before the worker comes all compete for it at one moment."""
    shell.start_server("UID_DOMAIN = lab")
    return shell


def flood(pool, user, count):
    pool.submit_script(AT_GATE, f"accounting_group_user = {user}", f"queue {count}")


def shares(pool, cpus):
    pool.start_worker(cpus=cpus)
    return Counter(pool.lines("condor_q", "-constraint", f"JobStatus == {RUNNING}", "-af", "AcctGroupUser"))


def test_the_first_to_flood_the_queue_gets_no_more_than_the_others(server):
    for user, count in (("ann", 500), ("bob", 9), ("cy", 9)):
        flood(server, user, count)
    assert shares(server, 9) == {"ann": 3, "bob": 3, "cy": 3}


def test_factors_and_floors_outlast_a_crash(server):
    server.run("condor_userprio", "-setfactor", "bob@lab", 3000)
    server.run("condor_userprio", "-setfactor", "cy@lab", 1e6)
    server.run("condor_userprio", "-setfloor", "cy@lab", 2)
    server.crash_server()
    server.start_server("UID_DOMAIN = lab")
    for user in ("ann", "bob", "cy"):
        flood(server, user, 10)
    assert shares(server, 10) == {"ann": 6, "bob": 2, "cy": 2}


def test_usage_outlasts_a_crash(shell):
    def usage():
        return float(shell.lines("condor_userprio", "-allusers", "-af", "WeightedAccumulatedUsage")[0])

    shell.start_server()
    shell.start_worker()
    cluster = shell.submit_script(AT_GATE, "request_cpus = 4")
    wait_for(lambda: usage() >= 2, "usage to build up")
    shell.open_gate()
    shell.finished(cluster)
    before = usage()
    shell.crash_server()
    shell.start_server()
    assert usage() == before
