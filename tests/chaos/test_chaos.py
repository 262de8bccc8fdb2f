from dataclasses import replace

import pytest

from audit import ANCHOR, Batch, Reading, audit, audit_anchor
from chaos import Chaos, run_chaos


def test_a_short_run_loses_and_repeats_nothing(tmp_path):
    run_chaos(tmp_path, seed=1, jobs=1000, kills=15)


@pytest.fixture
def calm_run(tmp_path):
    chaos = Chaos(tmp_path, seed=2, jobs=1, kills=0)
    chaos.prepare()
    chaos.start("shaky1")
    chaos.work()
    chaos.drain()
    yield chaos
    chaos.pool.close()


def test_the_audit_notices_each_kind_of_fault(calm_run):
    pool, batches = calm_run.pool, calm_run.load.batches
    log, ledger = batches[0].log, (pool.work / "ledger").read_text()
    events = (pool.work / log).read_text()
    assert not list(audit(pool, batches, capacity=1e9))
    for name, text, finding in [("0.result", "0 1\n", "not from the last"),
                                (log, events + events.split("...\n")[-2] + "...\n", "has these events"),
                                (log, events[:-9], "damaged record"),
                                ("ledger", ledger + "twice 0 1 1.0\n", "twice at once"),
                                ("ledger", ledger + "start 0 1 1.0\nend 0 1 9999.0\n", "is charged")]:
        sound = (pool.work / name).read_text()
        pool.write(name, text)
        assert finding in " ".join(audit(pool, batches, capacity=1e9))
        pool.write(name, sound)
    lost = Batch(range(1000, 1001), "ann", log, steady=False, acknowledged=True)
    assert "the history has the jobs" in " ".join(audit(pool, batches + [lost], capacity=1e9))
    for change, finding in [({"order": "condor_rm", "obeyed": True}, "was lost"), ({"parents": {0: 0}}, "its parent")]:
        assert finding in " ".join(audit(pool, [replace(batches[0], **change)], capacity=1e9))


def test_the_audit_notices_a_second_too_many_or_too_few():
    first = Reading(10.0, {ANCHOR: 1}, 10.1)
    assert [bool(list(audit_anchor(first, Reading(20.0, {ANCHOR: charged}, 20.1)))) for charged in (10, 11, 12)] == [
        True, False, True]
