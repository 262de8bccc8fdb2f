"""What every installation must be able to do, whichever way it came."""

import shlex

from pool import AT_GATE, COMPLETED, wait_for


def use(pool, program="kuntur"):
    """Takes the PATH that a shell has after `kuntur env`."""
    pool.env["PATH"] = pool.run("sh", "-c", f'eval "$({shlex.quote(str(program))} env)"; echo "$PATH"').stdout.strip()


def start_dag(pool):
    """Returns its manager's cluster once the first node waits at the gate. Each node adds its name to `nodes`."""
    pool.write("node.sh", f"#!/bin/sh\nWORK='{pool.work}'\necho $1 >> nodes\n{AT_GATE}\n", 0o755)
    pool.write("node.sub", "executable = node.sh\narguments = $(JOB)\nqueue\n")
    pool.write("flow.dag", "JOB first node.sub\nJOB second node.sub\nPARENT first CHILD second\n")
    pool.run("condor_submit_dag", "flow.dag")
    wait_for(lambda: pool.read("nodes") == ["first"], "the first node to run")
    return pool.lines("condor_q", "-constraint", "JobUniverse == 7", "-af", "ClusterId")[0]


def finish_dag(pool, manager):
    pool.open_gate()
    assert pool.finished(manager, "JobStatus", "ExitCode") == [f"{COMPLETED} 0"]
    assert pool.read("nodes") == ["first", "second"]


def run_a_job(pool):
    cluster = pool.submit_script("echo hello", "output = hello.out")
    assert pool.finished(cluster, "ExitCode") == ["0"] and pool.read("hello.out") == ["hello"]


def run_a_job_and_a_dag(pool):
    run_a_job(pool)
    finish_dag(pool, start_dag(pool))


def stand_in_for_slurm(pool):
    """For a server that starts after this. `sbatch` leaves its script in the file `allocation`."""
    pool.write("sbatch", f"#!/bin/sh\ncd '{pool.work}'; cat > draft; mv draft allocation; echo 1\n", 0o755)
    pool.write("squeue", f"""#!/bin/sh\ncd '{pool.work}'
               [ ! -e allocation ] || sed -n 's/^name=.\\(.*\\).$/1|RUNNING|\\1|None/p' allocation\n""", 0o755)
    pool.write("scancel", "#!/bin/sh\n", 0o755)
    pool.env["PATH"] = f"{pool.work}:{pool.env['PATH']}"


def run_a_glidein(pool, detach):
    """In a pool that listens and has no worker. `detach` leaves a command running."""
    pool.run("kuntur", "glidein", "add", "cpu", "--cpus", 1, "--memory", "1G", "--time", "1h", "--max", 1)
    cluster = pool.submit_script("echo hello", "output = hello.out\nshould_transfer_files = YES")
    assert "--join" in "".join(wait_for(lambda: pool.read("allocation"), "sbatch to be run"))
    detach("sh", pool.work / "allocation")
    assert pool.finished(cluster, "ExitCode") == ["0"] and pool.read("hello.out") == ["hello"]
