"""What the routes of docs/api.md say about a live pool."""

import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest

from api import LISTEN, Api, within
from mock_slurm import MockSlurm
from pool import AT_GATE, HELD, IDLE, RUNNING, SUSPENDED, wait_for
from remote import free_port
from running_dag import RunningDag

NOT_NOW = "request_cpus = 99"


def serve(shell, config="", cpus=4):
    shell.start_server(LISTEN + config)
    if cpus:
        shell.start_worker(cpus=cpus)
    return Api(shell)


@pytest.fixture
def api(shell):
    return serve(shell)


def submit(pool, user, count=1, commands="", script=AT_GATE):
    return pool.submit_script(script, f"accounting_group_user = {user}\n{commands}", f"queue {count}")


def counts(failed=0, **states):
    return dict.fromkeys(["waiting", "running", "held", "suspended", "done"], 0) | states | {
        "failed": failed, "total": sum(states.values())}


def await_ids(api, route, wanted, **parameters):
    wait_for(lambda: api.ids(route, **parameters) == wanted, f"{route} {parameters} to be {wanted}")


def test_the_pool_at_a_glance(shell):
    api = serve(shell, "GROUP_NAMES = bio, bio.dna\nGROUP_QUOTA_bio = 3\nGROUP_QUOTA_bio.dna = 2\nDB_LIMIT = 1")
    submit(shell, "ann", 5, "accounting_group = bio.dna\nrequest_memory = 512")
    submit(shell, "bob", 2, "concurrency_limits = db\nrequest_memory = 256")
    submit(shell, "cy", 4, "hold = true")
    api.shows("pool", {
        "jobs": counts(running=3, waiting=4, held=4),
        "cores": {"total": 4, "used": 3}, "memory": {"total": 4096, "used": 1280}, "gpus": {"total": 0, "used": 0},
        "machines": {"total": 1, "busy": 1, "idle": 0, "draining": 0},
        "waiting": [{"reason": "held", "jobs": 4}, {"jobs": 3}, {"jobs": 1}],
        "users": [{"name": "bio.dna.ann@lab", "group": "bio.dna", "cores": 2, "fair_share": 2},
                  {"name": "bob@lab", "group": None, "cores": 1},
                  {"name": "cy@lab", "cores": 0, "fair_share": 0, "jobs": counts(held=4)}],
        "user_count": 3,
        "groups": [{"name": "bio", "parent": None, "quota": 3, "cores": 2, "demand": 5},
                   {"name": "bio.dna", "parent": "bio", "quota": 2, "cores": 2, "accepts_surplus": False}],
        "limits": [{"name": "db", "used": 1, "limit": 1}]})
    reasons = [row["Reason"] for row in json.loads(shell.run("kuntur", "why", "-json", 1, 2, 3).stdout)]
    assert all(reasons.count(row["reason"]) == row["jobs"] for row in api.get("pool")["waiting"])


def test_fair_shares_follow_priorities_demands_and_ceilings(shell):
    api = serve(shell, cpus=12)
    shell.run("condor_userprio", "-setfactor", "bob@lab", 2000)
    shell.run("condor_userprio", "-setceiling", "dee@lab", 2)
    for user, count in ("ann", 20), ("bob", 20), ("cy", 1), ("dee", 20):
        submit(shell, user, count)
    dee = api.shows("users/dee%40lab", {"cores": 0, "fair_share": 2, "ceiling": 2, "floor": None})
    users = {user["name"]: user for user in api.items("users")}
    ann, bob = users["ann@lab"], users["bob@lab"]
    assert (ann["cores"], users["cy@lab"]["fair_share"], bob["priority_factor"]) == (12, 1, 2000)
    assert ann["fair_share"] + bob["fair_share"] == pytest.approx(9, abs=0.01)
    assert ann["fair_share"] / bob["fair_share"] == pytest.approx(bob["priority"] / ann["priority"], rel=0.01)
    assert dee["jobs"] == counts(waiting=20)
    assert [user["name"] for user in api.items("users", limit=1)] == ["ann@lab", "bob@lab", "dee@lab", "cy@lab"]
    api.shows("users", {"items": [{"name": "bob@lab"}], "total": 1}, search="BO")


