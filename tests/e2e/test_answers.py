"""What `q`, `why`, `userprio --explain` and `usage` say of a live pool."""

import csv
import json
import time

import pytest

from pool import AT_GATE, RUNNING, wait_for
from terminal import Terminal


def prose(pool, *command):
    return " ".join(pool.run(*command).stdout.split())


def reasons(pool, *command):
    """The column WHY, by the row's first job."""
    heading, *rows = [line for line in pool.lines(*command) if line and not line.startswith(("--", "Total"))]
    return {row[heading.index("JOB_IDS"):].split()[0]: row[heading.index("WHY"):] for row in rows}


def test_q_gives_each_waiting_batch_its_reason(pool):
    pool.submit_running("request_cpus = 4")
    assert "WHY" not in prose(pool, "kuntur", "q")
    pool.submit_script("true", "", "queue 5000")
    pool.submit_script("true", "request_memory = 900 GB\nbatch_name = big\x1b[2J")
    pool.submit_script("true", "hold = true")
    pool.submit_script("true", "request_cpus = $(n)", "queue n in 1 1 99")
    assert reasons(pool, "kuntur", "q") == {
        "1.0": "", "2.0-4999": "machines are busy", "3.0": "too large for any machine", "4.0": "held",
        "5.0-2": "machines are busy; too large for any machine"}
    assert reasons(pool, "kuntur", "q", "5.2") == {"5.2": "too large for any machine"}
    assert "\x1b" not in pool.run("kuntur", "q").stdout
    assert max(len(line) for line in pool.lines("kuntur", "q", "-wide:80", 2, 3) if "machine" in line) <= 80
    assert "WHY" not in prose(pool, "condor_q") and "busy" not in prose(pool, "condor_q")
    for form in (["-af", "JobStatus"], ["-format", "%d\n", "ProcId"], ["-json", "-attributes", "ProcId"]):
        assert pool.lines("kuntur", "q", 5, *form) == pool.lines("condor_q", 5, *form)


def test_wide_names_keep_the_columns_and_long_ones_the_bars(pool):
    for name in "実験のバッチ", "a name that goes on and on and on":
        pool.submit(f"executable = /bin/true\nhold = true\nbatch_name = {name}\nqueue 1000")
    wide, narrow = (line for line in pool.lines("kuntur", "q") if line.endswith("held"))
    assert len(wide) + len("実験のバッチ") == len(narrow)
    pool.submit("executable = /bin/true\nrequest_cpus = 9\nqueue 1000")
    with Terminal(pool, "kuntur", "watch", "-once", columns=80) as terminal:
        assert "[!!!!!!!!!!]  0/1000 done, 1000 held" in terminal.await_text("a name that")


def test_q_looks_into_a_bounded_number_of_batches(shell):
    shell.start_server()
    shell.submit_script("true", 'My.JobBatchName = "b$(ProcId)"', "queue 5002")
    told = shell.run("kuntur", "q").stdout
    assert (told.count("no machine takes jobs"), told.count("not examined")) == (5000, 2)


def test_why_estimates_from_the_running_jobs_limits(pool):
    pool.submit_running("request_cpus = 4\nallowed_execute_duration = 7200")
    pool.submit_script("true", "request_cpus = 2\nallowed_execute_duration = 3600", "queue 3")
    began = int(pool.queued("1.0", "JobCurrentStartDate")[0])
    answers = json.loads(pool.run("kuntur", "why", "-json", 2).stdout)
    assert [answer["EstimatedStart"] - began for answer in answers] == pytest.approx([7200, 7200, 10800], abs=120)
    assert "2 at a time, for 1h each" in answers[2]["EstimateBasis"]
    for command in (["why"], ["why", 2], ["q", "-analyze", 2]):
        told = prose(pool, "kuntur", *command)
        assert "Job 2.0 should start in about" in told and "duration limits" in told and "2.2, should start" in told
    assert "should start" not in prose(pool, "condor_q", "-analyze", 2)


def test_the_mean_run_time_is_not_rounded(pool):
    """Runs that follow one another take no more, all together, than the time that has passed."""
    began = time.time()
    pool.finished(pool.submit("executable = /bin/true\nrequest_cpus = 4\nqueue 20"), count=20)
    passed = time.time() - began
    assert 0 < float(pool.run("kuntur", "userprio", "-af", "MeanRunTime").stdout.split()[-1]) * 20 <= passed


