"""Constraints that the server answers without reading every job select what they would if it did."""

from pool import wait_for

JOB = "executable = /bin/true\nhold = true\n{}\nqueue {}"
ANN = ["1.0", "1.1", "3.0"]
SELECTIONS = {
    'AcctGroupUser == "Ann"': ANN,
    'AcctGroupUser =?= "Ann"': [],
    'member(AcctGroupUser, {"ann", "cy"})': ANN,
    'JobBatchName == "late"': ["4.1500"],
    'Owner == "no one"': [],
    "DAGManJobId == 1": ["3.0", "4.7"],
    "ClusterId == 1 || DAGManJobId == 1": ["1.0", "1.1", "3.0", "4.7"],
    "ClusterId == 1": ["1.0", "1.1"],
    "ClusterId == 2 && ProcId == 1200": ["2.1200"],
    "ClusterId == 2 && ProcId == 1200 && JobStatus == 1": [],
    "ClusterId == 9": [],
}


def select(shell, command, constraint, *more):
    return shell.lines(command, "-constraint", constraint, *more, "-af", 'strcat(ClusterId, ".", ProcId)')


def test_the_queue_and_the_history_find_jobs_by_what_they_are_now(shell):
    shell.start_server()
    shell.submit(JOB.format("accounting_group_user = ann", 2))
    shell.submit(JOB.format("accounting_group_user = bob", 2500))
    shell.submit(JOB.format("accounting_group_user = ann\n+DAGManJobId = 3 - 2", 1))
    shell.submit(JOB.format("accounting_group_user = bob", 1600))
    shell.run("condor_qedit", "4.1500", "JobBatchName", '"late"')
    shell.run("condor_qedit", "-constraint", "ClusterId == 4 && ProcId == 7", "DAGManJobId", "1")
    assert {test: select(shell, "condor_q", test) for test in SELECTIONS} == SELECTIONS

    shell.run("condor_rm", "-all")
    wait_for(lambda: not shell.lines("condor_q", "-af", "ProcId"), "the jobs to leave")
    assert {test: select(shell, "condor_history", test, "-forwards") for test in SELECTIONS} == SELECTIONS
    assert select(shell, "condor_history", 'AcctGroupUser == "ann"', "-limit", "2") == ANN[:0:-1]
    owner, = shell.lines("condor_history", "1.0", "-af", "Owner")
    assert len(shell.lines("condor_history", owner, "-af", "ProcId")) == 4103


def test_a_constraint_removes_dormant_jobs_with_their_cluster(shell):
    shell.start_server()
    for batch in ("first", "second", "third"):
        shell.submit(JOB.format(f"batch_name = {batch}\nmax_materialize = 1", 3))
    shell.run("condor_rm", "-constraint", 'JobBatchName == "second"')
    shell.run("condor_rm", "-constraint", "ClusterId == 3")
    wait_for(lambda: shell.lines("condor_q", "-af", "ClusterId") == ["1"], "the other clusters to go")
    assert shell.lines("condor_history", "-af", "ClusterId") == ["3", "2"]
