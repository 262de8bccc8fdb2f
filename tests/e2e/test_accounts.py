"""Two accounts share a system pool: whom things run as, and who may do what."""

import errno
import os
import pwd
import signal

import pytest

from pool import AT_GATE, COMPLETED, HELD, RUNNING, Pool, alive, wait_for
from remote import Site
from system_pool import ANN, SERVICE, SETTINGS, SystemPool, needs_root, status_of

pytestmark = needs_root

SANDBOX = "should_transfer_files = YES\n"
TRUE = "executable = /bin/true\nqueue"
SECRET = "the-secret-word"


@pytest.fixture
def bare():
    system = SystemPool()
    yield system
    system.close()


@pytest.fixture
def system(bare):
    bare.start_server()
    bare.start_worker(config="STARTER_UPDATE_INTERVAL = 0.1")
    return bare


def leaked(user):
    return [path for path in user.work.rglob("*") if path.is_file() and not path.is_symlink()
            and SECRET.encode() in path.read_bytes()]


# Whom things run as


@pytest.mark.parametrize("commands", ["", SANDBOX, "universe = local", "universe = scheduler"])
def test_a_job_runs_as_its_submitter(system, commands):
    for user in system.ann, system.bob:
        job = user.submit_script('id -ru; id -u; id -G; echo $USER $HOME; stat -c "%U %a" $TMPDIR; '
                                 'grep CapPrm /proc/self/status; echo > made', f"output = out\n{commands}")
        assert user.finished(job, "Owner", "ExitCode") == [f"{user.name} 0"]
        groups = " ".join(map(str, os.getgrouplist(user.name, user.gid)))
        assert user.read("out") == [str(user.uid), str(user.uid), groups,
                                    f"{user.name} {pwd.getpwnam(user.name).pw_dir}", f"{user.name} 700",
                                    "CapPrm:\t0000000000000000"]
        assert {(user.work / name).owner() for name in ("out", "log", "made")} == {user.name}
        assert user.events(job) == ["submit", "execute", "terminate"]
    wait_for(lambda: not list(system.home.glob("execute/*/*")), "the scratch folders to go")


def test_a_dag_runs_as_its_submitter(system):
    ann = system.ann
    ann.write("node.sub", "executable = /usr/bin/id\narguments = -un\noutput = $(JOB).out\nqueue")
    ann.write("two.dag", "JOB A node.sub\nJOB B node.sub\nPARENT A CHILD B\nSCRIPT POST B /usr/bin/touch post\n")
    ann.run("condor_submit_dag", "two.dag")
    assert ann.finished(1, "Owner", "ExitCode") == [f"{ANN} 0"]
    assert ann.read("A.out") == ann.read("B.out") == [ANN] and (ann.work / "post").owner() == ANN


def test_the_server_is_unprivileged_and_its_files_are_private(system):
    assert set(status_of(system.server.pid)["Uid"].split()) == {str(pwd.getpwnam(SERVICE).pw_uid)}
    assert system.ann.run("ls", system.home, check=False).returncode != 0
    for path in system.home.iterdir():
        assert path.name == "socket" or not path.stat().st_mode & 0o006, path


def test_root_cannot_submit(system):
    assert "submit from an ordinary account" in system.refusal("condor_submit", "-", input=TRUE)
    assert system.lines("condor_q", "-af", "Owner") == []


def test_a_uid_without_an_account_is_refused(system):
    assert "uid 54321 has none" in system.refusal("condor_q", user=54321, cwd="/")


def test_the_owner_cannot_be_forged(system):
    ann, bob = system.ann, system.bob
    secret = ann.write("secret", SECRET)
    forgery = "".join(f'+{name} = "{ANN}"\n' for name in ("Owner", "User", "OsUser", "MATCH_EXP_Owner"))
    job = bob.submit_script("id -un", f"output = out\n{forgery}")
    assert bob.finished(job, "Owner") == [bob.name] == bob.read("out")
    job = bob.submit_script("", f'{SANDBOX}{forgery}+TransferInput = "{secret}"')
    assert "Permission denied" in bob.hold_reason(job)
    for user in bob, system.admin:
        assert "cannot be edited" in user.refusal("condor_qedit", job, "Owner", f'"{ANN}"')


