"""A DAG whose process or server is killed carries on, with no node run twice and none skipped."""

import contextlib
import os
import random
import signal
from pathlib import Path

import pytest

from pool import alive, wait_for
from running_dag import RunningDag, nodes


def dagman_pids(pool):
    """The processes that run this pool's DAGs now."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink() == pool.work and b"\0-Dag\0" in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


def kill(pids):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def tangle(dice, prefix, size):
    """A DAG's text, and the marks of its jobs. A fifth of the nodes fail once, by their job or by their POST script."""
    lines, marks = [], []
    for index in range(size):
        name = f"{prefix}{index}"
        lines.append(f"JOB {name} step.sub\nRETRY {name} 1")
        lines += [f"PARENT {prefix}{parent} CHILD {name}" for parent in range(max(0, index - 8), index)
                  if dice.random() < 0.2]
        fate = dice.random()
        if fate < 0.1:
            lines.append(f'VARS {name} code="[ $(RETRY) = 1 ]"')
        elif fate < 0.2:
            lines.append(f"SCRIPT POST {name} /usr/bin/test $RETRY = 1")
        elif fate < 0.4:
            lines.append(f"SCRIPT PRE {name} /bin/sleep 0.02")
        marks += [f"{name}.0", f"{name}.1"] if fate < 0.2 else [f"{name}.0"]
    return "\n".join(lines) + "\n", marks


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(3, 21))])
def test_each_node_runs_once_whatever_is_killed(pool, seed):
    dice = random.Random(seed)
    outer, marks = tangle(dice, "n", 120)
    inner, inner_marks = tangle(dice, "m", 60)
    marks += inner_marks + ["last.0"]
    pool.write("inner.dag", inner)
    dag = RunningDag(pool, outer + "SUBDAG EXTERNAL inner inner.dag\nPARENT n3 CHILD inner\nFINAL last step.sub")

    for progress in sorted(dice.sample(range(1, len(marks)), 11)) + [len(marks)]:
        wait_for(lambda: len(dag.marks()) >= progress, f"{progress} nodes to have run")
        victims = dice.choice(["dag", "dag", "server", "both"])
        if victims != "server":
            kill(dagman_pids(pool))
        if victims != "dag":
            pool.crash_server()
            pool.start_server()

    assert dag.exit_code() == 0
    assert sorted(dag.marks()) == sorted(marks)
    assert dag.marks()[-1] == "last.0" and not dag.file("rescue001") and len(dag.pids()) > 1
    assert len(pool.lines("condor_history", "-af", "ClusterId")) == len(marks) + 2


def stopped_at_b(pool, extra=""):
    """A DAG that is held while B, the second of three nodes, runs."""
    dag = RunningDag(pool, nodes("A B C") + f'VARS B code="gate"\nPARENT A CHILD B\nPARENT B CHILD C\n{extra}')
    dag.await_marks("B.0")
    pool.run("condor_hold", dag.id)
    wait_for(lambda: not alive(dag.pids()[0]), "the DAG to stop")
    return dag


def forget_that_b_was_queued(pool):
    """Cuts the lock file back to the batch that announces B's submission."""
    text = (pool.work / "flow.dag.lock").read_text()
    end = text.index("\n", text.index("\nseen ", text.index(" B\n")) + 1)
    pool.write("flow.dag.lock", text[:end + 1])


@pytest.mark.parametrize("history", ["", "HISTORY_MAX_JOBS = 1"])
def test_submission_whose_answer_was_lost_is_found(shell, history):
    shell.start_server(history)
    shell.start_worker()
    dag = stopped_at_b(shell)
    forget_that_b_was_queued(shell)
    shell.open_gate()
    shell.finished(dag.id + 2)
    shell.finished(shell.submit_script("true"))
    shell.run("condor_release", dag.id)
    assert dag.exit_code() == 0
    assert dag.marks() == ["A.0", "B.0", "C.0"]


def test_cluster_number_that_went_to_another_job_is_not_taken_for_the_nodes(pool):
    dag = stopped_at_b(pool)
    other = pool.submit_script("exit 1")
    pool.write("flow.dag.lock", "\n".join(dag.file("lock") + [f"node 3 0 {other} 1 -1 0 0 C", "seen 0", ""]))
    pool.open_gate()
    pool.run("condor_release", dag.id)
    assert dag.exit_code() == 0
    assert sorted(dag.marks()) == ["A.0", "B.0", "C.0"]


def test_history_makes_up_for_a_lost_nodes_log(pool):
    dag = stopped_at_b(pool)
    pool.open_gate()
    pool.finished(dag.id + 2)
    (pool.work / "flow.dag.nodes.log").unlink()
    pool.run("condor_release", dag.id)
    assert dag.exit_code() == 0
    assert dag.marks() == ["A.0", "B.0", "C.0"]


def test_nodes_log_may_be_deleted_while_the_dag_runs(pool):
    dag = RunningDag(pool, nodes("A B") + 'VARS A code="gate"\nPARENT A CHILD B')
    dag.await_attribute("DAG_JobsRunning", 1)
    (pool.work / "flow.dag.nodes.log").unlink()
    pool.open_gate()
    assert dag.exit_code() == 0


def test_no_event_is_logged_twice_after_a_restart(pool):
    dag = stopped_at_b(pool, "JOBSTATE_LOG jobstate")
    pool.open_gate()
    pool.run("condor_release", dag.id)
    assert dag.exit_code() == 0
    steps = ["SUBMIT", "EXECUTE", "JOB_TERMINATED"]
    assert [line.split()[1] for line in dag.debug_lines() if "HTCondor Node B (" in line] == [
        f"ULOG_{step}" for step in steps]
    assert [line.split()[2] for line in pool.read("jobstate") if " B " in line] == steps + ["JOB_SUCCESS"]


def test_dag_that_ended_unheard_is_not_run_again(pool):
    dag = RunningDag(pool, nodes("A"), "-append", "hold = true")
    pool.run("condor_qedit", dag.id, "DAG_ExitCode", "1")
    pool.run("condor_release", dag.id)
    assert (dag.exit_code(), dag.marks()) == (1, [])


def test_on_exit_remove_may_have_a_failed_dag_run_again(pool):
    dag = RunningDag(pool, nodes("A B") + 'VARS B code="! rm gate"\nPARENT A CHILD B',
                     "-append", "on_exit_remove = ExitCode =?= 0")
    assert dag.exit_code() == 0
    assert dag.marks() == ["A.0", "B.0", "B.0"]


def test_dorecovery_reads_the_nodes_log_when_the_lock_file_is_gone(pool):
    dag = stopped_at_b(pool)
    (pool.work / "flow.dag.lock").unlink()
    pool.open_gate()
    pool.finished(dag.id + 2)
    pool.run("condor_rm", dag.id)
    dag = RunningDag(pool, "\n".join(pool.read("flow.dag")), "-dorecovery", "-update_submit")
    assert dag.exit_code() == 0
    assert dag.marks() == ["A.0", "B.0", "C.0"]


def test_events_of_an_earlier_run_in_the_same_log_are_ignored(pool):
    first = stopped_at_b(pool)
    second = RunningDag(pool, nodes("B") + 'VARS B code="gate"', "-force")
    second.await_attribute("DAG_JobsRunning", 1)
    pool.run("condor_rm", first.id)
    pool.finished(first.id + 2)
    pool.open_gate()
    assert second.exit_code() == 0
