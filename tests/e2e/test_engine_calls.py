"""Each call that a workflow engine or a collaboration's script makes, and each line of the answer that it parses.

No engine is needed: a test writes the kind of submit file that its engine writes, and reads the answer as it does.
"""

import json
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from engines import EXAMPLES
from pool import AT_GATE, COMPLETED, HELD, IDLE, REMOVED, RUNNING, wait_for

NEVER = "requirements = false"
LAW_FIELDS = "ClusterId,ProcId,JobStatus,ExitCode,ExitStatus,HoldReason,RemoveReason"


@pytest.fixture
def quick(shell):
    """A pool that looks at periodic rules ten times a second."""
    shell.start_server("PERIODIC_EXPR_INTERVAL = 0.1")
    shell.start_worker()
    return shell


@pytest.fixture
def server(shell):
    shell.start_server()
    return shell


def script(pool, name, text):
    return pool.write(name, f"#!/bin/sh\nWORK='{pool.work}'\n{textwrap.dedent(text)}\n", 0o755)


def submit(pool, description, *flags, name="job.sub", **options):
    """Returns the standard output."""
    return pool.run("condor_submit", *flags, pool.write(name, textwrap.dedent(description)), **options).stdout


def outcome(pool, *command):
    done = pool.run(*command, check=False)
    return done.returncode, done.stdout.strip(), done.stderr.strip()


def long_form(text):
    return [dict(line.split(" = ", 1) for line in block.splitlines()) for block in text.strip().split("\n\n") if block]


# What all of them rely on


def test_submit_prints_two_lines_and_keeps_its_warnings_out_of_them(server):
    done = server.run("condor_submit", server.write("job.sub", "executable = /bin/true\nqueue_name = long\nqueue 3"))
    assert done.stdout == "Submitting job(s)...\n3 job(s) submitted to cluster 1.\n"
    assert "queue_name" in done.stderr


def test_commands_left_blank_by_a_template_count_as_not_given(server):
    submit(server, "executable = /bin/true\nrequirements =\n+project =\nmachine_count = 1\nqueue")
    submit(server, "executable = /bin/true\nqueue")
    assert server.queued(1, "project") == ["undefined"]
    assert len(set(server.lines("condor_q", "-af:r", "Requirements"))) == 1


def test_sizes_come_as_reals_with_units_or_as_expressions(server):
    submit(server, """
        executable = /bin/true
        request_memory = $(size)
        request_disk = $(size)
        queue size from (
          768.0
          300MB
          2.5 GB
          floor(7.5) * 10
        )""")
    assert server.queued(1, "RequestMemory", "RequestDisk") == ["768 768", "300 307200", "2560 2621440", "70 70"]


@pytest.mark.parametrize("command", ["condor_q", "condor_history"])
def test_asking_for_a_job_that_is_not_there_succeeds_with_no_rows(server, command):
    assert outcome(server, command, "41")[0] == 0
    assert outcome(server, command, "41.2", "-af", "JobStatus") == (0, "", "")
    assert outcome(server, command, "41.2", "-long") == (0, "", "")
    assert outcome(server, command, "41", "-json") == (0, "" if command == "condor_q" else "[\n]", "")


def test_rm_answers_for_each_job(server):
    submit(server, "executable = /bin/true\nqueue 2")
    assert outcome(server, "condor_rm", "1.0") == (0, "Job 1.0 marked for removal", "")
    assert outcome(server, "condor_rm", "8.0") == (1, "", "Job 8.0 not found")
    assert outcome(server, "condor_rm", "1.1", "8.0") == (0, "Job 1.1 marked for removal", "Job 8.0 not found")


def test_leave_in_queue_keeps_completed_and_removed_jobs_until_they_are_forced_out(pool):
    submit(pool, "executable = /bin/true\nleave_in_queue = true\nrequirements = ProcId == 0\nqueue 2")
    pool.run("condor_rm", "1.1")
    pool.await_status(1, COMPLETED, REMOVED)
    pool.run("condor_rm", "1.0")
    assert pool.queued(1, "JobStatus") == [REMOVED] * 2
    pool.run("condor_rm", "-forcex", "1.0", "1.1")
    assert pool.queued(1, "JobStatus") == []


