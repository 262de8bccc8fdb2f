"""What a worker does to its jobs' processes, also when the worker, its keeper or the server fails."""

import contextlib
import os
import signal
from pathlib import Path

import pytest

from pool import AT_GATE, COMPLETED, HELD, IDLE, REMOVED, RUNNING, alive, wait_for

SHORT_LEASE = "+JobLeaseDuration = 3"


def submit_family(pool, commands="", then=AT_GATE):
    """A job of four processes: the first, a child, an orphan and one in its own session. Returns its id and pids."""
    pool.write("linger", f"#!/bin/sh\nWORK='{pool.work}'\ntrap '' TERM HUP\necho $$ >> pids\n"
                         "while [ -e \"$WORK/gate\" ]; do sleep 0.2; done\n", 0o755)
    job = pool.submit_script("echo $$ >> pids; ./linger & (./linger &); (setsid ./linger &)\n" + then, commands)
    wait_for(lambda: len(pool.read("pids")) >= 4, "the job's processes")
    return job, pool.read("pids")[:4]


def submit_trapping(pool, commands="", reaction=":"):
    """A job that writes each signal's name to `signals`."""
    job = pool.submit_script(f"""for name in TERM HUP USR1 USR2; do trap "echo $name >> signals; {reaction}" $name; done
                                 echo $$ >> pids; {AT_GATE}""", commands)
    wait_for(lambda: pool.read("pids") and "execute" in pool.events(job), "the job to run")
    return job


def await_death(pids):
    wait_for(lambda: not any(map(alive, pids)), "the job's processes to die")


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def keeper_of(pool, first_process):
    keeper = parent_of(first_process)
    assert parent_of(keeper) == pool.workers["node1"].pid
    return keeper


def scratch_folders(pool):
    return [path for path in pool.home.glob("execute/*/*") if path.suffix != ".spare"]


def kill(process):
    process.kill()
    process.wait()


