"""Jobs whose files go to the pool's spool at submission, and come back with transfer_data."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from pool import AT_GATE, COMPLETED, HELD, IDLE, RUNNING, wait_for
from remote import ANN, Site
from system_pool import SystemPool, needs_root


def describe(pool, script, commands="", queue="queue"):
    pool.write("job.sh", f"#!/bin/sh\nWORK='{pool.work}'\n{script}\n")
    pool.write("job.sub", f"executable = job.sh\n{commands}\n{queue}\n")


def submit(pool, script, commands="", queue="queue"):
    describe(pool, script, commands, queue)
    return int(pool.run("condor_submit", "-spool", "-terse", "job.sub").stdout.split(".")[0])


def complete(pool, script, commands="", count=1):
    cluster = submit(pool, script, commands, f"queue {count}")
    pool.await_status(cluster, *[COMPLETED] * count)
    return cluster


def spooled(pool, pattern="*"):
    """Folders come and go meanwhile, which os.walk takes in its stride."""
    paths = [Path(folder, name) for folder, folders, files in os.walk(pool.home / "spool") for name in folders + files]
    return [path for path in paths if path.match(pattern)]


def await_empty_spool(pool):
    wait_for(lambda: not spooled(pool), "the spool to be empty")


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def stall_upload(pool, env=None):
    """Starts a submission whose last input is a FIFO, and returns it once the first has reached the spool."""
    pool.write("early", "x" * 200_000)
    os.mkfifo(pool.work / "late")
    describe(pool, "cat late", "transfer_input_files = early, late\noutput = out")
    process = subprocess.Popen(["condor_submit", "-spool", "job.sub"], cwd=pool.work, env=env or pool.env, text=True,
                               stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    wait_for(lambda: spooled(pool, "early"), "the upload to begin")
    return process


def test_a_job_needs_nothing_of_its_submit_folder_and_waits_to_be_fetched(shell):
    shell.start_server()
    shell.write("año, 1", "standard\n")
    shell.write("listed", "listed\n")
    describe(shell, "cat listed - | tee copy; echo warning >&2",
             "transfer_input_files = listed\ninput = año, 1\noutput = out\nerror = logs/err\nlog = log")
    (shell.work / "logs").mkdir()
    done = shell.run("condor_submit", "-spool", "job.sub")
    assert (done.stdout, done.stderr) == ("Submitting job(s).\n1 job(s) submitted to cluster 1.\n", "")
    shutil.rmtree(shell.work)
    shell.work.mkdir()
    shell.start_worker()
    shell.await_status(1, COMPLETED)
    assert tree(shell.work) == []
    assert shell.queued(1, "SUBMIT_Iwd", "SUBMIT_Out") == [f"{shell.work} out"]

    done = shell.run("condor_transfer_data", "1")
    assert (done.stdout, done.stderr) == ("Fetching data files...\n", "")
    assert tree(shell.work) == ["copy", "log", "logs/err", "out"]
    assert [shell.read(name) for name in ("out", "copy", "logs/err")] == [["listed", "standard"]] * 2 + [["warning"]]
    assert shell.events(1) == ["submit", "execute", "terminate"]
    assert shell.finished(1) == [COMPLETED]
    await_empty_spool(shell)


def test_a_cluster_shares_its_files_and_its_log_until_its_last_job_leaves(pool):
    for name in ("common", "part0", "part1", "part2"):
        pool.write(name, f"{name}\n")
    job = complete(pool, "cat common part*", "transfer_input_files = common, part$(ProcId)\noutput = out$(ProcId)\n"
                   "log = log", 3)
    assert [len(spooled(pool, name)) for name in ("common", "job.sh", "part?")] == [1, 1, 3]

    pool.run("kuntur", "transfer_data", f"{job}.1")
    pool.finished(job)
    wait_for(lambda: len(spooled(pool, "_condor_stdout")) == 2, "one job's outputs to be deleted")
    assert [pool.read(f"out{proc}") for proc in range(3)] == [[], ["common", "part1"], []]

    pool.run("condor_transfer_data", "-all")
    assert [pool.read(f"out{proc}")[1] for proc in range(3)] == ["part0", "part1", "part2"]
    assert [pool.events(job, proc) for proc in range(3)] == [["submit", "execute", "terminate"]] * 3
    await_empty_spool(pool)


@pytest.mark.parametrize("commands, seen", [
    ("transfer_input_files = d/a, d/e", ["./a", "./e/b"]),
    ("transfer_input_files = d/, d/e/", ["./a", "./b", "./e/b"]),
    ("transfer_input_files = d/a, d/e/\npreserve_relative_paths = true", ["./d/a", "./d/e/b"]),
    ("transfer_input_files = ../a\ninitialdir = d/e", ["./a"]),
])
@pytest.mark.parametrize("universe", ["vanilla", "local"])
def test_inputs_arrive_as_they_would_without_the_spool(pool, commands, seen, universe):
    (pool.work / "d/e").mkdir(parents=True)
    pool.write("d/a", "")
    pool.write("d/e/b", "")
    job = complete(pool, "find . -name '[ab]' | sort", f"{commands}\nuniverse = {universe}\noutput = {pool.work}/out")
    pool.run("condor_transfer_data", job)
    assert pool.read("out") == seen
    assert tree(pool.work) == ["d/a", "d/e/b", "gate", "job.sh", "job.sub", "out"]


@pytest.mark.parametrize("commands, returned", [
    ("", ["top"]),
    ('transfer_output_files = ""\noutput = both\nerror = both', ["both"]),
    ("transfer_output_files = d/a, d/e", ["a", "e/b"]),
    ("transfer_output_files = d/", ["a", "e/b"]),
    ("transfer_output_files = d/e/b\npreserve_relative_paths = true", ["d/e/b"]),
    ('transfer_output_remaps = "top = far/renamed"', ["far/renamed"]),
    ("output_directory = results\noutput = out", ["results/out", "results/top"]),
    ("output = on.$$(OpSys)\nstream_output = true", ["on.LINUX", "top"]),
])
def test_outputs_go_where_the_submit_file_said(pool, commands, returned):
    job = complete(pool, "mkdir -p d/e; touch top d/a d/e/b; echo said", commands)
    before = tree(pool.work)
    pool.run("condor_transfer_data", job)
    assert [name for name in tree(pool.work) if name not in before] == returned


@pytest.mark.parametrize("commands", ["universe = local", "universe = scheduler", "should_transfer_files = NO"])
def test_a_job_that_takes_no_sandbox_runs_in_the_spool(pool, commands):
    job = complete(pool, "pwd; echo made > made", f"{commands}\noutput = out")
    pool.run("condor_transfer_data", job)
    assert pool.read("out")[0].startswith(str(pool.home))
    assert pool.read("made") == ["made"]


def test_a_job_that_has_not_completed_gives_what_it_has_and_stays(pool):
    job = submit(pool, f"echo so far; {AT_GATE}; echo the rest", "output = out\nstream_output = true")
    wait_for(lambda: [path for path in spooled(pool, "_condor_stdout") if path.stat().st_size], "the first line")
    assert "has not completed" in pool.run("condor_transfer_data", job).stderr
    assert (pool.read("out"), pool.queued(job, "JobStatus")) == (["so far"], [RUNNING])
    pool.open_gate()
    pool.await_status(job, COMPLETED)
    pool.run("condor_transfer_data", job)
    assert pool.read("out") == ["so far", "the rest"]


def test_a_job_whose_outputs_cannot_be_written_stays_for_another_try(pool):
    job = complete(pool, "echo $1", "output = out$(ProcId)\narguments = $(ProcId)", 2)
    (pool.work / "out0").mkdir()
    assert re.search(rf"job {job}\.0: .*cannot write .*/out0", pool.refusal("condor_transfer_data", job))
    pool.finished(f"{job}.1")
    (pool.work / "out0").rmdir()
    pool.run("condor_transfer_data", job)
    assert [pool.read("out0"), pool.read("out1")] == [["0"], ["1"]]


def test_an_unlisted_output_is_not_written_through_a_link_that_leads_out(pool):
    job = complete(pool, "echo new > victim")
    (pool.root / "precious").write_text("old\n")
    (pool.work / "victim").symlink_to(pool.root / "precious")
    assert "a link leads" in pool.refusal("condor_transfer_data", job)
    assert (pool.root / "precious").read_text() == "old\n"


@pytest.mark.parametrize("commands", ["hold = true", "hold = true\nmax_materialize = 1"])
def test_removing_jobs_empties_the_spool(pool, commands):
    job = submit(pool, "true", commands, "queue 100")
    assert set(pool.queued(job, "JobStatus")) == {HELD}
    assert [path.stat().st_mode & 0o077 for path in spooled(pool, f"spool/{job}")] == [0]
    pool.run("condor_rm", job)
    await_empty_spool(pool)


def test_an_edit_of_the_initial_directory_does_not_get_that_deleted(pool):
    job = submit(pool, "true", "hold = true", "queue 2")
    pool.run("condor_qedit", job, "Iwd", f'"{pool.work}"')
    assert "KunturSpool" in pool.refusal("condor_qedit", job, "KunturSpool", f'"{pool.work}"')
    pool.run("condor_rm", job)
    await_empty_spool(pool)
    assert "job.sub" in tree(pool.work)


def test_the_submit_file_may_say_when_the_job_leaves(pool):
    job = complete(pool, "true", "leave_in_queue = true")
    pool.run("condor_transfer_data", job)
    assert pool.queued(job, "JobStatus") == [COMPLETED]


def test_a_missing_input_or_a_refusal_queues_nothing_and_leaves_nothing(shell):
    shell.start_server("SUBMIT_REQUIREMENT_NAMES = Small\nSUBMIT_REQUIREMENT_Small = RequestCpus < 8")
    describe(shell, "true", "transfer_input_files = job.sub, $(name)")
    assert re.search("cannot read .*/absent", shell.refusal("condor_submit", "-spool", "name=absent", "job.sub"))
    assert "Small" in shell.refusal("condor_submit", "-spool", "request_cpus=9", "job.sub")
    assert shell.lines("condor_q", "-af", "ClusterId") == []
    await_empty_spool(shell)


def test_a_slow_upload_delays_no_other_job_and_its_own_waits_for_it(pool):
    with stall_upload(pool) as process:
        pool.finished(pool.submit_script("true"))
        assert pool.lines("condor_q", "-af", "ClusterId") == []
        pool.write("late", "at last\n")
    assert process.returncode == 0
    pool.await_status(1, COMPLETED)
    pool.run("condor_transfer_data", "1")
    assert pool.read("out") == ["at last"]


def test_a_client_that_dies_midway_leaves_nothing(pool):
    with stall_upload(pool) as process:
        process.kill()
    await_empty_spool(pool)
    assert pool.lines("condor_q", "-af", "ClusterId") == []


def test_a_crash_keeps_the_files_of_queued_jobs_and_sweeps_the_rest(shell):
    shell.start_server()
    kept = submit(shell, "echo survived", "output = kept")
    with stall_upload(shell) as process:
        shell.crash_server()
        assert "the server went away" in process.stderr.read()
    shell.start_server()
    wait_for(lambda: not spooled(shell, "early"), "the sweep")
    assert shell.lines("condor_q", "-af", "JobStatus") == [IDLE]
    shell.start_worker()
    shell.await_status(kept, COMPLETED)
    shell.run("condor_transfer_data", kept)
    assert shell.read("kept") == ["survived"]


def test_a_large_file_takes_no_memory(pool):
    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pool.server.pid}/status").read_text())[1]) << 10

    size, before = 96 << 20, peak()
    with open(pool.work / "large", "wb") as file:
        file.truncate(size)
    job = complete(pool, "mv large back", "transfer_input_files = large")
    pool.run("condor_transfer_data", job)
    assert (pool.work / "back").stat().st_size == size
    assert peak() - before < size / 3


def test_remote_means_spool_where_it_names_this_pool(pool):
    describe(pool, "true")
    assert "elsewhere.example" in pool.refusal("condor_submit", "-remote", "elsewhere.example", "job.sub")
    pool.run("condor_submit", "-remote", "localhost", "job.sub")
    pool.await_status(1, COMPLETED)
    pool.run("condor_transfer_data", "-name", "localhost", "-constraint", "JobStatus == 4")
    assert pool.finished(1) == [COMPLETED]


def test_transfer_data_needs_jobs_named_and_passes_over_those_that_are_not_spooled(pool):
    job = pool.submit_script("true", "hold = true")
    assert "name the jobs" in pool.refusal("condor_transfer_data")
    for word in (job, "77", "nobody", "-all"):
        assert "no spooled job" in pool.run("condor_transfer_data", word).stderr


def test_a_dag_runs_from_the_spool_with_the_files_that_it_lists(pool):
    pool.write("node.sub", "executable = /bin/echo\narguments = from a node\noutput = said\nqueue")
    pool.write("flow.dag", "JOB only node.sub")
    pool.run("condor_submit_dag", "-no_submit", "-append", "transfer_input_files = flow.dag, node.sub", "flow.dag")
    pool.run("condor_submit", "-spool", "flow.dag.condor.sub")
    pool.await_status(1, COMPLETED)
    assert pool.read("said") == []
    pool.run("condor_transfer_data", "1")
    assert (pool.finished(1, "ExitCode"), pool.read("said")) == (["0"], ["from a node"])


# The system pool


@pytest.fixture
def system():
    system = SystemPool()
    system.start_server()
    system.start_worker()
    yield system
    system.close()


@needs_root
@pytest.mark.parametrize("commands", ["", "universe = local", "should_transfer_files = NO"])
def test_in_a_system_pool_the_spool_is_its_owners_alone(system, commands):
    ann, bob = system.ann, system.bob
    ann.write("in", "private\n")
    job = complete(ann, "cat; id -un", f"input = in\noutput = out\nlog = log\n{commands}")
    for attribute in ("In", "UserLog", 'strcat(Iwd, "/", Out)'):
        [path] = bob.queued(job, attribute)
        assert Path(path).owner() == ann.name
        assert "Permission denied" in bob.refusal("cat", path)
    assert "permission denied" in bob.refusal("condor_transfer_data", job)

    ann.run("condor_transfer_data", job)
    assert (ann.read("out"), ann.events(job)[-1]) == (["private", ann.name], "terminate")
    wait_for(lambda: not Path(path).parents[1].exists(), "the cluster's folder to be deleted")


# Remote users


class Visitor:
    """Someone with a token."""

    def __init__(self, site, name):
        self.pool = site.pool
        self.env = site.env(site.token("--user", name))

    def run(self, *command, **options):
        return self.pool.run(*command, env=self.env, **options)

    def refusal(self, *command):
        return self.pool.refusal(*command, env=self.env)


@pytest.fixture
def site(shell):
    site = Site(shell, config="QUEUE_SUPER_USERS = chief")
    site.join(site.token())
    return site


def test_a_remote_users_files_go_in_and_out_through_a_remote_worker(site):
    pool, ann = site.pool, Visitor(site, ANN)
    (pool.work / "noise").write_bytes(noise := os.urandom(3 << 20))
    describe(pool, "cp noise echo; echo done", "transfer_input_files = noise\noutput = out\nlog = log\nhold = true")
    ann.run("condor_submit", "-remote", "127.0.0.1", "job.sub")
    away = pool.work.rename(pool.root / "away")
    ann.run("condor_release", "1", cwd=away)
    wait_for(lambda: ann.run("condor_q", "-af", "JobStatus", cwd=away).stdout.strip() == COMPLETED, "the job to end")
    away.rename(pool.work)
    ann.run("condor_transfer_data", "-all")
    assert ((pool.work / "echo").read_bytes(), pool.read("out")) == (noise, ["done"])
    assert pool.events(1)[-1] == "terminate"
    assert pool.finished(1, "Owner") == [ANN]
    await_empty_spool(pool)


def test_only_the_owner_or_an_administrator_fetches_and_only_the_owner_to_the_jobs_paths(site):
    pool, (ann, bob, chief) = site.pool, (Visitor(site, name) for name in (ANN, "bob", "chief"))
    describe(pool, "echo private | tee made", f"output = {pool.work}/out\nlog = log")
    ann.run("condor_submit", "-spool", "job.sub")
    pool.await_status(1, COMPLETED)
    before = tree(pool.work)

    assert "permission denied" in bob.refusal("condor_transfer_data", "1")
    assert "no spooled job" in bob.run("condor_transfer_data", "-all").stderr
    chief.run("condor_transfer_data", ANN)
    assert sorted({*tree(pool.work)} - {*before}) == ["1.0/_condor_log", "1.0/_condor_stdout", "1.0/made"]
    ann.run("condor_transfer_data", "1")
    assert pool.read("out") == pool.read("made") == ["private"]


def test_a_remote_user_whose_folder_the_server_lacks_is_told_of_spooling(site):
    """Each process finds its own folder under /proc/self/cwd, and the server's has no `mine`."""
    pool, ann = site.pool, Visitor(site, ANN)
    (pool.work / "mine").mkdir()
    describe(pool, "true", "hold = true\ninitialdir = $(where)")
    assert "submit with -spool" in ann.refusal("condor_submit", "where=/proc/self/cwd/mine", "job.sub")
    assert pool.lines("condor_q", "-af", "ClusterId") == []
    ann.run("condor_submit", "where=/proc/self/cwd/mine", "-disable", "job.sub")
    ann.run("condor_submit", "where=/proc/self/cwd/mine", "-spool", "job.sub")
    ann.run("condor_submit", "where=mine", "job.sub")


