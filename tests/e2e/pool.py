"""A throwaway pool of real processes, driven through its commands."""

import os
import re
import subprocess
import time
from pathlib import Path

BUILD = Path(os.environ.get("KUNTUR_BUILD", Path(__file__).parents[2] / "build")).resolve()
IDLE, RUNNING, REMOVED, COMPLETED, HELD, SUSPENDED = "123457"
EVENTS = {0: "submit", 1: "execute", 4: "evict", 5: "terminate", 9: "abort", 10: "suspend", 11: "continue", 12: "hold",
          13: "release"}

# Shell that keeps a job running until Pool.open_gate().
AT_GATE = 'while [ -e "$WORK/gate" ]; do sleep 0.05; done'


def wait_for(condition, what, seconds=60):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.02)
    return value


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Pool:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.work = root / "work"
        self.work.mkdir()
        self.env = {"PATH": f"{BUILD}/bin:{BUILD}/condor:/usr/bin:/bin", "HOME": str(root), "LANG": "C.UTF-8",
                    "KUNTUR_HOME": str(self.home), "KUNTUR_CONFIG": self.config("tools", ""),
                    "SLURM_CONF": os.devnull,  # so that no test can reach a real cluster by mistake
                    "G_SLICE": "always-malloc"}  # so that the sanitizers see each of GLib's allocations
        self.server = None
        self.workers = {}
        self.processes = []
        self.scripts = 0
        self.write("gate", "")

    def close(self, show_logs=True):
        """Stops what the test started. A daemon that crashed, or that a sanitizer caught, fails the test."""
        (self.work / "gate").unlink(missing_ok=True)
        running = [process for process in self.processes if process.poll() is None]
        for process in sorted(running, key=lambda process: process is self.server):
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
        logs = "".join(f"--- {log.name}\n{log.read_text()}" for log in self.root.glob("*.log"))
        if show_logs:
            print(logs)
        assert [process.wait() for process in running] == [0] * len(running)
        assert not re.search(r"Sanitizer|runtime error|-(CRITICAL|ERROR) \*\*", logs)

    def config(self, name, text):
        path = self.root / f"{name}.config"
        path.write_text(text + "\n")
        return str(path)

    def spawn(self, name, config, *command):
        scratch = {"TMPDIR": str(self.root)} if "worker" in command else {}  # or a long home would mean /var/tmp
        with open(self.root / f"{name}.log", "a") as log:
            process = subprocess.Popen(command, env=scratch | self.env | {"KUNTUR_CONFIG": self.config(name, config)},
                                       cwd=self.root, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                       start_new_session=True)
        self.processes.append(process)
        return process

    def start_server(self, config=""):
        self.server = self.spawn("server", config, "kuntur", "server")
        wait_for(lambda: self.run("condor_q", check=False).returncode == 0, "the server to answer")

    def crash_server(self):
        self.server.kill()
        self.server.wait()

    def start_worker(self, name="node1", cpus=4, config=""):
        config = f"NUM_CPUS = {cpus}\nMEMORY = 4096\nDISK = 1000000000\n{config}"
        self.workers[name] = self.spawn(name, config, "kuntur", "worker", "--name", name)
        wait_for(lambda: name in self.lines("condor_status", "-af", "Machine"), f"{name} to join")
        return self.workers[name]

    def run(self, *command, check=True, **options):
        options = {"cwd": self.work, "env": self.env, "capture_output": True, "text": True, "timeout": 120} | options
        done = subprocess.run([str(word) for word in command], **options)
        assert done.returncode >= 0 and "Sanitizer" not in str(done.stderr), done
        assert done.returncode == 0 or not check, done
        return done

    def lines(self, *command):
        return self.run(*command).stdout.splitlines()

    def refusal(self, *command, **options):
        """What a command that must fail says on standard error."""
        done = self.run(*command, check=False, **options)
        assert done.returncode == 1, done
        return done.stderr

    def write(self, name, text, mode=0o644):
        path = self.work / name
        path.write_text(text)
        path.chmod(mode)
        return path

    def read(self, name):
        path = self.work / name
        return path.read_text().splitlines() if path.exists() else []

    def submit(self, description):
        return int(self.run("condor_submit", "-terse", "-", input=description).stdout.split(".")[0])

    def submit_script(self, script, commands="", queue="queue"):
        """Submits shell code that logs to `log` and knows the submit folder as $WORK."""
        self.scripts += 1
        path = self.write(f"job{self.scripts}.sh", f"#!/bin/sh\nWORK='{self.work}'\n{script}\n", 0o755)
        return self.submit(f"executable = {path.name}\nlog = {self.work}/log\n{commands}\n{queue}\n")

    def open_gate(self):
        (self.work / "gate").unlink()

    def queued(self, job, *attributes):
        return self.lines("condor_q", job, "-af", *attributes)

    def await_status(self, job, *statuses):
        wait_for(lambda: self.queued(job, "JobStatus") == list(statuses), f"{job} to have status {statuses}")

    def finished(self, job, *attributes, count=1):
        """Waits until `count` of the jobs are in the history, and returns their attributes, sorted."""
        query = ("condor_history", job, "-af", *(attributes or ["JobStatus"]))
        wait_for(lambda: len(self.lines(*query)) >= count, f"{count} of {job} to be in the history")
        return sorted(self.lines(*query))

    def event_codes(self, cluster, proc=0, log="log"):
        text = "\n".join(self.read(log))
        return [int(code) for code in re.findall(rf"^(\d{{3}}) \({cluster:03}\.{proc:03}\.000\) ", text, re.MULTILINE)]

    def events(self, cluster, proc=0, log="log"):
        """The events of a job's life, without those that only inform."""
        return [EVENTS[code] for code in self.event_codes(cluster, proc, log) if code in EVENTS]

    def submit_running(self, commands="", setup=""):
        """Submits a job that adds its pid to `pids` and runs until open_gate(), and waits until it runs."""
        before = len(self.read("pids"))
        cluster = self.submit_script(f"{setup}\necho $$ >> \"$WORK/pids\"; {AT_GATE}", commands)
        wait_for(lambda: len(self.read("pids")) > before and "execute" in self.events(cluster), "the job to run")
        return cluster
