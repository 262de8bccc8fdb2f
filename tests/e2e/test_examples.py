"""Each recipe of docs/policies.md, run in a pool. Jobs queued before a worker comes compete for it at one moment."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from pool import AT_GATE, IDLE, RUNNING, wait_for

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
GIB = 1024


def example(name, *further_lines):
    return "\n".join([f"include : {EXAMPLES / name}", "UID_DOMAIN = lab", *further_lines])


def submit(pool, user, count, *commands, script=AT_GATE):
    return pool.submit_script(script, "\n".join([f"accounting_group_user = {user}", *commands]), f"queue {count}")


def running(pool, attribute="AcctGroupUser"):
    return Counter(pool.lines("condor_q", "-constraint", f"JobStatus == {RUNNING}", "-af", attribute))


def await_running(pool, expected, attribute="AcctGroupUser"):
    wait_for(lambda: running(pool, attribute) == expected, f"{expected} to run")


def await_places(pool, expected):
    await_running(pool, expected, 'strcat(AcctGroupUser, " on ", splitSlotName(RemoteHost)[1])')


def reason(pool, job):
    return json.loads(pool.run("kuntur", "why", "-json", job).stdout)[0]["Reason"]


def priority(pool, user):
    rows = dict(line.split() for line in pool.lines("condor_userprio", "-allusers", "-af", "Name", "Priority"))
    return float(rows[f"{user}@lab"])


def test_page_quotes_every_example_as_it_is():
    quoted = re.findall(r"\(\.\./examples/(\S+)\)\n```\n(.*?)```", (ROOT / "docs/policies.md").read_text(), re.S)
    assert dict(quoted) == {path.name: path.read_text() for path in EXAMPLES.iterdir() if path.is_file()}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.conf")))
def test_check_finds_nothing(shell, name):
    assert shell.lines("kuntur", "check", EXAMPLES / name) == ["0 errors, 0 warnings"]


def test_shared_account_caps_each_person(shell):
    shell.start_server(example("shared-account.conf", "ENGINE = $(USERNAME)"))
    ann = submit(shell, "ann", 9)
    bob = submit(shell, "bob", 3, "request_cpus = 8")
    submit(shell, "pipelines", 9, "request_cpus = 2")
    shell.start_worker(cpus=64)
    await_running(shell, {"ann": 8, "bob": 2, "pipelines": 9})
    assert reason(shell, f"{ann}.8") == reason(shell, f"{bob}.2") == "submitter_limit"


def test_shared_account_is_the_only_one_to_name_others(shell):
    shell.start_server(example("shared-account.conf"))
    shell.submit("executable = /bin/true\nqueue")
    refusal = shell.refusal("condor_submit", "-", input="executable = /bin/true\naccounting_group_user = x\nqueue")
    assert "only cromwell may submit for someone else" in refusal


def test_flood_goes_last_and_is_throttled(shell):
    shell.start_server(example("floods.conf", "JOB_COUNT_STEP = 2500"))
    shell.run("condor_rm", submit(shell, "ann", 3))
    ann = submit(shell, "ann", 3, script='echo ann >> "$WORK/order"')
    submit(shell, "bob", 2, script='echo bob >> "$WORK/order"')
    submit(shell, "ann", 1, "allowed_execute_duration = 600", script='echo express >> "$WORK/order"')
    assert shell.queued(ann, "JobCountPriority") == ["2500", "0", "-2500"]
    shell.start_worker(cpus=1)
    shell.finished(ann, count=2)
    assert shell.read("order") == ["express", "bob", "bob", "ann", "ann"]
    assert reason(shell, f"{ann}.2") == "throttled"


def test_flood_is_slowed_and_charged(shell):
    shell.start_server(example("floods.conf", "SUBMITTER_START_RATE = 0.001", "JOB_START_CHARGE = 30000"))
    shell.start_worker()
    ann = submit(shell, "ann", 21, script="")
    shell.finished(ann, count=20)
    shell.finished(submit(shell, "bob", 1, script=""))
    assert reason(shell, f"{ann}.20") == "start_rate"
    assert priority(shell, "ann") > 5 * priority(shell, "bob")


def test_user_and_machines_are_bound_to_each_other(shell):
    shell.start_server(example("bound-user.conf"))
    shell.start_worker("node90", cpus=2)
    for name in ("node9", "node10"):
        shell.start_worker(name, cpus=1, config=example("bound-machine.conf"))
    ann = submit(shell, "ann", 3)
    await_places(shell, {"ann on node90": 2})
    assert shell.queued(f"{ann}.2", "JobStatus") == [IDLE]
    shell.run("condor_rm", ann)
    sam = submit(shell, "sam", 3)
    await_places(shell, {"sam on node9": 1, "sam on node10": 1})
    shell.run("condor_qedit", f"{sam}.2", "Requirements", "true")
    submit(shell, "bob", 1)
    await_places(shell, {"sam on node9": 1, "sam on node10": 1, "bob on node90": 1})
    assert reason(shell, f"{sam}.2") == "busy"


def test_large_jobs_go_to_large_machines(shell):
    shell.start_server(example("large-memory.conf"))
    shell.start_worker("small", config=f"MEMORY = {64 * GIB}")
    shell.start_worker("large", config=f"MEMORY = {256 * GIB}")
    submit(shell, "ann", 1, "request_memory = 32 GB")
    submit(shell, "bob", 1, "request_memory = 31 GB", 'rank = Machine == "small"')
    await_places(shell, {"ann on large": 1, "bob on small": 1})
    refusal = shell.refusal("condor_submit", "-", input="executable = /bin/true\nrequest_memory = 1 TB\nqueue")
    assert "our largest machines have 256 GiB" in refusal


def test_machine_resources_are_counted_and_named(shell):
    shell.start_server()
    shell.start_worker(cpus=8, config=example("machine-resources.conf"))
    ann = submit(shell, "ann", 2, "request_FastDisk = 1")
    submit(shell, "bob", 3, "request_Boards = 1", script=f'echo $_CONDOR_AssignedBoards >> "$WORK/boards"\n{AT_GATE}')
    submit(shell, "cy", 2)
    await_running(shell, {"ann": 1, "bob": 2, "cy": 2})
    wait_for(lambda: sorted(shell.read("boards")) == ["fpga0", "fpga1"], "each job to be told of its board")
    assert reason(shell, f"{ann}.1") == "busy"


def test_one_job_on_each_machine(pool):
    pool.start_worker("node2")
    pool.run("condor_submit", EXAMPLES / "one-per-machine.sub")
    await_running(pool, {"node1": 1, "node2": 1}, "splitSlotName(RemoteHost)[1]")
    assert reason(pool, "1.9") == "max_per_machine"


def test_licences_are_split_evenly(shell):
    shell.start_server(example("licences.conf"))
    clusters = [submit(shell, user, 9, "concurrency_limits = matlab") for user in ("ann", "bob", "cy")]
    shell.start_worker(cpus=16)
    await_running(shell, {"ann": 3, "bob": 3, "cy": 3})
    assert reason(shell, f"{clusters[0]}.8") == "concurrency_limit"


@pytest.mark.parametrize("shares", [{"physics.theory": 3, "physics.detector": 3, "chemistry": 2},
                                    {"physics.theory": 6, "chemistry": 2}, {"chemistry": 8}])
def test_groups_get_their_quotas_and_the_surplus(shell, shares):
    shell.start_server(example("groups.conf"))
    for group in shares:
        submit(shell, "ann", 8, f"accounting_group = {group}")
    shell.start_worker(cpus=8)
    await_running(shell, shares, "AcctGroup")


def test_much_better_priority_evicts(shell):
    shell.start_server(example("making-room.conf"))
    shell.start_worker(cpus=2)
    shell.run("condor_userprio", "-setfactor", "ann@lab", 1e6)
    submit(shell, "ann", 2)
    await_running(shell, {"ann": 2})
    submit(shell, "bob", 1)
    await_running(shell, {"ann": 1, "bob": 1})


def test_wide_job_gets_a_machine_reserved(shell):
    shell.start_server(example("making-room.conf", "RESERVE_AFTER = 0.01"))
    shell.start_worker(cpus=2)
    blocker = submit(shell, "ann", 1)
    await_running(shell, {"ann": 1})
    submit(shell, "bob", 1, "request_cpus = 2")
    small = submit(shell, "ann", 1000, script="")
    wait_for(lambda: reason(shell, f"{small}.999") == "reserved", "the machine to be reserved")
    shell.run("condor_rm", blocker)
    await_running(shell, {"bob": 1})
