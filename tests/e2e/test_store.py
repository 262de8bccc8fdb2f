"""The store as its administrator meets it: old releases' stores, backups, damage, and the bounds on growth."""

import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pool import HELD, IDLE, wait_for

STORES = sorted((Path(__file__).parents[1] / "stores").glob("v*.db.gz"))
DOMAINS = "UID_DOMAIN = example.org\nFILESYSTEM_DOMAIN = example.org"
HELD_JOBS = "executable = /bin/true\nhold = true\nqueue {}"


def stop_server(pool):
    pool.server.terminate()
    assert pool.server.wait() == 0


def version_of(store):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_this_version_of_the_store_has_been_recorded(shell):
    shell.start_server()
    stop_server(shell)
    assert f"v{version_of(shell.home / 'store.db')}.db.gz" in [store.name for store in STORES]


@pytest.mark.parametrize("store", STORES, ids=lambda store: store.name)
def test_each_recorded_store_opens_whole(shell, store):
    shell.home.mkdir()
    (shell.home / "store.db").write_bytes(gzip.decompress(store.read_bytes()))
    shell.start_server(DOMAINS)
    assert shell.finished(1, "ProcId", "ExitCode", "AcctGroupUser", count=3) == ["0 0 ann", "1 1 ann", "2 2 ann"]
    assert shell.lines("condor_history", "-constraint", 'AcctGroupUser == "ann"', "-af", "ClusterId") == ["1"] * 3
    assert shell.lines("condor_q", "-all", "-af:j", "JobStatus", "Note") == [
        f"2.0 {IDLE} größer", f"2.1 {IDLE} größer", f"3.0 {HELD} undefined", f"4.0 {IDLE} undefined"]
    assert "ann@example.org 42.0" in shell.lines("condor_userprio", "-allusers", "-af", "Name", "PriorityFactor")

    shell.start_worker("example", config=DOMAINS)
    assert shell.lines("condor_status", "-af", "State") == ["Drained"]
    shell.run("condor_drain", "-cancel", "example")
    assert shell.finished(2, "ExitCode", count=2) == ["7", "7"]
    assert shell.finished(4, "ExitCode", count=3) == ["0"] * 3
    assert shell.submit(HELD_JOBS.format(1)) == 5


def test_a_backup_of_a_busy_pool_is_restored_by_the_documented_steps(pool):
    held = pool.submit(HELD_JOBS.format(2))
    busy = pool.submit("executable = /bin/true\nqueue 300")
    pool.finished(busy)
    pool.run("kuntur", "backup", "pool.db")
    assert (pool.work / "pool.db").stat().st_mode & 0o077 == 0
    pool.run("condor_rm", held)
    pool.crash_server()

    shutil.copy(pool.work / "pool.db", pool.home / "store.db")
    assert "store.db-wal is left from another store" in pool.refusal("kuntur", "server")
    for file in pool.home.glob("store.db-*"):
        file.unlink()
    pool.start_server()
    assert pool.queued(held, "JobStatus") == [HELD, HELD]
    assert pool.finished(busy, "ProcId", count=300) == sorted(map(str, range(300)))


def test_a_backup_replaces_no_file_unasked(pool):
    pool.write("notes", "mine")
    assert "add -force" in pool.refusal("kuntur", "backup", "notes")
    assert "pool's home" in pool.refusal("kuntur", "backup", "-force", pool.home / "store.db")
    assert "not a plain file" in pool.refusal("kuntur", "backup", "-force", ".")
    assert "No such file" in pool.refusal("kuntur", "backup", "absent/pool.db")
    assert pool.read("notes") == ["mine"]
    pool.run("kuntur", "backup", "-force", "notes")
    assert version_of(pool.work / "notes") >= 2
    assert sorted(file.name for file in pool.work.iterdir()) == ["gate", "notes"]


def test_a_damaged_store_is_refused_untouched_with_advice(shell):
    shell.start_server()
    shell.submit(HELD_JOBS.format(20000))
    stop_server(shell)
    shell.start_server()
    shell.submit(HELD_JOBS.format(1))
    shell.crash_server()
    with open(shell.home / "store.db", "r+b") as store:
        store.seek((shell.home / "store.db").stat().st_size // 8192 * 4096)
        store.write(b"\xee" * 4096)
    before = [(shell.home / name).read_bytes() for name in ("store.db", "store.db-wal")]

    refusal = shell.refusal("kuntur", "server")
    assert "store.db is damaged" in refusal and "restore a backup" in refusal
    assert "is damaged" in shell.refusal("kuntur", "backup", "pool.db")
    assert [(shell.home / name).read_bytes() for name in ("store.db", "store.db-wal")] == before
    assert not list(shell.work.glob("pool.db*"))


def test_the_history_keeps_only_the_latest_jobs(shell):
    shell.start_server("HISTORY_MAX_JOBS = 3")
    for _ in range(5):
        shell.run("condor_rm", shell.submit(HELD_JOBS.format(1)))
    wait_for(lambda: shell.lines("condor_history", "-af", "ClusterId") == ["5", "4", "3"], "the oldest jobs to go")


def test_the_servers_log_is_bounded(shell):
    shell.env["KUNTUR_CONFIG"] = shell.config("small", "LOG_MAX_SIZE = 500")
    shell.run("kuntur", "start")
    try:
        for _ in range(30):
            shell.run("kuntur", "reconfig")
    finally:
        shell.run("kuntur", "stop")
    log, old = (shell.home / "server.log").read_text(), (shell.home / "server.log.old").read_text()
    assert log.endswith("the server has stopped\n") and len(log) < 600
    assert 500 <= len(old) < 600
