"""A job's life, from submission to history."""

import json
import os
import signal
import subprocess

from pool import AT_GATE, COMPLETED, HELD, IDLE, REMOVED, RUNNING, wait_for


def test_a_job_runs_and_leaves_its_output_log_and_history(pool):
    pool.write("in", "llama\n")
    cluster = pool.submit_script("tr a-z A-Z; echo $1 >&2; exit 3", "arguments = oops\ninput = in\noutput = out\n"
                                 "error = err")
    assert pool.finished(cluster, "JobStatus", "ExitCode", "NumJobStarts", "LastRemoteHost") == [
        f"{COMPLETED} 3 1 slot1_1@node1"]
    assert (pool.read("out"), pool.read("err")) == (["LLAMA"], ["oops"])
    assert pool.events(cluster) == ["submit", "execute", "terminate"]
    assert pool.queued(cluster, "JobStatus") == []


def test_a_job_that_the_log_shows_ended_is_in_the_history_and_out_of_the_queue(pool):
    for _ in range(25):
        cluster = pool.submit("executable = /bin/true\nlog = log\nqueue")
        pool.run("condor_wait", "log")
        assert pool.lines("condor_history", cluster, "-af", "JobStatus") == [COMPLETED]
        assert pool.queued(cluster, "JobStatus") == []


def test_submit_hold_and_release_are_logged_when_the_command_returns(shell):
    shell.start_server()
    cluster = shell.submit_script("true")
    assert shell.events(cluster) == ["submit"]
    for command, event in (("hold", "hold"), ("release", "release"), ("rm", "abort")):
        shell.run("kuntur", command, cluster)
        assert shell.events(cluster)[-1] == event
    assert shell.lines("condor_history", "-af", "JobStatus") == [REMOVED]


def test_a_job_released_while_it_is_still_stopping_does_not_run_twice_at_once(pool):
    cluster = pool.submit_script(f"trap 'echo term >> steps' TERM; echo start >> steps; {AT_GATE}; echo end >> steps")
    wait_for(lambda: pool.read("steps"), "the job to start")
    pool.run("condor_hold", cluster)
    wait_for(lambda: "term" in pool.read("steps"), "the job to be signalled")
    pool.run("condor_release", cluster)
    pool.finished(pool.submit_script("true", "priority = -1"))
    assert pool.queued(cluster, "JobStatus") == [IDLE]
    pool.open_gate()
    assert pool.finished(cluster, "JobStatus", "NumJobStarts") == [f"{COMPLETED} 2"]
    assert pool.read("steps") == ["start", "term", "end", "start", "end"]


def test_the_server_has_the_last_word_on_who_owns_a_job(shell):
    shell.start_server()
    cluster = shell.submit('executable = /bin/true\n+QDate = 1\n+KunturRunId = 5\n+User = "x$(Process)"\n'
                           '+kunturSerialBase = -1000 * $(Process)\nqueue 2')
    for job in json.loads(shell.run("condor_q", cluster, "-json").stdout):
        assert job["User"].startswith(job["Owner"] + "@") and job["QDate"] > 1 and "KunturRunId" not in job
    assert shell.queued(cluster, "JobCountPriority") == ["10000", "9999"]


def test_the_servers_limit_refuses_a_submission_whole(shell):
    shell.start_server("MAX_JOBS_PER_SUBMISSION = 1000")
    assert "MAX_JOBS_PER_SUBMISSION" in shell.refusal("condor_submit", input="executable = /bin/true\nqueue 50000")
    assert shell.lines("condor_q", "-af", "ProcId") == []


def test_workers_of_different_sizes_serve_one_server(shell):
    shell.start_server()
    shell.start_worker("small", cpus=1)
    shell.start_worker("big", cpus=4)
    wide = shell.submit_script(AT_GATE, "request_cpus = 4")
    narrow = shell.submit_script(AT_GATE, queue="queue 2")
    shell.await_status(narrow, RUNNING, IDLE)
    assert shell.queued(wide, "RemoteHost") + shell.queued(f"{narrow}.0", "RemoteHost") == [
        "slot1_1@big", "slot1_1@small"]
    assert shell.lines("condor_status", "-af", "Name", "Cpus") == [
        "slot1@big 0", "slot1_1@big 4", "slot1@small 0", "slot1_1@small 1"]