def test_the_version_is_one_that_engines_take_for_recent(shell):
    version = re.fullmatch(r"\$CondorVersion: (\d+)\.(\d+)\.(\d+) .+ \$", shell.lines("condor_version")[0])
    assert int(version[1]) >= 25


def test_a_job_is_never_missing_from_both_the_queue_and_the_history(pool):
    """Engines ask the queue and then the history, and take a job that neither has for lost."""
    def listed(command, *jobs):
        return {line.split()[0] for line in pool.lines(command, *jobs, "-af:j", "JobStatus")}

    def watch(cluster):
        """Returns how often it caught the cluster partly gone."""
        everyone, catches = {f"{cluster}.{proc}" for proc in range(count)}, 0
        while queued := listed("condor_q", cluster):
            if missing := everyone - queued:
                assert listed("condor_history", *missing) == missing
                catches += 1
            if cluster == doomed:
                pool.run("condor_rm", *sorted(queued)[:25], check=False)
        assert listed("condor_history", cluster) == everyone
        return catches

    count = 250
    clusters = [pool.submit(f"executable = /bin/true\nhold = true\n{commands}\nqueue {count}")
                for commands in ("", "log = log", "should_transfer_files = YES", f"log = log\n{NEVER}")]
    doomed = clusters[-1]
    with ThreadPoolExecutor(len(clusters)) as threads:
        catches = threads.map(watch, clusters)
        pool.run("condor_release", "-all")
        assert sum(catches) > 0


# Cromwell


def test_cromwell_runs_a_task_for_a_person_and_finds_it_afterwards(pool):
    call = pool.work / "call-count/execution"
    call.mkdir(parents=True)
    said = submit(pool, f"""
        Iwd={call}
        requirements=
        leave_in_queue=true
        request_memory=640.0
        request_disk=100000.0
        request_cpus=2
        accounting_group_user=rosa
        error={call}/stderr
        output={call}/stdout
        log_xml=true
        log={call}/condor.log
        executable={script(pool, "script", "echo 0 > rc")}
        queue""")
    job = re.findall(r"cluster (\d+)\.", said)[-1]
    pool.await_status(job, COMPLETED)
    assert (call / "rc").read_text() == "0\n"
    assert pool.queued(job, "AcctGroupUser", "RequestMemory", "RequestDisk") == ["rosa 640 100000"]
    assert "<s>JobTerminatedEvent</s>" in (call / "condor.log").read_text()
    assert "rosa" in pool.run("condor_userprio", "-allusers").stdout
    assert outcome(pool, "condor_q", job)[0] == 0


def test_cromwell_kills_a_task_by_its_cluster(pool):
    job = pool.submit_running()
    assert outcome(pool, "condor_rm", job) == (0, f"All jobs in cluster {job} have been marked for removal", "")
    assert pool.finished(job) == [REMOVED]


def test_the_manuals_check_alive_fails_only_for_a_job_that_will_not_end_by_itself(server):
    check = re.search(r'check-alive = """(.*?)"""', (EXAMPLES / "cromwell.conf").read_text(), re.S)[1]

    def is_alive(job):
        return server.run("bash", "-c", check.replace("${job_id}", str(job)), check=False).returncode == 0

    jobs = [server.submit(f"executable = /bin/true\n{commands}\nqueue")
            for commands in ("", "hold = true", "", "leave_in_queue = true")]
    server.run("condor_rm", *jobs[2:])
    assert [is_alive(job) for job in jobs] == [True, True, False, False]
    server.crash_server()
    assert is_alive(jobs[0])


# dask-jobqueue


