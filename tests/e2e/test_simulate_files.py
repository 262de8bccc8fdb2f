"""What `kuntur simulate` reads and writes."""

import gzip
import json
import os
import pty
import re
import subprocess

import pytest

from simulation import Job, history_job, simulate, swf

JOBS = swf([Job(0, 10, cores=2), Job(1, 30, user=2), Job(2, -1), Job(3, 5, cores=3)])
TRACE = "; Computer: none\n;   MaxProcs: 2\n" + JOBS
SCHEDULE = ["id,user,submit,start,end,cores,machine", "1,1,0,0,10,2,node1", "2,2,1,10,40,1,node1"]
HISTORY = [history_job(1, 0), history_job(1, 1, Args='"}]\\')]


def schedule_of(shell, content, *flags):
    (shell.work / "trace").write_bytes(content)
    shell.run("kuntur", "simulate", "trace", "--jobs-out", "file.csv", *flags)
    shell.run("kuntur", "simulate", "-", "--jobs-out", "pipe.csv", *flags, input=content, text=False)
    assert shell.read("file.csv") == shell.read("pipe.csv")
    return shell.read("file.csv")


@pytest.mark.parametrize("content", [
    TRACE.encode(), gzip.compress(TRACE.encode()), TRACE.encode("utf-8-sig"), TRACE.rstrip().encode(),
    TRACE.replace("\n", "\r\n").encode(), TRACE.replace("\n", "\r").encode(), TRACE.replace("\n", " \n\n ").encode(),
    TRACE.replace(" ", "\t").encode(), TRACE.lower().encode(), "".join(TRACE.splitlines(True)[::-1]).encode(),
    TRACE.replace(" 30 ", " 3.0e1 ").encode(), TRACE.replace("-1\n", "-1 ; a note\n").encode(),
    TRACE.replace("10 2 -1 -1 -1", "10 -1 -1 -1 2").encode(), TRACE.replace("none", "\xe9").encode("latin-1"),
], ids=range(14))
def test_a_trace_as_people_save_it(shell, content):
    assert schedule_of(shell, content) == SCHEDULE