def test_long_listings_are_whole_and_in_order(shell):
    shell.start_server()
    for _ in range(2):
        shell.submit("executable = /bin/true\nhold = true\n+Twice = 2 * $(Process)\nqueue 10000")
    rows = [f"{cluster}.{proc} {2 * proc}" for cluster in (1, 2) for proc in range(10000)]
    assert shell.lines("condor_q", "-af:j", "Twice") == rows
    shell.run("condor_rm", "-all")
    assert shell.lines("condor_history", "-af:j", "Twice") == rows[::-1]
    assert shell.lines("condor_history", "2", "-limit", 2, "-af:j", "Twice") == rows[:-3:-1]


def test_a_client_that_stops_reading_delays_nobody(pool):
    pool.submit("executable = /bin/true\nhold = true\nqueue 20000")
    with subprocess.Popen(["condor_q", "-long"], env=pool.env, stdout=subprocess.PIPE) as stalled:
        stalled.stdout.read(1)
        assert pool.finished(pool.submit_script("true")) == [COMPLETED]
        stalled.kill()


def test_a_stuck_log_delays_only_the_jobs_that_name_it(pool):
    stuck = [pool.submit(f"executable = /bin/true\nhold = true\nlog = stuck{n}\nqueue") for n in range(6)]
    for n in range(6):
        (pool.work / f"stuck{n}").unlink()
        os.mkfifo(pool.work / f"stuck{n}")
    pool.run("condor_release", "-all")
    assert pool.finished(pool.submit_script("true")) == [COMPLETED]
    pool.await_status(stuck[0], COMPLETED)
    assert pool.lines("condor_history", stuck[0], "-af", "JobStatus") == []

    with open(os.open(pool.work / "stuck0", os.O_RDWR), "rb", buffering=0) as reader:
        assert pool.finished(stuck[0]) == [COMPLETED]
        assert reader.read(65536).count(b"Job terminated") == 1


def test_a_job_whose_log_folder_is_gone_still_leaves_the_queue(pool):
    (pool.work / "gone").mkdir()
    cluster = pool.submit("executable = /bin/true\nhold = true\nlog = gone/log\nqueue")
    pool.await_status(cluster, HELD)
    pool.run("rm", "-r", "gone")
    pool.run("condor_release", cluster)
    assert pool.finished(cluster) == [COMPLETED]
    assert "gone/log: No such file or directory" in (pool.root / "server.log").read_text()


def test_a_log_on_a_full_disk_is_reported_and_its_job_can_be_forced_out(pool):
    done = pool.run("condor_submit", input="executable = /bin/true\nlog = /dev/full\nqueue")
    assert "/dev/full: No space left on device" in done.stderr and "submitted to cluster 1" in done.stdout
    pool.await_status(1, COMPLETED)
    pool.run("condor_rm", "-forcex", 1)
    assert pool.finished(1) == [COMPLETED]


def test_more_clients_than_descriptors_are_all_served(shell):
    shell.server = shell.spawn("server", "", "sh", "-c", "ulimit -n 48; exec kuntur server")
    wait_for(lambda: shell.run("condor_q", check=False).returncode == 0, "the server to answer")
    shell.write("job.sub", "executable = /bin/true\nlog = log.$(Cluster)\nqueue\n")
    shell.server.send_signal(signal.SIGSTOP)
    clients = [subprocess.Popen(["condor_submit", "job.sub"], cwd=shell.work, env=shell.env, stdout=subprocess.DEVNULL)
               for _ in range(60)]
    shell.server.send_signal(signal.SIGCONT)
    assert [client.wait(60) for client in clients] == [0] * 60
    assert all(shell.events(cluster, log=f"log.{cluster}") == ["submit"] for cluster in range(1, 61))
