"""What a job's own rules, and the pool's, do to it."""

import json
import re
import signal
import time

import pytest

from pool import AT_GATE, COMPLETED, HELD, IDLE, REMOVED, RUNNING, alive, wait_for

QUICK = "PERIODIC_EXPR_INTERVAL = 0.1"


@pytest.fixture
def quick(shell):
    shell.start_server(QUICK)
    shell.start_worker()
    return shell


def test_a_periodic_rule_sees_the_time_of_the_run_at_hand(quick):
    cluster = quick.submit_script(AT_GATE, "periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 1")
    assert quick.finished(cluster, "JobStatus", "NumJobStarts") == [f"{REMOVED} 1"]
    assert quick.events(cluster) == ["submit", "execute", "abort"]


def test_a_failing_job_is_held_released_and_retried(quick):
    cluster = quick.submit_script('echo >> runs; exit $((3 - $(wc -l < runs)))',
                                  "on_exit_hold = ExitCode == 2\nperiodic_release = true\nmax_retries = 5")
    assert quick.finished(cluster, "ExitCode", "NumJobStarts", "NumHolds") == ["0 3 1"]
    assert quick.events(cluster) == ["submit", "execute", "hold", "release", "execute", "evict", "execute", "terminate"]


def test_a_duration_limit_holds_a_job_without_any_sweep_and_across_a_restart(pool):
    cluster = pool.submit_running("allowed_execute_duration = 2")
    pool.crash_server()
    pool.start_server()
    pool.await_status(cluster, HELD)
    assert pool.queued(cluster, "HoldReasonCode") == ["47"]
    wait_for(lambda: not alive(pool.read("pids")[0]), "the job to be stopped")


def test_a_deferred_job_starts_on_time_and_a_late_one_is_held(pool):
    start = int(time.time()) + 2
    timely = pool.submit_script("date +%s > at", f"deferral_time = {start}\ndeferral_window = 600")
    late = pool.submit_script("true", f"deferral_time = {start - 100}")
    pool.finished(timely)
    assert int(pool.read("at")[0]) >= start
    assert pool.queued(late, "JobStatus", "HoldReasonCode") == [f"{HELD} 20"]


def test_a_cron_job_waits_for_its_next_minute(pool):
    minute = (time.gmtime().tm_min + 30) % 60
    cluster = pool.submit_script("true", f"cron_minute = {minute}")
    status, start = pool.queued(cluster, "JobStatus", "DeferralTime")[0].split()
    assert status == IDLE and time.localtime(int(start))[4:6] == (minute, 0) and 0 < int(start) - time.time() <= 3600


def test_leave_in_queue_keeps_a_job_through_removal_and_a_restart_until_it_is_forced_out(pool):
    cluster = pool.submit_script("true", "leave_in_queue = true")
    pool.await_status(cluster, COMPLETED)
    assert "not held to be released" in pool.refusal("condor_release", f"{cluster}.0")
    assert "Permission denied to hold" in pool.refusal("condor_hold", f"{cluster}.0")
    pool.run("condor_rm", cluster)
    pool.crash_server()
    pool.start_server()
    assert pool.queued(cluster, "JobStatus") == [REMOVED]
    pool.run("condor_rm", "-forcex", cluster)
    assert pool.finished(cluster) == [REMOVED]


def test_forcex_frees_a_job_whose_worker_is_gone(pool):
    cluster = pool.submit_running()
    pool.workers["node1"].kill()
    pool.workers["node1"].wait()
    pool.run("condor_rm", cluster)
    assert pool.queued(cluster, "JobStatus") == [REMOVED]
    pool.run("condor_rm", "-forcex", cluster)
    assert pool.finished(cluster) == [REMOVED]
    assert pool.events(cluster)[-1] == "abort"


def test_dormant_jobs_outlast_a_crash_and_go_with_their_cluster(pool):
    kept, removed = (pool.submit_script(AT_GATE, "max_materialize = 2", "queue 6") for _ in range(2))
    pool.await_status(removed, RUNNING, RUNNING)
    pool.crash_server()
    pool.start_server()
    assert pool.queued(kept, "ProcId") == ["0", "1"] and pool.events(kept, 2) == []
    pool.run("condor_rm", removed)
    pool.finished(removed, count=2)
    pool.open_gate()
    assert pool.finished(kept, "ProcId", count=6) == list("012345")
    assert pool.events(kept, 5) == ["submit", "execute", "terminate"]
    assert pool.finished(removed, "ProcId") == ["0", "1"] and pool.lines("condor_q", "-af", "ProcId") == []


