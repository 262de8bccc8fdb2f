"""A server with many workers, played by the benchmark's load generator."""

from collections import Counter

import pytest

from pool import BUILD, IDLE, RUNNING, wait_for

CROWD = BUILD / "tests/crowd"
JOB = "executable = /bin/true\nshould_transfer_files = no\nrequest_memory = 128\nrequest_disk = 1024\n{}\nqueue {}"


@pytest.mark.skipif(not CROWD.exists(), reason="the target `crowd` is not built")
def test_every_core_of_many_workers_is_filled_once_and_freed(shell):
    def states():
        return Counter(shell.lines("condor_q", "-af", "JobStatus"))

    shell.start_server()
    crowd = shell.spawn("crowd", "NUM_CPUS = 4\nMEMORY = 4096\nDISK = 1000000", CROWD, "150")
    endless = shell.submit(JOB.format("+Endless = true", 610))
    wait_for(lambda: states() == {RUNNING: 600, IDLE: 10}, "every core to be taken")
    assert len(set(shell.lines("condor_q", "-constraint", "JobStatus == 2", "-af", "RemoteHost"))) == 600

    brief = shell.submit(JOB.format("", 1000))
    shell.run("condor_rm", endless)
    assert shell.finished(brief, "ExitCode", "NumJobStarts", count=1000) == ["0 1"] * 1000
    wait_for(lambda: not states(), "the queue to empty")
    assert crowd.poll() is None
