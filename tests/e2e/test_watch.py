"""`kuntur watch`, on a terminal and through a pipe."""

import json
import os
import re
import signal
from pathlib import Path

import pytest

from pipe import Pipe
from pool import AT_GATE, RUNNING, wait_for
from terminal import Terminal

NEVER = "executable = /bin/true\nrequirements = false\n"


def snapshot(pool, *words):
    return [json.loads(line) for line in pool.lines("kuntur", "watch", "-once", "-json", *words)]


def proc_number(process, file, name):
    return int(re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{process.pid}/{file}").read_text(), re.MULTILINE)[1])


def is_asleep(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] == "S"


def test_bars_follow_the_jobs_and_stay_at_the_end(pool):
    pool.submit_script(f"{AT_GATE}; exit $1", "batch_name = sweep\narguments = $(code)", "queue code in 0 0 0 0 0 7")
    with Terminal(pool, "kuntur", "watch") as terminal:
        line = terminal.await_text("4 running")
        assert line == f"sweep  [{'=' * 20}{'.' * 10}]  0/6 done, 4 running, 2 waiting"
        assert terminal.colours() == {"blue"}
        pool.open_gate()
        assert terminal.wait() == 0
        assert terminal.lines() == ["Job 1.5 exited with status 7", f"sweep  [{'#' * 25}{'X' * 5}]  5/6 done, 1 failed"]
        assert terminal.screen.cursor.y == 2


def test_later_clusters_join_their_batch_or_get_a_row(pool):
    pool.submit(f"{NEVER}batch_name = sweep\nqueue 2")
    with Terminal(pool, "kuntur", "watch") as terminal:
        terminal.await_text("0/2 done")
        pool.submit(f"{NEVER}batch_name = sweep\nqueue 3")
        pool.submit(f"{NEVER}hold = true\nqueue")
        terminal.await_text("0/6 done, 5 waiting, 1 held")
        assert [re.sub(r" +\[.*\] +", " ", line) for line in terminal.lines()] == [
            "Job 3.0 is held: submitted on hold at user's request",
            "sweep 0/5 done, 5 waiting", "ID: 3 0/1 done, 1 held", "Total 0/6 done, 5 waiting, 1 held"]


def test_the_time_left_shows_once_a_job_has_ended(pool):
    pool.submit_script(f'[ "$1" = 0 ] || {AT_GATE}', "arguments = $(Process)\nrequest_cpus = 4", "queue 5000")
    with Terminal(pool, "kuntur", "watch") as terminal:
        assert re.search(r"1/5000 done, 1 running, 4998 waiting, \d+[dhms]\w* left$", terminal.await_text("left"))


def test_ctrl_c_leaves_the_bar_and_the_jobs(pool):
    cluster = pool.submit_running()
    with Terminal(pool, "kuntur", "watch", env={"NO_COLOR": "1"}) as terminal:
        bar = terminal.await_text("1 running")
        terminal.interrupt()
        assert terminal.wait() == -signal.SIGINT
        assert terminal.lines() == [bar]
        assert not re.search(rb"\033\[\d*m", terminal.raw)
    assert pool.queued(cluster, "JobStatus") == [RUNNING]


def test_ctrl_z_clears_the_bar_and_the_background_draws_none(pool):
    pool.submit(f"{NEVER}queue")
    with Terminal(pool, "bash", "--norc", "-i", env={"PS1": "$ "}) as terminal:
        terminal.type("kuntur watch\n")
        terminal.await_text("1 waiting")
        terminal.type("\x1a")
        terminal.await_text("Stopped")
        assert "waiting" not in "".join(terminal.lines())
        terminal.raw = b""
        terminal.type("bg; condor_rm 1; wait; exit\n")
        assert terminal.wait() == 0
        assert b"waiting" not in terminal.raw and b"0/1 done, 1 removed" in terminal.raw


def test_the_bars_fit_a_terminal_that_shrinks(pool):
    for number in range(6):
        pool.submit(f"{NEVER}batch_name = {number}{'界' * 30}\nqueue")
    pool.submit_running("batch_name = busy")
    with Terminal(pool, "kuntur", "watch") as terminal:
        assert "[" in terminal.await_text("Total") and len(terminal.lines()) == 8
        terminal.resize(30, 5)
        wait_for(lambda: terminal.lines() == ["0界界界界  0/1 done, 1 waitin", "busy       0/1 done, 1 runnin",
                                              "Total      0/7 done, 1 runnin", "5 more rows are in the total."],
                 "the narrow form")


def test_users_text_stays_text(pool):
    cluster = pool.submit(f'{NEVER}+JobBatchName = "a\x1b[2Jb\x07c"\nqueue')
    pool.run("condor_hold", cluster, "-reason", "x\x1b]0;title\x07y")
    with Terminal(pool, "kuntur", "watch", "-once") as terminal:
        assert terminal.wait() == 0
        assert terminal.lines()[0].startswith("Job 1.0 is held: x ]0;title y")
        assert terminal.lines()[1].startswith("a [2Jb c  [!")
    assert pool.lines("kuntur", "watch", "-once") == ["a [2Jb c: 0/1 done, 1 held"]
    assert snapshot(pool)[0]["batch"] == "a\x1b[2Jb\x07c"


def test_a_dumb_terminal_gets_plain_lines(pool):
    pool.submit(f"{NEVER}queue")
    with Terminal(pool, "kuntur", "watch", "-once", env={"TERM": "dumb"}) as terminal:
        assert terminal.wait() == 0
        assert terminal.raw == b"ID: 1: 0/1 done, 1 waiting\r\n"


def test_a_pipe_gets_a_line_for_each_change(pool):
    pool.submit(f"{NEVER}batch_name = still\nqueue")
    cluster = pool.submit(f"{NEVER}batch_name = moving\nqueue 2")
    with Pipe(pool, "kuntur", "watch", "-exit", "any,held,5") as pipe:
        pipe.await_text("moving")
        pool.run("condor_hold", f"{cluster}.1")
        assert pipe.wait() == 5
        assert pipe.lines() == ["still: 0/1 done, 1 waiting", "moving: 0/2 done, 2 waiting",
                                "moving: 0/2 done, 1 waiting, 1 held"]


def test_it_ends_with_its_reader(pool):
    pool.submit(f"{NEVER}queue")
    assert pool.lines("sh", "-c", "kuntur watch | head -1") == ["ID: 1: 0/1 done, 1 waiting"]


def test_json_counts_the_jobs_that_have_left_too(pool):
    cluster = pool.submit_script("exit $1", "arguments = $(Process)\nhold = $(held)",
                                 "queue held in false false true true")
    pool.run("condor_rm", f"{cluster}.3")
    pool.finished(cluster, count=3)
    row, = snapshot(pool)
    assert row == {"batch": "ID: 1", "owner": pool.queued(cluster, "Owner")[0], "cluster": 1, "dag": False, "total": 4,
                   "done": 1, "failed": 1, "removed": 1, "held": 1, "running": 0, "waiting": 0, "unknown": 0,
                   "not_run": 0, "seconds_left": None}


def test_choosing_jobs(pool):
    for name in "ab":
        pool.submit(f"{NEVER}batch_name = {name}\nqueue 2")
    me = pool.queued("1.0", "Owner")[0]
    for words, expected in [([], "a2 b2"), (["2"], "b2"), (["1.1"], "a1"), (["-clusters", "1"], "a2"), ([me], "a2 b2"),
                            (["-users", "stranger"], ""), (["stranger", "2"], "b2"), (["-batches", "b", 'c"'], "b2"),
                            (["-allusers"], "a2 b2")]:
        assert " ".join(f"{row['batch']}{row['total']}" for row in snapshot(pool, *words)) == expected


def test_with_no_jobs_it_exits_unless_told_to_follow(pool):
    assert pool.lines("kuntur", "watch") == ["No such jobs are in the queue; -follow waits for some."]
    with Pipe(pool, "kuntur", "watch", "-follow") as pipe:
        for cluster in (1, 2):
            pool.submit(f"{NEVER}queue")
            pipe.await_text(f"ID: {cluster}: 0/1 done, 1 waiting")
            pool.run("condor_rm", cluster)
            pipe.await_text(f"ID: {cluster}: 0/1 done, 1 removed")


@pytest.mark.parametrize("words, message", [
    ("9", "there is no cluster 9"), ("-exit some,held", "write all, any or none"), ("-exit any,held,256", "up to 255"),
    ("-clusters x", "is not a cluster"), ("-once -follow", "not both"), ("1 -batches a", "not both")])
def test_mistakes(shell, words, message):
    shell.start_server()
    assert message in shell.refusal("kuntur", "watch", *words.split())


@pytest.mark.parametrize("command", ["watch", "wait"])
def test_it_sleeps_while_its_jobs_do_not_change(pool, command):
    cluster = pool.submit(f"{NEVER}queue")
    with Pipe(pool, "kuntur", command, cluster) as pipe:
        pipe.await_text("1 waiting")
        wait_for(lambda: is_asleep(pipe.process), "it to sleep")
        sleeps = proc_number(pipe.process, "status", "voluntary_ctxt_switches")
        pool.finished(pool.submit_script("sleep 0.6", "request_cpus = 4", "queue 3"), count=3)
        assert proc_number(pipe.process, "status", "voluntary_ctxt_switches") == sleeps
        pool.run("condor_hold", cluster)
        pipe.await_text("1 held")


def test_a_large_cluster_takes_few_bytes(shell):
    shell.start_server()
    shell.submit(f"{NEVER}queue 100000")
    before = proc_number(shell.server, "io", "wchar")
    assert shell.lines("kuntur", "watch", "-once") == ["ID: 1: 0/100000 done, 100000 waiting"]
    assert proc_number(shell.server, "io", "wchar") - before < 500_000


def test_a_job_may_leave_its_batch_and_the_queue_while_the_watcher_lags(shell):
    shell.start_server()
    shell.submit(f"{NEVER}batch_name = sweep\nqueue 2000")
    last = shell.submit(f"{NEVER}batch_name = sweep\nqueue")
    with Pipe(shell, "kuntur", "watch", "-batches", "sweep") as pipe:
        pipe.await_text("2001 waiting")
        pipe.process.send_signal(signal.SIGSTOP)
        shell.run("condor_hold", "-reason", "x" * 4000, "-constraint", "ProcId % 2 == 1")  # more than a socket takes
        shell.run("condor_prio", "-p", "1", last)
        shell.run("condor_qedit", last, "JobBatchName", '"other"')
        shell.run("condor_rm", last)
        wait_for(lambda: not shell.queued(last, "JobStatus"), "the job to leave")
        pipe.process.send_signal(signal.SIGCONT)
        pipe.await_text("1000 held")
        shell.run("condor_release", "-all")
        shell.run("condor_rm", "1.0")
        pipe.await_text("1 removed")


def test_a_stopped_watcher_is_dropped_and_catches_up_later(shell):
    def sockets():
        links = map(os.path.realpath, Path(f"/proc/{shell.server.pid}/fd").iterdir())
        return {link for link in links if "socket:" in link}

    shell.start_server()
    shell.submit(f"{NEVER}queue 21000")
    others = sockets()
    with Pipe(shell, "kuntur", "watch") as pipe:
        pipe.await_text("21000 waiting")
        pipe.process.send_signal(signal.SIGSTOP)
        assert sockets() - others
        shell.run("condor_rm", "-constraint", "ProcId > 0")
        wait_for(lambda: sockets() <= others, "the server to hang up")
        pipe.process.send_signal(signal.SIGCONT)
        pipe.await_text("0/21000 done, 20999 removed, 1 waiting")
