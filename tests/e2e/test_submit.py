"""condor_submit: its flags, what it prints, and that a refused submission leaves nothing behind."""

import os

import pytest

HELD = "executable = /bin/true\nhold = true\n"


@pytest.fixture
def server(shell):
    shell.start_server()
    return shell


def dry_run(shell, *arguments, **options):
    """The jobs of a dry run, each with the cluster's attributes."""
    shell.run("condor_submit", "-dry-run", "ads", *arguments, **options)
    blocks = (shell.work / "ads").read_text().split("\n\n")[:-1]
    ads = [dict(line.split("=", 1) for line in block.splitlines()) for block in blocks]
    return [ads[0] | ad for ad in ads]


def test_reports_are_those_that_workflow_engines_parse(server):
    server.write("job.sub", HELD + "manifest = True\nqueue 2\nqueue\n")
    plain = server.run("condor_submit", "job.sub")
    assert plain.stdout == "Submitting job(s)...\n3 job(s) submitted to cluster 1.\n"
    assert plain.stderr == "condor_submit: warning: job.sub:3: " \
        "manifest = True is not supported: no manifest is written\n"
    assert server.run("kuntur", "submit", "--terse", "job.sub").stdout == "2.0 - 2.2\n"
    verbose = server.lines("condor_submit", "-verbose", "job.sub")
    assert [line for line in verbose if line.startswith("**")] == [f"** Proc 3.{proc}:" for proc in range(3)]
    assert verbose.count('Cmd = "/bin/true"') == 3


def test_each_job_reaches_the_queue_with_its_own_attributes(server):
    cluster = server.submit(HELD + "arguments = $(Cluster) $(x)\n+Odd = 1\nqueue x in a b\n+Odd =\nqueue x in c")
    assert server.queued(cluster, "ProcId", "Args", "Odd") == ["0 1 a 1", "1 1 b 1", "2 1 c undefined"]


def test_log_exists_when_submit_returns(server):
    server.submit(HELD + "log = $(Cluster).$(Process).log\nqueue 2")
    assert sorted(path.name for path in server.work.glob("*.log")) == ["1.0.log", "1.1.log"]


