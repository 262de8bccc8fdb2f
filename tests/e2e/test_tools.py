"""The commands that look at a pool and act on its jobs: q, history, status, userprio, rm, hold, release, wait."""

import json
import os
import pwd
import re
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from pool import AT_GATE, HELD, IDLE, REMOVED, RUNNING

USER = pwd.getpwuid(os.geteuid()).pw_name
HOST = socket.gethostname()
DATE = r" ?\d+/\d+ +\d\d:\d\d"
TOOLS = ["q", "history", "status", "userprio", "rm", "hold", "release", "wait", "version", "why", "qedit", "prio",
         "reconfig", "suspend", "continue", "vacate_job", "tail", "drain", "off", "on"]


@pytest.fixture
def queue(shell):
    """A server without machines, so that jobs stay as they are."""
    shell.start_server()
    return shell


def rows(lines, pattern):
    return [found.groups() for line in lines if (found := re.fullmatch(pattern, line))]


def outcome(pool, command):
    done = pool.run(*command.split(), check=False)
    return done.returncode, done.stdout.strip(), done.stderr.strip()


def record(code, job):
    return f"{code:03} ({job}.000) 2030-01-02 03:04:05 Job did something.\n...\n"


@pytest.mark.parametrize("tool", TOOLS)
def test_help_needs_no_server_and_unknown_flags_are_named(shell, tool):
    assert shell.lines("kuntur", tool, "--help")[0].startswith(f"Usage: kuntur {tool}")
    assert "no flag -llama" in shell.refusal("kuntur", tool, "-llama")
    if tool != "why":
        assert shell.lines(f"condor_{tool}", "-h")[0].startswith(f"Usage: condor_{tool}")


@pytest.mark.parametrize("command", ["q", "history", "status", "userprio", "rm 1", "hold 1.0", "release -all",
                                     "why", "qedit 1 A 1", "prio +1 1", "reconfig", "tail 1.0", "off"])
def test_without_a_server_nothing_is_printed_but_the_remedy(shell, command):
    status, output, complaint = outcome(shell, f"kuntur {command}")
    assert (status, output) == (1, "")
    assert "kuntur start" in complaint


@pytest.mark.parametrize("command, cause", [
    ("q -constraint A==", "cannot read the constraint `A==`"),
    ("q -af A+", "cannot read the expression `A+`"),
    ("q -af:z A", "-af:z has an unknown option"),
    ("q -limit 0", "at least 1"),
    ("q -run -hold", "only one of"),
    ("q -wide:x", "needs a width"),
    ("q -long:yaml", "names no form"),
    ("q -pool elsewhere.invalid", "is not this host"),
    ("q -analyze:reverse", "no such form"),
    ("q -analyze -af Owner", "why -json"),
    ("q -jobads absent", "cannot read absent"),
    ("status -sort A+", "cannot read the expression `A+`"),
    ("history -since 1.0 -forwards", "cannot be combined"),
    ("history -since A+", "needs a job or an expression"),
    ("qedit A=1", "name the jobs to edit"),
    ("qedit 1.0", "say what to change"),
    ("qedit 1.0 A", "followed by its value"),
    ("qedit 1.0 A=", "cannot read the value of A"),
    ("qedit 1.0 +A 1", "not an attribute's name"),
    ("prio 1.0", "give a new priority"),
    ("prio +1", "name the jobs"),
    ("prio -p x 1.0", "whole number"),
    ("prio +1 -2 1.0", "only one of"),
    ("suspend -reason why 1", "no flag -reason"),
    ("tail", "name the job"),
    ("tail 1.0 results.txt", "only a job's standard output and error"),
    ("tail -no-stdout 1.0", "nothing to read"),
    ("drain -fast -quick node1", "only one of"),
    ("drain -cancel -resume-on-completion node1", "cannot also resume"),
    ("off -all node1", "not both"),
    ("off -schedd", "no flag -schedd"),
    ("userprio -activefrom 2 30 2030", "a month, a day and a year"),
    ("userprio -setceiling ann@x -2", "at least -1"),
    ("status -claimed -compact", "only one of"),
    ("history -completedsince yesterday", "whole number"),
    ("rm", "name the jobs to remove"),
    ("rm -reason why", "name the jobs to remove"),
    ("rm -all 1", "not both"),
    ("hold -subcode 3000000000 1", "at most"),
    ("release -subcode 3 1", "no flag -subcode"),
    ("userprio -setfactor ann 2", "full name"),
    ("userprio -setfactor ann@x 0.5", "at least 1"),
    ("userprio -setfloor ann@x 1 -setfactor ann@x 2", "cannot be combined"),
    ("wait", "name the event log"),
    ("wait absent.log", "absent.log: No such file"),
    ("wait gate ann", "is not a job"),
    ("wait -num 1 gate 7", "does not mention that job"),
    ("version now", "not expected"),
])
def test_bad_arguments_are_refused_with_their_cause(shell, command, cause):
    assert cause in shell.refusal("kuntur", *command.split())


