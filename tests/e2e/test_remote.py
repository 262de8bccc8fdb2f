"""Tokens, and the workers and users that come by them."""

import getpass
import os
import signal
import tempfile
from pathlib import Path

import pytest

from pool import AT_GATE, alive, wait_for
from remote import ANN, Site, free_port, keys


@pytest.fixture
def site(shell):
    return Site(shell)


def altered(site, token, part):
    digits = keys(token)[part]
    return site.save(token.read_text().replace(digits, digits[::-1]))


def tcp_sockets(pid):
    own = {os.path.realpath(fd).rpartition("[")[2][:-1] for fd in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [table for table in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if table.exists()]
    return [row for table in tables for row in table.read_text().splitlines() if row.split()[9] in own]


def test_no_port_is_open_unless_asked_for(shell):
    shell.start_server()
    assert not tcp_sockets(shell.server.pid) and not (shell.home / "server.pem").exists()
    assert "set SERVER_LISTEN" in shell.refusal("kuntur", "token", "create", "--worker")
    shell.config("server", f"SERVER_LISTEN = 127.0.0.1:{free_port()}")
    assert "when the server starts again" in shell.run("condor_reconfig").stderr
    assert not tcp_sockets(shell.server.pid)


def test_a_bad_or_taken_address_is_named(site):
    pool = site.pool
    assert len(tcp_sockets(pool.server.pid)) == 1
    other = pool.env | {"KUNTUR_HOME": str(pool.root / "other"), "KUNTUR_CONFIG": pool.config("other", site.config)}
    assert "Address already in use" in pool.refusal("kuntur", "server", env=other)
    pool.config("other", "\nSERVER_LISTEN = 127.0.0.1")
    assert "other.config:2: SERVER_LISTEN" in pool.refusal("kuntur", "server", env=other)
    assert "other.config:2: SERVER_LISTEN" in pool.run("kuntur", "check", env=other, check=False).stdout


def test_tokens_are_listed_and_kept_without_their_secrets(site):
    pool = site.pool
    secret = keys(site.token())["secret"]
    site.token("--user", "ann", "--expires", "4h")
    pool.crash_server()
    pool.start_server(site.config)
    worker, ann = site.tokens()
    assert (worker["Role"], ann["Role"], ann["User"]) == ("worker", "user", "ann")
    assert "Expires" not in worker and ann["Expires"] - ann["Created"] in (14400, 14401)
    assert [line.split()[0] for line in pool.lines("kuntur", "token", "list")] == ["ID", worker["Id"], ann["Id"]]
    assert not any(secret.encode() in path.read_bytes() for path in pool.home.iterdir() if path.is_file())
    assert (pool.home / "server.pem").stat().st_mode & 0o077 == 0
    site.revoke_last()
    assert site.tokens() == [worker]
    assert [token["State"] for token in site.tokens("-all")] == ["valid", "revoked"]


def test_mistakes_in_the_command(site):
    for words, complaint in [("", "create, list or revoke"), ("create", "either --worker or --user"),
                             ("create --worker --user ann", "either"), ("create --user a/b", "cannot be a user's name"),
                             ("create --worker --expires soon", "--expires"), ("create --worker -json", "not expected"),
                             ("revoke", "a token's id"), ("revoke 123", 'no token "123"')]:
        assert complaint in site.pool.refusal("kuntur", "token", *words.split())
    assert site.tokens() == []


def test_tokens_carry_the_server_address(shell):
    site = Site(shell, config="SERVER_ADDRESS = pool.example.org")
    assert f"//pool.example.org:{site.port}/" in site.token().read_text()
    shell.config("server", f"{site.config}:443")
    shell.run("condor_reconfig")
    assert "//pool.example.org:443/" in site.token().read_text()
    shell.config("tools", site.config)
    shell.run("condor_q", "-pool", "pool.example.org:9618")


def test_ipv6(shell):
    try:
        free_port("::1")
    except OSError:
        pytest.skip("needs IPv6 on loopback")
    site = Site(shell, "::1")
    shell.run("condor_q", "-pool", f"[::1]:{site.port}", env=site.env(site.token("--user", "ann")))


def test_a_joined_worker_runs_jobs_with_their_files(site):
    pool = site.pool
    site.join(site.save("\ufeff\r\n" + site.token().read_text().strip() + " \r\n\r\n"))
    (pool.work / "in").write_bytes(data := os.urandom(5_000_000))
    cluster = pool.submit_script("cp in copy$1; pwd", "arguments = $(Process)\ntransfer_input_files = in\n"
                                 "output = out$(Process)", "queue 8")
    assert pool.finished(cluster, "ExitCode", "LastRemoteHost", count=8)[0].endswith("@far")
    for proc in range(8):
        assert (pool.work / f"copy{proc}").read_bytes() == data
        assert not pool.read(f"out{proc}")[0].startswith((str(pool.work), str(pool.home)))


def test_a_joined_worker_with_the_same_file_system_runs_jobs_in_place(site):
    site.join(site.token(), config="FILESYSTEM_DOMAIN = $(FULL_HOSTNAME)")
    site.pool.finished(site.pool.submit_script("pwd", "output = out"))
    assert site.pool.read("out") == [str(site.pool.work)]


def test_a_job_outlives_the_server_and_its_files_come_back(site):
    pool = site.pool
    site.join(site.token())
    cluster = pool.submit_running("output = out", "echo once")
    pool.crash_server()
    pool.open_gate()
    pool.start_server(site.config)
    assert pool.finished(cluster, "NumJobStarts", "ExitCode") == ["1 0"]
    assert pool.read("out") == ["once"]


def test_each_refusal_names_its_cause(site):
    good = site.token()
    revoked = site.token()
    site.revoke_last()
    expired = site.token("--worker", "--expires", "1s")
    wait_for(lambda: len(site.tokens()) == 1, "the token to expire")
    for token, cause in [(altered(site, good, "secret"), "token is wrong"), (revoked, "has been revoked"),
                         (expired, "has expired"), (altered(site, good, "fingerprint"), "another certificate"),
                         (site.save(good.read_text()[:-9]), "is damaged"), (site.save(""), "holds no token"),
                         (site.pool.root / "none", "cannot read the token file")]:
        assert cause in site.last_words(site.launch(token))
        done = site.pool.run("condor_q", env=site.env(token), check=False)
        assert cause in done.stderr and done.returncode == 1 and not done.stdout


def test_a_token_has_one_role(site):
    user = site.token("--user", "Ann")
    assert "a user's token" in site.last_words(site.launch(user))
    assert "only a worker's token" in site.last_words(site.launch(site.save(user.read_text().replace("Ann@", ""))))
    assert "this is a worker's token" in site.pool.refusal("condor_q", env=site.env(site.token()))
    for words in ("create --worker", "list", f"revoke {site.tokens()[0]['Id']}"):
        assert "only an administrator" in site.pool.refusal("kuntur", "token", *words.split(), env=site.env(user))
    local = f"local-universe.{os.uname().nodename}"
    assert "kept for the server's own jobs" in site.last_words(site.launch(site.token(), local, "far"))


@pytest.mark.parametrize("end", ["revoked", "expired"])
def test_the_end_of_a_token_cuts_its_worker_off(site, end):
    pool = site.pool
    worker = site.join(site.token("--worker", "--expires", "4s" if end == "expired" else "1h"))
    if end == "revoked":
        pool.submit_running()
        site.revoke_last()
    assert end in site.last_words(worker)
    assert not pool.lines("condor_status", "-af", "Machine")
    wait_for(lambda: not any(map(alive, pool.read("pids"))), "its jobs to die")


def test_a_remote_user_owns_jobs_by_the_name_in_the_token(site):
    pool = site.pool
    site.join(site.token())
    ann = {"env": site.env(site.token("--user", ANN))}
    own = pool.submit("executable = /bin/true\nhold = true\nqueue")
    pool.write("in", "carried\n")
    pool.run("condor_submit", "-spool", "-", **ann, input="executable = /bin/cat\narguments = in\noutput = out\n"
             "transfer_input_files = in\naccounting_group = lab\nqueue")
    pool.await_status(own + 1, "4")
    assert pool.run("condor_q", "-af", "Owner", "AccountingGroup", **ann).stdout == f"{ANN} lab.{ANN}\n"
    assert f"<127.0.0.1:{site.port}>" in pool.run("condor_q", "-name", "127.0.0.1", "-pool", "localhost", **ann).stdout
    pool.run("condor_transfer_data", own + 1, **ann)
    assert pool.read("out") == ["carried"]
    pool.refusal("condor_rm", own, **ann)
    assert pool.queued(own, "Owner") == [getpass.getuser()]
    assert "the pool of KUNTUR_TOKEN_FILE" in pool.refusal("condor_q", "-pool", "elsewhere.invalid", **ann)
    for command in ("start", "stop", "server"):
        assert "remote pool" in pool.refusal("kuntur", command, **ann)
    assert not (pool.root / "absent").exists()


@pytest.mark.parametrize("joins", [False, True])
def test_a_long_home_leaves_a_job_room_for_its_sockets(site, joins):
    pool = site.pool
    with tempfile.TemporaryDirectory(prefix="k", dir="/tmp") as short:
        os.chmod(short, 0o711)
        flags = ["--join", site.token()] if joins else []
        worker = pool.spawn("long", "", "env", f"TMPDIR={short}", "kuntur", "worker", *flags)
        script = "echo $TMPDIR; /usr/bin/python3 -c 'import multiprocessing; multiprocessing.Manager()'"
        assert pool.finished(pool.submit_script(script, "output = out"), "ExitCode") == ["0"]
        assert pool.read("out")[0].startswith(short)
        worker.terminate()
        assert worker.wait(60) == 0 and not os.listdir(short)


def test_a_live_worker_keeps_its_name(site):
    token = site.token()
    site.join(token)
    cluster = site.pool.submit_running()
    assert "already in the pool" in site.last_words(site.launch(token, place="twin"), "twin")
    site.pool.open_gate()
    assert site.pool.finished(cluster, "NumJobStarts") == ["1"]


def test_a_restarted_worker_does_not_wait_for_leases(site):
    token = site.token()
    worker = site.join(token)
    cluster = site.pool.submit_running("job_lease_duration = 3600")
    worker.kill()
    worker.wait()
    site.join(site.token())
    wait_for(lambda: len(site.pool.read("pids")) == 2, "the job to start again")
    site.pool.open_gate()
    assert site.pool.finished(cluster, "ExitCode") == ["0"]


@pytest.mark.parametrize("server_restarts", [False, True])
def test_a_namesake_gets_the_name_at_once_and_the_jobs_only_after_their_leases(site, server_restarts):
    pool = site.pool
    token = site.token()
    first = site.join(token)
    script = f'exec 9>>"$WORK/lock"; flock -n 9 || touch "$WORK/twice"; echo $$ >> "$WORK/pids"; {AT_GATE}'
    cluster = pool.submit_script(script, "job_lease_duration = 6")
    wait_for(lambda: pool.read("pids"), "the job to run")
    first.send_signal(signal.SIGSTOP)
    if server_restarts:
        pool.crash_server()
        pool.start_server(site.config)
    site.join(token, place="twin")
    assert pool.finished(pool.submit_script("true"), "ExitCode") == ["0"]
    wait_for(lambda: len(pool.read("pids")) == 2, "the job to start again")
    first.kill()
    first.wait()
    pool.open_gate()
    assert pool.finished(cluster, "ExitCode") == ["0"] and not (pool.work / "twice").exists()
