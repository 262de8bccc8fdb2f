"""Compares what a pool says of a chaos run with what its jobs recorded themselves (see witness.c)."""

import fcntl
import re
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass

from pool import COMPLETED, EVENTS

COLUMNS = ["Key", "ClusterId", "ProcId", "JobStatus", "ExitCode", "NumJobStarts", "JobRunCount", "NumJobCompletions"]
Row = namedtuple("Row", COLUMNS)
RECORD = re.compile(r"(\d{3}) \((\d+)\.(\d+)\.000\) [^\n]*\n(?:[ \t][^\n]*\n)*")
RECONNECT_FAILED = 24

# No execution begins before the one before it is accounted for, and nothing follows the one termination.
LIFE = re.compile(r"submit (?:(?:execute )?evict )*execute terminate ")


@dataclass
class Batch:
    keys: range
    user: str
    log: str
    steady: bool
    acknowledged: bool = False


@dataclass
class Attempt:
    pid: str
    start: float
    end: float = 0


def read_ledger(pool, attempts):
    for what, key, pid, time in map(str.split, pool.read("ledger")):
        if what == "twice":
            yield f"job {key} ran twice at once; the second was process {pid}"
        if what == "end":
            attempts[int(key)][-1].end = float(time)
        else:
            attempts[int(key)].append(Attempt(pid, float(time)))


def read_logs(pool, lives):
    for log in pool.work.glob("*.events"):
        *records, rest = log.read_text().split("...\n")
        for record in records + [rest] * bool(rest):
            if not (match := RECORD.fullmatch(record)):
                yield f"{log.name} has a damaged record: {record!r}"
                continue
            code, cluster, proc = map(int, match.groups())
            if event := (EVENTS | {RECONNECT_FAILED: "evict"}).get(code):
                lives[log.name, cluster, proc] += f"{event} "


def audit_job(pool, batch, row, attempts, life):
    key = int(row.Key)
    if (row.JobStatus, row.ExitCode, row.NumJobCompletions) != (COMPLETED, str(key % 3), "1"):
        yield f"{row} did not complete once, with its own exit code"
    if not attempts or not attempts[-1].end:
        yield f"{row} never ran to its end: {attempts}"
        return
    if len(attempts) > int(row.JobRunCount) or (batch.steady and len(attempts) > 1):
        yield f"{row} ran more often than it should: {attempts}"
    for name in (f"{key}.out", f"{key}.result"):
        if pool.read(name) != [f"{key} {attempts[-1].pid}"]:
            yield f"{name} has {pool.read(name)}, which is not from the last of {attempts}"
    if not LIFE.fullmatch(life) or life.count("execute") != int(row.NumJobStarts):
        yield f"{row} has these events in {batch.log}: {life}"


def audit_usage(pool, spent, capacity):
    """Each user is charged at least for the time that their jobs measured, and all for no more than the pool had."""
    rows = map(str.split, pool.lines("condor_userprio", "-allusers", "-af", "Name", "AccumulatedUsage"))
    charged = {name.partition("@")[0]: float(usage) for name, usage in rows if "@" in name}
    for user, seconds in spent.items():
        if charged.get(user, 0) < seconds:
            yield f"{user} is charged {charged.get(user)} s for jobs that ran {seconds} s"
    if sum(charged.values()) > capacity:
        yield f"{charged} is more than the pool's {capacity} core-seconds"


def audit_leftovers(pool):
    with open(pool.work / "locks", "a") as locks:
        try:
            fcntl.lockf(locks, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            yield "a process of an ended job is alive"
    for file in pool.work.iterdir():
        if not re.fullmatch(r"\d+\.(out|result|events)|gate|locks|ledger", file.name):
            yield f"{file.name} was left in the submit folder"


def audit(pool, batches, capacity):
    """Yields a sentence for each thing that is wrong. The queue must be empty."""
    attempts, lives, history, spent = defaultdict(list), defaultdict(str), defaultdict(list), Counter()
    yield from read_ledger(pool, attempts)
    yield from read_logs(pool, lives)
    for line in pool.lines("condor_history", "-af", *COLUMNS):
        history[int(line.split()[0])].append(Row(*line.split()))

    for batch in batches:
        copies = {len(history[key]) for key in batch.keys}
        if copies != {1} and (batch.acknowledged or copies != {0}):
            yield f"the history has the jobs of {batch} {copies} times"
        for key in batch.keys:
            ran = attempts.pop(key, []) if history[key] else []
            spent[batch.user] += sum(attempt.end - attempt.start for attempt in ran if attempt.end)
            for row in history[key]:
                life = lives.pop((batch.log, int(row.ClusterId), int(row.ProcId)), "")
                yield from audit_job(pool, batch, row, ran, life)
    if attempts or lives:
        yield f"jobs that the history lacks have run or have events: {list(attempts)[:9]} {list(lives)[:9]}"
    yield from audit_usage(pool, spent, capacity)
    yield from audit_leftovers(pool)