def test_version(shell):
    version, platform = shell.lines("condor_version")
    assert re.fullmatch(r"\$CondorVersion: \d+\.\d+\.\d+ .*Kuntur.* \$", version)
    assert re.fullmatch(r"\$CondorPlatform: \S+ \$", platform)
    assert shell.lines("kuntur", "--version") == [version, platform]


def test_q_selects(queue):
    queue.submit_script("true", "accounting_group_user = guanaco", "queue 2")
    queue.submit_script("true", "hold = true", "queue 2")
    for words, jobs in {"": "1.0 1.1 2.0 2.1", "2 1.1": "1.1 2.0 2.1", "9 9.0": "", USER: "1.0 1.1 2.0 2.1",
                        "stranger 2.1": "2.1", "-limit 3": "1.0 1.1 2.0", "-hold": "2.0 2.1", "-run": "",
                        "-idle -allusers": "1.0 1.1", "-submitter guanaco": "1.0 1.1", f"-sub {USER}": "2.0 2.1",
                        "1 -const ProcId==1": "1.1", "-c ProcId==0 -c ClusterId==2": "2.0"}.items():
        listed = queue.lines("condor_q", *words.split(), "-af:j", "1")
        assert listed == [f"{job} 1" for job in jobs.split()], words
    (full_name,) = queue.lines("condor_userprio", "guanaco", "-af", "Name")
    assert queue.lines("condor_q", "-submitter", full_name, "-af", "ClusterId") == ["1", "1"]


def test_q_prints_whole_ads(queue):
    queue.submit_script("true", '+Wool = "fine $(Process)"', "queue 2")
    wanted = [{"ProcId": 0, "Wool": "fine 0"}, {"ProcId": 1, "Wool": "fine 1"}]
    assert json.loads(queue.run("condor_q", "-json", "-attributes", "ProcId,Wool").stdout) == wanted
    assert [json.loads(line) for line in queue.lines("condor_q", "-jsonl", "-af", "ProcId", "Wool")] == wanted
    assert {'Wool = "fine 1"', f'Owner = "{USER}"', "ClusterId = 1", ""} <= set(queue.lines("condor_q", "-l", "1.1"))
    assert queue.lines("condor_q", "9", "-json") == []
    root = ElementTree.fromstring(queue.run("condor_q", "-xml", "-attributes", "Wool").stdout)
    assert [text.text for text in root.iter("s")] == ["fine 0", "fine 1"]
    assert len(ElementTree.fromstring(queue.run("condor_q", "-long:xml", "9").stdout)) == 0
    assert queue.lines("condor_q", "-long:new", "-attributes", "ProcId") == [
        "{", "[ ProcId = 0 ]", ",", "[ ProcId = 1 ]", "}"]
    assert queue.lines("condor_q", "-name", f"me@{HOST}", "-pool", "localhost:9618", "-global", "-af", "1") == ["1"] * 2


def test_ads_from_a_file_need_no_server(shell):
    jobs = [(1, 2, "RemoteUserCpu = 61\nRemoteWallClockTime = 3600"), (2, 7, "BytesRecvd = 2048\nNumJobStarts = 1"),
            (3, 1, 'DAGManJobId = 1\nDAGNodeName = "shear"\nJobMaterializeLimit = 5')]
    ads = [f'ClusterId = {cluster}\nProcId = 0\nOwner = "ann"\nQDate = 1\nJobStatus = {status}\n{rest}\n'
           for cluster, status, rest in jobs]
    shell.write("queue", "\ufeff" + "\n \n".join(ads).replace("\n", "\r\n").rstrip())
    shell.write("history", "".join(f"{ad}*** Offset = 0\n" for ad in ads))

    def table(*flags):
        return [line.split() for line in shell.lines("condor_q", "-jobads", "queue", *flags) if re.match(r" +\d", line)]

    assert [row[:2] for row in table("-nobatch", "-dag")] == [["1.0", "ann"], ["3.0", "|-shear"], ["2.0", "ann"]]
    assert [table("-nobatch", *flags)[0][4] for flags in ([], ["-cputime"], ["-currentrun"])] == [
        "0+01:00:00", "0+00:01:01", "0+00:00:00"]
    assert table("-io") == ["2.0 ann 1 S 2.0 KB 0.0 B".split()]
    assert [[row[0] for row in table(*flags)] for flags in (["-run"], ["-nobatch", "-factory"])] == [
        ["1.0", "2.0"], ["3.0"]]
    for words, clusters in {"": "321", "-forwards -limit 2": "12", "-since 1": "32", "2 3.0 -limit 1": "3"}.items():
        assert shell.lines("condor_history", "-file", "history", *words.split(), "-af", "ClusterId") == list(clusters)
    shell.write("history", "A = 1\n\nB = 2\nC = (\n")
    assert "history:4: C: " in shell.refusal("condor_history", "-file", "history")


