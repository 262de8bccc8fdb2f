"""`kuntur wait` with ids."""

import re

import pytest

from pipe import Pipe
from pool import AT_GATE
from remote import Site
from terminal import Terminal

NEVER = "executable = /bin/true\nrequirements = false\n"


def wait(pool, *words):
    done = pool.run("kuntur", "wait", *words, check=False)
    return done.returncode, done.stdout.splitlines()[-1:], done.stderr.splitlines()


def submit_dag(pool, name, text):
    pool.write("gate.sh", f"#!/bin/sh\nWORK='{pool.work}'\n{AT_GATE}\n", 0o755)
    for node, lines in {"true": "executable = /bin/true", "false": "executable = /bin/false",
                        "gate": "executable = gate.sh", "held": "executable = /bin/true\nhold = true"}.items():
        pool.write(f"{node}.sub", f"{lines}\nqueue\n")
    pool.write(name, text)
    return int(re.search(r"cluster (\d+)", pool.run("condor_submit_dag", name).stdout)[1])


def test_on_a_terminal(pool):
    cluster = pool.submit_script(AT_GATE, queue="queue 5")
    with Terminal(pool, "kuntur", "wait", cluster) as terminal:
        terminal.await_text("0/5 done, 4 running, 1 waiting")
        pool.open_gate()
        assert terminal.wait() == 0
        assert terminal.lines() == [f"ID: 1  [{'#' * 30}]  5/5 done"]
        assert terminal.colours() == {"green"}


def test_what_follows_finds_the_log_the_output_and_the_history(pool):
    cluster = pool.submit_script("echo hello", "output = out\nshould_transfer_files = yes")
    assert wait(pool, cluster) == (0, ["ID: 1: 1/1 done"], [])
    assert pool.events(cluster)[-1] == "terminate" and pool.read("out") == ["hello"]
    assert pool.lines("condor_history", cluster, "-af", "ExitCode") == ["0"]


def test_jobs_that_have_ended_already(pool):
    cluster = pool.submit_script('[ "$1" = 2 ] && kill -9 $$; exit $1', "arguments = $(Process)", "queue 3")
    pool.finished(cluster, count=3)
    assert wait(pool, "1.0") == (0, ["ID: 1: 1/1 done"], [])
    assert wait(pool, "1.0", "1.1") == (1, ["ID: 1: 1/2 done, 1 failed"], ["Job 1.1 exited with status 1"])
    assert wait(pool, "1.2") == (1, ["ID: 1: 0/1 done, 1 failed"], ["Job 1.2 was killed by signal 9 (Killed)"])
    assert wait(pool, "1", "1.0", "1", "-timeout", "0s")[:2] == (1, ["ID: 1: 1/3 done, 2 failed"])
    assert wait(pool, "-quiet", "1") == (1, [], [])


@pytest.mark.parametrize("script, commands", [
    ("exit 3", "success_exit_code = 3"), ("true", "leave_in_queue = true"), ("true", "max_materialize = 1"),
    ('mkdir "$WORK/tried$1" && exit 1; true', "max_retries = 2\narguments = $(Process)")])
def test_what_counts_as_success(pool, script, commands):
    assert wait(pool, pool.submit_script(script, commands, "queue 3")) == (0, ["ID: 1: 3/3 done"], [])


@pytest.mark.parametrize("commands", ["", "max_materialize = 2"])
def test_removed_jobs_fail_it_and_only_the_first_are_listed(pool, commands):
    cluster = pool.submit(f"{NEVER}{commands}\nqueue 13")
    with Pipe(pool, "kuntur", "wait", cluster) as pipe:
        pipe.await_text("13 waiting")
        pool.run("condor_rm", cluster)
        assert pipe.wait() == 1
        assert pipe.lines()[-1] == "ID: 1: 0/13 done, 13 removed"
        assert all(re.match(r"Job 1\.\d+ was removed", line) for line in pipe.errors()[:10])
        assert pipe.errors()[10:] == ["3 more did not succeed; see `kuntur history`"]


def test_a_hold_is_told_and_waited_out_unless_it_should_stop(pool):
    cluster = pool.submit_script("true", "hold = true", "queue 2")
    told = ["Job 1.0 is held: submitted on hold at user's request"]
    assert wait(pool, "--stop-if-held", cluster) == (2, ["ID: 1: 0/2 done, 2 held"], told)
    with Pipe(pool, "kuntur", "wait", cluster) as pipe:
        pipe.await_text("2 held")
        pool.run("condor_release", cluster)
        assert (pipe.wait(), pipe.errors()) == (0, told)


