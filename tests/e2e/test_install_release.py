"""A clone's `make install`, `make deb` and `make dist`, each tried after the clone and its build are gone.

The clone is of the last commit. KUNTUR_OLD_GLIBC names a folder with the libraries of glibc 2.28.
"""

import fcntl
import os
import platform
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from guest import BARE, LIKE_THIS_MACHINE, USER, WITH_SYSTEMD, Guest
from installed import finish_dag, run_a_glidein, run_a_job, run_a_job_and_a_dag, stand_in_for_slurm, start_dag, use
from pool import COMPLETED, IDLE, wait_for

SOURCE = Path(__file__).parents[2].resolve()
UNITS = ("kuntur-server", "kuntur-worker")

pytestmark = pytest.mark.full


def need(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"needs {', '.join(missing)}")


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the tree `prefix`, the package and the archive. The processes of a parallel run share it."""
    need("git", "dpkg-shlibdeps")
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "release"
    folder.mkdir(exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not list(folder.glob("*.deb")):
            clone = folder / "a clone"
            output("git", "clone", "--quiet", SOURCE.as_uri(), clone)
            output("env", "-u", "MAKEFLAGS", "-u", "SANITIZE", "make", "-C", clone, "install", "deb", "dist",
                   f"PREFIX={folder}/prefix")
            for made in *clone.glob("build/kuntur-*.tar.gz"), *clone.glob("build/kuntur_*.deb"):
                shutil.move(made, folder)
            shutil.rmtree(clone)
    return folder


@pytest.fixture
def package(release):
    (path,) = release.glob("kuntur_*.deb")
    return path


def install(guest, package):
    return guest.admin.run("dpkg", "--install", shutil.copy(package, guest.work)).stdout


def fill_the_pool(guest):
    """Returns the clusters of a running job, a DAG's manager, and a job that waits for the first to end."""
    guest.admin.run("sh", "-c", "printf 'NUM_CPUS = 4\\nONLY_LIMIT = 1\\n' >> /etc/kuntur/config; kuntur reconfig")
    use(guest)
    running = guest.submit_running("concurrency_limits = only")
    return running, start_dag(guest), guest.submit_script("true", "concurrency_limits = only")


def assert_nothing_was_lost(guest, running, manager, queued):
    assert guest.queued(queued, "JobStatus") == [IDLE]
    finish_dag(guest, manager)
    for cluster in running, queued:
        assert guest.finished(cluster, "Owner", "NumJobStarts", "ExitCode") == [f"{USER.pw_name} 1 0"]


def serve_a_glidein(guest):
    stand_in_for_slurm(guest)
    guest.env["_CONDOR_SERVER_LISTEN"] = "127.0.0.1:9618"
    guest.detach("kuntur", "server")
    wait_for(lambda: guest.run("condor_q", check=False).returncode == 0, "the server to answer")
    run_a_glidein(guest, guest.detach)


def test_a_clone_installs(release, shell):
    shell.env["PATH"] = "/usr/bin:/bin"
    use(shell, release / "prefix/bin/kuntur")
    shell.start_server()
    shell.start_worker()
    run_a_job_and_a_dag(shell)


def test_the_package_is_well_formed(package):
    need("lintian")
    assert not re.findall("^[EW]: .*", output("lintian", package), re.MULTILINE)
    depends = set(re.findall(r"(?:^|, )([^ ,\n]+)", output("dpkg-deb", "--field", package, "Depends")))
    assert {"adduser", "libglib2.0-0", "libsqlite3-0", "libssl3"} <= depends
    assert f"kuntur ({output('dpkg-deb', '--field', package, 'Version').strip()})" in \
        (SOURCE / "packaging/debian/changelog").read_text()

    files = output("dpkg-deb", "--contents", package)
    for path in "man/man1/kuntur.1.gz", "bash-completion/completions/kuntur", "zsh/vendor-completions/_kuntur":
        assert f" ./usr/share/{path}\n" in files
    assert not re.search(r"/bin/condor|/condor_\w+\.1\.gz", files)


def test_the_package_alone_changes_no_personal_pool(package):
    need("systemd-analyze")
    with closing(Guest(LIKE_THIS_MACHINE)) as guest:
        assert "kuntur start --system" in install(guest, package)
        verdict = guest.admin.run("systemd-analyze", "verify", *(f"{unit}.service" for unit in UNITS))
        assert "kuntur" not in verdict.stdout + verdict.stderr
        assert all(line[:1] in ("", "#") for line in guest.path("/etc/kuntur/config").read_text().splitlines())

        use(guest)
        assert f"{guest.work}/.local/state/kuntur" in guest.run("kuntur", "start").stdout
        run_a_job_and_a_dag(guest)


def test_a_glidein_from_the_package_joins_over_tls(package):
    with closing(Guest(LIKE_THIS_MACHINE)) as guest:
        install(guest, package)
        use(guest)
        serve_a_glidein(guest)


def test_the_package_is_upgraded_removed_and_purged_without_systemd(package):
    with closing(Guest(LIKE_THIS_MACHINE)) as guest:
        install(guest, package)
        guest.admin.run("kuntur", "start", "--system")
        clusters = fill_the_pool(guest)
        install(guest, package)
        assert_nothing_was_lost(guest, *clusters)

        guest.admin.run("kuntur", "stop", "--system")
        guest.admin.run("dpkg", "--remove", "kuntur")
        assert not guest.path("/usr/bin/kuntur").exists()
        assert "ONLY_LIMIT" in guest.path("/etc/kuntur/config").read_text()
        guest.admin.run("dpkg", "--purge", "kuntur")
        assert not guest.path("/etc/kuntur").exists()

        install(guest, package)
        guest.admin.run("kuntur", "start", "--system")
        assert guest.finished(clusters[0]) == [COMPLETED]