def test_print_format(queue):
    queue.submit_script("true", "request_memory = 1536", "queue 3")
    queue.write("mine.fmt", "\ufeff# Mine\r\nSELECT NOTITLE\r\n" + """
        ClusterId AS " ID" NOSUFFIX WIDTH 4
        ProcId AS " " NOPREFIX PRINTF ".%-2d"
        strcat("AS ", "ever") AS TEXT WIDTH -5 TRUNCATE
        RequestMemory * 2 AS TWICE PRINTAS readable_mb RIGHT
        Wings OR -
        JobStatus AS ST PRINTAS JOB_STATUS
        WHERE ProcId > 0
        GROUP BY -ProcId
        SUMMARY STANDARD""")
    table = queue.lines("condor_q", "-pr", "mine.fmt")
    assert table[:4] == ["  ID    TEXT   TWICE Wings ST",
                         "   1.2  AS ev 3.0 GB -     I",
                         "   1.1  AS ev 3.0 GB -     I", ""]
    assert table[4].startswith("Total for query: 2 jobs;")
    queue.write("mine.fmt", "SELECT BARE\nUserName\nIdleJobs")
    assert queue.lines("condor_userprio", "-print-format", "mine.fmt") == [f"{USER} 3"]
    for text, cause in {"Owner": "1: a print format begins", "SELECT UNIQUE": "not UNIQUE", "SELECT": "no column",
                        "SELECT\n\nA PRINTAS LLAMA": "3: PRINTAS has no function LLAMA", "SELECT\nA AS": "its value",
                        "SELECT\nA WIDTH x": "WIDTH needs", "SELECT\nA +": "2: cannot read"}.items():
        assert cause in queue.refusal("condor_q", "-pr", queue.write("bad.fmt", text))


def test_q_tables(pool):
    pool.submit_script(AT_GATE, "batch_name = flock\nrequest_cpus = 3\narguments = n $(Process)", "queue 4")
    pool.await_status(1, RUNNING, IDLE, IDLE, IDLE)
    pool.run("condor_rm", "1.1")
    pool.run("condor_hold", "-reason", "no \x1b[2Jgrass\nleft", "-subcode", "4", "1.2")
    pool.await_status(1, RUNNING, HELD, IDLE)

    counts = "3 jobs; 0 completed, 0 removed, 1 idle, 1 running, 1 held, 0 suspended"
    batches = pool.lines("condor_q")
    assert rows(batches, rf"{USER} +flock +{DATE} +(.*)") == [("1      1      1      1      4 1.0-3",)]
    assert batches[-3:] == [f"Total for query: {counts} ", f"Total for all users: {counts}", ""]
    assert pool.lines("condor_q", "-totals")[3:] == batches[-3:]
    assert rows(pool.lines("condor_q", "-nobatch"), rf" +(\S+) +{USER} +{DATE} +0\+\S+ (\S) +0 +\S+ (.*)") == [
        ("1.0", "R", "job1.sh n 0"), ("1.2", "H", "job1.sh n 2"), ("1.3", "I", "job1.sh n 3")]
    assert rows(pool.lines("condor_q", "-run"), r" +(\S+) .* slot\S+@(\S+)") == [("1.0", "node1")]
    assert rows(pool.lines("condor_q", "-idle"), r" +(\S+) .* Vanilla +(\d+) .*") == [("1.3", "3")]
    held = pool.lines("condor_q", "-hold")
    assert rows(held, rf" +1\.2 +{USER} +{DATE} +1/4 +(.*)") == [(f"no  [2Jgrass left (by user {USER})",)]
    assert held[-3].startswith("Total for query: 1 jobs;") and held[-2] == batches[-2]
    assert max(map(len, pool.lines("condor_q", "-nobatch", "-wide:30")[3:7])) < 30


