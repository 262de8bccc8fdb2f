"""The commands that explain and steer a pool: why, qedit, prio, suspend, vacate_job, tail, drain, off, reconfig."""

import json
import socket
import subprocess
from pathlib import Path

from pool import AT_GATE, HELD, IDLE, REMOVED, RUNNING, wait_for
from test_tools import USER, outcome

SUSPENDED = "7"


def headings(lines):
    return [line for line in lines if line[:1].strip()]


def start_running(pool, setup="true", commands=""):
    cluster = pool.submit_script(f'{setup}\necho run >> "$WORK/runs"\n{AT_GATE}', commands)
    wait_for(lambda: pool.read("runs") and "execute" in pool.events(cluster), "the job to execute")
    return cluster


def test_why(pool):
    assert pool.lines("kuntur", "why") == ["No job is waiting."]
    pool.submit_script("true", "hold = true")
    pool.submit_script("true", "request_memory = 900 GB", "queue 3")
    pool.finished(pool.submit_script("exit 3"))
    start_running(pool)

    told = pool.lines("kuntur", "why", "1.0", "2", "3", "4.0")
    assert headings(told) == ["Job 1.0: held", "Job 2.0 and 2 more like it: too_large", "Job 4.0: running",
                              "Job 3.0: completed"]
    assert max(map(len, told)) < 80 and "exited with code 3" in " ".join(map(str.strip, told))
    assert headings(pool.lines("kuntur", "why")) == ["3 jobs, such as 2.0: too_large", "1 job, 1.0: held"]
    assert pool.lines("kuntur", "why", "stranger") == ["No job is waiting."]
    for flag in ("-analyze", "-better-analyze"):
        assert pool.lines("condor_q", flag, "2.1") == pool.lines("kuntur", "why", "2.1")[:-1]  # less the estimate

    answers = json.loads(pool.run("kuntur", "why", "-json", "2", "3.0").stdout)
    assert [(answer["JobId"], answer["Reason"]) for answer in answers] == [
        ("2.0", "too_large"), ("2.1", "too_large"), ("2.2", "too_large"), ("3.0", "completed")]
    assert all(set(answer) - {"EstimateBasis"} == {"JobId", "Reason", "Message"} for answer in answers)
    assert outcome(pool, "kuntur why -json 9.0") == (1, "[\n]", "Job 9.0 is not in the queue, nor in the history.")
    assert outcome(pool, "condor_q -analyze 9")[0] == 0


def test_jobs_yet_to_enter_the_queue_are_neither_done_nor_unknown(shell):
    shell.start_server()
    shell.submit_script("true", "max_materialize = 2", "queue 9")
    shell.run("condor_rm", "1.0")
    wait_for(lambda: shell.queued(1, "ProcId") == ["1", "2"], "another job to enter")
    assert shell.lines("condor_q")[4].split()[-5:] == "1 _ 2 9 1.1-2".split()
    assert headings(shell.lines("kuntur", "why", "1.8")) == ["Job 1.8: not_materialized"]
    assert "not in the queue" in shell.refusal("kuntur", "why", "1.9")


def test_event_logs_in_xml_and_json(shell):
    shell.start_server(f"EVENT_LOG = {shell.work}/events\nEVENT_LOG_FORMAT_OPTIONS = JSON\nEVENT_LOG_MAX_SIZE = 1")
    shell.start_worker()
    shell.finished(shell.submit_script("exit 3", "log_xml = true"))
    assert shell.lines("condor_wait", "-status", "log")[1:3] == ["1.0.0 executing on host <node1>", "1.0.0 completed"]
    wait_for(lambda: '  "ReturnValue": 3,' in shell.read("events"), "the pool's log")
    assert shell.read("events.old")[0] == "{"


