"""A running DAG: its nodes, its files, and what the server and condor_q do for it."""

import json
import re

import pytest

from pool import COMPLETED, HELD, REMOVED, wait_for
from running_dag import RunningDag, nodes

GATED = nodes("A B C") + 'VARS B code="gate"\nPARENT A CHILD B\nPARENT B CHILD C\n'


def await_empty_queue(pool):
    wait_for(lambda: not pool.lines("condor_q", "-af", "ClusterId"), "the queue to empty")


def test_events_go_to_both_logs_and_the_mask_selects_them(pool):
    cluster = pool.submit_script("true", 'dagman_log = nodes\n+DAGManNodesMask = "0,5"\nlog_xml = true')
    pool.finished(cluster)
    assert pool.event_codes(cluster, log="nodes") == [0, 5]
    assert "".join(pool.read("log")).count("ExecuteEvent") == 1

    cluster = pool.submit_script("true", "dagman_log = both\nlog = both")
    pool.finished(cluster)
    assert pool.events(cluster, log="both") == ["submit", "execute", "terminate"]


def test_noop_job_is_warned_of_and_runs(pool):
    said = pool.run("condor_submit", "-", input="executable = /bin/false\nnoop_job = true\nqueue")
    assert "noop_job" in said.stderr
    assert pool.finished(1, "ExitCode", "IsNoopJob") == ["1 true"]


def test_submission_from_a_run_that_is_over_is_refused(pool):
    assert "is over" in pool.refusal("condor_submit", "-", input="executable = /bin/true\n+DAGManRunId = 5\nqueue")


def test_lines_that_pegasus_follows(pool):
    dag = RunningDag(pool, nodes("A B") + """VARS A code="exit 3"
        RETRY A 1
        SCRIPT PRE B mark 0 pre
        SCRIPT POST B mark 4 post
        WEAK PARENT A CHILD B""")
    assert dag.exit_code() == 1
    (pid,) = dag.pids()
    lines = iter(re.sub(r" \{\d\d/\d\d/\d\d \d\d:\d\d:\d\d\}$", "", line) for line in dag.debug_lines())
    for line in ["** condor_scheduniv_exec.1.0 (CONDOR_DAGMAN) STARTING UP",
                 f"** PID = {pid}",
                 f"Default node log file is: <{pool.work}/flow.dag.nodes.log>",
                 "Submitting HTCondor Node A job(s)...",
                 "Event: ULOG_SUBMIT for HTCondor Node A (2.0.0)",
                 "Event: ULOG_EXECUTE for HTCondor Node A (2.0.0)",
                 "Event: ULOG_JOB_TERMINATED for HTCondor Node A (2.0.0)",
                 "Node A job proc (2.0.0) failed with status 3.",
                 "Retrying node A (retry #1 of 1)...",
                 "Running PRE script of Node B...",
                 "PRE Script of node B completed successfully.",
                 "Node B job proc (4.0.0) completed successfully.",
                 "Running POST script of Node B...",
                 "Event: ULOG_POST_SCRIPT_TERMINATED for HTCondor Node B (4.0.0)",
                 "POST Script of node B failed with status 4",
                 f"**** condor_scheduniv_exec.1.0 (condor_DAGMAN) pid {pid} EXITING WITH STATUS 1"]:
        assert line in lines
    assert "    DAG Node: A" in dag.file("nodes.log")


