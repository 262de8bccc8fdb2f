"""What a machine offers, measures and enforces, and how its configuration changes under running jobs."""

import signal
from pathlib import Path

import pytest

from pool import AT_GATE, COMPLETED, HELD, IDLE, REMOVED, RUNNING, alive, wait_for

SAMPLE_OFTEN = "STARTER_UPDATE_INTERVAL = 0.1\n"
FAR = "FILESYSTEM_DOMAIN = far\n"
HOARD = "dd if=/dev/zero bs=40M count=1 2> /dev/null | sleep 600 &"  # dd keeps its buffer while the pipe is full


def start(shell, config=""):
    shell.start_server()
    return shell.start_worker(config=config)


def submit_running(pool, script="", commands=""):
    job = pool.submit_script(f'{script}\necho $$ >> "$WORK/pids"; {AT_GATE}', commands)
    wait_for(lambda: pool.read("pids") and "execute" in pool.events(job), "the job to run")
    return job


def await_claim(pool, job, claim):
    wait_for(lambda: pool.queued(job, claim) == ["true"], claim)


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


def worker_log(pool):
    return (pool.root / "node1.log").read_text()


def test_each_job_is_told_only_of_its_own_units(shell):
    start(shell, "MACHINE_RESOURCE_GPUs = CUDA0, CUDA1\nSTARTER_JOB_ENVIRONMENT = \"SITE='a b'\"")
    script = f'echo "$_CONDOR_AssignedGPUs/$CUDA_VISIBLE_DEVICES/$SITE" >> told; {AT_GATE}'
    shell.submit_script(script, "request_GPUs = 1", "queue 2")
    shell.submit_script(script)
    wait_for(lambda: len(shell.read("told")) == 3, "the jobs to run")
    assert sorted(shell.read("told")) == ["/10000/a b", "CUDA0/0/a b", "CUDA1/1/a b"]


def test_a_job_chooses_its_directory_and_limits(pool):
    (pool.work / "there").mkdir()
    job = pool.submit_script("pwd; ulimit -c; ulimit -s",
                             f"remote_initialdir = {pool.work}/there\ncoresize = 0\nstack_size = 1048576\noutput = out")
    pool.finished(job)
    assert pool.read("out") == [f"{pool.work}/there", "0", "1024"]


@pytest.mark.parametrize("erase, lines", [("true", 1), ("false", 2)])
def test_a_second_run_keeps_the_output_on_request(pool, erase, lines):
    job = pool.submit_script("echo run", f"output = out\nerase_output_and_error_on_restart = {erase}\n"
                                         "on_exit_remove = NumJobStarts == 2")
    pool.finished(job)
    assert pool.read("out") == ["run"] * lines


def test_a_job_in_place_goes_on_from_its_checkpoint_within_one_run(pool):
    job = pool.submit_script('echo x >> "$TMPDIR/steps"; n=$(wc -l < "$TMPDIR/steps"); echo $n; [ $n = 3 ] || exit 85',
                             "checkpoint_exit_code = 85\nshould_transfer_files = NO\noutput = out")
    assert pool.finished(job, "ExitCode", "NumJobStarts") == ["0 1"]
    assert pool.read("out") == ["1", "2", "3"]
    wait_for(lambda: not list(pool.home.glob("execute/*/*")), "the scratch folder to go")


@pytest.mark.parametrize("ask", [lambda pool: pool.run("condor_reconfig"),
                                 lambda pool: pool.workers["node1"].send_signal(signal.SIGHUP)], ids=["tool", "signal"])