def test_the_timeline(api, shell):
    submit(shell, "ann", 3)
    submit(shell, "bob", 1)

    def latest(**parameters):
        timeline = api.get("timeline", **parameters)
        columns = {user["name"]: user["cores"] for user in timeline["users"]}
        columns |= {name: timeline[name] for name in ("capacity", "others")}
        assert {len(column) for column in columns.values()} == {len(timeline["times"])}
        return {name: column[-1] for name, column in columns.items()}

    wait_for(lambda: latest() == {"ann@lab": 3, "bob@lab": 1, "capacity": 4, "others": 0}, "a sample")
    assert latest(user="bob@lab", span=600) == {"bob@lab": 1, "capacity": 4, "others": 3}


def test_machines(api, shell):
    shell.submit_running("request_cpus = 3\nrequest_memory = 1024")
    shell.start_worker("node2", cpus=2)
    busy = {"name": "node1", "cores": {"total": 4, "used": 3}, "memory": {"total": 4096, "used": 1024}, "jobs": 1}
    api.shows("machines", {"items": [busy | {"state": "busy"}, {"name": "node2", "state": "idle", "jobs": 0}]})
    api.shows("machines", {"items": [{"name": "node2"}], "total": 1, "next": None}, search="e2")
    shell.run("condor_off", "-peaceful", "-startd", "node1")
    api.shows("machines", {"items": [busy | {"state": "draining"}], "total": 2, "next": "1"}, limit=1)


def test_glideins(shell):
    slurm = MockSlurm(shell)
    try:
        api = serve(shell, f"SERVER_LISTEN = 127.0.0.1:{free_port()}", cpus=0)
        shell.run("kuntur", "glidein", "add", "cpu", "--cpus", 2, "--memory", "1G", "--time", "1h", "--max", 3)
        submit(shell, "ann")
        api.shows("pool", {"glideins": [{"name": "cpu", "cores": 2, "max": 3, "pending": 1, "running": 0}]})
        wait_for(lambda: api.metrics()['kuntur_glidein_allocations{glidein="cpu",state="pending"}'] == 1, "the metric")
    finally:
        slurm.close()


def test_fair_shares_are_of_the_connected_cores(shell):
    slurm = MockSlurm(shell)
    try:
        api = serve(shell, f"SERVER_LISTEN = 127.0.0.1:{free_port()}\nGROUP_NAMES = a, b, c\n"
                           "GROUP_QUOTA_a = 10\nGROUP_QUOTA_b = 20\nGROUP_QUOTA_c = 30", cpus=7)
        shell.run("kuntur", "glidein", "add", "cpu", "--cpus", 50, "--memory", "50G", "--time", "1h", "--max", 2)
        for group, jobs in ("a", 50), ("b", 50), ("c", 1):
            submit(shell, "ann", jobs, f"accounting_group = {group}")
        for group, share in ("a", 2), ("b", 4), ("c", 1):
            api.shows(f"users/{group}.ann@lab", {"fair_share": share})
    finally:
        slurm.close()


def test_lists_of_jobs_are_paged_and_filtered(api, shell):
    first, second = submit(shell, "ann", 600, NOT_NOW), submit(shell, "bob", 3, NOT_NOW)
    shell.run("condor_hold", f"{first}.7", f"{first}.599", f"{second}.1")
    shell.run("condor_rm", "-constraint", f"ClusterId == {first} && ProcId >= 250 && ProcId < 520")
    kept = [f"{first}.{proc}" for proc in (*range(250), *range(520, 600))]
    bobs = [f"{second}.{proc}" for proc in range(3)]
    await_ids(api, "jobs", kept + bobs, limit=125)
    assert api.ids("jobs", batch=first, limit=500) == kept
    assert api.ids("jobs", user="bob@lab", limit=1) == bobs
    assert api.ids("jobs", state="held", limit=2) == [f"{first}.7", f"{first}.599", f"{second}.1"]
    assert api.get("jobs", state="held", user="ann@lab")["total"] == 2
    assert api.get("jobs", user="nobody@lab") == {"items": [], "next": None, "total": 0}

    shell.run("condor_rm", second)
    shell.finished(second, count=3)
    shell.finished(first, count=270)
    assert api.ids("history", limit=100) == shell.lines("condor_history", "-af", 'strcat(ClusterId, ".", ProcId)')
    assert sorted(api.ids("history", user="bob@lab", limit=2)) == sorted(api.ids("history", batch=second)) == bobs
    assert sorted(api.ids("history", user="ann@lab", limit=200)) == [f"{first}.{proc}" for proc in range(250, 520)]