def test_a_remote_users_dag_is_spooled_with_its_token(site):
    pool, ann = site.pool, Visitor(site, ANN)
    pool.write("node.sub", "executable = /bin/true\nqueue")
    pool.write("flow.dag", "JOB only node.sub")
    token = pool.write("ann.token", Path(ann.env["KUNTUR_TOKEN_FILE"]).read_text())
    assert "give -no_submit" in ann.refusal("condor_submit_dag", "-remote", "127.0.0.1", "flow.dag")
    ann.env["KUNTUR_TOKEN_FILE"] = str(token)
    ann.run("condor_submit_dag", "-no_submit", "-insert_env", "KUNTUR_TOKEN_FILE=ann.token", "-append",
            "transfer_input_files = flow.dag, node.sub, ann.token", "flow.dag")
    ann.run("condor_submit", "-spool", "flow.dag.condor.sub")
    token.unlink()
    pool.await_status(1, COMPLETED)
    assert (pool.queued(1, "ExitCode"), pool.finished(2, "Owner", "ExitCode")) == (["0"], [f"{ANN} 0"])


def test_a_user_whose_token_is_revoked_midway_leaves_nothing(site):
    ann = Visitor(site, ANN)
    with stall_upload(site.pool, ann.env) as process:
        site.revoke_last()
        assert process.wait(60) == 1
    await_empty_spool(site.pool)
    assert site.pool.lines("condor_q", "-af", "ClusterId") == []
    assert "has been revoked" in ann.refusal("condor_q")