def test_history(queue):
    queue.submit_script("true", "arguments = x", "queue 3")
    for job in ("1.1", "1.2", "1.0"):
        queue.run("condor_rm", job)
        queue.finished(job)
    for words, procs in {"": "021", "-forwards": "120", "-forw -back -match 2": "02", "-limit -1 1.2": "2",
                         "-forwards -limit 1": "1", "-completedsince 1": "021", "-completedsince 9999999999": "",
                         f"{USER} -constraint ProcId>0": "21", "stranger": "", "-since 1.1": "02",
                         "-since ProcId==2 1.1": "", "-since 9": "021", "-scanlimit 2 -c ProcId>0": "2"}.items():
        assert queue.lines("condor_history", *words.split(), "-af", "ProcId") == list(procs), words
    heading, row = queue.lines("condor_history", "1.2")
    assert heading.split() == ["ID", "OWNER", "SUBMITTED", "RUN_TIME", "ST", "COMPLETED", "CMD"]
    assert re.fullmatch(rf"1\.2 +{USER} +{DATE} +0\+00:00:00 X +job1\.sh x", row)
    assert json.loads(queue.run("condor_history", "-json", "9").stdout) == []


def test_history_since_looks_as_far_back_as_it_must(queue):
    queue.submit("executable = /bin/true\nqueue 1500")
    queue.run("condor_rm", "1.0")
    queue.finished("1.0")
    queue.run("condor_rm", "1")
    queue.finished(1, count=1500)
    assert sorted(map(int, queue.lines("condor_history", "-since", "1.0", "-af", "ProcId"))) == list(range(1, 1500))


def test_status(pool):
    pool.start_worker("node2", cpus=1)
    pool.submit_script(AT_GATE, 'requirements = Machine == "node2"\nrequest_memory = 1024')
    pool.await_status(1, RUNNING)
    for words, slots in {"": "node1 node2 node2", "node2": "node2 node2", "slot1@node1": "node1", "-avail": "node1",
                         "-claimed": "node2", "-compact": "node1 node2", "-limit 1": "node1",
                         "-sort Memory -limit 2": "node2 node2", "-sort 0-TotalCpus -sort Memory": "node1 node2 node2",
                         "-schedd": HOST, f"-submitters {USER}": HOST, "-submitters stranger": ""}.items():
        assert pool.lines("condor_status", *words.split(), "-af", "Machine") == slots.split(), words

    table = pool.lines("condor_status")
    assert rows(table, r"slot\S+@(\S+) +LINUX +\S+ +(\w+) +(\w+) .* (\d+) +0\+\S+") == [
        ("node1", "Unclaimed", "Idle", "4096"), ("node2", "Unclaimed", "Idle", "3072"),
        ("node2", "Claimed", "Busy", "1024")]
    assert table[-1].split() == "Total 3 0 1 2 0 0 0 0 0".split()
    assert pool.lines("condor_status", "-total") == table[5:]
    compact = pool.lines("condor_status", "-compact")
    assert (compact[3].split()[2:7], compact[3].split()[-1]) == ("1 1 4.00 0 3.00".split(), "Cb")
    assert compact[-1] == table[-1]
    assert rows(pool.lines("condor_status", "-claimed"), rf"slot.* {USER}@\S+ +(\S+)") == [(HOST,)]
    assert rows(pool.lines("condor_status", "-run"), rf"slot.* {USER}@\S+ +(\S+)") == [("1.0",)]
    assert pool.lines("condor_status", "-state")[-3].split()[:4] == "Idle 2 0 2".split()
    assert pool.lines("condor_status", "-server")[-1].split()[:4] == "Total 3 3 8192".split()
    for flag in ("-schedd", "-submitters"):
        counts = pool.lines("condor_status", flag)
        assert (counts[2].split()[1:], counts[-1].split()) == ([HOST, "1", "0", "0"], "Total 1 0 0".split())
    assert pool.lines("condor_status", "-schedd", "-af", "TotalRunningJobs") == ["1"]
    assert pool.lines("condor_status", "absent") == []


def test_userprio(pool):
    pool.submit_script(AT_GATE, "accounting_group_user = ann\nrequest_cpus = 2")
    pool.await_status(1, RUNNING)
    (ann,) = pool.lines("condor_userprio", "-af", "Name")
    assert pool.lines("condor_userprio", "-setfactor", "bob@far", "20") == [
        "The priority factor of bob@far was set to 20.000000"]
    assert pool.lines("condor_userprio", "-setfloor", ann, "3") == [f"The floor of {ann} was set to 3"]

    table = pool.lines("condor_userprio")
    assert rows(table, r"(\S+@\S+) +\S+ +(\S+) +(\d+) +\S+ +(\S+) +(\S+)") == [(ann, "1000.00", "2", "<now>", "3.00")]
    assert table[-1].split()[:5] == "Number of users: 1 2".split()
    assert pool.lines("condor_userprio", "-allusers", "-priority")[4].split() == ["bob@far", "10.00", "0.50", "20.00"]
    assert "Start Time" in pool.lines("condor_userprio", "-all")[2]
    assert pool.lines("condor_userprio", "-constraint", "Floor > 0", "-af", "UserName") == ["ann"]
    assert [ad["PriorityFactor"] for ad in json.loads(pool.run("condor_userprio", "bob", "-json").stdout)] == [20]