def test_the_history_of_a_user_without_an_accounting_name(api, shell):
    job = f"{shell.submit_script('true')}.0"
    shell.finished(job)
    assert api.ids("history", user=api.get(f"jobs/{job}")["user"]) == [job]


def test_a_batch_from_submission_to_its_end(api, shell):
    first = submit(shell, "ann", 3, "batch_name = fit\narguments = $(Process)", "exit $1")
    second = submit(shell, "ann", 2, f"batch_name = fit\n{NOT_NOW}")
    other = submit(shell, "bob", 1, "batch_name = fit\nhold = true")
    shell.finished(first, count=3)
    # The first cluster may have left before the second came, and is then a batch of its own.
    batch = api.shows(f"batches/{second}", {"name": "fit", "user": "ann@lab", "finished": False, "reason": "too_large",
                                            "why": {"job": f"{second}.0"}, "jobs": {"waiting": 2}})
    api.shows(f"batches/{first}", {"jobs": {"done": 3, "failed": 2}})
    api.shows("batches", {"items": [{"id": other, "reason": "held"}, {"id": batch["id"]}], "total": 2})
    assert api.ids("batches", limit=1) == [other, batch["id"]] and api.ids("batches", user="bob@lab") == [other]
    shell.run("condor_rm", other)
    api.shows(f"batches/{other}", {"finished": True, "jobs": counts(done=1, failed=1), "why": None})
    await_ids(api, "batches", [other], finished="true", user="bob@lab")


def test_clusters_of_one_name_are_one_batch_and_an_edit_parts_them(api, shell):
    first, second = (submit(shell, "ann", 2, f"batch_name = fit\n{NOT_NOW}") for _ in range(2))
    api.shows(f"batches/{second}", {"id": first, "jobs": counts(waiting=4)})
    shell.run("condor_qedit", first, "JobBatchName", '"plot"')
    api.shows("batches", {"items": [{"id": second, "name": "fit", "jobs": counts(waiting=2)},
                                    {"id": first, "name": "plot", "jobs": counts(waiting=2)}]})


def test_a_cluster_whose_jobs_differ_in_name_and_user_stays_whole(api, shell):
    cluster = submit(shell, "user$(Process)", 3, f"batch_name = part$(Process)\n{NOT_NOW}")
    jobs = [f"{cluster}.{proc}" for proc in range(3)]
    assert api.ids("jobs", batch=cluster) == jobs and api.ids("jobs", user="user1@lab") == jobs[1:2]
    shell.run("condor_rm", cluster)
    shell.finished(cluster, count=3)
    assert sorted(api.ids("history", batch=cluster)) == jobs


def test_jobs_that_are_kept_back_count_as_waiting(api, shell):
    cluster = submit(shell, "ann", 10, "max_materialize = 2")
    api.shows(f"batches/{cluster}", {"jobs": counts(running=2, waiting=8), "reason": "not_materialized"})
    api.shows(f"jobs/{cluster}.9", {"state": "waiting", "why": {"reason": "not_materialized"}})
    shell.run("condor_rm", cluster)
    api.shows(f"batches/{cluster}", {"finished": True, "jobs": counts(done=10, failed=10)})
    api.shows("pool", {"jobs": counts()})


def test_a_job_with_its_events(api, shell):
    cluster = shell.submit_running("arguments = a b\nrequest_memory = 256\npriority = 3")
    job = f"{cluster}.0"
    api.shows(f"jobs/{job}", {"state": "running", "machine": "node1", "arguments": "a b", "priority": 3, "starts": 1,
                              "request": {"cores": 1, "memory": 256}, "directory": str(shell.work), "in_queue": True})
    for command, status in (("condor_suspend",), SUSPENDED), (("condor_continue",), RUNNING), (
            ("condor_hold", "-reason", "lunch"), HELD):
        shell.run(*command, job)
        shell.await_status(job, status)
    held = api.shows(f"jobs/{job}", {"state": "held", "reason": "held", "why": {"job": job, "reason": "held"}})
    assert "lunch" in held["hold_reason"] and "lunch" in held["why"]["message"]
    shell.run("condor_release", job)
    shell.open_gate()
    shell.finished(job)
    events = api.shows(f"jobs/{job}", {"state": "done", "outcome": "succeeded", "exit_code": 0, "starts": 2,
                                       "in_queue": False})["events"]
    assert [event["event"] for event in events] == ["submitted", "started", "suspended", "continued", "held",
                                                    "released", "started", "completed"]
    assert (events[1]["detail"], events[4]["detail"], events[7]["detail"]) == ("node1", held["hold_reason"],
                                                                               "exit code 0")