def test_status_file_jobstate_log_metrics_and_picture(pool):
    dag = RunningDag(pool, nodes("A B C D") + """VARS B code="gate; exit 2"
        SCRIPT POST A mark 0 post
        PARENT A CHILD B
        PARENT B CHILD C
        DONE D
        SAVE_POINT_FILE B halfway
        NODE_STATUS_FILE status 1
        JOBSTATE_LOG jobstate
        DOT picture UPDATE""")

    def statuses():
        return re.findall(r"(?:Node|Dag)Status = (\d)", "".join(pool.read("status")))

    wait_for(lambda: statuses() == list("35305"), "the status file to show that B runs")
    assert [line for line in pool.read("save_files/halfway") if line.startswith("DONE")] == ["DONE A", "DONE D"]
    wait_for(lambda: re.search(r'"A".*Done', "\n".join(pool.read("picture"))), "the picture to show that A is done")
    pool.open_gate()
    assert dag.exit_code() == 1
    assert statuses() == list("65675")
    assert '  StatusDetails = "Job proc (3.0.0) failed with status 2";' in pool.read("status")
    assert [line.split(" ", 1)[1] for line in pool.read("jobstate")] == [
        "INTERNAL *** DAGMAN_STARTED 1.0 ***", "A SUBMIT 2.0 - - 1", "A EXECUTE 2.0 - - 1",
        "A JOB_TERMINATED 2.0 - - 1", "A JOB_SUCCESS 0 - - 1", "A POST_SCRIPT_STARTED 2.0 - - 1",
        "A POST_SCRIPT_TERMINATED 2.0 - - 1", "A POST_SCRIPT_SUCCESS 2.0 - - 1", "B SUBMIT 3.0 - - 2",
        "B EXECUTE 3.0 - - 2", "B JOB_TERMINATED 3.0 - - 2", "B JOB_FAILURE 2 - - 2",
        "INTERNAL *** DAGMAN_FINISHED 1 ***"]
    expected = {"exitcode": 1, "dagman_id": "1", "nodes": 4, "nodes_failed": 1, "nodes_succeeded": 1,
                "jobs_submitted": 2, "DagStatus": 2}
    assert expected.items() <= json.loads("".join(dag.file("metrics"))).items()
    assert not (pool.work / "flow.dag.lock").exists()


def test_node_and_its_scripts_run_in_its_dir_with_a_file_that_a_script_wrote(pool):
    (pool.work / "far").mkdir()
    pool.write("far/make", "#!/bin/sh\nprintf 'executable = /bin/pwd\\noutput = out\\nshould_transfer_files = no\\n"
                           "queue\\n' > made.sub\n", 0o755)
    dag = RunningDag(pool, "JOB A made.sub DIR far\nSCRIPT PRE A make\n"
                           "SCRIPT DEBUG said STDOUT POST A ../mark 0 $NODE $DAGID $CLUSTERID")
    assert dag.exit_code() == 0
    assert pool.read("far/out") == [f"{pool.work}/far"]
    assert re.fullmatch(r"\*\*\* Node=A Type=POST ExitCode=0 Completion=\d+ Cmd='../mark 0 A 1 2'\nsaid",
                        "\n".join(pool.read("far/said")))


def test_node_jobs_carry_the_dags_attributes(pool):
    pool.write("settings", "DAGMAN_INHERIT_ATTRS = Colour\nDAGMAN_SUPPRESS_JOB_LOGS = true\n")
    dag = RunningDag(pool, nodes("A B C") + """CONFIG settings
        SET_JOB_ATTR Colour = "red"
        VARS C log="unwanted" notification="always" My.Seen="\\"$(DAG_PARENT_NAMES) $(DAGManJobId)\\""
        PRIORITY C 3
        PARENT A B CHILD C""", "-priority", "10", "-suppress_notification", "-append", "accounting_group_user = ann")
    assert dag.exit_code() == 0
    assert dag.nodes_in("condor_history", "JobPrio", "JobBatchName", "Colour", "AcctGroupUser", "JobNotification",
                        "UserLog", "Seen")[2] == "C 13 flow.dag+1 red ann 0 undefined A,B 1"


def test_mistakes_in_one_node_fail_that_node_alone(pool):
    dag = RunningDag(pool, nodes("fine unscripted") + "JOB missing none.sub\nJOB wrong {\n  no such statement\n}\n"
                                                      "SCRIPT PRE unscripted none.sh")
    assert dag.exit_code() == 1
    assert dag.rescued() == ["fine"]
    text = "\n".join(dag.debug_lines())
    assert re.search(r"submit attempt failed for node missing: .*none\.sub", text)
    assert re.search(r"submit attempt failed for node wrong: the description at flow\.dag:5", text)
    assert "Failed to execute PRE for Node unscripted: none.sh: No such file" in text


def test_node_that_the_server_refuses_is_tried_again(shell):
    shell.start_server("MAX_JOBS_PER_OWNER = 2")
    shell.start_worker()
    dag = RunningDag(shell, nodes("A B") + 'VARS A code="gate"')
    wait_for(lambda: any("submit attempt failed" in line for line in dag.file("dagman.out")), "a refusal")
    shell.open_gate()
    assert dag.exit_code() == 0
    assert sorted(dag.marks()) == ["A.0", "B.0"]