def test_qedit(shell):
    shell.start_server()
    for _ in range(2):
        shell.submit_script("true", queue="queue 2")
    for words, count, values in [
        ("1.1 A 1", 1, "undefined 1 undefined undefined"),
        ("1 2.0 A=2", 3, "2 2 2 undefined"),
        (f"{USER} A -ProcId", 4, "0 -1 0 -1"),
        ("-constraint ProcId==1 A ClusterId==1", 2, "0 true 0 false"),
        (f"-owner {USER} -jobids 1.0,2 -constraint ProcId==0 A -5", 2, "-5 true -5 false"),
    ]:
        assert shell.lines("condor_qedit", *words.split()) == [f'Set attribute "A" for {count} matching jobs.']
        assert shell.lines("condor_q", "-af", "A") == values.split(), words
    assert shell.lines("condor_qedit", "1.0", "Wool", '"a=b"', "Legs = 4") == [
        f'Set attribute "{name}" for 1 matching jobs.' for name in ("Legs", "Wool")]
    for words, cause in {"1.0 9.0 Legs 5": "no job 9.0", "9 Legs 5": "no job", "1.0 Legs 5 ProcId 7": "ProcId"}.items():
        assert cause in shell.refusal("condor_qedit", *words.split())
    assert shell.queued("1.0", "Wool", "Legs") == ["a=b 4"]


def test_prio(shell):
    shell.start_server()
    shell.submit_script("true", "priority = 2", "queue 2")
    for words, priorities in {"+3 1.1": "2 5", "-4 1": "-2 1", "-p -7 1.0": "-7 1", "+1 -a": "-6 2",
                              f"-p 0 {USER}": "0 0"}.items():
        assert outcome(shell, f"condor_prio {words}") == (0, "", "")
        assert shell.queued(1, "JobPrio") == priorities.split()
    assert outcome(shell, "condor_prio +1 9.0") == (0, "", "Couldn't retrieve current priority for 9.0.")


def test_forcex(shell):
    shell.start_server()
    shell.submit_script("true", "leave_in_queue = true", "queue 2")
    shell.submit_script("true")
    forced = "removed locally (remote state unknown)"
    assert outcome(shell, "condor_rm -forcex 1.0") == (1, "", "Job 1.0 not in `X' state to be forcibly removed")
    shell.run("condor_rm", "1.0", "2")
    shell.finished(2)
    assert shell.queued(1, "JobStatus") == [REMOVED, IDLE]
    assert outcome(shell, "condor_rm -forcex 1.0 2.0") == (0, f"Job 1.0 {forced}\nJob 2.0 {forced}", "")
    assert shell.finished("1.0") == [REMOVED]
    assert outcome(shell, "condor_rm -forcex 2") == (0, f"All jobs in cluster 2 have been {forced}", "")
    assert [outcome(shell, f"condor_rm -forcex {job}")[0] for job in ("1", "9.0")] == [1, 1]


def test_suspend_continue_and_vacate(pool):
    start_running(pool)
    assert outcome(pool, "condor_continue 1.0") == (1, "", "Job 1.0 not running to be continued")
    assert outcome(pool, "condor_suspend 1.0") == (0, "Job 1.0 suspended", "")
    pool.await_status(1, SUSPENDED)
    assert "0 running, 0 held, 1 suspended" in pool.run("condor_q", "-totals").stdout
    assert outcome(pool, "condor_suspend 1") == (1, "", "Couldn't find/suspend all jobs in cluster 1")
    assert outcome(pool, "condor_continue 1") == (0, "All jobs in cluster 1 have been continued", "")
    pool.await_status(1, RUNNING)
    for runs, (flag, done) in enumerate({"": "vacated", "-fast": "fast-vacated"}.items(), start=2):
        assert outcome(pool, f"condor_vacate_job {flag} 1.0") == (0, f"Job 1.0 {done}", "")
        wait_for(lambda: len(pool.read("runs")) == runs, "another run")
    pool.run("condor_hold", "1")
    pool.await_status(1, HELD)
    assert outcome(pool, "condor_vacate_job 1.0") == (1, "", "Job 1.0 not running to be vacated")


