"""Stand-ins for sbatch, squeue and scancel. A job stays pending until the test starts it.

As a program, this is the command that its second argument names, with its state in the folder that the first does.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

LIVE = ("PENDING", "RUNNING")


class State:
    def __init__(self, folder):
        self.folder = folder

    def calls(self, command):
        path = self.folder / f"{command}.calls"
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    def jobs(self, *states):
        jobs = sorted((json.loads(path.read_text()) for path in self.folder.glob("*.job")), key=lambda job: job["id"])
        return [job for job in jobs if not states or job["state"] in states]

    def save(self, job):
        draft = self.folder / f"{os.getpid()}.draft"
        draft.write_text(json.dumps(job))
        draft.rename(self.folder / f"{job['id']}.job")

    def enqueue(self, name, **more):
        job = {"id": len(self.jobs()) + 1, "name": name, "state": "PENDING", "reason": "Priority"} | more
        self.save(job)
        return job

    def sbatch(self, arguments):
        options = dict(word.split("=", 1) for word in arguments if "=" in word)
        print(self.enqueue(options["--job-name"], options=options, script=sys.stdin.read())["id"])

    def squeue(self, _):
        for job in self.jobs():
            print(job["id"], job["state"], job["name"], job["reason"], sep="|")

    def scancel(self, arguments):
        for job in self.jobs(*(["PENDING"] if "--state=PENDING" in arguments else LIVE)):
            if str(job["id"]) in arguments:
                self.save(job | {"state": "CANCELLED"})
                if "pid" in job:
                    os.kill(job["pid"], signal.SIGTERM)

    def serve(self, command, arguments):
        with open(self.folder / f"{command}.calls", "a") as calls:
            calls.write(json.dumps(arguments) + "\n")
        if (complaint := self.folder / f"{command}.fails").exists():
            sys.exit(complaint.read_text())
        getattr(self, command)(arguments)
        while (self.folder / f"{command}.hangs").exists():
            time.sleep(0.02)


class MockSlurm(State):
    def __init__(self, pool):
        super().__init__(pool.root / "slurm")
        self.pool = pool
        self.processes = []
        self.folder.mkdir()
        for command in ("sbatch", "squeue", "scancel"):
            words = shlex.join([sys.executable, "-S", __file__, str(self.folder), command])
            (self.folder / command).write_text(f'#!/bin/sh\nexec {words} "$@"\n')
            (self.folder / command).chmod(0o755)
        pool.env["PATH"] = f"{self.folder}:{pool.env['PATH']}"

    def close(self):
        for process in self.processes:
            process.terminate()
            process.wait(30)

    def set_fault(self, name, text=""):
        """`COMMAND.fails` makes it fail with the text, and `COMMAND.hangs` hang once its work is done."""
        (self.folder / name).write_text(text)

    def mend(self, name):
        (self.folder / name).unlink()

    def start(self, job, **environment):
        """Runs the job's script as a node would that has none of the server's settings."""
        script = self.folder / f"{job['id']}.sh"
        script.write_text(job["script"])
        scratch = self.pool.root / "node"
        scratch.mkdir(exist_ok=True)
        process = subprocess.Popen(["/bin/sh", script], env=self.pool.env | {"TMPDIR": str(scratch)} | environment,
                                   cwd=job["options"]["--chdir"], stdin=subprocess.DEVNULL, start_new_session=True)
        self.processes.append(process)
        self.save(job | {"state": "RUNNING", "reason": "None", "pid": process.pid})
        return process

    def end(self, job, state):
        self.save(job | {"state": state, "reason": "None"})


if __name__ == "__main__":
    State(Path(sys.argv[1])).serve(sys.argv[2], sys.argv[3:])