def test_one_failed_job_removes_the_rest_of_its_node(pool):
    dag = RunningDag(pool, nodes("A") + 'VARS A count="3" code="[ $(Process) = 1 ] && exit 5; gate"\n'
                                        "SCRIPT POST A mark 1 post $RETURN $JOB_COUNT $JOB_ABORT_COUNT")
    assert dag.exit_code() == 1
    assert dag.marks()[-1] == "post 5 3 2"


@pytest.mark.parametrize("commands", ["", 'count="5" max_materialize="1"'])
def test_removing_a_node_fails_it_and_it_is_retried(pool, commands):
    dag = RunningDag(pool, nodes("A") + f'VARS A code="[ $(RETRY) = 1 ] || gate" {commands}\nRETRY A 1')
    dag.await_marks("A.0")
    pool.run("condor_rm", dag.id + 1)
    assert dag.exit_code() == 0
    assert dag.marks() == ["A.0"] + ["A.1"] * (5 if commands else 1)


def test_held_node_runs_its_hold_script_and_goes_on_when_released(pool):
    dag = RunningDag(pool, GATED + "SCRIPT HOLD B mark 1 held $JOB")
    dag.await_marks("B.0")
    pool.run("condor_hold", dag.id + 2)
    dag.await_marks("held B")
    pool.open_gate()
    pool.run("condor_release", dag.id + 2)
    assert dag.exit_code() == 0


def test_held_nodes_count_against_maxidle_and_qedit_raises_it(pool):
    names = " ".join(f"n{number}" for number in range(120))
    dag = RunningDag(pool, nodes(names) + 'VARS ALL_NODES hold="true"', "-maxidle", "50")
    dag.await_attribute("DAG_NodesQueued", 50)
    assert len(dag.nodes_in("condor_q")) == 50
    pool.run("condor_qedit", dag.id, "DAGMan_MaxIdle", "0")
    dag.await_attribute("DAG_NodesQueued", 120)
    pool.run("condor_release", "-all")
    assert dag.exit_code() == 0
    assert sorted(dag.marks()) == sorted(f"{name}.0" for name in names.split())


def test_abort_with_any_code_ends_the_dags_job_and_its_scripts(pool):
    dag = RunningDag(pool, nodes("A B") + """VARS A code="until grep -q pre marks; do sleep 0.05; done; exit 42"
        SCRIPT PRE B step pre 0 gate
        ABORT-DAG-ON A 42""")
    assert dag.exit_code() == 42
    assert sorted(dag.marks()) == ["A.0", "pre.0"]


def test_halt_file_lets_running_nodes_finish_and_starts_no_more(pool):
    dag = RunningDag(pool, GATED + 'SCRIPT POST B mark 0 post\nFINAL F step.sub\nSCRIPT POST F mark 1 $DAG_STATUS')
    dag.await_marks("B.0")
    pool.write("flow.dag.halt", "")
    pool.open_gate()
    assert dag.exit_code() == 1
    assert dag.marks() == ["A.0", "B.0", "post", "F.0", "6"]
    assert dag.rescued() == ["A", "B"]


def test_deleting_the_halt_file_resumes_the_dag(pool):
    dag = RunningDag(pool, nodes("A B C") + 'VARS A code="gate"\nVARS B hold="true"\nPARENT B CHILD C')
    dag.await_marks("A.0")
    halt = pool.write("flow.dag.halt", "")
    pool.run("condor_release", dag.id + 2)
    dag.await_attribute("DAG_NodesReady", 1)
    halt.unlink()
    dag.await_marks("C.0")


def test_rescue_file_names_a_failed_final_node(pool):
    dag = RunningDag(pool, nodes("A B") + 'FINAL F step.sub\nVARS B code="exit 1"\nVARS F code="exit 1"')
    assert dag.exit_code() == 1
    assert "#   B,F,<ENDLIST>" in dag.file("rescue001")
    assert (dag.rescued(), dag.file("rescue002")) == (["A"], [])