def test_mail_is_sent_as_the_owner(bare):
    mailer = bare.root / "bin/mailer"
    mailer.write_text(f"#!/bin/sh\n(id -un; cat) > {bare.ann.work}/part; mv {bare.ann.work}/part {bare.ann.work}/mail")
    mailer.chmod(0o755)
    bare.start_server(f"MAIL = {mailer}")
    bare.ann.submit_script("", "universe = local\nnotification = complete")
    mail = wait_for(lambda: bare.ann.read("mail"), "the mail")
    assert mail[0] == ANN and "exited normally" in mail[1]


def test_a_checkpoint_is_kept_for_its_owner_alone(system):
    ann = system.ann
    job = ann.submit_script(f'[ -e state ] && exec cat state\necho {SECRET} > state; touch "$WORK/saved"; {AT_GATE}',
                            f"{SANDBOX}output = out\nwhen_to_transfer_output = ON_EXIT_OR_EVICT")
    wait_for((ann.work / "saved").exists, "the job to run")
    ann.run("condor_vacate_job", job)
    assert ann.finished(job) == [COMPLETED] and ann.read("out") == [SECRET]
    folder = system.home / "users" / ANN
    assert (folder.owner(), folder.stat().st_mode & 0o777) == (ANN, 0o750)
    wait_for(lambda: not list(folder.iterdir()), "the checkpoint to be deleted")


def test_spooled_files_are_their_owners(system):
    ann, bob = system.ann, system.bob
    ann.write("input", SECRET)
    ann.run("condor_submit", "-spool", "-", input="executable = /bin/cat\ninput = input\noutput = out\nqueue")
    ann.await_status(1, COMPLETED)
    (folder,) = ann.queued(1, "Iwd")
    assert "Permission denied" in bob.run("ls", folder, check=False).stderr
    bob.refusal("condor_transfer_data", "1.0")
    ann.run("condor_transfer_data", 1)
    assert ann.read("out") == [SECRET] and not leaked(bob)

    ann.run("condor_rm", 1, check=False)
    ann.run("mkdir", system.home / "users" / ANN / "99")
    system.crash_server()
    system.start_server()
    wait_for(lambda: not list((system.home / "users" / ANN).iterdir()), "the spool to be swept")


# Others' files


def test_others_files_cannot_be_read(system):
    bob = system.bob
    jobs = [bob.submit(f"executable = /bin/cat\noutput = out$(Cluster)\n{commands}\nqueue")
            for path in (system.ann.write("secret", f"#!/bin/echo {SECRET}", 0o755), system.home / "store.db")
            for commands in (f'+In = "{path}"', f'+Cmd = "{path}"', f'{SANDBOX}+In = "{path}"',
                             f'{SANDBOX}+Cmd = "{path}"', f'{SANDBOX}+TransferInput = "{path}"',
                             f'{SANDBOX}+TransferOutput = "{path}"', f'universe = local\n+In = "{path}"')]
    for job in jobs:
        bob.await_status(job, HELD)
        assert bob.queued(job, "HoldReasonSubCode") == [str(errno.EACCES)]
    assert not leaked(bob)


def test_others_files_cannot_be_written(system):
    bob = system.bob
    secret = system.ann.write("secret", SECRET, 0o666)
    for path in secret, system.home / "planted":
        jobs = [bob.submit_script("echo text; echo text > made", commands)
                for commands in (f'+Out = "{path}"', f'+Err = "{path}"', f'{SANDBOX}+Out = "{path}"',
                                 f'{SANDBOX}transfer_output_remaps = "made = {path}"')]
        for job in jobs:
            assert "Permission denied" in bob.hold_reason(job)
        done = bob.run("condor_submit", "-", input=f'executable = /bin/true\n+UserLog = "{path}"\nqueue')
        assert "Permission denied" in done.stderr
    assert secret.read_text() == SECRET and not (system.home / "planted").exists()


def test_links_that_a_job_makes_lead_nowhere(system):
    ann, bob = system.ann, system.bob
    secret = ann.write("secret", SECRET)
    job = bob.submit_script(f"ln -s {secret} result; ln -s {ann.work} folder",
                            f"{SANDBOX}transfer_output_files = result")
    assert "Permission denied" in bob.hold_reason(job)
    for commands in "", SANDBOX + "stream_output = true\n+FileSystemDomain = \"elsewhere\"":
        job = bob.submit_running(f"output = out\n{commands}", f'ln -sf {secret} "$(readlink /proc/$$/fd/1)"')
        assert "Permission denied" in bob.refusal("condor_tail", f"{job}.0")
        (bob.work / "out").unlink(missing_ok=True)
    bob.open_gate()
    wait_for(lambda: not list(system.home.glob("execute/*/*")), "the scratch folders to go")
    assert secret.read_text() == SECRET and not leaked(bob)