def test_actions_answer_as_htcondor_does(queue):
    for _ in range(3):
        queue.submit_script("true", queue="queue 2")
    for command, expected in [
        ("hold 1.0", (0, "Job 1.0 held", "")),
        ("hold 1.0 9.0", (1, "", "Job 1.0 already held\nJob 9.0 not found")),
        ("hold 1.0 1.1", (0, "Job 1.1 held", "Job 1.0 already held")),
        ("hold 1", (1, "", "Couldn't find/hold all jobs in cluster 1")),
        ("release 2.0", (1, "", "Job 2.0 not held to be released")),
        ("release 1.1", (0, "Job 1.1 released", "")),
        ("rm -held", (0, "All jobs matching constraint (JobStatus == 5) have been marked for removal", "")),
        ("hold 2 9", (0, "All jobs matching constraint (ClusterId == 2 || ClusterId == 9) have been held", "")),
        (f"release {USER}", (0, f'All jobs of user "{USER}" have been released', "")),
        ("release -all", (1, "", "Couldn't find/release all jobs")),
        ("rm stranger", (1, "", "Couldn't find/remove all jobs of user \"stranger\"")),
        ("rm 3 -con ProcId==7",
         (1, "", "Couldn't find/remove all jobs matching constraint ((ProcId==7) && (ClusterId == 3))")),
        ("hold 3.0 -con ClusterId==2", (0, "Job 3.0 held\nAll jobs matching constraint (ClusterId==2) have been held",
                                        "Warning, -constraint is ignored for fully qualified job ids")),
        ("release 2", (0, "All jobs in cluster 2 have been released", "")),
        ("rm -held 3.1", (1, "", "Job 3.1 not found")),
        ("hold 9.0 2", (1, "All jobs in cluster 2 have been held", "Job 9.0 not found")),
        ("rm 2 3.0", (0, "Job 3.0 marked for removal\nAll jobs in cluster 2 have been marked for removal", "")),
    ]:
        assert outcome(queue, f"condor_{command}") == expected, command
    assert queue.lines("condor_q", "-constraint", "JobStatus != 3", "-af:j", "JobStatus") == ["1.1 1", "3.1 1"]
    assert queue.lines("kuntur", "rm", "-all", "-reason", "done") == ["All jobs have been marked for removal"]
    assert queue.finished("3.1", "JobStatus", "RemoveReason") == [f"{REMOVED} done (by user {USER})"]


def test_wait_reads_a_log_without_a_server(shell):
    shell.write("log", "".join(record(*event) for event in [
        (0, "001.000"), (0, "001.001"), (5, "001.000"), (12, "001.001"), (0, "002.000"), (9, "002.000"),
        (35, "003.-01"), (0, "003.000"), (5, "003.000")]))
    done, expired = (0, "All jobs done.", ""), (1, "Time expired.", "")
    for words, expected in {"log": expired, "log 1": expired, "log 1.0": done, "log 2.0.0": done, "log 9": done,
                            "log 3": expired, "-num 3 log": (0, "Specifed number of jobs (3) done.", ""),
                            "-num 4 log": expired}.items():
        assert outcome(shell, f"condor_wait -wait 0 {words}") == expected, words
    assert shell.lines("condor_wait", "-status", "log", "2") == ["2.0.0 submitted", "2.0.0 aborted", done[1]]
    assert shell.run("condor_wait", "-echo", "log", "2").stdout.startswith(record(0, "002.000") + record(9, "002.000"))


def test_wait_follows_a_running_job(pool):
    pool.submit_script(f"{AT_GATE}; exit 3")
    with subprocess.Popen(["condor_wait", "-wait", "60", "-status", "log"], cwd=pool.work, env=pool.env, text=True,
                          stdout=subprocess.PIPE) as waiter:
        assert [waiter.stdout.readline() for _ in range(2)] == ["1.0.0 submitted\n",
                                                                "1.0.0 executing on host <node1>\n"]
        pool.open_gate()
        assert waiter.stdout.read() == "1.0.0 completed\nAll jobs done.\n"
    assert waiter.returncode == 0
