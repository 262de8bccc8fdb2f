"""Disks that are full, and files that hang. See docs/trouble.md."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from pool import COMPLETED, HELD, REMOVED, RUNNING, wait_for
from running_dag import RunningDag, nodes

NO_SPACE = "No space left on device"
YES = "should_transfer_files = yes\n"


class Disk:
    """A small tmpfs that only the pool's processes see. The test reaches it through /proc."""

    def __init__(self, pool, holder):
        self.pool = pool
        self.path = pool.root / "disk"
        self.seen = Path(f"/proc/{holder}/root{self.path}")

    def fill(self):
        with open(self.seen / "ballast", "ab", buffering=0) as ballast, contextlib.suppress(OSError):
            while True:
                ballast.write(bytes(4096))

    def make_room(self):
        (self.seen / "ballast").unlink()


@pytest.fixture
def disk(shell):
    (shell.root / "disk").mkdir()
    as_user = os.geteuid() != 0
    mount = ["unshare", "--mount", *["--map-root-user"] * as_user, "sh", "-c",
             f"mount -t tmpfs -o size=8m disk {shell.root}/disk && echo mounted && exec cat"]
    with subprocess.Popen(mount, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs a mount namespace")
        enter = ["nsenter", f"--target={holder.pid}", "--mount", *["--user", "--preserve-credentials"] * as_user]
        run, spawn = shell.run, shell.spawn
        shell.run = lambda *command, **options: run(*enter, f"--wdns={shell.work}", *command, **options)
        shell.spawn = lambda name, config, *command: spawn(name, config, *enter, *command)
        yield Disk(shell, holder.pid)


def times_stopped_by_the_disk(pool):
    assert pool.server.wait(60) == 1
    return (pool.root / "server.log").read_text().count("disk is full")


def hold_reason(pool, job):
    pool.await_status(job, HELD)
    return pool.queued(job, "HoldReason")[0]


def why(pool, job):
    return " ".join(pool.run("kuntur", "why", job).stdout.split())


def assert_others_run(pool):
    assert pool.finished(pool.submit_script("true", "accounting_group_user = other")) == [COMPLETED]


def assert_release_completes(pool, job):
    pool.run("condor_release", job)
    assert pool.finished(job) == [COMPLETED]


def test_a_full_disk_under_the_store_stops_the_server_and_loses_nothing(shell, disk):
    shell.env["KUNTUR_HOME"] = str(disk.path / "home")
    shell.start_server()
    shell.start_worker(config=f"EXECUTE = {shell.root}/execute")
    running, held = shell.submit_running(), shell.submit_script("true", "hold = true")
    disk.fill()
    assert "went away" in shell.refusal("condor_submit", input="executable = /bin/true\nqueue 1000")
    assert times_stopped_by_the_disk(shell) == 1
    shell.server = shell.spawn("server", "", "kuntur", "server")
    assert times_stopped_by_the_disk(shell) == 2
    assert "the server did not start: the disk of its home is full" in shell.refusal("kuntur", "start")
    disk.make_room()
    shell.start_server()
    assert shell.lines("condor_q", "-af", "ClusterId", "JobStatus") == [f"{running} {RUNNING}", f"{held} {HELD}"]
    shell.open_gate()
    assert shell.finished(running) == [COMPLETED]
    assert shell.events(running) == ["submit", "execute", "terminate"]


def test_a_full_disk_under_a_log_keeps_its_jobs_and_says_so(shell, disk):
    shell.start_server()
    shell.start_worker()
    disk.fill()
    submitted = shell.run("condor_submit", input=f"executable = /bin/true\nlog = {disk.path}/log\nqueue 30")
    assert NO_SPACE in submitted.stderr
    shell.await_status(1, *[COMPLETED] * 30)
    assert NO_SPACE in why(shell, "1.0")
    assert shell.run("condor_q").stderr.count(NO_SPACE) == 1
    assert_others_run(shell)
    disk.make_room()
    shell.finished(1, count=30)
    assert all(shell.events(1, proc, disk.seen / "log") == ["submit", "execute", "terminate"] for proc in range(30))


def test_a_full_scratch_disk_makes_jobs_wait_and_holds_one_with_large_inputs(shell, disk):
    shell.start_server()
    shell.start_worker(config=f"EXECUTE = {disk.path}")
    shell.write("input", "x" * 20_000_000)
    large = shell.submit_script("true", YES + "transfer_input_files = input")
    assert NO_SPACE in hold_reason(shell, large)
    wait_for(lambda: not list(disk.seen.rglob("dir_*")), "its scratch folder to be deleted")
    disk.fill()
    shell.write("input", "x")
    small, plain, unwanted = (shell.submit_script("true", commands) for commands in (YES, "", ""))
    wait_for(lambda: (shell.root / "node1.log").read_text().count("waits up to") == 3, "the jobs to wait")
    shell.run("condor_rm", unwanted)
    assert shell.finished(unwanted) == [REMOVED]
    disk.make_room()
    assert shell.finished(small) == shell.finished(plain) == [COMPLETED]
    assert_release_completes(shell, large)


def test_a_job_that_fills_the_scratch_disk_fails_alone_and_leaves_it_empty(shell, disk):
    shell.start_server()
    shell.start_worker(config=f"EXECUTE = {disk.path}")
    bystander = shell.submit_running(YES)
    job = shell.submit_script("head -c 100000000 /dev/zero > big", YES + 'transfer_output_files = ""')
    assert shell.finished(job, "ExitCode") == ["1"]
    shell.open_gate()
    assert shell.finished(bystander) == [COMPLETED]
    wait_for(lambda: not list(disk.seen.rglob("dir_*")), "the scratch folders to be deleted")


def test_a_full_disk_on_the_way_out_keeps_the_old_file(shell, disk):
    shell.start_server()
    shell.start_worker()
    (disk.seen / "result").write_text("old")
    disk.fill()
    job = shell.submit_script("head -c 100000 /dev/zero > result",
                              YES + f'transfer_output_remaps = "result = {disk.path}/result"')
    assert NO_SPACE in hold_reason(shell, job)
    assert (disk.seen / "result").read_text() == "old" and sorted(os.listdir(disk.seen)) == ["ballast", "result"]
    assert_others_run(shell)
    disk.make_room()
    assert_release_completes(shell, job)
    assert (disk.seen / "result").stat().st_size == 100_000


def test_a_full_spool_refuses_a_submission_whole(shell, disk):
    shell.start_server()
    shell.start_worker()
    (shell.home / "spool").symlink_to(disk.path)
    shell.write("input", "x" * 100_000)
    shell.write("job.sub", "executable = /bin/true\ntransfer_input_files = input\nqueue")
    disk.fill()
    assert NO_SPACE in shell.refusal("condor_submit", "-spool", "job.sub")
    assert shell.lines("condor_q", "-af", "ClusterId") == []
    wait_for(lambda: os.listdir(disk.seen) == ["ballast"], "the half-sent files to be deleted")
    assert_others_run(shell)
    disk.make_room()
    shell.await_status(shell.run("condor_submit", "-terse", "-spool", "job.sub").stdout.split(".")[0], COMPLETED)


def test_a_dag_waits_out_a_full_disk_and_runs_each_node_once(shell, disk):
    shell.start_server()
    shell.start_worker()
    names = [f"N{n}" for n in range(30)]
    (disk.seen / "flow.dag").touch()
    shell.write = lambda name, *rest, write=shell.write: write(name.replace(str(disk.path), str(disk.seen)), *rest)
    dag = RunningDag(shell, f'{nodes("A " + " ".join(names))}VARS A code="gate"\nPARENT A CHILD {" ".join(names)}\n'
                     f"NODE_STATUS_FILE {disk.path}/status 0\nJOBSTATE_LOG {disk.path}/states",
                     name=f"{disk.path}/flow.dag")
    dag.await_marks("A.0")
    disk.fill()
    shell.open_gate()
    wait_for(lambda: NO_SPACE in shell.run("condor_q").stderr, "the queue to tell of the DAG's log")
    assert_others_run(shell)
    disk.make_room()
    assert dag.exit_code() == 0
    assert sorted(dag.marks()) == sorted(f"{name}.0" for name in ["A", *names])


def threads(pool):
    return len(os.listdir(f"/proc/{pool.server.pid}/task"))


def submit_with_logs(pool, paths):
    """Held jobs, each of whose logs then becomes a FIFO."""
    for path in paths:
        (pool.work / path).parent.mkdir(exist_ok=True)
    cluster = pool.submit(f"executable = /bin/true\nhold = true\nlog = $(item)\nqueue in ({' '.join(paths)})")
    for path in paths:
        (pool.work / path).unlink()
        os.mkfifo(pool.work / path)
    return cluster


def test_a_thousand_unread_logs_take_no_thread(pool):
    cluster = submit_with_logs(pool, [f"stuck{n}" for n in range(1000)])
    pool.run("condor_rm", cluster)
    assert_others_run(pool)
    wait_for(lambda: "nothing reads it" in why(pool, f"{cluster}.999"), "the reason")
    assert threads(pool) < 50
    pool.run("condor_rm", "-forcex", cluster)
    assert pool.finished(cluster, count=1000) == [REMOVED] * 1000


@pytest.mark.parametrize("layout, most_threads", [("dead/{}", 64), ("dead{}/log", 350)])
def test_logs_whose_writes_hang_are_bounded_and_named(pool, layout, most_threads):
    paths = [layout.format(n) for n in range(300)]
    cluster = submit_with_logs(pool, paths)
    with contextlib.ExitStack() as stack:
        pipes = [os.open(pool.work / path, os.O_RDWR | os.O_NONBLOCK) for path in paths]
        for pipe in pipes:
            stack.callback(os.close, pipe)
            os.write(pipe, bytes(1 << 20))
        pool.run("condor_rm", cluster)
        assert_others_run(pool)
        late = pool.run("condor_submit", input=f"executable = /bin/true\nlog = {paths[0]}\nhold = true\nqueue")
        assert "it does not respond" in late.stderr
        assert "it does not respond" in why(pool, f"{cluster}.299")
        assert threads(pool) < most_threads
        for pipe in pipes:
            os.read(pipe, 1 << 20)
        assert pool.finished(cluster, count=300) == [REMOVED] * 300


def test_hung_inputs_delay_neither_their_cluster_nor_another_accounting_user(shell):
    shell.start_server()
    shell.start_worker(cpus=1000, config="MEMORY = 1000000")
    os.mkfifo(shell.work / "never")
    shell.write("ready", "")
    mixed = shell.submit_script("true", YES + "transfer_input_files = $(item)", f"queue in ({'never ' * 40} ready)")
    assert shell.finished(mixed, "ProcId") == ["40"]
    for _ in range(5):
        stuck = shell.submit_script("true", YES + "transfer_input_files = never", "queue 130")
    shell.await_status(stuck, *[RUNNING] * 130)
    wait_for(lambda: threads(shell) > 512, "the transfers to be stuck")
    assert shell.finished(shell.submit_script("true", YES + "accounting_group_user = other")) == [COMPLETED]
    shell.run("condor_rm", "-all")
    assert shell.finished(stuck, count=130) == [REMOVED] * 130
