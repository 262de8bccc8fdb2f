"""The configurations of docs/workflows.md, each run by the real engine."""

import shutil

import pytest

from engines import EXAMPLES, Cromwell, Engine
from pool import IDLE, RUNNING, wait_for

pytestmark = pytest.mark.full

GATED_SCATTER = """version 1.0
workflow lengths {
  scatter (person in ["rosa", "rosa", "rosa", "pipelines", "pipelines", "pipelines", "pipelines", "ivan"]) {
    call measure { input: person = person }
  }
  output { Array[Int] letters = measure.letters }
}
task measure {
  input { String person }
  command <<<
    while [ -e "WORK/gate" ]; do sleep 0.1; done
    printf %s ~{person} | wc -c
  >>>
  runtime { person: person  memory: "100 MB" }
  output { Int letters = read_int(stdout()) }
}
"""

ONE_GATED_TASK = """version 1.0
workflow lone { call stay }
task stay {
  command <<<
    while [ -e "WORK/gate" ]; do sleep 0.1; done
  >>>
}
"""


def gated(pool, wdl):
    return wdl.replace("WORK", str(pool.work))


def census(pool):
    return sorted(pool.lines("condor_q", "-af", "AcctGroupUser", "JobStatus"))


def test_cromwell_keeps_each_person_within_a_cap(shell):
    cromwell = Cromwell(shell)
    shell.start_server('SUBMITTER_MAX_RUNNING = UserName == "pipelines" ? 3 : 2')
    shell.start_worker(cpus=8)
    capped = [f"ivan {RUNNING}", f"pipelines {IDLE}", *[f"pipelines {RUNNING}"] * 3, f"rosa {IDLE}",
              *[f"rosa {RUNNING}"] * 2]
    with cromwell.start(*cromwell.command(gated(shell, GATED_SCATTER))) as process:
        wait_for(lambda: process.poll() is not None or census(shell) == capped, "each person to be at the cap", 400)
        assert census(shell) == capped
        shell.open_gate()
        assert process.wait(400) == 0
    assert cromwell.metadata()["outputs"] == {"lengths.letters": [4, 4, 4, 9, 9, 9, 9, 4]}


def test_cromwell_notices_a_removed_job(pool):
    cromwell = Cromwell(pool)
    options = pool.write("rosa.json", '{"default_runtime_attributes": {"person": "rosa"}}')
    with cromwell.start(*cromwell.command(gated(pool, ONE_GATED_TASK)), "--options", options) as process:
        wait_for(lambda: process.poll() is not None or census(pool) == [f"rosa {RUNNING}"], "the task to run", 400)
        pool.run("condor_rm", "-all")
        assert process.wait(400) != 0
    assert cromwell.metadata()["status"] == "Failed"


def await_empty_queue(pool):
    wait_for(lambda: not pool.lines("condor_q", "-af", "ClusterId"), "the engine's jobs to leave")


def test_dask_computes_on_workers_that_are_jobs_and_removes_them(pool):
    dask = Engine(pool, "dask")
    dask.run("python", EXAMPLES / "dask_workers.py", "127.0.0.1")
    assert "longest: 14\n" in dask.output.read_text()
    await_empty_queue(pool)
    assert pool.lines("condor_history", "-constraint", "NumJobStarts > 0", "-af", "ClusterId")


def test_parsl_computes_on_pilots_and_cancels_them(pool):
    parsl = Engine(pool, "parsl")
    parsl.run("python", EXAMPLES / "parsl_pilots.py", "127.0.0.1")
    assert "metres: [2.7, 3.0, 3.4]\n" in parsl.output.read_text()
    await_empty_queue(pool)


def test_law_runs_each_branch_as_a_job(pool):
    law = Engine(pool, "law")
    shutil.copy(EXAMPLES / "law_branches.py", pool.work)
    law.run("law", "run", "law_branches.Shout", "--workflow", "htcondor", "--local-scheduler", "--poll-interval", "1s",
            PYTHONPATH=str(pool.work))
    assert [pool.read(f"results/{name}") for name in ("uno", "dos", "tres")] == [["UNO"], ["DOS"], ["TRES"]]
    assert pool.lines("condor_history", "-af", "ExitCode") == ["0"] * 3


def test_pycondor_runs_its_dag(pool):
    Engine(pool, "pycondor").run("python", EXAMPLES / "pycondor_chain.py")
    pool.run("condor_wait", "chain/chain.submit.dagman.log")
    assert pool.read("chain/reverse.output") == ["3", "2", "1"]
