"""Nothing acknowledged is lost, and nothing runs twice, when the server or a worker dies."""

import fcntl
import os
import random
import resource
import signal
import sqlite3
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from pool import AT_GATE, COMPLETED, HELD, IDLE, REMOVED, RUNNING, alive, wait_for

WHOLE_LIFE = ["submit", "execute", "terminate"]


def stored_queue(pool):
    return [line for line in pool.lines("condor_q", "-long") if not line.startswith("ServerTime")]


def send(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def family(pid):
    """The process first, then all below it."""
    children = []
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            children += map(int, (task / "children").read_text().split())
    return [pid, *(member for child in children for member in family(child))]


@contextmanager
def frozen_whole(worker):
    """Stops a worker, its keeper and its jobs, as if their machine were paused. Gives their pids in that order."""
    stopped = []
    while moving := [pid for pid in family(worker.pid) if pid not in stopped]:
        send(moving, signal.SIGSTOP)
        stopped += moving
    try:
        yield stopped
    finally:
        send(reversed(stopped), signal.SIGCONT)


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def usage_of(pool, user):
    rows = map(str.split, pool.lines("condor_userprio", "-allusers", "-af", "Name", "AccumulatedUsage"))
    return sum(float(usage) for name, usage in rows if name.startswith(f"{user}@"))


def test_a_restart_finds_the_queue_the_history_and_the_next_cluster(shell):
    shell.start_server()
    cluster = shell.submit_script("true", queue="queue 3")
    shell.run("condor_hold", "-reason", "out of hay", f"{cluster}.1")
    shell.run("condor_rm", f"{cluster}.2")
    queue = stored_queue(shell)
    shell.crash_server()
    shell.start_server()
    assert stored_queue(shell) == queue
    assert shell.queued(cluster, "JobStatus") == [IDLE, HELD]
    assert shell.lines("condor_history", "-af:j", "JobStatus") == [f"{cluster}.2 {REMOVED}"]
    assert shell.submit_script("true") == cluster + 1


def test_a_job_that_ends_while_the_server_is_down_counts_once(pool):
    cluster = pool.submit_running()
    pool.crash_server()
    pool.open_gate()
    wait_for(lambda: not alive(pool.read("pids")[0]), "the job to end")
    pool.start_server()
    assert pool.finished(cluster, "JobStatus", "ExitCode") == [f"{COMPLETED} 0"]
    assert (len(pool.read("pids")), pool.events(cluster)) == (1, WHOLE_LIFE)


def test_the_servers_own_pause_is_not_held_against_a_worker(pool):
    ended = pool.submit_running("job_lease_duration = 3")
    pool.submit_script("echo $$ > slow; while :; do sleep 1; done", "job_lease_duration = 7")
    wait_for(lambda: pool.read("slow"), "the second job to run")
    pool.server.send_signal(signal.SIGSTOP)
    pool.open_gate()
    wait_for(lambda: not any(map(alive, pool.read("slow"))), "the longer lease to run out")
    pool.server.send_signal(signal.SIGCONT)
    pool.finished(ended)
    assert pool.events(ended) == WHOLE_LIFE


def test_a_job_found_running_after_a_restart_still_holds_its_cores_and_can_be_removed(pool):
    cluster = pool.submit_running("request_cpus = 3")
    pool.server.terminate()
    assert pool.server.wait() == 0
    pool.start_server()
    wait_for(lambda: pool.lines("condor_status", "-af", "Cpus") == ["1", "3"], "the worker to join with its job")
    pool.run("condor_rm", cluster)
    assert pool.finished(cluster) == [REMOVED]
    assert not alive(pool.read("pids")[0])


def test_a_worker_that_comes_back_without_a_job_gives_it_up_before_the_lease_ends(pool):
    cluster = pool.submit_running()
    pool.workers["node1"].kill()
    pool.workers["node1"].wait()
    wait_for(lambda: not pool.lines("condor_status", "-af", "Name"), "the machine to leave the pool")
    assert pool.queued(cluster, "JobStatus") == [RUNNING]
    pool.start_worker()
    wait_for(lambda: len(pool.read("pids")) == 2, "the job to run again")
    assert not alive(pool.read("pids")[0])
    pool.open_gate()
    pool.finished(cluster)
    assert [code for code in pool.event_codes(cluster) if code != 6] == [0, 1, 22, 24, 4, 1, 5]


def test_a_lease_counts_afresh_from_a_restart_and_then_frees_the_job(pool):
    cluster = pool.submit_running("+JobLeaseDuration = 3")
    pool.crash_server()
    pool.workers["node1"].kill()
    pool.start_server()
    pool.await_status(cluster, IDLE)
    assert not alive(pool.read("pids")[0])
    assert "lease" in pool.queued(cluster, "VacateReason")[0]


def test_crashes_under_load_neither_drop_nor_repeat_a_run_or_an_event(pool):
    count, dice = 600, random.Random(1)
    cluster = pool.submit_script("echo $1 >> ran", "arguments = $(Process)", f"queue {count}")
    for progress in sorted(dice.sample(range(count), 12)):
        wait_for(lambda: len(pool.read("ran")) >= progress, "more jobs to run")
        pool.crash_server()
        pool.start_server()
    assert pool.finished(cluster, count=count) == [COMPLETED] * count
    assert sorted(map(int, pool.read("ran"))) == list(range(count))
    assert [proc for proc in range(count) if pool.events(cluster, proc) != WHOLE_LIFE] == []


def test_events_stored_but_not_written_reach_the_log_after_a_crash(shell):
    shell.start_server()
    cluster = shell.submit_script("true")
    log = shell.work / "log"
    log.rename(shell.work / "aside")
    os.mkfifo(log)
    shell.run("condor_rm", cluster)
    shell.crash_server()
    (shell.work / "aside").rename(log)
    shell.start_server()
    assert shell.finished(cluster) == [REMOVED]
    assert shell.events(cluster) == ["submit", "abort"]


def test_a_failed_commit_stops_the_server_and_acknowledges_nothing(shell):
    shell.start_server()
    kept = shell.submit("executable = /bin/true\nqueue")
    resource.prlimit(shell.server.pid, resource.RLIMIT_FSIZE, (500_000, 500_000))
    assert "went away" in shell.refusal("condor_submit", input="executable = /bin/true\nqueue 100000")
    assert shell.server.wait() == 1
    assert "store.db" in (shell.root / "server.log").read_text().splitlines()[-1]
    shell.start_server()
    assert shell.lines("condor_q", "-af", "ClusterId") == [str(kept)]


def test_a_newer_store_is_refused(shell):
    shell.start_server()
    shell.server.terminate()
    shell.server.wait()
    with closing(sqlite3.connect(shell.home / "store.db")) as store:
        store.execute("PRAGMA user_version = 1000")
    assert "version 1000" in shell.refusal("kuntur", "server")


def test_recent_submissions_and_closed_machines_outlast_a_crash(pool):
    pool.run("condor_off", "-name", "node1")
    pool.run("condor_rm", pool.submit("executable = /bin/true\nqueue 50"))
    pool.crash_server()
    pool.start_server()
    wait_for(lambda: pool.lines("condor_status", "-af", "State") == ["Drained"], "the worker to join again")
    cluster = pool.submit("executable = /bin/true\nqueue")
    assert pool.queued(cluster, "JobStatus", "JobCountPriority") == [f"{IDLE} 9990"]


def test_a_restarted_server_goes_by_the_lease_that_the_keeper_has(pool):
    cluster = pool.submit_running("+Patience = 600\n+JobLeaseDuration = Patience")
    pool.run("condor_qedit", cluster, "Patience", "3")
    pool.crash_server()
    pool.start_server()
    assert pool.queued(cluster, "JobLeaseDuration") == ["600"]


def test_a_store_restored_from_a_backup_repeats_no_run_id(pool):
    pool.finished(pool.submit("executable = /bin/true\nqueue"))
    pool.run("kuntur", "backup", "pool.db")
    forgotten = pool.queued(pool.submit_running(), "KunturRunId")
    pool.crash_server()
    for file in pool.home.glob("store.db*"):
        file.unlink()
    (pool.work / "pool.db").rename(pool.home / "store.db")
    pool.start_server()
    assert pool.queued(pool.submit_running(), "KunturRunId") != forgotten
    wait_for(lambda: not alive(pool.read("pids")[0]), "the forgotten job to be killed")


def test_what_outlives_a_worker_and_its_keeper_is_killed_before_the_job_runs_there_again(pool):
    pool.start_worker("node2")
    pool.write("linger", f"#!/bin/sh\nWORK='{pool.work}'\necho $$ >> $1; {AT_GATE}\n", 0o755)
    for name in pool.workers:
        pool.submit_running(f'requirements = Machine == "{name}"', setup=f"(setsid ./linger {name} &)")
    wait_for(lambda: pool.read("node1") and pool.read("node2"), "both jobs to detach a process")
    with frozen_whole(pool.workers["node1"]) as pids:
        send(pids[:2], signal.SIGKILL)
    pool.workers["node1"].wait()
    pool.start_worker()
    assert not alive(pool.read("node1")[0]) and alive(pool.read("node2")[0])
    wait_for(lambda: len(pool.read("pids")) == 3, "the second run")


@pytest.mark.parametrize("ends_at_the_thaw", [False, True])
def test_the_copy_on_a_machine_that_was_frozen_whole_is_killed_and_its_results_dropped(pool, ends_at_the_thaw):
    cluster = pool.submit_script('touch "$WORK/$$"; echo $$ >> "$WORK/pids"; echo $$; echo $$ > result\n'
                                 'while [ -e "$WORK/$$" ] && [ -e "$WORK/gate" ]; do sleep 0.05; done',
                                 "job_lease_duration = 3\nshould_transfer_files = YES\noutput = out")
    wait_for(lambda: pool.read("pids") and "execute" in pool.events(cluster), "the job to run")
    with frozen_whole(pool.workers["node1"]):
        pool.run("condor_hold", cluster)
        pool.run("condor_qedit", cluster, "Requirements", 'Machine == "node2"')
        wait_for(lambda: "hold" in pool.events(cluster), "the lease to run out")
        pool.run("condor_qedit", cluster, "JobLeaseDuration", "600")
        pool.run("condor_release", cluster)
        pool.start_worker("node2")
        wait_for(lambda: len(pool.read("pids")) == 2, "the job to run elsewhere")
        stale, current = pool.read("pids")
        if ends_at_the_thaw:
            (pool.work / stale).unlink()
        pool.crash_server()
    wait_for(lambda: not alive(stale), "the keeper to kill the stale copy, with no word from a server")
    pool.start_server()
    wait_for(lambda: "node1" in pool.lines("condor_status", "-af", "Machine"), "the thawed worker to join")
    assert (pool.queued(cluster, "JobStatus"), pool.read("out"), pool.read("result")) == ([RUNNING], [], [])
    pool.open_gate()
    assert pool.finished(cluster, "NumJobCompletions") == ["1"]
    assert pool.read("out") == pool.read("result") == [current]


ESCAPES = {
    "double fork": "os.setsid(); os.fork() and os._exit(0)",
    "stopped": "os.setsid(); os.fork() and os._exit(0); os.write(ready, b'.'); os.kill(os.getpid(), signal.SIGSTOP)",
    "own subreaper": "os.setsid(); ctypes.CDLL(None).prctl(36, 1); os.fork()",
    "hopping": "os.write(ready, b'.')\nwhile os.path.exists('gate'): os.fork() and os._exit(0); os.setsid()",
}


@pytest.mark.parametrize("escape", ESCAPES)
def test_no_process_of_a_finished_job_survives_however_it_detached(pool, escape):
    pool.write("escape", f"""#!{sys.executable} -S
import ctypes, fcntl, os, signal, time
fcntl.flock(os.open("lock", os.O_CREAT), fcntl.LOCK_EX)
heard, ready = os.pipe()
if os.fork():
    os._exit(len(os.read(heard, 1)))
signal.signal(signal.SIGTERM, signal.SIG_IGN)
{ESCAPES[escape]}
os.write(ready, b".")
while os.path.exists("gate"):
    time.sleep(0.1)
""", 0o755)
    assert pool.finished(pool.submit("executable = escape\nqueue"), "ExitCode") == ["1"]
    assert not is_locked(pool.work / "lock")


def test_a_running_job_is_charged_once_for_each_second_across_crashes(pool):
    submitted = time.monotonic()
    cluster = pool.submit_running("accounting_group_user = ann")
    running = time.monotonic()
    for _ in range(8):
        pool.crash_server()
        pool.start_server()
    released = time.monotonic()
    pool.open_gate()
    pool.finished(cluster)
    assert released - running <= usage_of(pool, "ann") <= time.monotonic() - submitted
    charged = usage_of(pool, "ann")
    pool.crash_server()
    pool.start_server()
    assert usage_of(pool, "ann") == charged


def test_a_job_that_ends_while_the_server_is_down_is_charged_only_to_its_end(pool):
    submitted = time.monotonic()
    cluster = pool.submit_running("accounting_group_user = Ann")
    pool.submit_script("echo $$ > leased; while :; do sleep 1; done", "job_lease_duration = 5")
    wait_for(lambda: pool.read("leased"), "the second job to run")
    pool.crash_server()
    pool.open_gate()
    wait_for(lambda: not os.path.exists(f"/proc/{pool.read('pids')[0]}"), "the job to be reaped")
    ended = time.monotonic()
    wait_for(lambda: not alive(pool.read("leased")[0]), "the lease of the second to run out")
    pool.start_server()
    pool.finished(cluster)
    assert 0 < usage_of(pool, "Ann") < ended - submitted + 1


def test_a_restart_lets_no_job_start_ahead_of_the_pools_rate(shell):
    config = "JOB_START_COUNT = 1\nJOB_START_DELAY = 3600"
    shell.start_server(config)
    shell.start_worker()
    cluster = shell.submit("executable = /bin/true\nqueue 2")
    shell.finished(cluster)
    shell.crash_server()
    shell.start_server(config)
    wait_for(lambda: shell.lines("condor_status", "-af", "Name"), "the worker to join again")
    assert "JOB_START_DELAY" in shell.run("kuntur", "why", f"{cluster}.1").stdout
