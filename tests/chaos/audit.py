"""Compares what a pool says of a chaos run with what its jobs recorded themselves (see witness.c)."""

import fcntl
import re
import time
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field

from pool import COMPLETED, EVENTS, REMOVED

COLUMNS = ["Key", "ClusterId", "ProcId", "JobStatus", "ExitCode", "NumJobStarts", "JobRunCount", "NumJobCompletions"]
Row = namedtuple("Row", COLUMNS)
RECORD = re.compile(r"(\d{3}) \((\d+)\.(\d+)\.000\) [^\n]*\n(?:[ \t][^\n]*\n)*")
RECONNECT_FAILED = 24
ANCHOR = "anchor"  # a user with one job, which runs from the first fault to the last

# No execution begins before the one before it is accounted for, and nothing follows the one ending.
LIVES = {COMPLETED: re.compile(r"submit (?:(?:execute )?evict )*execute terminate "),
         REMOVED: re.compile(r"submit (?:(?:execute )?evict )*abort ")}
HOLDS = re.compile(r"hold |release ")


@dataclass
class Batch:
    keys: range
    user: str
    log: str
    steady: bool
    acknowledged: bool = False
    order: str = ""  # the command that was tried on it
    obeyed: bool = False
    parents: dict = field(default_factory=dict)  # of a DAG's nodes, by key

    @property
    def constraint(self):
        return f"Key >= {self.keys.start} && Key < {self.keys.stop}"


@dataclass
class Reading:
    """What the users had been charged at some moment between two times."""
    earliest: float
    charged: dict
    latest: float

    @classmethod
    def take(cls, pool):
        earliest = time.time()
        rows = map(str.split, pool.lines("condor_userprio", "-allusers", "-af", "Name", "AccumulatedUsage"))
        return cls(earliest, {name.partition("@")[0]: float(usage) for name, usage in rows if "@" in name}, time.time())


@dataclass
class Attempt:
    pid: str
    start: float
    end: float = 0


def read_ledger(pool, attempts):
    for what, key, pid, when in map(str.split, pool.read("ledger")):
        if what == "twice":
            yield f"job {key} ran twice at once; the second was process {pid}"
        if what == "end":
            attempts[int(key)][-1].end = float(when)
        else:
            attempts[int(key)].append(Attempt(pid, float(when)))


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
    key, holds = int(row.Key), "".join(HOLDS.findall(life))
    if (row.JobStatus not in LIVES or not LIVES[row.JobStatus].fullmatch(HOLDS.sub("", life)) or
            life.count("execute") != int(row.NumJobStarts) or
            holds not in ("", "hold release " * (batch.order == "condor_hold"))):
        yield f"{row} has these events in {batch.log}: {life}"
    if len(attempts) > int(row.JobRunCount) or (batch.steady and len(attempts) > 1):
        yield f"{row} ran more often than it should: {attempts}"
    if row.JobStatus == REMOVED and batch.order == "condor_rm":
        return
    if (row.JobStatus, row.ExitCode, row.NumJobCompletions) != (COMPLETED, str(key % 3), "1"):
        yield f"{row} did not complete once, with its own exit code"
    if not attempts or not attempts[-1].end:
        yield f"{row} never ran to its end: {attempts}"
        return
    for name in (f"{key}.out", f"{key}.result"):
        if pool.read(name) != [f"{key} {attempts[-1].pid}"]:
            yield f"{name} has {pool.read(name)}, which is not from the last of {attempts}"


def audit_batch(batch, history, attempts, lives):
    copies = {len(history[key]) for key in batch.keys}
    if copies != {1} and (batch.acknowledged or copies != {0}):
        yield f"the history has the jobs of {batch} {copies} times"
    events = "".join(lives.get(log_key(batch, row), "") for key in batch.keys for row in history[key])
    if batch.obeyed and {"condor_hold": "hold", "condor_rm": "abort"}[batch.order] not in events:
        yield f"the order about {batch} was lost"
    for child, parent in batch.parents.items():
        if attempts.get(child) and attempts.get(parent) and attempts[child][0].start < attempts[parent][-1].end:
            yield f"node {child} started before its parent {parent} had ended"


def log_key(batch, row):
    return batch.log, int(row.ClusterId), int(row.ProcId)


def audit_anchor(first, last):
    """However often the server died in between, each second is charged once."""
    charged = last.charged[ANCHOR] - first.charged[ANCHOR]
    least, most = last.earliest - first.latest, last.latest - first.earliest
    if not least <= charged <= most:
        yield f"a job that ran for between {least} and {most} s is charged {charged} s"


def audit_usage(pool, spent, capacity):
    """Each user is charged at least for the time that their jobs measured, and all for no more than the pool had."""
    charged = Reading.take(pool).charged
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
    for line in pool.lines("condor_history", "-constraint", "Key >= 0", "-af", *COLUMNS):
        history[int(line.split()[0])].append(Row(*line.replace("undefined", "0").split()))

    for batch in batches:
        yield from audit_batch(batch, history, attempts, lives)
        for key in batch.keys:
            ran = attempts.pop(key, []) if history[key] else []
            spent[batch.user] += sum(attempt.end - attempt.start for attempt in ran if attempt.end)
            for row in history[key]:
                yield from audit_job(pool, batch, row, ran, lives.pop(log_key(batch, row), ""))
    if attempts or lives:
        yield f"jobs that the history lacks have run or have events: {list(attempts)[:9]} {list(lives)[:9]}"
    yield from audit_usage(pool, spent, capacity)
    yield from audit_leftovers(pool)