@pytest.mark.parametrize("content", [
    json.dumps(HISTORY).encode(), gzip.compress(json.dumps(HISTORY).encode()),
    json.dumps(HISTORY, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
    "\n".join(map(json.dumps, HISTORY)).encode(), "".join(json.dumps([job]) for job in HISTORY).encode(),
    json.dumps(HISTORY).lower().encode(), json.dumps(HISTORY).replace("Args", "\xe9").encode("latin-1"),
    (json.dumps(HISTORY[:1]) + json.dumps(HISTORY[::-1])).encode(),
], ids=range(8))
def test_a_history_as_people_save_it(shell, content):
    assert schedule_of(shell, content, "-m", "1x1")[1:] == ["1.0,ann,1700000000,1700000000,1700000010,1,node1",
                                                            "1.1,ann,1700000000,1700000010,1700000020,1,node1"]


def test_which_jobs_of_a_history_ran_and_for_how_long(shell):
    jobs = [history_job(1, 0, CompletionDate=0, LastRemoteWallClockTime=7.0, RemoteWallClockTime=99.0),
            history_job(2, 0, CompletionDate=1700000100), history_job(3, 0, JobUniverse=7),
            history_job(4, 0, JobCurrentStartDate=None, CompletionDate=0, RemoteWallClockTime=0.0)]
    done = simulate(shell, jobs, "1x4")
    assert ([end - start for start, end in done.runs.values()], done.report["skipped"]) == ([7, 0], 2)


def test_only_a_job_that_two_histories_share_counts_once(shell):
    jobs = [history_job(1, 0), history_job(1, 0), history_job(1, 0, Owner="bo"), history_job(1, 0, QDate=1700000001)]
    done = simulate(shell, jobs, "1x4")
    assert ([row["user"] for row in done.rows], done.report["skipped"]) == (["ann", "bo", "ann"], 1)


def test_a_real_pools_history(pool):
    pool.submit("executable = /bin/true\nlog = log\nrequest_cpus = 2\naccounting_group_user = bo\nqueue 3")
    pool.run("condor_wait", "log")
    history = pool.run("kuntur", "history", "-json").stdout.encode()
    rows = [row.split(",") for row in schedule_of(pool, history, "-m", "1x2")[1:]]
    assert [(row[0], row[1], row[5]) for row in rows] == [(f"1.{proc}", "bo", "2") for proc in range(3)]


@pytest.mark.parametrize("content, complaint", [
    ((TRACE + "\r\n5 0 0\n").encode(), "trace:8: a job has 18 fields, and this line has 3"),
    (TRACE.replace("-1\n", "-1 ", 1).encode(), "trace:3: a job has 18 fields, and this line has 36"),
    (TRACE.replace(" 30 ", " 3o ").encode(), 'trace:4: field 4 is "3o"'),
    (TRACE.replace(" 30 ", " nan ").encode(), 'trace:4: field 4 is "nan"'),
    (TRACE.replace(" 30 ", " 1e99 ").encode(), 'trace:4: field 4 is "1e99"'),
    (TRACE.replace("Procs: 2", "Procs: two").encode(), 'trace:2: MaxProcs is "two"'),
    (JOBS.encode(), "add --machines"),
    (gzip.compress(TRACE.encode())[:-20], "cut short"),
    (TRACE.encode("utf-16"), "not UTF-8"),
    (b"", "holds no jobs"),
    (b"[\n]\n", "holds no jobs"),
    (b'[\n{\n"a": 1,\n"b": oops\n}\n]', "trace:4: this is not valid JSON"),
    (b'[\n{\n"a": "open,\n"b": 1\n}\n]', "trace:3: this is not valid JSON"),
    (b'[\n\n{"ClusterId": 1, "ProcId": 0}]', "trace:3: this job needs a number from 0 to 1000000000000 in QDate"),
    (json.dumps(HISTORY).encode()[:-1], "trace:1: the list of jobs has no closing ]"),
    (b"[\n7]", "trace:2: a job's JSON object should begin here"),
    (gzip.compress(b"\n" + b"1" * (65 << 20), 1), "trace:2: a job's record is longer than the limit of 64 MiB"),
    (b'\nClusterId = 1\nOwner = "ann"\n', "trace:2: this begins with a word, so it is no trace; give an SWF"),
], ids=range(18))
def test_a_bad_trace_is_refused_with_its_line(shell, content, complaint):
    (shell.work / "trace").write_bytes(content)
    assert complaint in shell.refusal("kuntur", "simulate", "trace", "--jobs-out", "jobs.csv")
    assert not (shell.work / "jobs.csv").exists()


@pytest.mark.parametrize("words, complaint", [
    ("", "name a trace"), ("missing", "cannot read missing"), (".", "cannot read ."), ("trace more", "more"),
    ("trace -m 0x4", "names no machines"), ("trace -m 16", "names no machines"),
    ("trace -c missing", "missing"), ("trace -c typo", "typo:1"), ("trace -c a -c b -c c", "at most twice"),
    ("trace --html no/page", "cannot write no/page"), ("trace --jobs-out ./trace", "overwritten"),
    ("trace --jobs-out /dev/full", "No space left"), ("trace --jobs-out a --jobs-out b", "one policy"),
    ("trace --jobs-out a --html .", '"." is no file'), ("trace --jobs-out a --html ./a", "overwritten"),
    ("trace --jobs-out a --html trace/page", "cannot write trace/page"),
])
def test_bad_arguments(shell, words, complaint):
    shell.write("trace", TRACE)
    shell.write("typo", "SUBMITTER_CEILNG = 1")
    assert complaint in shell.refusal("kuntur", "simulate", *words.split())
    assert shell.read("trace") == TRACE.splitlines()
    assert not (shell.work / "a").exists()


def test_two_policies_side_by_side(shell):
    shell.write("trace", swf([Job(0, 60), Job(0, 60), Job(0, 30, user=2)]))
    shell.write("free", "")
    shell.write("capped", "SUBMITTER_MAX_RUNNING = 1\nPREEMPT = true")
    done = shell.run("kuntur", "simulate", "trace", "-m", "1x4", "--config", "free", "--config", "capped",
                     "--jobs-out", "free.csv", "--jobs-out", "capped.csv")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"Policy: A = free", "B = capped", "Utilisation 62.5% 31.2%", "Longest wait 0+00:00:00 0+00:01:00",
            "1 2 2 80.0% 80.0% 0+00:00:00 0+00:00:30 0+00:00:00 0+00:01:00 0+00:00:00 0+00:01:00"} <= set(lines)
    assert done.stderr == "warning: capped:2: PREEMPT is not simulated\n"
    assert (shell.read("free.csv")[2], shell.read("capped.csv")[2]) == ("2,1,0,0,60,1,node1", "2,1,0,60,120,1,node1")


def test_users_text_stays_text(shell):
    names = ['a,"b"\nc', "=1+1", "@x", "-2+3", "</script><!--\x1b[31m"]
    done = simulate(shell, [history_job(1 + i, 0, AccountingGroup=name) for i, name in enumerate(names)], "1x8", "",
                    "--html", "page.html")
    assert [row["user"] for row in done.rows] == [names[0], "'=1+1", "'@x", "'-2+3", names[4]]
    assert "\x1b" not in shell.run("kuntur", "simulate", "trace", "-m", "1x8").stdout
    page = (shell.work / "page.html").read_text()
    report = json.loads(re.search(r'id="report">([^<]*)</script>', page)[1])
    assert {user["name"] for user in report["policies"][0]["users"]} == set(names)


def test_the_page_has_its_library_and_each_users_cores(shell):
    simulate(shell, [Job(0, 300, cores=2), Job(100, 50.5, user=2)], "1x4", "", "--html", "page.html")
    page = (shell.work / "page.html").read_text()
    report = json.loads(re.search(r'id="report">([^<]*)</script>', page)[1])
    assert report["policies"][0]["lines"] == [[2] * 300, [0] * 100 + [1] * 50 + [0.5] + [0] * 149]
    assert "Chart.js v" in page and not re.search(r"<\w[^<>]* (src|href)=", page)


def test_progress_shows_on_a_terminal_only(shell):
    shell.write("trace", TRACE)
    assert shell.run("kuntur", "simulate", "trace").stderr == ""
    screen, terminal = pty.openpty()
    shell.run("kuntur", "simulate", "trace", capture_output=False, stdout=subprocess.DEVNULL, stderr=terminal)
    os.write(terminal, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    assert re.search(rb"\rReplaying +\[[# ]+\] +\d+%.*\r\x1b\[J\r\$$", shown)
