"""A crash at each step of a request, of a job's life and of a migration, and what a restart finds after it."""

import gzip
import json
import re
import resource
import shutil
from contextlib import closing, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fuse import FAULTY, POINTS, Fuse, walk
from pool import BUILD, COMPLETED, EVENTS, HELD, IDLE, REMOVED, Pool, wait_for
from remote import free_port
from system_pool import SystemPool, needs_root

HOST = "127.0.0.78"  # no connection comes from here, so none takes the port while the server is down
RECORD = re.compile(r"(\d{3}) \((\d+)\.(\d+)\.000\) [^\n]*\n(?:[ \t][^\n]*\n)*\.\.\.\n")


def text_records(text):
    """Each record's code, cluster and proc. Nothing else may be in the log."""
    assert not RECORD.sub("", text), text
    return [tuple(map(int, match)) for match in RECORD.findall(text)]


def xml_records(text):
    names = ("EventTypeNumber", "Cluster", "Proc")
    return [tuple(int(record.findtext(f"a[@n='{name}']/i")) for name in names)
            for record in ElementTree.fromstring(f"<log>{text}</log>")]


def text_of(path):
    return path.read_text() if path.exists() else ""


@contextmanager
def fresh_pool(root, name):
    (root / name).mkdir()
    pool = Pool(root / name)
    try:
        yield pool
    except BaseException:
        print("It blew at:", re.sub(r"\0+", " ", (pool.root / "fuse").read_text(errors="replace")[8:]))
        pool.close()
        raise
    pool.close(show_logs=False)


def test_the_shipped_program_has_no_fault_point():
    shipped, faulty = (BUILD / "bin/kuntur").read_bytes(), FAULTY.read_bytes()
    for mark in [b"KUNTUR_FUSE", b"__wrap_rename", *map(str.encode, POINTS)]:
        assert mark in faulty and mark not in shipped


# Requests. Each of these prepares one, and returns its words, a way to look at what it changes, and the change.


def jobs_and_events(pool, mark):
    """Of the jobs with this Trial, whether they are in the queue or in the history."""
    def look():
        rows = [line.split() for command in ("condor_q", "condor_history") for line in pool.lines(
            command, "-constraint", f"Trial == {mark}", "-af", "JobStatus", "Mark")]
        return rows, [EVENTS[code] for code, _, _ in text_records(text_of(pool.work / f"{mark}.log"))]
    return look


def describe(pool, trial, commands=""):
    return pool.write("job.sub", f"executable = /bin/true\nlog = {trial}.log\nMy.Trial = {trial}\nMy.Mark = 0\n"
                                 f"{commands}\nqueue 2\n")


def submit(pool, trial):
    return ["condor_submit", describe(pool, trial)], jobs_and_events(pool, trial), ([[IDLE, "0"]] * 2, ["submit"] * 2)


def action(*words, status, event, mark="0", commands=""):
    def prepare(pool, trial):
        pool.run("condor_submit", describe(pool, trial, commands))
        look = jobs_and_events(pool, trial)
        return ([words[0], "-constraint", f"Trial == {trial}", *words[1:]], look,
                ([[status, mark]] * 2, look()[1] + [event] * 2 * bool(event)))
    return prepare


def spool(pool, trial):
    def look():
        clusters = pool.lines("condor_q", "-constraint", "Trial > 0", "-af", "ClusterId")
        wait_for(lambda: {path.name for path in pool.home.glob("spool/*")} == set(clusters), "the spool to be swept")
        mine = pool.lines("condor_q", "-constraint", f"Trial == {trial}", "-af", "ClusterId")
        return [{path.read_text() for path in pool.home.glob(f"spool/{cluster}/**/input")} for cluster in mine]

    pool.write("input", f"of {trial}")
    description = describe(pool, trial, "transfer_input_files = input\ntransfer_executable = false")
    return ["condor_submit", "-spool", description], look, [{f"of {trial}"}] * 2


def userprio(pool, trial):
    def look():
        rows = map(str.split, pool.lines("condor_userprio", "-allusers", "-af", "Name", "PriorityFactor"))
        return [factor for name, factor in rows if name == f"user{trial}@example.org"]
    return ["condor_userprio", "-setfactor", f"user{trial}@example.org", "42"], look, ["42.0"]


def token_create(pool, _):
    def look():
        return len(json.loads(pool.run("kuntur", "token", "list", "-json").stdout or "[]"))
    return ["kuntur", "token", "create", "--worker"], look, look() + 1