def test_a_reference_that_the_machine_cannot_fill_holds_the_job(pool):
    cluster = pool.submit_script("true", "arguments = $$(Colour)")
    pool.await_status(cluster, HELD)
    assert "Colour" in pool.queued(cluster, "HoldReason")[0]
    assert pool.lines("condor_status", "-af", "Cpus") == ["4"]


def test_mail_goes_to_the_named_address_and_to_nothing_else(shell):
    mailer = shell.write("mailer", f'#!/bin/sh\n{{ echo "$*"; cat; }} > {shell.work}/part.$$\n'
                         f'mv {shell.work}/part.$$ {shell.work}/mail.$$\n', 0o755)
    shell.start_server(f"MAIL = {mailer}\nEMAIL_DOMAIN = example.org")
    shell.start_worker()
    shell.finished(shell.submit_script("true", "notification = error"))
    cluster = shell.submit_script("exit 3", 'notification = error\nnotify_user = -A/etc/passwd, |cat, ann\n'
                                  '+Animal = "llama"\nemail_attributes = Animal')
    (mail,) = wait_for(lambda: list(shell.work.glob("mail.*")), "the mail")
    heading, *body = mail.read_text().splitlines()
    assert heading == f"-s [Condor] Condor Job {cluster}.0 ann@example.org"
    assert body[0].endswith("exited normally with status 3") and '  Animal = "llama"' in body


@pytest.mark.parametrize("universe", ["local", "scheduler"])
def test_local_jobs_need_no_machine_and_keep_to_their_limit(shell, universe):
    shell.start_server(f"START_{universe.upper()}_UNIVERSE = Total{universe}JobsRunning < 2")
    cluster = shell.submit_script(AT_GATE, f"universe = {universe}", "queue 3")
    shell.await_status(cluster, RUNNING, RUNNING, IDLE)
    assert shell.lines("condor_status", "-af", "Name") == []
    assert f"START_{universe.upper()}_UNIVERSE" in shell.run("kuntur", "why", f"{cluster}.2").stdout
    shell.open_gate()
    assert shell.finished(cluster, count=3) == [COMPLETED] * 3