def test_a_new_ad_reaches_the_server_while_jobs_run(pool, ask):
    running = submit_running(pool)
    waiting = pool.submit_script("true", "requirements = Painted")
    with open(pool.root / "node1.config", "a") as config:
        config.write("Painted = true\nSTARTD_ATTRS = Painted\n")
    ask(pool)
    assert pool.finished(waiting) == [COMPLETED]
    pool.open_gate()
    assert pool.finished(running, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 1"]


def test_a_bad_configuration_leaves_the_old_one_and_a_new_policy_needs_no_rejoining(pool):
    job = submit_running(pool)
    good = (pool.root / "node1.config").read_text()
    pool.config("node1", "START = (")
    pool.workers["node1"].send_signal(signal.SIGHUP)
    wait_for(lambda: "the old configuration stays in force" in worker_log(pool), "the refusal")
    assert pool.finished(pool.submit_script("true")) == [COMPLETED]
    pool.config("node1", f"{good}{SAMPLE_OFTEN}WANT_HOLD = true")
    pool.workers["node1"].send_signal(signal.SIGHUP)
    pool.await_status(job, HELD)
    assert worker_log(pool).count("joined the pool") == 1


@pytest.mark.parametrize("command, commands", [(["condor_vacate_job", "-fast"], ""),
                                               (["condor_rm"], "want_graceful_removal = false")])
def test_some_stops_send_no_signal_first(pool, command, commands):
    job = submit_running(pool, "trap 'echo TERM >> signals' TERM", commands)
    pool.run(*command, job)
    wait_for(lambda: not alive(pool.read("pids")[0]), "the job to die")
    assert not pool.read("signals")


def test_a_suspended_job_is_frozen_whole_and_still_hears_its_signal(pool):
    job = submit_running(pool, "trap 'echo TERM >> signals; exit' TERM; (setsid sleep 600 & echo $! > detached)")
    (detached,) = pool.read("detached")
    for command, stopped in [("condor_suspend", True), ("condor_continue", False), ("condor_suspend", True)]:
        pool.run(command, job)
        wait_for(lambda: is_stopped(detached) == stopped, f"{command} to take effect")
    pool.run("condor_rm", job)
    assert pool.finished(job) == [REMOVED]
    assert pool.read("signals") == ["TERM"]


def test_a_suspended_job_dies_with_its_lease(pool):
    job = submit_running(pool, "(setsid sleep 600 & echo $! > detached)", "+JobLeaseDuration = 3")
    (detached,) = pool.read("detached")
    pool.run("condor_suspend", job)
    wait_for(lambda: is_stopped(detached), "the job to freeze")
    pool.crash_server()
    wait_for(lambda: not alive(detached), "the job to die")


def test_the_queue_shows_what_all_of_a_jobs_processes_use(shell):
    start(shell, SAMPLE_OFTEN)
    job = submit_running(shell, f'{HOARD}\n{HOARD}\nhead -c 3000000 /dev/urandom > "$TMPDIR/file"')
    await_claim(shell, job, "MemoryUsage >= 80 && DiskUsage >= 2900")
    shell.open_gate()
    assert shell.finished(job, "ResidentSetSize >= 80 * 1024") == ["true"]


def test_a_job_that_outgrows_its_memory_is_held(shell):
    start(shell, f"{SAMPLE_OFTEN}use POLICY : Hold_If_Memory_Exceeded")
    modest = submit_running(shell)
    greedy = shell.submit_script("\n".join([HOARD] * 4 + [AT_GATE]), "request_memory = 128")
    shell.await_status(greedy, HELD)
    assert shell.queued(greedy, "HoldReasonSubCode", "HoldReason") == ["102 memory usage exceeded request_memory"]
    assert shell.queued(modest, "JobStatus") == [RUNNING]


def test_a_preempted_job_gets_its_signal_and_runs_again(shell):
    start(shell, f"{SAMPLE_OFTEN}PREEMPT = TotalJobRunTime >= 1 && TARGET.JobRunCount == 1")
    job = submit_running(shell, "trap 'echo USR1 >> signals; exit' USR1", "kill_sig = SIGUSR1")
    wait_for(lambda: len(shell.read("pids")) == 2, "the second run")
    shell.open_gate()
    assert shell.finished(job, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 2"]
    assert shell.read("signals") == ["USR1"]


def test_tail_reads_from_a_sandbox(shell):
    start(shell, FAR)
    job = submit_running(shell, "echo so far; echo oops >&2", "output = out\nerror = err")
    assert shell.lines("condor_tail", f"{job}.0") == ["so far"]
    assert shell.lines("condor_tail", "-no-stdout", "-stderr", f"{job}.0") == ["oops"]


def test_a_stopping_worker_saves_its_jobs_files_and_deletes_their_sandboxes(shell):
    worker = start(shell, FAR)
    job = submit_running(shell, "[ -e saved ] && exec cat saved; trap 'echo progress > saved; exit' TERM",
                         "should_transfer_files = YES\nwhen_to_transfer_output = ON_EXIT_OR_EVICT\noutput = out")
    worker.terminate()
    assert worker.wait(60) == 0
    assert not list(shell.home.glob("execute/*/*"))
    shell.await_status(job, IDLE)
    shell.start_worker(config=FAR)
    assert shell.finished(job) == [COMPLETED] and shell.read("out") == ["progress"]


def test_outputs_wait_for_the_server(shell):
    start(shell, FAR)
    job = submit_running(shell, "echo made > result")
    shell.crash_server()
    shell.open_gate()
    wait_for(lambda: not alive(shell.read("pids")[0]), "the job to end")
    shell.start_server()
    assert shell.finished(job, "JobStatus", "NumJobStarts", "BytesSent + BytesRecvd > 0") == [f"{COMPLETED} 1 true"]
    assert shell.read("result") == ["made"]
