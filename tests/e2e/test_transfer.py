"""Jobs that run in a sandbox."""

import os
import re
from pathlib import Path

import pytest

from pool import AT_GATE, COMPLETED, HELD, REMOVED, RUNNING, wait_for

YES = "should_transfer_files = YES\n"


@pytest.fixture
def far(shell):
    """A pool whose one worker is taken to have another file system."""
    shell.start_server()
    shell.start_worker(cpus=40, config="MEMORY = 8192\nFILESYSTEM_DOMAIN = far.example")
    return shell


def staging_files(pool):
    return list(pool.work.rglob(".kuntur-*"))


def spool(pool):
    return list(pool.home.glob("spool/*"))


def evict(pool, job):
    pool.run("condor_vacate_job", job)


def test_a_job_runs_in_place_where_the_files_are_shared(pool):
    pool.finished(pool.submit_script("pwd", "output = out"))
    assert pool.read("out") == [str(pool.work)]


def test_a_job_takes_its_files_to_another_file_system_and_back(far):
    far.write("año 1.txt", "listed\n")
    far.write("in", "standard\n")
    job = far.submit_script('[ "$PWD" = "$_CONDOR_SCRATCH_DIR" ] && cat *.txt - | tee copy; echo warning >&2; exit 3',
                            "transfer_input_files = año 1.txt\ninput = in\noutput = out\nerror = err")
    assert far.finished(job, "ExitCode") == ["3"]
    assert [far.read(name) for name in ("out", "copy", "err")] == [["listed", "standard"]] * 2 + [["warning"]]
    assert staging_files(far) == []


def test_a_missing_output_holds_the_job_and_its_errors_come_back(far):
    job = far.submit_script("echo no luck >&2", "transfer_output_files = result\nerror = err")
    far.await_status(job, HELD)
    assert re.fullmatch(r"12 2 .*/result: No such file.*",
                        far.queued(job, "HoldReasonCode", "HoldReasonSubCode", "HoldReason")[0])
    assert far.read("err") == ["no luck"]


@pytest.mark.parametrize("pause, commands", [
    ("exit 85", "checkpoint_exit_code = 85"),
    ("kill -USR2 $$", "+SuccessCheckpointExitBySignal = true\n+SuccessCheckpointExitSignal = 12"),
])
def test_a_job_goes_on_from_its_own_checkpoint(far, pause, commands):
    job = far.submit_script(f"""
        step=$(($(cat step 2>/dev/null || echo 0) + 1))
        echo step $step
        echo $step | tee step >> "$WORK/steps"
        [ $step -lt 3 ] && {pause}
        {AT_GATE}""", f"{YES}{commands}\ntransfer_checkpoint_files = step\noutput = out")
    wait_for(lambda: far.read("steps") == ["1", "2", "3"], "two checkpoints")
    evict(far, job)
    wait_for(lambda: far.read("steps") == ["1", "2", "3", "3"], "the third step to start again")
    far.open_gate()
    assert far.finished(job, "ExitCode") == ["0"]
    assert far.read("out") == ["step 1", "step 2", "step 3"]
    wait_for(lambda: not spool(far), "the checkpoint to be deleted")


@pytest.mark.parametrize("when, result", [("ON_EXIT_OR_EVICT", ["run", "run"]), ("ON_EXIT", ["run"])])
def test_files_outlive_an_eviction_only_on_request(far, when, result):
    job = far.submit_script(f'echo run | tee -a result >> "$WORK/runs"; {AT_GATE}',
                            f"{YES}when_to_transfer_output = {when}")
    wait_for(lambda: far.read("runs"), "the job to start")
    evict(far, job)
    wait_for(lambda: len(far.read("runs")) == 2, "the job to start again")
    assert far.read("result") == []
    far.open_gate()
    far.finished(job)
    assert far.read("result") == result


@pytest.mark.parametrize("place", ["pool", "far"])
def test_streamed_output_shows_while_the_job_runs(request, place):
    pool = request.getfixturevalue(place)
    job = pool.submit_script(f"echo early; echo kept >&2; {AT_GATE}; echo late",
                             f"{YES}output = out\nstream_output = true\nerror = err")
    wait_for(lambda: pool.read("out") == ["early"], "the first line")
    assert pool.read("err") == []
    pool.open_gate()
    pool.finished(job)
    assert (pool.read("out"), pool.read("err")) == (["early", "late"], ["kept"])


def test_a_server_killed_while_outputs_come_back_leaves_no_half_file(far):
    """The server has staged `first` and waits for a reader of the FIFO `second` when it dies."""
    far.write("first", "old\n")
    os.mkfifo(far.work / "second")
    job = far.submit_script('echo run >> "$WORK/runs"; echo new | tee first > second',
                            "transfer_output_files = first, second")
    wait_for(lambda: staging_files(far), "the first file to be staged")
    far.crash_server()
    assert far.read("first") == ["old"]
    (far.work / "second").unlink()
    far.start_server()
    assert far.finished(job) == [COMPLETED]
    assert [far.read(name) for name in ("first", "second", "runs")] == [["new"], ["new"], ["run"]]
    assert staging_files(far) == []


def test_a_server_killed_while_inputs_go_out_sends_them_again(far):
    os.mkfifo(far.work / "in")
    job = far.submit_script("cat in", "transfer_input_files = in\noutput = out")
    with open(far.work / "in", "wb", buffering=0) as fifo:
        fifo.write(b"half" * 100_000)
        far.crash_server()
    (far.work / "in").unlink()
    far.write("in", "whole\n")
    far.start_server()
    assert far.finished(job) == [COMPLETED]
    assert far.read("out") == ["whole"]


def test_a_removed_job_s_stuck_transfer_replaces_nothing(far):
    os.mkfifo(far.work / "second")
    job = far.submit_script("touch first second", "transfer_output_files = first, second")
    wait_for(lambda: staging_files(far), "the first file to be staged")
    far.run("condor_rm", job)
    assert far.finished(job) == [REMOVED]
    wait_for(lambda: not staging_files(far), "the staged file to be deleted")
    assert not (far.work / "first").exists()


def test_jobs_stuck_on_one_input_delay_no_other(far):
    os.mkfifo(far.work / "never")
    stuck = far.submit_script("true", "transfer_input_files = never", "queue 36")
    far.await_status(stuck, *[RUNNING] * 36)
    assert far.finished(far.submit_script("echo done", "output = out")) == [COMPLETED]
    far.run("condor_rm", stuck)
    assert far.finished(stuck, count=36) == [REMOVED] * 36


def test_a_large_file_moves_in_little_memory(far):
    def peak_mib(process):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    daemons = (far.server, far.workers["node1"])
    before = [peak_mib(daemon) for daemon in daemons]
    with open(far.work / "big", "wb") as big:
        big.truncate(128 << 20)
    job = far.submit_script("wc -c < big", "transfer_input_files = big\ntransfer_output_files = big\noutput = out\n"
                            'transfer_output_remaps = "big = /dev/null"')
    assert far.finished(job) == [COMPLETED]
    assert far.read("out") == [str(128 << 20)]
    assert all(peak_mib(daemon) - peak < 32 for daemon, peak in zip(daemons, before))