def test_a_checkpoint_does_not_tell_whether_anothers_file_exists(system):
    system.ann.write("present", SECRET)
    for name in "present", "absent":
        job = system.bob.submit_script(f"[ -L result ] && exit; ln -s {system.ann.work}/{name} result; exit 85",
                                       f"{SANDBOX}checkpoint_exit_code = 85\ntransfer_output_files = result")
        system.bob.await_status(job, "5")
        assert system.bob.queued(job, "HoldReasonCode") == ["12"]


def test_a_job_cannot_reach_the_workers_descriptors(system):
    """The worker's log is open in the worker, and anyone who got to it could read it."""
    job = system.bob.submit_running("output = out", 'ln -sf /proc/self/fd/2 "$WORK/out"')
    assert "cannot read" in system.bob.refusal("condor_tail", f"{job}.0")


def test_jobs_cannot_see_each_others_scratch(system):
    ann, bob = system.ann, system.bob
    job = ann.submit_running("", f'echo $TMPDIR > "$WORK/where"; yes {SECRET} | head -c 2000000 > $TMPDIR/secret')
    (scratch,) = ann.read("where")
    spy = bob.submit_script(f"cat {scratch}/secret || ls {scratch} || ls $TMPDIR/.. || mv $TMPDIR $TMPDIR.2 || exit 7")
    assert bob.finished(spy, "ExitCode") == ["7"]
    wait_for(lambda: int(ann.queued(job, "DiskUsage")[0]) > 1500, "the scratch folder to be measured")


# Others' jobs, and policy


def test_only_the_owner_or_an_administrator_acts_on_a_job(system):
    ann, bob = system.ann, system.bob
    job = ann.submit_running("output = out", "echo hello")
    for command, verb in ("rm", "remove"), ("hold", "hold"), ("release", "release"), ("suspend", "suspend"), (
            "continue", "continue"), ("vacate_job", "vacate"):
        assert bob.refusal(f"condor_{command}", f"{job}.0") == f"\nPermission denied to {verb} job {job}.0\n"
    for words in [job], [ANN], ["-all"], ["-constraint", "true"]:
        assert "Couldn't find/remove" in bob.refusal("condor_rm", *words)
    for words in ("condor_qedit", f"{job}.0", "A", 1), ("condor_prio", "+1", f"{job}.0"), ("condor_tail", f"{job}.0"):
        assert "permission denied" in bob.refusal(*words)
    assert "no job that you may change" in bob.refusal("condor_qedit", "-constraint", "true", "A", 1)

    own = bob.submit("executable = /bin/true\nhold = true\nqueue")
    bob.run("condor_qedit", "-constraint", "true", "A", 1)
    bob.run("condor_rm", "-all")
    assert bob.finished(own, "A") == ["1"] and ann.queued(job, "JobStatus", "A") == [f"{RUNNING} undefined"]
    for user in ann, system.admin, system:
        assert user.lines("condor_tail", f"{job}.0") == ["hello"]
    system.admin.run("condor_hold", f"{job}.0")
    ann.await_status(job, HELD)


def test_an_administrator_overrules_what_binds_an_owner(bare):
    bare.start_server("SUBMIT_REQUIREMENT_NAMES = small\nSUBMIT_REQUIREMENT_small = RequestCpus < 4")
    job = bare.ann.submit(TRUE)
    for edit in ("RequestCpus", 8), ("AccountingGroup", '"other"'):
        bare.ann.refusal("condor_qedit", job, *edit)
        bare.admin.run("condor_qedit", job, *edit)
    assert bare.ann.queued(job, "RequestCpus", "AccountingGroup") == ["8 other"]
    assert "other" in bare.run("condor_userprio", "-allusers").stdout


def test_only_an_administrator_changes_policy(system):
    for words in (("userprio", "-setfactor", "someone@here", 5), ("userprio", "-resetall"), ("reconfig",),
                  ("drain", "node1"), ("off", "node1"), ("on", "node1")):
        assert "only an administrator" in system.bob.refusal("kuntur", *words)
    system.admin.run("kuntur", "userprio", "-setfactor", "someone@here", 5)
    system.config("server", SETTINGS + f"QUEUE_SUPER_USERS = {ANN}")
    system.run("kuntur", "reconfig")
    system.ann.run("kuntur", "reconfig")
    system.admin.refusal("kuntur", "reconfig")