def test_dask_describes_a_worker_through_attributes_of_its_own(pool):
    (pool.work / "logs").mkdir()
    said = submit(pool, f"""\
        #!/usr/bin/env condor_submit

        MY.DaskWorkerName = "worker-$F(MY.JobId)"
        RequestCpus = MY.DaskWorkerCores
        RequestMemory = floor(MY.DaskWorkerMemory / 1048576)
        RequestDisk = floor(MY.DaskWorkerDisk / 1024)
        MY.JobId = "$(ClusterId).$(ProcId)"
        MY.DaskWorkerCores = 2
        MY.DaskWorkerMemory = 2000000000
        MY.DaskWorkerDisk = 3072000
        batch_name = pool-7
        LogDirectory = logs
        Output = $(LogDirectory)/w-$F(MY.JobId).out
        Error = $(LogDirectory)/w-$F(MY.JobId).err
        Stream_Output = True
        Stream_Error = True
        Arguments = "-c 'echo up; echo listening >&2; exec {script(pool, "stay", AT_GATE)}'"
        Executable = /bin/sh

        Queue""", name="tmp1.sh")
    (pool.work / "tmp1.sh").unlink()
    job = re.search(r"submitted to cluster (\d+)", said)[1]
    wait_for(lambda: pool.read(f"logs/w-{job}.0.err") == ["listening"], "the worker to speak")
    assert pool.read(f"logs/w-{job}.0.out") == ["up"]
    assert pool.queued(job, "DaskWorkerName", "JobBatchName", "RequestCpus", "RequestMemory", "RequestDisk") == [
        f"worker-{job}.0 pool-7 2 1907 3000"]
    pool.run("condor_rm", f"{job}.0")
    assert pool.finished(job) == [REMOVED]


# Parsl


def test_parsl_starts_pilots_in_sandboxes_polls_them_and_cancels_them(pool):
    pilot = script(pool, "pilot.sh", f'echo "$PWD $MOTTO" >> "$WORK/pilots"; {AT_GATE}')
    said = submit(pool, f"""
        executable = /bin/bash
        Transfer_Executable = false
        arguments = pilot.sh
        transfer_input_files = {pilot}
        should_transfer_files = YES
        when_to_transfer_output = ON_EXIT_OR_EVICT
        leave_in_queue = true
        environment = "MOTTO='fly high'"
        RequestMemory = 256.0
        RequestCpus = 3
        queue 2""")
    [words] = [line.split() for line in said.splitlines() if line[0].isdigit()]
    ids = [words[5] + str(proc) for proc in range(int(words[0]))]
    folder, motto = wait_for(lambda: pool.read("pilots"), "a pilot to start")[0].split(" ", 1)
    assert folder != str(pool.work) and motto == "fly high"
    assert pool.lines("condor_q", *ids, "9.0", "-af:jr", "JobStatus") == [f"1.0 {RUNNING}", f"1.1 {IDLE}"]
    pool.run("condor_rm", *ids)
    pool.run("condor_rm", "-forcex", *ids)
    assert pool.finished(1, count=2) == [REMOVED] * 2


def test_parsls_second_rm_succeeds_even_if_the_first_has_sufficed(server):
    submit(server, "executable = /bin/true\nqueue")
    server.run("condor_rm", "1.0")
    server.finished(1)
    assert outcome(server, "condor_rm", "-forcex", "1.0")[0] == 0


# law


def test_law_submits_a_table_of_branches_and_gets_their_logs_remapped(pool):
    (pool.work / "elsewhere").mkdir()
    script(pool, "wrapper.sh", 'echo "$@" > "all$1.txt"')
    said = submit(pool, f"""
        executable = wrapper.sh
        initialdir = {pool.work}/elsewhere
        should_transfer_files = YES
        transfer_output_files = all$(law_job_postfix).txt
        transfer_output_remaps = "all$(law_job_postfix).txt = {pool.work}/kept$(law_job_postfix).txt"
        notification = Never
        queue law_job_postfix, arguments from (
            _0To1, $(law_job_postfix) first branch
            _1To2, $(law_job_postfix) second branch
        )""")
    assert re.fullmatch(r"2 job\(s\) submitted to cluster 1\.", said.splitlines()[-1])
    pool.finished(1, count=2)
    assert pool.read("kept_0To1.txt") + pool.read("kept_1To2.txt") == ["_0To1 first branch", "_1To2 second branch"]