REQUESTS = {
    "submit": submit,
    "spool": spool,
    "rm": action("condor_rm", status=REMOVED, event="abort"),
    "hold": action("condor_hold", status=HELD, event="hold"),
    "release": action("condor_release", status=IDLE, event="release", commands="hold = true"),
    "qedit": action("condor_qedit", "Mark", "1", status=IDLE, event=None, mark="1"),
    "userprio": userprio,
    "token": token_create,
}


def start_for(pool, request):
    fuse = Fuse(pool, f"SERVER_LISTEN = {HOST}:{free_port(HOST)}" if request == "token" else "")
    pool.start_server(fuse.config)
    return fuse


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_takes_effect_whole_or_not_at_all_and_if_answered_for_good(shell, name):
    fuse, outcomes = start_for(shell, name), set()

    def trial(count):
        words, look, changed = REQUESTS[name](shell, count)
        unchanged = look()
        fuse.light("", count)
        answered = shell.run(*words, check=False).returncode == 0
        point = fuse.finish()
        found = look()
        assert found == changed or (found == unchanged and not answered), point
        outcomes.add((answered, found == changed))
        return point

    walk(trial)
    assert outcomes == {(False, False), (False, True), (True, True)}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_commit_that_fails_stops_the_server_and_its_request_has_no_effect(shell, name):
    fuse = start_for(shell, name)
    shell.submit("executable = /bin/true\nqueue")
    words, look, _ = REQUESTS[name](shell, 1)
    unchanged = look()
    resource.prlimit(shell.server.pid, resource.RLIMIT_FSIZE, [(shell.home / "store.db-wal").stat().st_size] * 2)
    assert shell.run(*words, check=False).returncode != 0
    assert shell.server.wait(60) == 1
    assert re.search(r"error: .*store\.db.*I/O error.*start the server again", text_of(shell.root / "server.log"))
    shell.start_server(fuse.config)
    assert look() == unchanged


# A job's life

PROCS = range(2)
LIFE = re.compile(r"submit (?:(?:execute )?evict )*execute terminate ")


def submit_two(pool):
    """Each returns two files over older ones, and has a log in XML and a DAG's nodes log."""
    for name in outputs(0) + outputs(1):
        pool.write(name, "old\n")
    pool.submit_script('echo $$ >> "$WORK/ran.$1"; echo $$; echo $$ > result.$1',
                       "arguments = $(Process)\noutput = out.$(Process)\nshould_transfer_files = YES\n"
                       "log_xml = true\ndagman_log = nodes", "queue 2")


def outputs(proc):
    return [f"out.{proc}", f"result.{proc}"]


def await_tidiness(pool):
    wait_for(lambda: not [*pool.work.glob(".kuntur-*"), *pool.home.glob("spool/*")], "no staging file to be left")


def check_lives(pool, point):
    assert pool.finished(1, "JobStatus", "NumJobCompletions", count=2) == [f"{COMPLETED} 1"] * 2
    await_tidiness(pool)
    pool.server.terminate()
    assert pool.server.wait(60) == 0
    rotated = sorted(pool.root.glob("events.*"), key=lambda path: -int(path.suffix[1:]))
    records = xml_records(text_of(pool.work / "log"))
    assert text_records(text_of(pool.work / "nodes")) == records
    assert rotated
    assert [record for path in [*rotated, pool.root / "events"] for record in text_records(text_of(path))] == records
    for proc in PROCS:
        life = "".join(f"{EVENTS[code]} " for code, _, of in records if of == proc and code in EVENTS)
        pids = pool.read(f"ran.{proc}")
        assert [pool.read(name) for name in outputs(proc)] == [pids[-1:]] * 2
        assert LIFE.fullmatch(life)
        assert point.startswith("worker") or (len(pids), life) == (1, "submit execute terminate ")


def live(root, point, count, first=None):
    """With `first`, the server crashes at that point beforehand, so that the count begins with its recovery."""
    with fresh_pool(root, str(count)) as pool:
        fuse = Fuse(pool, f"EVENT_LOG = {pool.root}/events\nEVENT_LOG_MAX_SIZE = 200\nEVENT_LOG_MAX_ROTATIONS = 99")
        pool.start_server(fuse.config)
        submit_two(pool)
        pool.workers["node1"] = None
        if first:
            fuse.light(*first)
            fuse.revive()
            pool.server.wait(60)
        fuse.light(point, count)
        fuse.outlast(lambda: text_of(pool.work / "nodes").count("Job terminated") >= 2, "both jobs to end")
        blown_at = fuse.finish()
        fuse.outlast(lambda: pool.lines("condor_status", "-af", "Name"), "the worker to be back")
        check_lives(pool, blown_at)
        return blown_at