def test_a_user_cannot_join_as_a_worker_or_stop_the_pool(system):
    bob = system.bob
    (bob.work / "home").mkdir()
    os.chown(bob.work / "home", bob.uid, bob.gid)
    (bob.work / "home/socket").symlink_to(system.home / "socket")
    assert "can offer a machine" in bob.refusal("env", f"KUNTUR_HOME={bob.work}/home", "kuntur", "worker")
    assert "only root" in bob.refusal("kuntur", "stop", "--system")
    assert "system pool" in bob.refusal("kuntur", "stop")


def test_the_environment_is_hidden_from_others(system):
    ann, bob = system.ann, system.bob
    job = ann.submit_running(f'environment = "TOKEN={SECRET} NAME=$$(Name)"')
    probe = ("-constraint", f'regexp("{SECRET}", Environment)', "-af", "ClusterId")
    for command in ("condor_q", "-allusers"), ("condor_history",):
        for user in ann, system.admin:
            assert user.lines(*command, *probe) == [str(job)]
        assert bob.lines(*command, *probe) == []
        shown = bob.run(*command, "-long").stdout
        assert f'Owner = "{ANN}"' in shown and SECRET not in shown
        (ann.work / "gate").unlink(missing_ok=True)
        ann.finished(job)


# Tokens


def test_a_root_worker_that_joins_runs_jobs_as_their_submitters(bare):
    site = Site(bare)
    site.join(site.token())
    ann = bare.ann
    job = ann.submit_script("id -un", "output = out")
    assert ann.finished(job) == [COMPLETED] and ann.read("out") == [ANN]
    for path in bare.home.iterdir():
        assert path.name == "socket" or not path.stat().st_mode & 0o006, path

    assert "only an administrator" in ann.refusal("kuntur", "token", "create", "--worker")
    for name, cause in ("root", "has uid 0"), ("no-such-account", "there is no account"):
        token = site.token("--user", name)
        assert cause in bare.refusal("condor_submit", "-", input=TRUE, env=site.env(token))


def test_a_root_worker_holds_the_jobs_that_it_has_no_account_for(bare):
    personal = Pool(bare.work)
    site = Site(personal)
    try:
        token = site.token()
        token.write_text(token.read_text().replace("/root\n", "\n"))
        site.join(token, config=f"EXECUTE = {bare.root}/execute")
        for name, cause in ("root", "has uid 0"), ("no-such-account", "there is no account"):
            personal.run("condor_submit", "-", input=TRUE, env=site.env(site.token("--user", name)))
            reason = wait_for(lambda: personal.lines("condor_q", name, "-hold", "-af", "HoldReason"), "a hold")
            assert cause in reason[0]
    finally:
        personal.close()


def test_a_root_worker_needs_a_scratch_root_that_jobs_can_reach(bare):
    site = Site(bare)
    worker = site.launch(site.token(), config=f"EXECUTE = {bare.ann.work}/execute")
    assert f"{bare.ann.work} must be root's" in site.last_words(worker)


def test_the_users_of_a_personal_pool_keep_to_their_own_jobs(shell):
    site = Site(shell)
    one, other = (site.env(site.token("--user", name)) for name in ("one", "other"))
    shell.run("condor_submit", "-", input="executable = /bin/true\nenvironment = A=1\nqueue", env=one)
    assert "Permission denied" in shell.refusal("condor_rm", "1.0", env=other)
    assert "only an administrator" in shell.refusal("condor_reconfig", env=other)
    assert shell.run("condor_q", "1.0", "-af", "Owner", "Environment", "Env", env=other).stdout == (
        "one undefined undefined\n")
    shell.run("condor_rm", "1.0", env=one)


# The stewards


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_steward_that_its_user_signals_is_replaced(system, number):
    ann, bob = system.ann, system.bob
    job = ann.submit(f"executable = /bin/true\nlog = log\n{SANDBOX}queue 60")
    signalled = []
    for _ in range(4):
        ann.submit("executable = /bin/true\nlog = other\nhold = true\nqueue")
        for pid in system.stewards(ann):
            ann.run("sh", "-c", f"kill -{int(number)} {pid}")
            signalled.append(pid)
    assert bob.finished(bob.submit_script("", SANDBOX)) == [COMPLETED]
    ann.finished(job, count=60)
    assert signalled and not any(map(alive, signalled))
    assert all(ann.events(job, proc) == ["submit", "execute", "terminate"] for proc in range(60))