def test_a_waiting_job_has_the_answer_and_the_estimate_of_why(api, shell):
    job = f"{submit(shell, 'ann', 1, 'deferral_time = 4000000000')}.0"
    big = f"{submit(shell, 'ann', 1, NOT_NOW)}.0"
    (too_large,) = json.loads(shell.run("kuntur", "why", "-json", big).stdout)
    deferred = api.get(f"jobs/{job}")["why"]
    assert (deferred["reason"], deferred["start_estimate"]) == ("deferred", 4000000000)
    assert "deferral" in deferred["estimate_basis"].lower()
    assert within({"reason": "too_large", "message": too_large["Message"], "start_estimate": None},
                  api.get(f"jobs/{big}")["why"])


def test_a_dag(api, shell):
    shell.write("node.sh", f"#!/bin/sh\nWORK='{shell.work}'\n[ $1 = A ] || {AT_GATE}\n", 0o755)
    shell.write("node.sub", "executable = node.sh\narguments = $(JOB)\nqueue\n")
    RunningDag(shell, "".join(f"JOB {name} node.sub\n" for name in "ABC") + "PARENT A CHILD B\nPARENT B CHILD C\n")
    wait_for(lambda: api.fetch("/api/v1/dags/1").status == 200, "the DAG to count its nodes")
    api.shows("dags/1", {"job": {"is_dag": True, "state": "running"}, "jobs": counts(running=1),
                         "nodes": {"total": 3, "done": 1, "queued": 1, "unready": 1}})
    api.shows("jobs", {"items": [{"node": "B", "dag": 1, "batch": 1}]}, dag=1)
    api.shows("batches", {"items": [{"id": 1, "dag": 1, "nodes": {"done": 1}}]})
    shell.open_gate()
    shell.finished(1)
    api.shows("dags/1", {"job": {"outcome": "succeeded"}, "nodes": {"done": 3}, "jobs": counts()})
    assert [job["node"] for job in api.items("history", dag=1)] == ["C", "B", "A"]


def test_a_restart_keeps_the_queue_and_the_history(api, shell):
    killed = submit(shell, "ann", 1, script="kill -9 $$")
    waiting = submit(shell, "ann", 3, NOT_NOW)
    shell.run("condor_rm", f"{waiting}.0")
    shell.finished(killed)
    shell.await_status(waiting, IDLE, IDLE)
    shell.crash_server()
    api = serve(shell, cpus=0)
    api.shows(f"batches/{waiting}", {"jobs": {"waiting": 2, "done": 1, "total": 3}})
    api.shows(f"batches/{killed}", {"finished": True, "jobs": None, "user": "ann@lab"})
    api.shows(f"jobs/{killed}.0", {"outcome": "failed", "exit_signal": 9, "exit_code": None, "events": [
        {"event": "submitted"}, {"event": "started", "detail": "node1"}, {"event": "completed", "detail": "signal 9"}]})


def test_mistakes_get_a_sentence(api):
    for route, parameters, status, words in [
            ("job", {}, 404, "no such route"), ("jobs/9.9", {}, 404, 'no job "9.9"'), ("jobs/x", {}, 404, "no job"),
            ("batches/0", {}, 404, "no batch"), ("dags/1", {}, 404, "no DAG"), ("users/%FF", {}, 404, "no user"),
            ("jobs", {"batch": 7}, 404, "no batch"), ("jobs", {"stat": "held"}, 400, 'no parameter "stat"'),
            ("jobs", {"state": "idle"}, 400, "one of waiting"), ("jobs", {"limit": 501}, 400, "from 1 to 500"),
            ("history", {"cursor": "x"}, 400, "earlier page"), ("jobs", {"user": "a", "dag": 1}, 400, "only one"),
            ("timeline", {"span": 0}, 400, "span must"), ("users/%zz", {}, 400, "")]:
        response = api.fetch(f"/api/v1/{route}?" + "&".join(f"{name}={value}" for name, value in parameters.items()))
        assert response.status == status and words in response.body.replace('\\"', '"'), (route, response.body)


def test_a_repeated_parameter_is_refused(api):
    response = api.fetch("/api/v1/jobs?state=held&limit=1&state=running")
    assert response.status == 400 and '"state" is given twice' in json.loads(response.body)["error"]