@pytest.mark.parametrize("limit", [("-timeout", "1s"), ("-wait", "0")])
def test_the_time_runs_out(pool, limit):
    assert wait(pool, pool.submit(f"{NEVER}queue"), *limit) == (
        124, ["ID: 1: 0/1 done, 1 waiting"], ["kuntur wait: the time ran out"])


def test_mistakes(pool):
    pool.submit(f"{NEVER}log = log\nqueue")
    for words, message in [("1 2", "there is no cluster 2 in the queue or the history"), ("1.1", "there is no job 1.1"),
                           ("1 x", '"x" is not a job'), ("", "give the ids"), ("1 -echo", "goes with an event log"),
                           ("log -quiet", "does not go with a log"), ("1 -timeout soon", "soon")]:
        assert message in pool.refusal("kuntur", "wait", *words.split())


def test_a_log_may_have_a_number_for_a_name(pool):
    pool.finished(pool.submit("executable = /bin/false\nlog = 7\noutput = 1\nqueue"))
    assert wait(pool, "7") == (0, ["All jobs done."], [])
    assert wait(pool, "1")[:2] == (1, ["ID: 1: 0/1 done, 1 failed"])
    assert "cannot open the log 1.0" in pool.refusal("condor_wait", "1.0")


def test_it_outlasts_the_server(pool):
    cluster = pool.submit_script(AT_GATE, queue="queue 6")
    with Pipe(pool, "kuntur", "wait", cluster) as pipe:
        pipe.await_text("4 running")
        pool.crash_server()
        pipe.await_text("The server is away")
        pool.open_gate()
        pool.start_server()
        assert pipe.wait() == 0
        assert pipe.lines()[-1] == "ID: 1: 6/6 done"
        assert pipe.errors() == ["The server is away; waiting for it.", "The server is back."]


def test_by_token_it_outlasts_the_server_but_not_the_token(shell):
    site = Site(shell)
    cluster = shell.submit(f"{NEVER}queue")
    with Pipe(shell, "kuntur", "wait", cluster, env=site.env(site.token("--user", "Ann"))) as pipe:
        pipe.await_text(f"{shell.queued(cluster, 'Owner')[0]} ID: 1: 0/1 done, 1 waiting")
        shell.crash_server()
        pipe.await_text("The server is away")
        shell.start_server(site.config)
        shell.run("condor_hold", cluster)
        pipe.await_text("1 held")
        site.revoke_last()
        assert pipe.wait() == 1
        assert "revoked" in pipe.errors()[-1]


def test_a_dag_counts_its_nodes(pool):
    dag = submit_dag(pool, "w.dag", "JOB a true.sub\nJOB b gate.sub\nJOB c true.sub\n"
                                    "PARENT a CHILD b\nPARENT b CHILD c\n")
    with Pipe(pool, "kuntur", "wait", dag) as pipe:
        pipe.await_text("w.dag+1: 1/3 done, 1 running, 1 waiting")
        row, = pool.lines("kuntur", "watch", "-once")
        assert row.startswith("w.dag+1: 1/3 done, 1 running, 1 waiting")
        pool.open_gate()
        assert (pipe.wait(), pipe.lines()[-1]) == (0, "w.dag+1: 3/3 done")
    assert wait(pool, dag) == (0, ["w.dag+1: 3/3 done"], [])


def test_a_dag_that_fails(pool):
    status, last, errors = wait(pool, submit_dag(pool, "w.dag", "JOB a false.sub\nJOB b true.sub\nPARENT a CHILD b\n"))
    assert (status, last) == (1, ["w.dag+1: 0/2 done, 1 failed, 1 not run"])
    assert "Job 1.0 exited with status 1" in errors  # its node is heard of on another connection, so in either order


def test_it_stops_for_a_held_node_of_an_inner_dag_but_not_of_another(pool):
    pool.write("inner.dag", "JOB a held.sub\n")
    outer = submit_dag(pool, "outer.dag", "SUBDAG EXTERNAL inner inner.dag\n")
    status, _, errors = wait(pool, "-stop-if-held", outer)
    assert (status, errors) == (2, ["Job 3.0 is held: submitted on hold at user's request"])
    assert wait(pool, "-stop-if-held", submit_dag(pool, "other.dag", "JOB a true.sub\n"))[::2] == (0, [])