@pytest.mark.full
def test_an_idle_steward_leaves(system):
    ann = system.ann
    for _ in range(2):
        job = ann.submit_script("")
        assert len(system.stewards(ann)) == 1
        wait_for(lambda: not system.stewards(ann), "the steward to leave")
        assert ann.events(job) == ["submit", "execute", "terminate"]


def test_logs_are_exact_across_a_crash(system):
    ann = system.ann
    job = ann.submit("executable = /bin/true\nlog = log\nqueue 100")
    helpers = system.children(system.server.pid, "kuntur-spawner") + system.stewards(ann)
    system.crash_server()
    system.start_server()
    ann.finished(job, count=100)
    assert not any(map(alive, helpers))
    assert all(ann.events(job, proc) == ["submit", "execute", "terminate"] for proc in range(100))


# Starting and stopping


def test_a_missing_service_account_is_named(bare):
    for account, cause in ("no-such-account", "there is no account"), ("root", "has uid 0"):
        environment = bare.env | {"_CONDOR_SERVICE_ACCOUNT": account}
        assert cause in bare.refusal("kuntur", "start", "--system", env=environment)
    assert not bare.home.exists()


def test_a_home_is_either_personal_or_the_systems(bare):
    bare.config("tools", SETTINGS)
    personal = bare.env | {"KUNTUR_HOME": str(bare.root / "personal")}
    bare.run("kuntur", "start", env=personal)
    try:
        bare.refusal("kuntur", "q", env=personal, user=bare.bob.uid, cwd="/")
    finally:
        bare.run("kuntur", "stop", env=personal)
    assert "holds a personal pool" in bare.refusal("kuntur", "start", "--system", env=personal)

    crowded = bare.env | {"KUNTUR_HOME": str(bare.ann.root)}
    assert "holds other folders" in bare.refusal("kuntur", "start", "--system", env=crowded)
    assert bare.ann.root.stat().st_mode & 0o1000 == 0

    bare.run("kuntur", "start", "--system")
    bare.run("kuntur", "stop", "--system")
    for command in "start", "server":
        assert f"kuntur {command} --system" in bare.refusal("kuntur", command)
    (bare.home / "worker.log").unlink()
    (bare.home / "worker.log").symlink_to(bare.root / "elsewhere")
    assert "is a link or is not root's" in bare.refusal("kuntur", "start", "--system")


@pytest.mark.parametrize("as_system", ["kuntur {} --system", "env KUNTUR_HOME=/var/lib/kuntur/ kuntur {}"])
def test_commands_find_the_system_pool_by_default(bare, as_system):
    if bare.run("unshare", "--mount", "true", check=False).returncode:
        pytest.skip("no mount namespace can be made")
    ann = bare.ann
    (bare.root / "etc/kuntur").mkdir(parents=True)
    (bare.root / "etc/kuntur/config").write_text(SETTINGS + "NUM_CPUS = 3\n")
    as_ann = f"setpriv --reuid {ann.uid} --regid {ann.gid} --clear-groups env -C {ann.work} HOME={ann.work}"
    script = f"""set -e
        mount -t tmpfs -o mode=755 none /var/lib
        mount -t overlay -o lowerdir={bare.root}/etc:/etc none /etc
        trap 'kuntur stop --system' EXIT
        {as_ann} KUNTUR_HOME=/var/lib/kuntur kuntur server 2>&1 | grep -q "is the system pool's home"
        {as_system.format("start")}
        {as_ann} kuntur start
        {as_ann} kuntur status -af TotalCpus
        printf 'executable = /usr/bin/id\\narguments = -un\\noutput = out\\nlog = log\\nqueue' |
            {as_ann} kuntur submit -
        {as_ann} kuntur wait -wait 60 log
        {as_system.format("stop")}
        {as_ann} kuntur q 2>&1 || true"""
    said = bare.run("unshare", "--mount", "sh", "-c", script, env={"PATH": bare.env["PATH"], "HOME": "/nowhere"}).stdout
    assert said.startswith("The pool in /var/lib/kuntur is ready.\nThe system pool in /var/lib/kuntur is already "
                           "running.\n3")
    assert f"no server is running in {ann.work}/.local/state" in said
    assert ann.read("out") == [ANN]