@contextlib.contextmanager
def frozen(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in reversed(pids):
            os.kill(pid, signal.SIGCONT)


def test_nothing_is_left_when_a_job_has_finished(pool):
    job, pids = submit_family(pool, then="until [ $(wc -l < pids) = 4 ]; do sleep 0.02; done; exit 3")
    assert pool.finished(job, "JobStatus", "ExitCode") == [f"{COMPLETED} 3"]
    assert not any(map(alive, pids))


def test_removal_kills_the_whole_tree_and_no_other_job(pool):
    other = pool.submit_script(f"(setsid sleep 600 & echo $! > other); {AT_GATE}")
    job, pids = submit_family(pool)
    (bystander,) = wait_for(lambda: pool.read("other"), "the other job")
    pool.run("condor_rm", job)
    assert pool.finished(job) == [REMOVED]
    assert not any(map(alive, pids))
    assert alive(bystander) and pool.queued(other, "JobStatus") == [RUNNING]


@pytest.mark.parametrize("action, commands, name", [
    ("condor_rm", "", "TERM"),
    ("condor_hold", "kill_sig = SIGUSR1", "USR1"),
    ("condor_rm", "kill_sig = SIGUSR1\nremove_kill_sig = SIGUSR2\nhold_kill_sig = SIGHUP", "USR2"),
    ("condor_hold", "kill_sig = SIGUSR1\nremove_kill_sig = SIGUSR2\nhold_kill_sig = SIGHUP", "HUP"),
])
def test_a_stopped_job_gets_its_signal(pool, action, commands, name):
    job = submit_trapping(pool, commands, reaction="exit 0")
    pool.run(action, job)
    wait_for(lambda: "evict" in pool.events(job), "the run to end")
    assert pool.read("signals") == [name]


@pytest.mark.parametrize("machine_time, job_time", [(600, 1), (1, 600)])
def test_a_job_that_ignores_its_signal_is_killed_after_the_shorter_vacate_time(shell, machine_time, job_time):
    shell.start_server()
    shell.start_worker(config=f"MachineMaxVacateTime = {machine_time}")
    job = submit_trapping(shell, f"job_max_vacate_time = {job_time}")
    shell.run("condor_rm", job)
    assert shell.finished(job) == [REMOVED]
    assert not alive(shell.read("pids")[0])


@pytest.mark.parametrize("text, mode, codes, cause", [
    ("#!/bin/sh\n", 0o644, "6 13", "chmod +x"),
    ("echo hello\n", 0o755, "6 8", "#!/bin/sh"),
    ("#!/bin/sh\r\n", 0o755, "6 2", "CRLF"),
])
def test_a_program_that_cannot_start_holds_the_job_with_the_cause(pool, text, mode, codes, cause):
    pool.write("program", "#!/bin/sh\n", 0o755)
    job = pool.submit("executable = program\nhold = true\nqueue")
    program = pool.write("program", text, mode)
    pool.run("condor_release", job)
    wait_for(lambda: pool.queued(job, "JobStatus", "HoldReasonCode", "HoldReasonSubCode") == [f"{HELD} {codes}"],
             "the job to be held")
    (reason,) = pool.queued(job, "HoldReason")
    assert str(program) in reason and cause in reason


def test_environment_is_the_jobs_and_not_the_workers(pool):
    pool.finished(pool.submit("executable = /usr/bin/env\noutput = out\nrequest_cpus = 2\nenvironment = A=b\nqueue"))
    environment = dict(line.split("=", 1) for line in pool.read("out"))
    assert environment.items() >= {"A": "b", "OMP_NUM_THREADS": "2", "BATCH_SYSTEM": "HTCondor",
                                   "_CONDOR_SLOT": "slot1_1", "_CONDOR_JOB_IWD": str(pool.work),
                                   "TMPDIR": environment["_CONDOR_SCRATCH_DIR"]}.items()
    assert environment.keys() >= {"HOME", "USER", "PATH"}
    assert not environment.keys() & {"KUNTUR_HOME", "KUNTUR_CONFIG", "LANG"}


def test_scratch_holds_the_ads_and_is_deleted(pool):
    job = pool.submit_script("""grep -h -E '^(Tag|Cpus|Machine) =' "$_CONDOR_JOB_AD" "$_CONDOR_MACHINE_AD"
                                cd "$TMPDIR" && mkdir -p a/b && ln -s "$WORK" a/b/work && chmod 0 a/b a .""",
                             "+Tag = 5\nrequest_cpus = 2\noutput = out")
    assert pool.finished(job, "ExitCode") == ["0"]
    wait_for(lambda: not scratch_folders(pool), "the scratch folder to go")
    assert pool.read("out") == ["Tag = 5", "Cpus = 2", 'Machine = "node1"']


def test_no_job_finds_anothers_files_in_its_scratch(shell):
    shell.start_server()
    shell.start_worker(cpus=1)
    job = shell.submit_script('cd "$TMPDIR"; ls -A >> "$WORK/found"; touch left', queue="queue 5")
    shell.finished(job, count=5)
    assert shell.read("found") == [".job.ad", ".machine.ad"] * 5


def test_usage_is_reported(pool):
    job = pool.submit("executable = /bin/dd\narguments = if=/dev/zero of=/dev/null bs=300M count=1\nqueue")
    assert pool.finished(job, "ResidentSetSize >= 300 * 1024") == ["true"]


def submit_to_fifo(pool, count):
    job = pool.submit(f"executable = /bin/echo\narguments = through\noutput = fifo\nhold = true\nqueue {count}")
    (pool.work / "fifo").unlink(missing_ok=True)
    os.mkfifo(pool.work / "fifo")
    pool.run("condor_release", job)
    pool.await_status(job, *[RUNNING] * count)
    return job


def test_output_that_blocks_delays_only_its_job_which_can_be_removed(shell):
    shell.start_server()
    shell.start_worker(cpus=21)
    stuck = submit_to_fifo(shell, 20)
    assert shell.finished(shell.submit_script("true")) == [COMPLETED]
    shell.run("condor_rm", stuck)
    assert shell.finished(stuck, count=20) == [REMOVED] * 20


def test_a_job_starts_when_its_output_gets_a_reader(pool):
    job = submit_to_fifo(pool, 1)
    assert pool.run("cat", "fifo").stdout == "through\n"
    assert pool.finished(job) == [COMPLETED]


def test_a_killed_workers_jobs_die_and_run_again_when_it_is_back(pool):
    job, pids = submit_family(pool)
    kill(pool.workers["node1"])
    await_death(pids)
    pool.start_worker()
    wait_for(lambda: len(pool.read("pids")) == 8, "the second run")
    pool.open_gate()
    assert pool.finished(job) == [COMPLETED]


def test_a_new_worker_waits_for_the_old_ones_keeper(pool):
    job, pids = submit_family(pool)
    worker, keeper = pool.workers["node1"], keeper_of(pool, pids[0])
    with frozen(worker.pid):
        wait_for(lambda: Path(f"/proc/{worker.pid}/stat").read_text().split()[2] == "T", "the worker to freeze")
        os.kill(keeper, signal.SIGSTOP)
        worker.kill()
    try:
        worker.wait()
        pool.spawn("node1", "", "kuntur", "worker", "--name", "node1")
        wait_for(lambda: "waiting until the jobs" in (pool.root / "node1.log").read_text(), "the new worker to wait")
        assert all(map(alive, pids)) and len(pool.read("pids")) == 4
    finally:
        os.kill(keeper, signal.SIGCONT)
    wait_for(lambda: len(pool.read("pids")) > 4, "the second run")
    assert not any(map(alive, pids))


@pytest.mark.parametrize("commands", ["", "should_transfer_files = YES\nremote_initialdir = {}"])
def test_a_killed_keeper_is_replaced(pool, commands):
    job, pids = submit_family(pool, commands.format(pool.work))
    os.kill(keeper_of(pool, pids[0]), signal.SIGKILL)
    wait_for(lambda: len(pool.read("pids")) > 4, "the second run")
    assert not any(map(alive, pids))
    pool.open_gate()
    assert pool.finished(job) == [COMPLETED]
    wait_for(lambda: not scratch_folders(pool), "the scratch folders to go")


def test_a_killed_keeper_costs_the_worker_no_child_that_it_was_born_with(shell):
    shell.start_server()
    shell.workers["node1"] = shell.spawn("node1", "", "sh", "-c", f"""WORK='{shell.work}'; ({AT_GATE}) &
                                         echo $! > "$WORK/logger"; exec kuntur worker --name node1""")
    job, pids = submit_family(shell)
    os.kill(keeper_of(shell, pids[0]), signal.SIGKILL)
    wait_for(lambda: len(shell.read("pids")) > 4, "the second run")
    assert alive(shell.read("logger")[0])


def test_a_stopped_keeper_is_continued(pool):
    job, pids = submit_family(pool)
    os.kill(keeper_of(pool, pids[0]), signal.SIGSTOP)
    pool.open_gate()
    assert pool.finished(job) == [COMPLETED]


def test_a_frozen_workers_job_dies_with_its_lease(pool):
    job, pids = submit_family(pool, SHORT_LEASE)
    with frozen(pool.workers["node1"].pid):
        await_death(pids)
        pool.await_status(job, IDLE)
    pool.open_gate()
    assert pool.finished(job, "JobStatus", "ExitBySignal") == [f"{COMPLETED} false"]


def test_without_a_server_a_job_lives_as_long_as_its_lease(pool):
    patient = pool.submit_script(f"echo $$ >> patient; {AT_GATE}")
    job, pids = submit_family(pool, SHORT_LEASE)
    wait_for(lambda: pool.read("patient"), "the other job")
    kill(pool.server)
    await_death(pids)
    pool.start_server()
    wait_for(lambda: "evict" in pool.events(job), "the eviction")
    pool.open_gate()
    assert pool.finished(job, "JobStatus", "ExitBySignal") == [f"{COMPLETED} false"]
    assert pool.finished(patient) == [COMPLETED] and len(pool.read("patient")) == 1


def test_beats_renew_a_short_lease(pool):
    job = pool.submit("executable = /bin/sleep\narguments = 8\n+JobLeaseDuration = 6\nqueue")
    assert pool.finished(job, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 1"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stopped_worker_gives_its_jobs_back(pool, number):
    job = submit_trapping(pool, "kill_sig = SIGUSR1", reaction="exit 0")
    pool.workers["node1"].send_signal(number)
    assert pool.workers["node1"].wait(60) == 0
    pool.await_status(job, IDLE)
    assert pool.read("signals") == ["USR1"]
    wait_for(lambda: not list(pool.home.glob("execute/*/*")), "the scratch folders to go, spares too")


def test_a_result_outlives_a_worker_that_stops_without_a_server(pool):
    job = pool.submit_script(f'echo $$ >> pids; {AT_GATE}; exit 5')
    wait_for(lambda: pool.read("pids"), "the job to run")
    kill(pool.server)
    pool.open_gate()
    await_death(pool.read("pids"))
    pool.workers["node1"].terminate()
    assert pool.workers["node1"].wait(60) == 0
    pool.start_server()
    pool.start_worker()
    assert pool.finished(job, "ExitCode") == ["5"] and len(pool.read("pids")) == 1


def test_a_worker_deletes_only_its_own_leftovers(pool):
    worker = pool.start_worker("node2", config="START = false")
    roots = set(pool.home.glob("execute/*"))
    kill(worker)
    for root in roots:
        (root / "dir_1" / "deep").mkdir(parents=True)
    pool.start_worker("node2")
    wait_for(lambda: len(scratch_folders(pool)) == 1, "the leftovers to go")
    assert len(roots) == 2


def test_a_second_worker_of_one_name_is_refused(pool):
    refusal = pool.refusal("kuntur", "worker", "--name", "node1")
    assert f"already running as process {pool.workers['node1'].pid}" in refusal


@pytest.mark.parametrize("name", ["..", "a/b", "two words", "slot@node", "n" * 254])
def test_a_name_that_is_no_folder_name_is_refused(shell, name):
    assert "cannot be a worker's name" in shell.refusal("kuntur", "worker", "--name", name)