def test_mistake_in_a_late_job_queues_and_truncates_nothing(server):
    server.write("out", "earlier results\n")
    server.write("job.sub", HELD + "output = out\nqueue 5000\nrequest_memory = 4 gigs\nqueue\n")
    done = server.run("condor_submit", "job.sub", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("condor_submit: job.sub:5: request_memory = 4 gigs: ")
    assert server.lines("condor_q", "-af", "ProcId") == []
    assert "job.sub:5" in server.refusal("condor_submit", "-dry-run", "out", "job.sub")
    assert server.read("out") == ["earlier results"]


def test_unwritable_log_is_refused_unless_checks_are_disabled(server):
    server.write("job.sub", HELD + "log = absent/log\nqueue\n")
    assert "job.sub:3: log = absent/log: cannot write" in server.refusal("condor_submit", "job.sub")
    assert server.lines("condor_q", "-af", "ProcId") == []
    server.write("job.sub", HELD + "input = absent\nqueue\n")
    strict = server.env | {"_CONDOR_SUBMIT_SKIP_FILECHECKS": "false"}
    assert "cannot read" in server.refusal("condor_submit", "job.sub", env=strict)
    server.run("condor_submit", "-disable", "job.sub", env=strict)


def test_fifo_without_a_reader_does_not_block_the_check(server):
    os.mkfifo(server.work / "fifo")
    assert "priority" in server.refusal("condor_submit", input=HELD + "log = fifo\nqueue priority in (1 x)")


def test_mistakes_are_found_without_a_server(shell):
    assert "absent.sh" in shell.refusal("condor_submit", input="executable = absent.sh\nqueue")
    assert "MAX_JOBS_PER_SUBMISSION" in shell.refusal("condor_submit", input=HELD + "queue 2000000000")
    assert "kuntur start" in shell.refusal("condor_submit", input=HELD + "queue")


def test_dry_run_needs_no_server_and_creates_no_file(shell):
    printed = shell.lines("condor_submit", "-dry-run", "-", shell.write("j", HELD + "log = l\noutput = o\nqueue 2"))
    assert {"ClusterId=1", "ProcId=0", "ProcId=1", 'Out="o"'} <= set(printed)
    assert printed[-1] == "2 job(s) dry-run to cluster 1."
    assert sorted(os.listdir(shell.work)) == ["gate", "j"]
    assert "name the submit file" in shell.refusal("condor_submit", "-dry-run", "j", input=HELD + "queue")


def test_assignments_come_before_the_file_and_appended_lines_before_each_queue(shell):
    shell.write("job.sub", HELD + "b = file\narguments = $(a) $(b)\nqueue\narguments = again\nqueue\n")
    jobs = dry_run(shell, "a=1", "job.sub", "b=2", "-append", "arguments = $(arguments) last", "+Tag=3")
    assert [(job["Args"], job["Tag"]) for job in jobs] == [('"1 file last"', "3"), ('"again last"', "3")]


def test_queue_statement_on_the_command_line(shell):
    shell.write("a=b", HELD + "arguments = $(Item)\n")
    jobs = dry_run(shell, "-file", "a=b", "-queue", "from", "-", input="x\ny")
    assert [job["Args"] for job in jobs] == ['"x"', '"y"']
    assert len(dry_run(shell, "-file", "a=b", "-a", "queue 3")) == 3
    assert "submit file first" in shell.refusal("condor_submit", "-queue", "2", "job.sub")
    assert "queue statement too" in shell.refusal("condor_submit", "-", "-queue", "2", input=HELD + "queue")


def test_batch_name_flag_wins_over_the_file(shell):
    jobs = dry_run(shell, "-batch-name", 'the "big" one', "-", input=HELD + '+JobBatchName = "small"\nqueue')
    assert jobs[0]["JobBatchName"] == r'"the \"big\" one"'


def test_unused_flag_silences_unused_names(shell):
    shell.write("job.sub", HELD + "reqest_cpus = 2\nqueue\n")
    assert "did you mean request_cpus?" in shell.run("condor_submit", "-dry-run", "ads", "job.sub").stderr
    assert shell.run("condor_submit", "-dry-run", "ads", "-unused", "job.sub").stderr == ""


def test_maxjobs_dump_and_flags_for_other_hosts(shell):
    shell.write("job.sub", HELD + "arguments = $(JobListId)\nqueue 3\n")
    assert "-maxjobs" in shell.refusal("condor_submit", "-dry-run", "ads", "-maxjobs", "2", "job.sub")
    shell.run("condor_submit", "-dump", "ads", "-maxjobs", "3", "-single-cluster", "job.sub")
    assert shell.read("ads").count('Args = "1"') == 3
    assert "-addr is not supported" in shell.refusal("condor_submit", "-addr", "<127.0.0.1:9618>", "job.sub")


def test_paths_with_spaces_and_accents_reach_the_job(pool):
    (pool.work / "año uno").mkdir()
    pool.write("mi guión.sh", '#!/bin/sh\ncat "$1"\n', mode=0o755)
    pool.write("año uno/dato ñ.txt", "hola\n")
    pool.write("lista é.txt", "NO dato ñ.txt\nYES dato ñ.txt\n")
    pool.write("envío 1.sub", """executable = mi guión.sh
        initialdir = año uno
        arguments = "'$(file)'"
        output = salida $(should_transfer_files) é
        log = bitácora del día
        queue should_transfer_files, file from [:1] lista é.txt
        transfer_input_files = $(file)
        queue should_transfer_files, file from [1:] lista é.txt""")
    pool.run("condor_submit", "envío 1.sub")
    assert pool.finished(1, "ExitCode", count=2) == ["0", "0"]
    assert [pool.read(f"año uno/salida {mode} é") for mode in ("NO", "YES")] == [["hola"], ["hola"]]


def test_files_saved_on_windows_give_the_same_jobs(shell):
    description = "\ufeffEXECUTABLE = /bin/true \r\n\r\nOutput = $(n).txt\r\nQueue n From mis años"
    (shell.work / "job.sub").write_bytes(description.encode())
    (shell.work / "mis años").write_bytes("\ufeffuno \r\n\r\ndós".encode())
    assert [job["Out"] for job in dry_run(shell, "job.sub")] == ['"uno.txt"', '"dós.txt"']


def test_job_gets_values_from_its_machine_or_is_held(pool):
    echo = "executable = /bin/echo\noutput = out.$$(Cpus)\nrequest_cpus = 2\njob_machine_attrs = Machine\n"
    cluster = pool.submit(echo + "arguments = $$([TARGET.Cpus * 3]) $$(Colour:grey)\nqueue")
    assert pool.finished(cluster, "MachineAttrMachine0", "MATCH_EXP_Args") == ["node1 6 grey"]
    assert pool.read("out.2") == ["6 grey"]
    cluster = pool.submit(echo + "arguments = $$(Colour)\nqueue")
    pool.await_status(cluster, "5")
    assert pool.queued(cluster, "HoldReason") == ["Cannot expand $$ expression (Colour)."]