def test_law_reads_states_from_the_queue_and_ends_from_the_history(pool):
    pool.finished(pool.submit_script("exit 7"))
    submit(pool, f"executable = /bin/true\n{NEVER}\nqueue 3")
    pool.run("condor_hold", "2.1")
    pool.run("condor_rm", "2.2")

    def ask(command, *ids):
        ads = long_form(pool.run(command, *ids, "-long", "-limit", len(ids), "-attributes", LAW_FIELDS).stdout)
        return {f"{ad['ClusterId']}.{ad['ProcId']}": ad for ad in ads}

    queued, ended = ask("condor_q", "1.0", "2.0", "2.1", "2.2"), ask("condor_history", "1.0", "2.2")
    assert {job: ad["JobStatus"] for job, ad in queued.items()} == {"2.0": IDLE, "2.1": HELD}
    assert queued["2.1"]["HoldReason"].startswith('"via condor_hold')
    assert (ended["1.0"]["JobStatus"], ended["1.0"]["ExitCode"]) == (COMPLETED, "7")
    assert ended["2.2"]["JobStatus"] == REMOVED and ended["2.2"]["RemoveReason"].startswith('"via condor_rm')


def test_law_may_name_the_pool_and_the_scheduler_and_spool(server):
    where = ("-pool", "localhost", "-name", "localhost")
    assert "2 job(s) submitted to cluster 1." in submit(server, "executable = /bin/true\nqueue 2", *where, "-spool")
    assert len(long_form(server.run("condor_q", "1.0", "1.1", *where, "-long").stdout)) == 2
    server.run("condor_rm", *where, "1.0", "1.1")
    assert len(long_form(server.run("condor_history", "1.0", "1.1", *where, "-long").stdout)) == 2


# pycondor


def test_pycondor_passes_arguments_and_names_through_vars(pool):
    script(pool, "step.sh", 'echo "$@"; [ $1 = first ] || ! mkdir "$WORK/failed" 2> /dev/null')
    pool.write("step.submit", "executable = step.sh\narguments = $(ARGS)\njob_name = $(job_name)\n"
                              "output = $(job_name).output\nlog = $(job_name).log\nqueue")
    pool.write("flow.submit", textwrap.dedent("""\
        JOB step_one step.submit
        VARS step_one ARGS="first of two"
        VARS step_one job_name="one"
        JOB step_two step.submit
        VARS step_two ARGS="second"
        VARS step_two job_name="two"
        Retry step_two 1

        #Inter-job dependencies
        Parent step_one Child step_two"""))
    pool.run("condor_submit_dag", "flow.submit")
    assert pool.finished(1, "ExitCode") == ["0"]
    assert pool.read("one.output") + pool.read("two.output") == ["first of two", "second"]
    assert pool.lines("condor_history", "-forwards", "-constraint", "ClusterId > 1", "-af", "ExitCode") == list("010")


# Nextflow


def nextflow_states(pool):
    lines = pool.lines("condor_q", "-nobatch")
    rows = lines[[line.startswith(" ID ") for line in lines].index(True) + 1:]
    return {row.split()[0]: row.split()[5] for row in rows[:rows.index("")]}