@pytest.fixture
def booted(package):
    need("systemctl")
    with closing(Guest(WITH_SYSTEMD)) as guest:
        assert "systemctl enable" in install(guest, package)
        yield guest
        print(guest.admin.run("journalctl", "--unit=kuntur-*").stdout)


def main_pids(guest):
    return [guest.admin.lines("systemctl", "show", "--value", "--property=MainPID", unit)[0] for unit in UNITS]


def test_an_upgrade_restarts_the_server_and_spares_the_worker(booted, package):
    booted.admin.run("systemctl", "enable", "--now", *UNITS)
    clusters = fill_the_pool(booted)
    assert set(booted.lines("condor_status", "-af", "Containment")) == {"cgroup"}
    booted.admin.run("systemctl", "reload", *UNITS)
    server, worker = main_pids(booted)

    assert "systemctl restart kuntur-worker" in install(booted, package)
    assert main_pids(booted)[0] not in (server, "0") and main_pids(booted)[1] == worker
    assert_nothing_was_lost(booted, *clusters)

    booted.admin.run("sh", "-ec", "kuntur off -peaceful; systemctl restart kuntur-worker")
    wait_for(lambda: booted.lines("condor_status", "-af", "Machine"), "the worker to join")
    booted.admin.run("kuntur", "on")
    run_a_job(booted)
    assert booted.admin.lines("readlink", *(f"/proc/{pid}/exe" for pid in main_pids(booted))) == ["/usr/bin/kuntur"] * 2


def test_removal_stops_the_units_and_loses_no_job(booted, package):
    booted.admin.run("systemctl", "enable", "--now", *UNITS)
    cluster, manager, _ = fill_the_pool(booted)
    booted.admin.run("dpkg", "--remove", "kuntur")
    wait_for(lambda: "kuntur" not in booted.admin.run("ls", "-R", "/sys/fs/cgroup").stdout, "the units to be empty")
    assert main_pids(booted) == ["0", "0"] and booted.events(cluster) == ["submit", "execute", "evict"]
    booted.admin.run("dpkg", "--purge", "kuntur")
    assert not list(booted.path("/etc/systemd/system").rglob("kuntur*"))

    install(booted, package)
    booted.admin.run("systemctl", "start", *UNITS)
    booted.open_gate()
    assert booted.finished(cluster, "NumJobStarts", "ExitCode") == ["2 0"]
    assert booted.finished(manager, "ExitCode") == ["0"] and booted.read("nodes")[-1] == "second"


def test_the_worker_s_unit_joins_by_token(booted):
    booted.admin.run("sh", "-ec", """
        echo 'SERVER_LISTEN = 127.0.0.1:9618' >> /etc/kuntur/config
        systemctl start kuntur-server
        kuntur token create --worker > /etc/kuntur/worker.token
        mkdir /etc/systemd/system/kuntur-worker.service.d && cd /etc/systemd/system/kuntur-worker.service.d
        printf '[Service]\\nEnvironment=KUNTUR_TOKEN_FILE=/etc/kuntur/worker.token\\n' > override.conf
        systemctl daemon-reload
        systemctl start kuntur-worker""")
    use(booted)
    run_a_job(booted)
    assert booted.lines("ss", "--no-header", "--tcp", "state", "established", "dport", "=", ":9618")


@pytest.fixture(params=["/lib/x86_64-linux-gnu", os.environ.get("KUNTUR_OLD_GLIBC")], ids=["new glibc", "old glibc"])
def node(request, release):
    """Nothing but glibc, BusyBox and the unpacked archive, for an account that is not root."""
    need("busybox")
    if platform.machine() != "x86_64" or not request.param:
        pytest.skip("needs x86-64, and KUNTUR_OLD_GLIBC for the old one")
    with closing(Guest(BARE, GLIBC=request.param)) as guest:
        (archive,) = release.glob("kuntur-*.tar.gz")
        guest.run("tar", "-xzf", shutil.copy(archive, guest.work))
        guest.env["LD_BIND_NOW"] = "1"
        use(guest, guest.work / archive.name.removesuffix(".tar.gz") / "bin/kuntur")
        yield guest


def test_the_archive_needs_only_an_old_glibc_and_has_its_licences(release, tmp_path):
    shutil.unpack_archive(*release.glob("kuntur-*.tar.gz"), tmp_path)
    (tree,) = tmp_path.iterdir()
    needs = output("objdump", "--private-headers", tree / "bin/kuntur")
    assert set(re.findall(r"NEEDED +lib(\w+)", needs)) <= {"c", "m", "dl", "pthread"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28 or platform.machine() != "x86_64"
    assert {"libssl", "libglib2.0", "LGPL-2.1"} <= set(os.listdir(tree / "share/doc/kuntur/licences"))


def test_the_archive_runs_a_pool_on_a_bare_node(node):
    node.run("kuntur", "start")
    run_a_job_and_a_dag(node)
    cluster = node.submit_script("kill -USR1 $$", "kill_sig = SIGUSR2")
    assert node.finished(cluster, "ExitSignal", "KillSig") == ["10 SIGUSR2"]
    node.run("kuntur", "stop")


def test_a_glidein_from_the_archive_joins_over_tls(node):
    serve_a_glidein(node)
