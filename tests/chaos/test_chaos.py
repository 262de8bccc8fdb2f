import pytest

from audit import Batch, audit
from chaos import Chaos, run_chaos
from pool import wait_for


def test_a_short_run_loses_and_repeats_nothing(tmp_path):
    run_chaos(tmp_path, seed=1, jobs=1000, kills=15)


@pytest.fixture
def calm_run(tmp_path):
    chaos = Chaos(tmp_path, seed=2, jobs=1, kills=0)
    for name in ("server", "steady", "shaky1"):
        chaos.start(name)
    chaos.load()
    wait_for(lambda: chaos.backlog() == 0, "the queue to empty")
    yield chaos
    chaos.pool.close()


def test_the_audit_notices_each_kind_of_fault(calm_run):
    pool, batches = calm_run.pool, calm_run.batches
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