def test_a_local_job_stops_with_the_server_and_runs_again_after_it(shell):
    shell.start_server()
    cluster = shell.submit_running("universe = scheduler")
    shell.crash_server()
    wait_for(lambda: not alive(shell.read("pids")[0]), "the job to be stopped")
    shell.open_gate()
    shell.start_server()
    assert shell.finished(cluster, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 2"]


def test_the_pools_log_has_every_jobs_events(shell):
    shell.start_server(f"EVENT_LOG = {shell.work}/all")
    shell.start_worker()
    cluster = shell.submit("executable = /bin/true\nqueue")
    wait_for(lambda: shell.events(cluster, log="all") == ["submit", "execute", "terminate"], "the pool's log")


def test_a_drained_machine_gives_its_jobs_up_and_takes_none_until_it_is_opened(pool):
    cluster = pool.submit_running()
    pool.run("condor_drain", "-quick", "node1")
    pool.await_status(cluster, IDLE)
    assert pool.lines("condor_status", "-af", "State", "Cpus") == ["Drained 4"]
    pool.run("condor_drain", "-cancel", "node1")
    pool.await_status(cluster, RUNNING)
    assert "no machine" in pool.refusal("condor_drain", "node2")


def test_an_edit_that_one_job_refuses_changes_none(shell):
    shell.start_server("SUBMIT_REQUIREMENT_NAMES = Small\nSUBMIT_REQUIREMENT_Small = RequestCpus * ProcId < 5")
    cluster = shell.submit_script("true", queue="queue 3")
    assert f"{cluster}.2" in shell.refusal("condor_qedit", cluster, "RequestCpus", 3)
    assert shell.queued(cluster, "RequestCpus") == ["1"] * 3


def test_reconfig_applies_to_queued_jobs_and_a_bad_one_changes_nothing(shell):
    def reason():
        return json.loads(shell.run("kuntur", "why", "-json", f"{cluster}.2").stdout)[0]["Reason"]

    shell.start_server("SUBMITTER_MAX_RUNNING = 1")
    shell.start_worker()
    cluster = shell.submit_script(AT_GATE, queue="queue 3")
    shell.config("server", "SUBMITTER_MAX_RUNNING = 3\nGROUP_SORT_EXPR = (")
    assert re.search(r"stays in force: .*server.config:2: ", shell.refusal("kuntur", "reconfig"))
    assert shell.queued(cluster, "JobStatus") == [RUNNING, IDLE, IDLE] and reason() == "submitter_limit"
    shell.config("server", "SUBMITTER_MAX_RUNNING = 2")
    shell.run("kuntur", "reconfig")
    shell.await_status(cluster, RUNNING, RUNNING, IDLE)
    shell.config("server", "")
    shell.server.send_signal(signal.SIGHUP)
    shell.await_status(cluster, RUNNING, RUNNING, RUNNING)
    assert reason() == "running"


def test_a_retry_with_more_memory_passes_through_the_sites_rules(shell):
    shell.start_server("JOB_TRANSFORM_NAMES = Mark\nJOB_TRANSFORM_Mark @=end\nREQUIREMENTS RequestMemory > 200\n"
                       "SET Large true\n@end\n"
                       "SUBMIT_REQUIREMENT_NAMES = Modest\nSUBMIT_REQUIREMENT_Modest = RequestMemory < 1000")
    shell.start_worker(config="STARTER_UPDATE_INTERVAL = 0.1\nWANT_HOLD = true\nWANT_HOLD_SUBCODE = 102")
    cluster = shell.submit_script(AT_GATE, "request_memory = 128\nretry_request_memory = 512, 2048")
    shell.await_status(cluster, HELD)
    assert shell.queued(cluster, "NumJobStarts", "Large", "HoldReasonCode") == ["2 true 26"]


def test_each_leg_of_a_checkpointing_job_gets_the_whole_duration(pool):
    legs = 'echo >> legs; [ $(wc -l < legs) = 8 ] && exit 0; sleep 0.7; exit 85'
    cluster = pool.submit_script(legs, "checkpoint_exit_code = 85\nallowed_execute_duration = 3")
    wait_for(lambda: pool.queued(cluster, "JobStatus") in ([], [HELD]), "the job to end or be held")
    assert pool.finished(cluster, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 1"]


def test_a_job_that_ended_in_time_while_the_server_was_down_is_not_held(pool):
    cluster = pool.submit_running("allowed_execute_duration = 2")
    over = time.time() + 3
    pool.crash_server()
    pool.open_gate()
    wait_for(lambda: time.time() > over, "the limit to pass")
    pool.start_server()
    assert pool.finished(cluster, "JobStatus", "NumHolds") == [f"{COMPLETED} undefined"]


def test_a_start_that_fails_is_counted_so_that_a_release_rule_ends(quick):
    quick.write("bad", "#!/no/such\n", 0o755)
    cluster = quick.submit("executable = bad\nlog = log\nhold = true\nperiodic_release = NumJobStarts < 2\n"
                           "periodic_remove = NumHoldsByReason.FailedToCreateProcess == 2\nqueue")
    assert quick.finished(cluster, "NumHolds", "NumHoldsByReason.SubmittedOnHold") == ["3 1"]
    assert quick.event_codes(cluster) == [0, *[13, 1, 21, 4, 12] * 2, 9]


def test_a_job_held_for_a_missing_output_shows_how_it_exited_and_what_it_moved(pool):
    cluster = pool.submit_script("head -c 5000 /dev/zero; exit 7",
                                 "should_transfer_files = yes\ntransfer_output_files = absent\noutput = out")
    pool.await_status(cluster, HELD)
    assert pool.queued(cluster, "ExitCode", "NumJobCompletions") == ["7 0"]
    assert pool.queued(cluster, "BytesSent", "BytesRecvd < 1000") == ["5000.0 true"]


def test_dormant_jobs_are_not_removed_by_id_and_wait_waits_for_them(pool):
    cluster = pool.submit_script(AT_GATE, "max_materialize = 1", "queue 4")
    pool.refusal("condor_rm", f"{cluster}.3")
    pool.run("condor_rm", "-constraint", "ProcId >= 0")
    pool.open_gate()
    pool.run("condor_wait", "log")
    assert pool.lines("condor_history", "-forwards", "-af", "JobStatus") == [REMOVED] + [COMPLETED] * 3
    assert pool.read("log")[0].startswith("035 (001.-01.000) ")
    assert pool.read("log")[-2] == "\tMaterialized 4 jobs from 0 items.\tComplete"


def test_a_job_can_be_told_its_scratch_folder_by_reference(pool):
    pool.finished(pool.submit_script('echo "$1 $HOME $_CONDOR_SCRATCH_DIR" > told',
                                     'arguments = $$(CondorScratchDir)\nenvironment = "HOME=$$(CondorScratchDir)"'))
    assert len(set(pool.read("told")[0].split())) == 1


def test_reconfig_tells_of_contradictions_and_of_a_workers_mistake(pool):
    pool.config("server", "JOB_COUNT_THROTTLE = 20000")
    assert "server.config:1: JOB_COUNT_THROTTLE" in pool.run("kuntur", "reconfig").stderr
    pool.config("server", "START = (")
    assert "server.config:1: " in pool.refusal("kuntur", "reconfig")