def test_a_batch_goes_by_its_name(pool):
    for name in "my sweep", "other":
        pool.finished(pool.submit_script("true", f"batch_name = {name}"))
        pool.submit_script("true", f"batch_name = {name}\nhold = true")
    assert pool.lines("kuntur", "q", "my sweep", "-af", "ClusterId") == ["2"]
    assert pool.lines("kuntur", "q", "-allusers", "other", "2", "-af", "ClusterId") == ["2", "4"]
    assert pool.lines("condor_q", "my sweep", "-af", "ClusterId") == []
    assert pool.lines("kuntur", "why", "my sweep")[0] == "1 job, 2.0: held"
    assert pool.lines("kuntur", "watch", "-once", "other") == ["other: 0/1 done, 1 held"]
    assert [row["Jobs"] for words in (["other"], [1], []) for row in usage(pool, *words).values()] == [1, 1, 2]
    assert prose(pool, "kuntur", "usage", "nobody").startswith("No such job")
    assert "give their ids" in pool.refusal("kuntur", "wait", "other")


def test_why_tells_of_the_nodes_of_a_dag(pool):
    pool.write("wide.sub", "executable = /bin/true\nrequest_cpus = 9\nqueue\n")
    pool.write("one.dag", "JOB A wide.sub\n")
    pool.run("kuntur", "submit_dag", "one.dag")
    wait_for(lambda: "Job 2.0: too_large" in pool.lines("kuntur", "why", 1), "the node to be explained")


def test_totals_and_progress_come_as_json(pool):
    pool.finished(pool.submit_script("false"))
    pool.submit_script("true", "hold = true", "queue 2")
    assert json.loads(pool.run("kuntur", "q", "-totals", "-json").stdout) == [
        {"Jobs": 2, "Idle": 0, "Running": 0, "Removed": 0, "Completed": 0, "Held": 2, "Suspended": 0}]
    assert "Total for query: 2 jobs" in pool.run("condor_q", "-totals", "-json").stdout
    done = pool.run("kuntur", "wait", "-json", 1, check=False)
    assert (done.returncode, json.loads(done.stdout)["failed"]) == (1, 1)


def test_why_says_when_it_has_no_estimate(pool):
    pool.submit_running("request_cpus = 4")
    pool.submit_script("true")
    assert "There is no estimate of its start" in prose(pool, "kuntur", "why", 2)
    assert "EstimatedStart" not in json.loads(pool.run("kuntur", "why", "-json", 2).stdout)[0]


def test_userprio_explains(shell):
    shell.start_server("UID_DOMAIN = lab\nPRIORITY_HALFLIFE = 864000\nSUBMITTER_CEILING = 3")
    assert "no job has been charged to" in shell.refusal("kuntur", "userprio", "--explain")
    shell.submit_script(AT_GATE, "accounting_group_user = visitor", "queue 9")
    shell.submit_script("true", "hold = true")
    shell.start_worker()
    wait_for(lambda: shell.queued(1, "JobStatus").count(RUNNING) == 3, "visitor's jobs to run")
    shell.run("kuntur", "userprio", "-setfactor", "visitor@lab", 10)
    shell.run("kuntur", "userprio", "-setprio", "visitor@lab", 8)

    told = prose(shell, "kuntur", "userprio", "--explain", "visitor")
    for part in ("real priority, 8.00, times the factor, 10, from userprio -setfactor", "half the gap every 10d",
                 "Theirs is 3.0 of the pool's 4 cores", "capped at 3 (SUBMITTER_CEILING)", "best, 5.00, in 40d",
                 "10d 40.00 55.00"):
        assert part in told
    standing, = json.loads(shell.run("kuntur", "userprio", "--explain", "visitor@lab", "-json").stdout)
    for point in standing["Outlook"]:
        kept = 0.5 ** (point["After"] / 864000)
        assert point["IfStopped"] == pytest.approx(10 * max(8 * kept, 0.5), rel=1e-3)
        assert point["IfSteady"] == pytest.approx(10 * (8 * kept + 3 * (1 - kept)), rel=1e-3)
    assert len(standing["Outlook"]) == 5
    assert "priority 500.00" in prose(shell, "kuntur", "userprio", "--explain")
    shell.run("kuntur", "userprio", "-setprio", "bob@lab", 0.501)
    told = prose(shell, "kuntur", "userprio", "--explain", "bob")
    assert "back at its best" in told and "AFTER" not in told
    shell.run("kuntur", "userprio", "-delete", "bob@lab")
    assert prose(shell, "kuntur", "userprio", "--explain", "-allusers").count("How it came about") == 2
    assert "nobody" in shell.refusal("kuntur", "userprio", "--explain", "nobody")
    assert "-flat is for the table" in shell.refusal("kuntur", "userprio", "--explain", "-flat")