@pytest.mark.parametrize("point", POINTS)
def test_a_job_is_exact_after_a_crash_at_each_kind_of_point(tmp_path, point):
    assert walk(lambda count: live(tmp_path, point, count), [1, 4])


@pytest.mark.full
@pytest.mark.parametrize("point", POINTS)
def test_a_job_is_exact_after_a_crash_at_every_point(tmp_path, point):
    assert walk(lambda count: live(tmp_path, point, count))


@pytest.mark.full
@pytest.mark.parametrize("first", ["server in an append", "server after a rename"])
def test_a_job_is_exact_after_a_second_crash_during_the_recovery(tmp_path, first):
    assert len(walk(lambda count: live(tmp_path, "server", count, (first, 2)), range(1, 41))) == 40


@pytest.mark.parametrize("point", ["server before a sync", "server before a rename", "server after a rename"])
def test_files_that_a_crash_cut_short_are_cleared_up_even_if_their_worker_never_returns(tmp_path, point):
    with fresh_pool(tmp_path, "pool") as pool:
        fuse = Fuse(pool, "ENABLE_USERLOG_FSYNC = false")
        pool.start_server(fuse.config)
        submit_two(pool)
        fuse.light(point, 1)
        pool.workers["node1"] = None
        fuse.revive()
        pool.server.wait(60)
        pool.workers["node1"].kill()
        pool.workers["node1"].wait()
        assert list(pool.work.glob(".kuntur-*"))
        pool.start_server()
        await_tidiness(pool)
        for proc in PROCS:
            assert all(pool.read(name) in (["old"], pool.read(f"ran.{proc}")) for name in outputs(proc))


@needs_root
@pytest.mark.parametrize("point", ["server in an append", "server after an append", "server after a rename"])
def test_a_job_is_exact_after_its_owners_steward_has_crashed(point):
    with closing(SystemPool()) as system:
        shutil.copy(FAULTY, system.root / "bin")
        fuse = Fuse(system)
        system.env["PATH"] = system.ann.env["PATH"]  # other accounts may not reach the build
        system.start_server()
        system.start_worker()
        fuse.light(point, 2)
        cluster = system.ann.submit_script("echo $$ >> $WORK/ran; echo $$; echo $$ > result",
                                           "output = out\nshould_transfer_files = YES")
        assert system.ann.finished(cluster) == [COMPLETED] and fuse.snuff()
        assert system.ann.read("out") == system.ann.read("result") == system.ann.read("ran")
        records = text_records(text_of(system.ann.work / "log"))
        assert [EVENTS[code] for code, _, _ in records if code in EVENTS] == ["submit", "execute", "terminate"]
        assert not list(system.ann.work.glob(".kuntur-*"))


def test_a_checkpoint_whose_job_has_left_the_queue_is_deleted_after_a_crash(shell):
    shell.start_server()
    kept = shell.submit("executable = /bin/true\nqueue")
    shell.crash_server()
    (shell.home / "spool").mkdir(exist_ok=True)
    for name in (f"{kept}.0", f"{kept}.1", f"{kept + 1}.0"):
        (shell.home / "spool" / name).write_text("")
    shell.start_server()
    wait_for(lambda: [path.name for path in shell.home.glob("spool/*")] == [f"{kept}.0"], "the sweep")


# The store's beginnings


@pytest.mark.parametrize("store", [None, "v1.db.gz"])
def test_a_store_opens_whole_after_a_crash_while_it_is_made_or_migrated(tmp_path, store):
    def trial(count):
        with fresh_pool(tmp_path, str(count)) as pool:
            fuse = Fuse(pool)
            pool.home.mkdir()
            if store:
                recorded = Path(__file__).parents[1] / "stores" / store
                (pool.home / "store.db").write_bytes(gzip.decompress(recorded.read_bytes()))
            fuse.light("", count)
            fuse.outlast(lambda: "serves" in text_of(pool.root / "server.log"), "the server to start")
            point = fuse.snuff()
            fuse.finish()
            factors = pool.lines("condor_userprio", "-allusers", "-af", "Name", "PriorityFactor")
            assert ("ann@example.org 42.0" in factors) == bool(store)
            assert pool.submit("executable = /bin/true\nqueue") == (5 if store else 1)
            return point

    assert any("DROP TABLE" in point for point in walk(trial))