def test_provisioner_goes_first_and_service_is_removed_at_the_end(pool):
    dag = RunningDag(pool, nodes("A") + """PROVISIONER P step.sub
        SERVICE S step.sub
        VARS P code="gate"
        VARS S code="exec sleep 1000" """)
    dag.await_marks("P.0")
    assert dag.nodes_in("condor_q") == ["P"]
    pool.run("condor_qedit", dag.id + 1, "ProvisionerState", "2")
    dag.await_marks("A.0", "S.0")
    pool.open_gate()
    assert dag.exit_code() == 0
    await_empty_queue(pool)
    assert dag.nodes_in("condor_history", "JobStatus") == [f"A {COMPLETED}", f"P {COMPLETED}", f"S {REMOVED}"]


def test_q_shows_a_dag_and_its_subdag_as_one_batch(pool):
    pool.write("inner.dag", nodes("X") + 'VARS X code="gate"\n')
    dag = RunningDag(pool, "SUBDAG EXTERNAL B inner.dag\n" + nodes("A C D") + 'VARS D hold="true"\nPARENT B CHILD C')
    dag.await_marks("X.0")
    dag.await_attribute("DAG_NodesDone", 1)
    table = [line.split() for line in pool.lines("condor_q", dag.id)[4:] if line]
    assert table[0][1:2] + table[0][4:] == ["flow.dag+1", "1", "1", "_", "1", "5", "4.0", "...", "5.0"]
    assert table[1][:5] == ["Total", "for", "query:", "2", "jobs;"]
    rows = [line[:14].rstrip() for line in pool.lines("condor_q", "-dag", "-nobatch")[5:8]]
    assert rows == ["   2.0    |-B", "   5.0     |-X", "   4.0    |-D"]
    assert pool.lines("condor_q", "-dag", 2, "-af", "ClusterId") == ["2", "5"]


def test_hold_stops_a_dag_and_release_resumes_it(pool):
    dag = RunningDag(pool, GATED)
    dag.await_marks("B.0")
    pool.run("condor_hold", dag.id)
    wait_for(lambda: "hold" in pool.events(dag.id, log="flow.dag.dagman.log"), "the DAG to stop")
    pool.open_gate()
    assert pool.finished(dag.id + 2) == [COMPLETED]
    assert (pool.lines("condor_q", "-af", "JobStatus"), dag.file("rescue001")) == ([HELD], [])
    pool.run("condor_release", dag.id)
    assert dag.exit_code() == 0
    assert dag.marks() == ["A.0", "B.0", "C.0"]


@pytest.mark.parametrize("held", [False, True])
def test_removal_reaches_down_through_subdags(pool, held):
    pool.write("inner.dag", nodes("X") + 'VARS X code="gate"\n')
    dag = RunningDag(pool, GATED + "SUBDAG EXTERNAL S inner.dag")
    dag.await_marks("B.0", "X.0")
    if held:
        pool.run("condor_hold", "-constraint", "JobUniverse == 7")
        wait_for(lambda: not pool.lines("condor_q", "-constraint", "JobUniverse == 7 && CurrentHosts > 0", "-af",
                                        "ClusterId"), "the DAGs to stop")
    pool.run("condor_rm", dag.id)
    await_empty_queue(pool)
    assert sorted(pool.lines("condor_history", "-af", "JobStatus")) == [REMOVED] * 4 + [COMPLETED]


def test_final_node_runs_after_a_removal(pool):
    dag = RunningDag(pool, GATED + "RETRY B 3\nSCRIPT POST B mark 0 post\nFINAL F step.sub\n"
                                   "SCRIPT PRE F mark 0 status $DAG_STATUS")
    dag.await_marks("B.0")
    pool.run("condor_rm", dag.id)
    await_empty_queue(pool)
    assert dag.marks() == ["A.0", "B.0", "status 4", "F.0"]
    assert dag.rescued() == ["A"]


def test_second_dagman_is_turned_away(pool):
    dag = RunningDag(pool, GATED)
    dag.await_marks("B.0")
    assert f"another condor_dagman (process {dag.pids()[0]})" in pool.refusal("condor_dagman", "-dag", "flow.dag")
    pool.open_gate()
    assert dag.exit_code() == 0


def test_dagman_by_hand_for_a_dry_run_and_a_picture(shell):
    shell.write("flow.dag", GATED + "DOT picture\n")
    shell.run("condor_dagman", "-dot", "-dag", "flow.dag")
    assert '"A" -> "B"' in "".join(shell.read("picture"))
    shell.run("condor_dagman", "-dryrun", "-dag", "flow.dag")
    assert json.loads("".join(shell.read("flow.dag.metrics")))["nodes_succeeded"] == 3