def test_a_made_up_cursor_gives_a_page(api, shell):
    shell.finished(submit(shell, "ann", script="true"))
    submit(shell, "ann", 2, NOT_NOW)
    for route in "jobs", "history", "batches", "users", "machines":
        for cursor in 1, 2**31 - 1, 2**33 + 2**31 - 1, 2**63 - 1:
            assert len(api.get(route, cursor=cursor)["items"]) <= 2


def everything(api, cluster):
    """All that the port says of a job and its pool."""
    routes = ["pool", "timeline", "users", "machines", "batches", "batches?finished=true", "jobs", "history",
              f"batches/{cluster}", f"jobs/{cluster}.0", f"users/{quote(api.get(f'jobs/{cluster}.0')['user'])}"]
    responses = [api.fetch(f"/api/v1/{route}") for route in routes] + [api.fetch("/metrics")]
    assert {response.status for response in responses} == {200}
    return "".join(response.body for response in responses)


@pytest.mark.parametrize("commands, state", [
    ("", "running"),
    ('periodic_hold = true\nperiodic_hold_reason = strcat("it has ", Environment)', "held"),
    ('periodic_hold = true\nperiodic_hold_reason = substr(Environment, 4, 12)', "held"),
    ('requirements = Machine == "hunter2-pass"', "waiting"),
    (f"{NOT_NOW}\n+JobBatchName = Environment\n+DAGNodeName = Environment\n+Arguments = Environment", "waiting"),
])
def test_the_environment_is_never_shown(shell, commands, state):
    api = serve(shell, "PERIODIC_EXPR_INTERVAL = 0.05")
    cluster = submit(shell, "ann", 1, f'environment = "KEY=hunter2-pass"\n{commands}')
    api.shows(f"jobs/{cluster}.0", {"state": state})
    assert "hunter2" not in everything(api, cluster)
    shell.run("condor_rm", cluster)
    shell.finished(cluster)
    api.shows(f"jobs/{cluster}.0", {"outcome": "removed"})
    assert "hunter2" not in everything(api, cluster)


SHORT = 'substr(Environment, 4, 3)'


@pytest.mark.parametrize("commands, server, worker", [
    (f"periodic_hold = true\nperiodic_hold_reason = {SHORT}", "", ""),
    ("periodic_hold = true\nperiodic_hold_reason = toLower(Environment)", "", ""),
    ("", f"SYSTEM_PERIODIC_HOLD = true\nSYSTEM_PERIODIC_HOLD_REASON = {SHORT}", ""),
    ("", "", f"POLLING_INTERVAL = 1\nWANT_HOLD = true\nWANT_HOLD_REASON = {SHORT}"),
    ('+Environment = "KEY=1 Z~Q"', "", ""),
    ('+Environment = "KEY=\'Z~Q"', "", ""),
    ('+Environment = "KEY=$$([Z~Q])"', "", ""),
])
def test_no_reason_is_made_from_the_environment(shell, commands, server, worker):
    api = serve(shell, f"PERIODIC_EXPR_INTERVAL = 0.05\n{server}", cpus=0)
    shell.start_worker(config=worker)
    cluster = submit(shell, "ann", 1, f'environment = "KEY=Z~Q"\n{commands}')
    assert api.shows(f"jobs/{cluster}.0", {"state": "held"})["hold_reason"]
    assert "z~q" not in (everything(api, cluster) + shell.queued(cluster, "HoldReason")[0]).lower()


def test_text_stays_text(api, shell):
    name = b"<script>alert(1)</script> \\ \x1b[2J \xe2\x82\xac \xff\xc3"
    description = b"executable = /bin/true\nhold = true\nbatch_name = %s\narguments = x%s\nqueue\n"
    shell.run("condor_submit", "-", input=description % (name, "€".encode() * 5000), text=False)
    shown = name.decode(errors="replace")
    job = api.shows("jobs/1.0", {"batch_name": shown})
    assert job["arguments"] == "x" + "€" * 1365 + "…" and api.get("batches/1")["name"] == shown
    assert "\x1b" not in everything(api, 1)


def test_the_reference_names_every_field(api, shell):
    cluster = submit(shell, "ann", 1, f"{NOT_NOW}\nconcurrency_limits = db")
    reference = (Path(__file__).parents[2] / "docs/api.md").read_text()
    text = everything(api, cluster)
    names = {*re.findall(r'"(\w+)":', text), *re.findall(r"# TYPE kuntur_(\w+)", text)}
    assert len(names) > 80 and [name for name in names if not re.search(f'[`"]{name}[`"]', reference)] == []