def test_nextflow_submits_tersely_and_reads_states_from_the_table(pool):
    script(pool, ".command.run", f'echo "$FROM_SHELL" > seen; {AT_GATE}')
    said = submit(pool, """
        universe = vanilla
        executable = .command.run
        log = .command.log
        getenv = true
        request_cpus = 2
        machine_count = 1
        request_memory = 2 GB
        queue""", "--terse", name=".command.condor", env=pool.env | {"FROM_SHELL": "inherited"})
    assert said == "1.0 - 1.0\n"
    wait_for(lambda: pool.read("seen") == ["inherited"], "the task to start")
    for commands in (NEVER, "hold = true", "leave_in_queue = true", f"leave_in_queue = true\n{NEVER}"):
        submit(pool, f"executable = /bin/true\nbatch_name = two words\n{commands}\nqueue")
    pool.run("condor_rm", "5.0")
    pool.await_status(4, COMPLETED)
    assert nextflow_states(pool) == {"1.0": "R", "2.0": "I", "3.0": "H", "4.0": "C", "5.0": "X"}
    pool.run("condor_rm", "1.0", "2.0", "3.0")


def test_nextflow_finds_the_heading_of_an_empty_queue(server):
    assert nextflow_states(server) == {}


def test_nextflows_time_limit_removes_a_job_in_its_first_run(quick):
    job = quick.submit_script(AT_GATE, "periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 0")
    assert quick.finished(job, "JobStatus", "NumShadowStarts") == [f"{REMOVED} 1"]


# Galaxy


def test_galaxy_follows_a_job_by_its_log_alone(pool):
    def await_event(code, job):
        wait_for(lambda: f"{code} ({job:03}." in (pool.work / f"galaxy_{job}.log").read_text(), f"event {code}")

    for job in (1, 2):
        said = submit(pool, f"""
            universe = vanilla
            getenv = true
            notification = NEVER
            tmp_dir = true
            embed_metadata_in_job = false
            executable = {script(pool, "tool.sh", AT_GATE)}
            log = {pool.work}/galaxy_{job}.log
            queue""")
        assert re.search(r"submitted to cluster (\d+)\.", said)[1] == str(job)
        assert pool.read(f"galaxy_{job}.log")[0].startswith(f"000 ({job:03}.")
        await_event("001", job)
    pool.run("condor_vacate_job", "1")
    await_event("004", 1)
    pool.run("condor_rm", "2")
    await_event("009", 2)
    pool.open_gate()
    await_event("005", 1)


def test_galaxy_learns_from_the_log_that_a_machine_was_lost(pool):
    job = pool.submit_running()
    pool.workers["node1"].kill()
    pool.workers["node1"].wait()
    pool.start_worker()
    wait_for(lambda: {4, 7} & set(pool.event_codes(job)), "the log to say that the job does not run")


# Pegasus. The lines of dagman.out are tested with the DAGs.


def plan_as_pegasus(pool, node):
    """Writes a DAG of one node and has it submitted behind a wrapper, with an edit between. Returns its job."""
    wrapper = script(pool, "wrapper", """
        condor_config_val DAGMAN_COPY_TO_SPOOL > copies 2>&1
        condor_dagman "$@"
        echo "wrapped $? $EDITED" > ending""")
    pool.write("node.sub", f"executable = {script(pool, 'node.sh', node)}\nlog = flow.log\nqueue")
    pool.write("flow.dag", "JOB only node.sub\nRETRY only 1\n")
    pool.run("condor_dag_checker", "flow.dag")
    pool.run("condor_submit_dag", "-append", f"executable={wrapper}", "-no_submit", "-MaxPre", "1", "-MaxPost", "20",
             "-MaxJobs", "5", "-MaxIdle", "50", "-append", '+pegasus_wf_name="flow"', "flow.dag")
    assert pool.lines("condor_q", "-af", "ClusterId") == []

    description = (pool.work / "flow.dag.condor.sub").read_text()
    pool.write("flow.dag.condor.sub", re.sub(r'^(environment\s*= ")', r"\1EDITED=yes ", description, flags=re.M))
    return pool.run("condor_submit", "-terse", "flow.dag.condor.sub").stdout.split()[0]


def test_pegasus_runs_dagman_behind_a_wrapper(pool):
    job = plan_as_pegasus(pool, "true")
    assert pool.finished(job, "pegasus_wf_name", "ExitCode") == ["flow 0"]
    assert (pool.read("copies"), pool.read("ending")) == (["Not defined: DAGMAN_COPY_TO_SPOOL"], ["wrapped 0 yes"])
    assert pool.lines("condor_history", "-constraint", "DAGManJobId == 1", "-af", "DAGNodeName") == ["only"]