def test_tail(pool):
    pool.write("first", "")
    setup = f'echo one; echo oops >&2; echo run >> "$WORK/runs"; {AT_GATE.replace("gate", "first")}; echo two'
    start_running(pool, setup, "output = out\nerror = err")
    for flags, printed in {"": "one", "-stderr": "one\noops", "-no-stdout -stderr -maxbytes 3": "ps"}.items():
        assert outcome(pool, f"condor_tail {flags} 1.0") == (0, printed, "")
    with subprocess.Popen(["condor_tail", "-follow", "1"], env=pool.env, text=True, stdout=subprocess.PIPE) as tail:
        assert tail.stdout.readline() == "one\n"
        (pool.work / "first").unlink()
        assert tail.stdout.readline() == "two\n"
        pool.open_gate()
        assert tail.stdout.read() == ""
    assert tail.returncode == 0
    assert "No such job: 9.0" in pool.refusal("condor_tail", "9.0")
    assert "is not running" in pool.refusal("condor_tail", pool.submit_script("true", "hold = true"))


def test_drain_off_and_on(pool):
    def closed():
        return pool.lines("condor_status", "-constraint", 'State == "Drained" && Draining', "-af", "Machine")

    start_running(pool)
    assert outcome(pool, "condor_drain")[0] == 2
    assert "no machine in the pool is named node9" in pool.refusal("condor_off", "node1", "node9")
    assert closed() == []
    pool.run("condor_off", "-peaceful", "-startd", "-name", "node1")
    assert (closed(), pool.queued(1, "JobStatus")) == (["node1"], [RUNNING])
    pool.run("condor_on", "-all")
    assert closed() == []
    assert pool.lines("condor_drain", "-fast", "slot1@node1") == [
        "Sent request to drain the startd <node1> with slot1@node1."]
    pool.await_status(1, IDLE)
    assert pool.lines("condor_status", "-totals")[-1].split() == "Total 1 0 0 0 0 0 1 0 0".split()
    assert pool.lines("condor_drain", "-cancel", "node1") == ["Sent request to cancel draining on slot1@node1"]
    wait_for(lambda: len(pool.read("runs")) == 2, "the second run")
    pool.run("condor_drain", "-quick", "-resume-on-completion", "node1")
    wait_for(lambda: len(pool.read("runs")) == 3, "the third run")

    pool.start_worker(socket.gethostname())
    pool.run("condor_off")
    assert closed() == [socket.gethostname()]


def test_reconfig(shell):
    shell.start_server()
    shell.submit_script("true")
    path = Path(shell.config("server", "DEFAULT_PRIO_FACTOR = 20"))
    assert outcome(shell, "condor_reconfig -schedd") == (0, 'Sent "Reconfig" command to local master', "")
    assert shell.lines("kuntur", "reconfig") == ["The server has read its configuration again; its workers follow."]
    path.write_text("DEFAULT_PRIO_FACTOR = 30\nSUBMITTER_CEILING = (\n")
    assert f"{path}:2" in shell.refusal("condor_reconfig")
    assert shell.lines("condor_userprio", "-af", "PriorityFactor") == ["20.0"]


def test_userprio_changes_and_groups(shell):
    def row(name, *flags):
        return next(line.split()[1:] for line in shell.lines("condor_userprio", *flags) if line.split()[0] == name)

    shell.start_server("GROUP_NAMES = lab\nGROUP_QUOTA_lab = 2\nUID_DOMAIN = x")
    shell.start_worker()
    shell.submit_script(AT_GATE, "accounting_group = lab\naccounting_group_user = ann", "queue 3")
    shell.await_status(1, RUNNING, RUNNING, IDLE)
    assert row("lab", "-quotas")[:3] == ["2.00", "2.00", "no"]
    assert row("ann@x", "-jobs")[:5] == "2 1 0 3 2".split()
    for words, answer in {"-setceiling lab.ann@x 5": "The ceiling of lab.ann@x was set to 5",
                          "-setprio bob@x 7": "The priority of bob@x was set to 7.000000",
                          "-resetusage lab.ann@x": "The accumulated usage of lab.ann@x was reset",
                          "-resetall": "The accumulated usage was reset for all users"}.items():
        assert outcome(shell, f"condor_userprio {words}") == (0, answer, "")
    assert row("lab.ann@x", "-flat")[-1] == "5.00"
    assert outcome(shell, "condor_userprio -delete bob@x") == (0, "The accountant record named bob@x was deleted", "")
    assert "bob" not in shell.run("condor_userprio", "-allusers").stdout
