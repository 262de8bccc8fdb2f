"""`make install` and `make uninstall`, from the build at hand. test_install_release.py starts from a clone."""

import os
import shutil
from functools import partial
from pathlib import Path

import pytest

from installed import finish_dag, run_a_glidein, run_a_job, run_a_job_and_a_dag, stand_in_for_slurm, start_dag, use
from pool import BUILD
from remote import free_port

SOURCE = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(not (BUILD / "cmake_install.cmake").exists(), reason="needs a whole build folder")


def make(shell, *words, build=BUILD, **options):
    """Nothing is built, since other tests are running the program."""
    return shell.run("make", "-s", "-C", SOURCE, "-o", "all", "-o", "packages-build", f"BUILD={build}", *words,
                     **options)


def contents(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.fixture
def prefix(shell):
    shell.env["PATH"] = "/usr/bin:/bin"
    make(shell, "install", f"PREFIX={shell.root}/a prefix")
    return shell.root / "a prefix"


@pytest.mark.parametrize("by_environment", [False, True])
def test_uninstall_leaves_what_was_there_before(shell, by_environment):
    stage = shell.root / "it's a stage"
    tree = stage / "opt/my tools"
    theirs = [tree / "bin/condor_q", tree / "share/man/man1/condor_q.1", tree / "condor/condor_dagman"]
    (tree / "libexec").mkdir(parents=True)
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("HTCondor's")
    before = contents(stage)
    places = {"DESTDIR": str(stage), "PREFIX": "/opt/my tools"}
    words = [] if by_environment else [f"{name}={value}" for name, value in places.items()]
    options = {"env": shell.env | places} if by_environment else {}

    for _ in range(2):
        make(shell, "install", *words, umask=0o077, **options)
    assert {"man/man1/kuntur.1", "bash-completion/completions/kuntur", "zsh/site-functions/_kuntur"} <= \
        set(contents(tree / "share"))
    assert os.listdir(tree / "libexec/kuntur") and sorted(os.listdir(tree / "bin")) == ["condor_q", "kuntur"]
    assert all(path.stat().st_mode & 0o004 for path in stage.rglob("*") if str(path.relative_to(stage)) not in before)
    assert {path.read_text() for path in theirs} == {"HTCondor's"}

    make(shell, "uninstall", *words, build=shell.root / "gone", **options)
    assert contents(stage) == before


def test_the_folders_that_were_made_go_unless_they_are_in_use(shell):
    place = f"DESTDIR={shell.root}/new/stage"
    make(shell, "install", place)
    (shell.root / "new/stage/usr/local/bin/other").touch()
    make(shell, "uninstall", place)
    assert contents(shell.root / "new/stage") == ["usr", "usr/local", "usr/local/bin", "usr/local/bin/other"]
    assert "is not installed in" in make(shell, "uninstall", place, check=False).stderr

    make(shell, "install", "PREFIX=~/deep/down")
    make(shell, "uninstall", f"PREFIX={shell.root}/deep/down")
    assert not (shell.root / "deep").exists()


def test_the_printed_line_puts_the_program_on_the_path(shell):
    shell.env["PATH"] = "/usr/bin:/bin"
    line = make(shell, "install", f"PREFIX={shell.root}/it's here").stdout.splitlines()[-1]
    assert shell.lines("sh", "-c", f"{line}; command -v kuntur") == [f"{shell.root}/it's here/bin/kuntur"]


def test_a_new_version_removes_the_files_that_it_no_longer_has(shell, prefix):
    (prefix / "libexec/kuntur/condor_former").touch()
    with open(prefix / "share/kuntur/installed", "a") as record:
        record.write("libexec/kuntur/condor_former\n")
    make(shell, "install", f"PREFIX={prefix}")
    assert sorted(os.listdir(prefix / "libexec/kuntur")) == sorted(os.listdir(BUILD / "condor"))


def test_a_place_that_cannot_be_written_is_left_alone(shell):
    (shell.work / "share").touch()
    assert "cannot write in" in make(shell, "install", f"PREFIX={shell.work}", check=False).stderr
    assert contents(shell.work) == ["gate", "share"]


def test_a_moved_tree_runs_a_job_and_a_dag(shell, prefix):
    moved = prefix.rename(shell.root / "another place")
    use(shell, moved / "bin/kuntur")
    assert shell.env["PATH"] == f"{moved}/libexec/kuntur:{moved}/bin:/usr/bin:/bin"
    shell.start_server()
    shell.start_worker()
    run_a_job_and_a_dag(shell)


def test_a_glidein_starts_after_the_server_s_program_was_replaced(shell, prefix):
    use(shell, prefix / "bin/kuntur")
    stand_in_for_slurm(shell)
    shell.start_server(f"SERVER_LISTEN = 127.0.0.1:{free_port()}")
    make(shell, "install", f"PREFIX={prefix}")
    shell.env["TMPDIR"] = str(shell.root)
    run_a_glidein(shell, partial(shell.spawn, "glidein", ""))
    allocation = shell.processes.pop()
    allocation.terminate()
    allocation.wait()


def test_env_does_not_move_a_folder_that_is_on_the_path(shell, prefix):
    shell.env["PATH"] += f":{prefix}/bin"
    use(shell)
    assert shell.env["PATH"] == f"{prefix}/libexec/kuntur:/usr/bin:/bin:{prefix}/bin"


def test_env_takes_no_other_program_s_links(shell, prefix):
    shutil.rmtree(prefix / "libexec")
    (prefix / "condor").mkdir()
    (prefix / "condor/condor_dagman").symlink_to("/bin/true")
    assert "lacks the condor_* links" in shell.refusal(prefix / "bin/kuntur", "env")


def test_a_pool_outlasts_the_replacement_of_its_program(shell, prefix):
    use(shell, prefix / "bin/kuntur")
    shell.start_server()
    worker = shell.start_worker()
    running = shell.submit_running()
    make(shell, "install", f"PREFIX={prefix}")
    assert os.readlink(f"/proc/{worker.pid}/exe").endswith(" (deleted)")
    manager = start_dag(shell)  # for which the old server starts its first local worker

    make(shell, "install", f"PREFIX={prefix}")
    run_a_job(shell)
    shell.server.terminate()
    shell.server.wait()
    shell.start_server()
    finish_dag(shell, manager)
    assert shell.finished(running, "NumJobStarts", "ExitCode") == ["1 0"]