def test_pegasus_removes_a_workflow_by_the_job_of_its_wrapper(pool):
    job = plan_as_pegasus(pool, AT_GATE)
    pool.await_status(2, RUNNING)
    pool.run("condor_rm", job)
    assert pool.finished(job) + pool.finished(2) == [REMOVED] * 2


def test_pegasus_lists_a_workflows_jobs_as_json(server):
    submit(server, 'executable = /bin/true\n+pegasus_wf_uuid = "$(id)"\nqueue id in a, b, a')
    ads = json.loads(server.run("condor_q", "-constraint", 'pegasus_wf_uuid == "a"', "-json").stdout)
    assert [(ad["ProcId"], ad["JobStatus"], ad["Iwd"]) for ad in ads] == [(n, 1, str(server.work)) for n in (0, 2)]
    assert len(json.loads(server.run("condor_q", "-json").stdout)) == 3


# CMS


def test_a_cms_script_holds_a_failed_job_and_releases_it_a_few_times(quick):
    script(quick, "fit.sh", 'echo try >> "$WORK/tries$1"; [ $1 = 0 ] || [ $(wc -l < "$WORK/tries$1") = 2 ]')
    submit(quick, """
        executable = fit.sh
        arguments = $(ProcId)
        output = fit.$(ClusterId).$(ProcId).out
        log = fit.$(ClusterId).log
        +JobFlavour = "workday"
        transfer_output_files = ""
        on_exit_hold = (ExitBySignal == True) || (ExitCode != 0)
        periodic_release = (NumJobStarts < 4) && ((CurrentTime - EnteredCurrentStatus) >= 0)
        queue 2""")
    assert quick.finished(1, "ProcId", "NumJobStarts", "JobFlavour", count=2) == ["0 1 workday", "1 2 workday"]
    assert quick.events(1, 1, "fit.1.log")[-4:] == ["hold", "release", "execute", "terminate"]
    assert (quick.work / "fit.1.1.out").exists()


def test_a_cms_script_may_spool_and_retry(pool):
    script(pool, "fit.sh", "echo failing; exit 1")
    submit(pool, "executable = fit.sh\nmax_retries = 2\noutput = out\nqueue", "-spool")
    pool.await_status(1, COMPLETED)
    pool.run("condor_transfer_data", "1")
    assert (pool.finished(1, "NumJobStarts", "ExitCode"), pool.read("out")) == (["3 1"], ["failing"])


# LIGO


def test_a_ligo_sampler_checkpoints_itself_under_its_accounting_tag(pool):
    script(pool, "sample.sh", "echo step >> progress; wc -l < progress; [ $(wc -l < progress) = 3 ] || exit 77")
    submit(pool, """
        executable = sample.sh
        accounting_group = ligo.dev.o4.cbc.pe.bilby
        accounting_group_user = albert
        getenv = true
        requirements = (TARGET.HasFileTransfer =?= True) && !(TARGET.IS_GLIDEIN =?= True)
        should_transfer_files = YES
        when_to_transfer_output = ON_EXIT_OR_EVICT
        stream_output = True
        output = out
        +SuccessCheckpointExitCode = 77
        +WantFTOnCheckpoint = True
        queue""")
    assert pool.finished(1, "ExitCode", "AccountingGroup") == ["0 ligo.dev.o4.cbc.pe.bilby.albert"]
    assert (pool.read("out"), pool.read("progress")) == (["1", "2", "3"], ["step"] * 3)


def test_a_ligo_setup_job_runs_beside_the_server(server):
    submit(server, "universe = local\nexecutable = /bin/echo\narguments = ready\noutput = out\nqueue")
    assert (server.finished(1, "ExitCode"), server.read("out")) == (["0"], ["ready"])
