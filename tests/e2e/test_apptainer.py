"""Jobs under real Apptainer, in an image that holds only busybox. Root runs the pool as `nobody`."""

import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from pool import BUILD, HELD, Pool, alive, wait_for
from system_pool import SystemPool, needs_root

APPTAINER, BUSYBOX = shutil.which("apptainer"), shutil.which("busybox")
pytestmark = [pytest.mark.full, pytest.mark.skipif(not APPTAINER, reason="needs apptainer"),
              pytest.mark.skipif(not BUSYBOX, reason="needs busybox-static")]
IMAGE = "container_image = image\n"


class OrdinaryPool(Pool):
    """Its commands run without privilege, from a copy that any account can reach."""

    def __init__(self, root):
        super().__init__(root)
        (root / "bin").mkdir()
        shutil.copy(BUILD / "bin/kuntur", root / "bin")
        for link in (BUILD / "condor").iterdir():
            (root / "bin" / link.name).symlink_to("kuntur")
        self.env["PATH"] = f"{root}/bin:{Path(APPTAINER).parent}:/usr/bin:/bin"
        self.prefix = []
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.prefix = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
            for folder in (root, self.work):
                os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    def spawn(self, name, config, *command):
        return super().spawn(name, config, *self.prefix, *command)

    def run(self, *command, **options):
        return super().run(*self.prefix, *command, **options)


def make_image(image):
    for folder in ("bin", "dev", "proc", "sys", "etc", "tmp", "var/tmp", ".singularity.d"):
        (image / folder).mkdir(parents=True)
    for program in ("sh", "sleep", "touch"):
        shutil.copy(BUSYBOX, image / "bin" / program)
    (image / "etc/motto").write_text("inside\n")
    (image / ".singularity.d/runscript").write_text('#!/bin/sh\necho "entry $1"\n')
    (image / ".singularity.d/runscript").chmod(0o755)


@pytest.fixture(scope="module")
def site():
    with tempfile.TemporaryDirectory() as root:
        pool = OrdinaryPool(Path(root))
        make_image(pool.work / "image")
        pool.start_server()
        pool.start_worker(config="DOCKER =\nPODMAN =")
        yield pool
        pool.close()


def test_it_is_offered(site):
    assert site.lines("condor_status", "-af", "HasContainer", "HasApptainer", "HasSandboxImage", "HasDocker")[0] == \
        "true true true undefined"


@pytest.mark.parametrize("commands", [IMAGE, "container_image = image/\nshould_transfer_files = YES",
                                      f"{IMAGE}universe = container\ntransfer_container = false"])
def test_a_job_runs_inside_with_its_files_and_words(site, commands):
    (site.work / "made").unlink(missing_ok=True)
    job = site.submit_script('read motto < /etc/motto; echo "$motto $1 $X"; touch made "$TMPDIR/t" /tmp/t && exit 255',
                             f"{commands}\narguments = --help\nenvironment = \"X='`a`, $b'\"\noutput = out")
    assert site.finished(job, "ExitCode") == ["255"]
    assert site.read("out") == ["inside --help `a`, $b"] and (site.work / "made").exists()


def test_a_file_is_an_image_too(site):
    if site.lines("condor_status", "-af", "HasSIF")[0] != "true":
        pytest.skip("this Apptainer cannot run a SIF")
    site.run("apptainer", "build", "image.sif", "image")
    site.finished(site.submit("container_image = image.sif\narguments = a\noutput = out\nqueue"))
    assert site.read("out") == ["entry a"]


def test_the_working_directory_can_have_another_name(site):
    site.run("mkdir", "a,b:c")
    site.finished(site.submit_script("pwd; touch made", f"container_image = {site.work}/image\ninitialdir = a,b:c\n"
                                                        "container_target_dir = /srv\noutput = out"))
    assert site.read("a,b:c/out") == ["/srv"] and (site.work / "a,b:c/made").exists()


def test_a_signal_is_reported_as_one(site):
    assert site.finished(site.submit_script("kill -USR1 $$", IMAGE), "ExitBySignal", "ExitSignal") == ["true 10"]


@pytest.mark.parametrize("commands, cause", [
    ("container_image = --help\ntransfer_container = false", "could not open image"),
    (f"{IMAGE}executable = /bin/nothing\ntransfer_executable = false", "/bin/nothing"),
])
def test_its_own_failure_holds_the_job(site, commands, cause):
    job = site.submit(f"{commands}\nqueue")
    site.await_status(job, HELD)
    assert site.queued(job, "HoldReasonCode") == ["35"] and cause in site.queued(job, "HoldReason")[0]


def test_a_removed_job_gets_its_signal_and_leaves_nothing(site):
    job = site.submit_running(IMAGE, "trap 'touch warned; exit' TERM; sleep 600 & echo $! > child")
    site.run("condor_rm", job)
    site.finished(job)
    assert (site.work / "warned").exists()
    wait_for(lambda: not alive(site.read("child")[0]), "the job's child to die")


@needs_root
@pytest.mark.parametrize("transfer", ["IF_NEEDED", "YES"])
def test_a_root_worker_runs_the_container_as_its_submitter(transfer):
    system = SystemPool()
    try:
        system.start_server()
        system.start_worker(config=f"DOCKER =\nPODMAN =\nSINGULARITY = {APPTAINER}")
        assert system.lines("condor_status", "-af", "HasSandboxImage") == ["true"]
        ann = system.ann
        make_image(ann.work / "image")
        job = ann.submit_script('read motto < /etc/motto; touch "$HOME/own" made && echo "$motto $USER"',
                                f"{IMAGE}should_transfer_files = {transfer}\noutput = out")
        assert ann.finished(job, "ExitCode") == ["0"]
        assert ann.read("out") == [f"inside {ann.name}"] and (ann.work / "made").stat().st_uid == ann.uid
    finally:
        system.close()
