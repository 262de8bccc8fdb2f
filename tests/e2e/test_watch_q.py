"""condor_watch_q. The expected tables are what HTCondor prints for the same jobs."""

import re
import termios

import pytest

from pipe import Pipe
from pool import AT_GATE
from terminal import Terminal

NEVER = "executable = /bin/true\nrequirements = false\n"
TABLE_ONLY = ("-no-progress", "-no-summary", "-no-updated-at")


@pytest.fixture
def jobs(pool):
    (pool.work / "alpha/beta").mkdir(parents=True)
    pool.submit("executable = /bin/true\nlog = alpha/beta/a.log\nbatch_name = my sweep\n"
                "requirements = ProcId < 2\nqueue 5")
    for lines in ("log = b.log\nqueue 2", "queue", "log = b.log\nqueue 2"):
        pool.submit(NEVER + lines)
    pool.run("condor_rm", "4")
    pool.run("condor_hold", "1.4")
    pool.finished("1", count=2)
    pool.finished("4", count=2)
    return pool


def page(pool, *words, **env):
    """The first page, without the two lines that end it."""
    return pool.run("condor_watch_q", "-exit", "any,active", *words, env=pool.env | env).stdout.splitlines()[:-2]


def test_the_whole_page(jobs):
    done = jobs.run("condor_watch_q", "-exit", "all,done", "-exit", "any,held,3", check=False)
    assert done.returncode == 3
    assert done.stderr == ("WARNING: Cluster 3 does not have a job event log file (set log=<path> in the submit "
                           "description)\n")
    assert re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "NOW", done.stdout).splitlines() == [
        "BATCH      REMOVED  HELD  IDLE  RUN  DONE  TOTAL  JOB_IDS",
        "my sweep        -     1     2    -     2      5   1.2 ... 1.4 [-------######!!!]",
        "ID: 2           -     -     2    -     -      2   2.0, 2.1    [----------------]",
        "ID: 4           2     -     -    -     -      2               [!!!!!!!!!!!!!!!!]",
        "",
        "Total Progress: [------------------------------#############!!!!!!!!!!!!!!!!!!!]",
        "",
        "Total: 9 jobs; 2 completed, 2 removed, 4 idle, 1 held",
        "",
        "Updated at NOW",
        "...",
        'Exiting with code 3 because of condition "any held" at NOW']


def test_choosing_and_grouping(jobs):
    for words, titles in [
            (["-groupby", "log"], ["./a/b/a.log", "./b.log"]), (["-groupby", "cluster"], ["1", "2", "4"]),
            (["-groupby", "log", "-no-abbreviate"], ["./alpha/beta/a.log", "./b.log"]), (["-clusters", "2"], ["ID: 2"]),
            (["-larger-than", "2"], ["ID: 2", "ID: 4"]), (["-batches", "my sweep"], ["my sweep"]),
            (["-files", "b.log", "-no-display-exited"], ["ID: 2", "ID: 4"]),
            (["-files", "b.log", "-no-display-exited", "-exited-row-decay", "0s"], ["ID: 2"])]:
        assert [line.split("  ")[0] for line in page(jobs, *TABLE_ONLY, *words)[1:]] == titles
    assert jobs.run("condor_watch_q", "-users", "stranger").stderr == "WARNING: No jobs found, exiting...\n"
    assert jobs.run("condor_watch_q", "-debug", "-clusters", "2", "-exit", "none,held").stderr == (
        f"Reading {jobs.work}/b.log\n")


def test_parts_and_sizes(jobs):
    summary_only = ("-no-table", "-no-progress", "-no-updated-at")
    assert page(jobs, *summary_only, "-summary-type", "percentages") == [
        "Total: 9 jobs; 22% completed, 22% removed, 44% idle, 0% running, 11% held, 0% suspended"]
    assert page(jobs, *summary_only, COLUMNS="30") == ["Total: 9 jobs; 2 co, 2 re, 4 id, 1 he"]
    assert page(jobs, *TABLE_ONLY, "-clusters", "1", "-no-row-progress") == [
        "BATCH      HELD  IDLE  RUN  DONE  TOTAL  JOB_IDS", "my sweep     1     2    -     2      5   1.2 ... 1.4 "]
    assert page(jobs, LINES="7")[4:] == ["Insufficient terminal height to display full output!"]


def test_an_old_log_needs_no_server(shell):
    shell.write("old.log", "000 (007.000.000) 2020-01-02 03:04:05 Job submitted\n...\n"
                           "005 (007.000.000) 2020-01-02 03:04:06 Job terminated.\n...\n")
    words = ("-files", "old.log", "-exit", "all,done", "-no-display-exited", *TABLE_ONLY)
    assert page(shell, *words) == ["BATCH  IDLE  RUN  DONE  TOTAL"]
    assert page(shell, *words, "-exited-row-decay", "900y")[1].startswith("ID: 7 ")
    assert page(shell, *words, "-decay-start-at-read")[1].startswith("ID: 7 ")


def test_on_a_terminal_a_key_ends_it(pool):
    pool.submit_script(AT_GATE, '+JobBatchName = "a\x1b[2Jb"')
    with Terminal(pool, "condor_watch_q", "-interval", "0.05") as terminal:
        terminal.await_text("1 running")
        terminal.await_text("a [2Jb")
        pool.open_gate()
        terminal.await_text("1 completed")
        terminal.await_text("Press any key to exit")
        terminal.type("x")
        assert terminal.wait() == 0
        assert b"\033[32m" in terminal.raw and terminal.raw.endswith(b"\033[?1049l")
        assert termios.tcgetattr(terminal.master)[3] & termios.ECHO


def test_on_a_terminal_without_its_comforts(pool):
    pool.submit_running()
    with Terminal(pool, "condor_watch_q", "-no-color", "-no-refresh", "-no-exit-on-key-press") as terminal:
        terminal.await_text("Press ^C to exit")
        terminal.interrupt()
        assert terminal.wait() == 0
        assert b"\033" not in terminal.raw


def test_a_dag_is_one_row_of_all_its_nodes(pool):
    pool.write("gate.sh", f"#!/bin/sh\nWORK='{pool.work}'\n{AT_GATE}\n", 0o755)
    pool.write("node.sub", "executable = gate.sh\nqueue\n")
    pool.write("w.dag", "JOB a node.sub\nJOB b node.sub\nPARENT a CHILD b\n")
    pool.run("condor_submit_dag", "w.dag")
    with Pipe(pool, "condor_watch_q", "-exit", "all,done", "-interval", "0.05", *TABLE_ONLY, "-no-row") as pipe:
        pipe.await_text("w.dag+1     -    1     -      2   2.0")
        pool.open_gate()
        assert pipe.wait() == 0
        assert pipe.lines()[-3].split() == ["w.dag+1", "-", "-", "2", "2"]


@pytest.mark.parametrize("words, message", [
    ("12", "write -clusters 12"), ("-clusters 1 -larger-than 1", "not both"), ("-groupby user", "one of batch, log"),
    ("-exited-row-decay 3x", "one of the units"), ("-exit all", "write all, any or none"),
    ("-clusters 1.0", "not a cluster")])
def test_mistakes(shell, words, message):
    assert message in shell.refusal("condor_watch_q", *words.split())