def usage(pool, *flags):
    return {row["Name"]: row for row in json.loads(pool.run("kuntur", "usage", "-json", *flags).stdout)}


def test_usage_agrees_with_the_history(shell):
    shell.start_server("GROUP_NAMES = physics\nGROUP_QUOTA_physics = 4")
    shell.start_worker()
    assert usage(shell) == {} and "No job" in prose(shell, "kuntur", "usage")
    shell.submit_script(f"kept=$(seq 3000000); {AT_GATE}",
                        "accounting_group = physics\naccounting_group_user = ann\n"
                        "request_cpus = 2\nrequest_memory = 1000")
    wait_for(lambda: usage(shell).get("ann", {}).get("CoreHours", 0) >= 4 / 3600, "the running job to count")
    wait_for(lambda: shell.queued(1, "MemoryUsage >= 20") == ["true"], "the job to take its memory")
    shell.open_gate()
    core_seconds, used, wait = map(float, shell.finished(1, "CumulativeSlotTime", "MemoryUsage",
                                                         "JobStartDate - QDate")[0].split())
    shell.finished(shell.submit_script("true", "accounting_group_user = bob", "queue 3"), count=3)
    shell.submit_script("true", "accounting_group_user = cy\nhold = true")

    rows = usage(shell, "--since", "1d")
    assert {name: row["Jobs"] for name, row in rows.items()} == {"ann": 1, "bob": 3}
    ann = rows["ann"]
    assert ann["CoreHours"] == pytest.approx(core_seconds / 3600)
    assert (ann["MemoryAskedMedian"], ann["MemoryUsedMax"], ann["WaitMax"]) == (1000, used, wait)
    assert ann["MemoryPercent"] == pytest.approx(used / 10, abs=0.51)
    assert {name: row["Jobs"] for name, row in usage(shell, "--by=group").items()} == {"physics": 1, "<none>": 3}
    assert list(usage(shell, "-constraint", "ClusterId == 2")) == ["bob"]
    table = {line.split()[0]: line.split() for line in shell.lines("kuntur", "usage") if line}
    assert table["ann"][6:8] == ["1000M", f"{used:.0f}M"] and table["Total"][1] == "4"
    sheet = {row["Name"]: row for row in csv.DictReader(shell.lines("kuntur", "usage", "--csv"))}
    assert {key: float(sheet["ann"][key]) for key in ann if key != "Name"} == pytest.approx(
        {key: ann[key] for key in ann if key != "Name"}, abs=1e-4)
    wait_for(lambda: not usage(shell, "--since", time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 1))),
             "a period with no job")


def test_usage_keeps_names_as_text(pool):
    pool.finished(pool.submit_script("true", 'My.AcctGroup = "=SUM(1,2)\\"\x1b[2J"'))
    assert [row[0] for row in csv.reader(pool.lines("kuntur", "usage", "--by", "group", "--csv"))] == [
        "Name", "'=SUM(1,2)\" [2J"]
    assert "\x1b" not in pool.run("kuntur", "usage", "--by", "group").stdout
    assert list(usage(pool, "--by", "group")) == ['=SUM(1,2)"\x1b[2J']


@pytest.mark.parametrize("flags, cause", [
    ("--since 2026-02-30", "is not a date"), ("--since 7", "such as 12h or 7d"),
    ("--since 9999-01-01", "in the future"), ("--by machine", "user or group"),
    ("-json --csv", "only one")])
def test_usage_refuses(shell, flags, cause):
    assert cause in shell.refusal("kuntur", "usage", *flags.split())
