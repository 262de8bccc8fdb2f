"""Writes small traces, and replays them."""

import csv
import json
from collections import namedtuple

Job = namedtuple("Job", "submit run cores user group asked", defaults=[1, 1, -1, -1])


def swf(jobs):
    """The jobs are numbered from 1."""
    return "".join(f"{number} {job.submit} -1 {job.run} {job.cores} -1 -1 -1 {job.asked} -1 1 {job.user} {job.group} "
                   "-1 -1 -1 -1 -1\n" for number, job in enumerate(jobs, 1))


def history_job(cluster, proc, **attributes):
    """One of ann's, which ran for 10 seconds."""
    return {"ClusterId": cluster, "ProcId": proc, "Owner": "ann", "QDate": 1700000000, "JobStatus": 4,
            "JobCurrentStartDate": 1700000100, "CompletionDate": 1700000110} | attributes


class Simulation:
    def __init__(self, report, rows):
        self.report, self.rows = report, rows
        self.policy = report["policies"][0]
        self.runs = {float(row["id"]): (float(row["start"]), float(row["end"])) for row in rows}
        self.starts = [float(row["start"]) for row in rows]
        self.machines = [row["machine"] for row in rows]
        self.not_run = {entry["reason"]: entry["jobs"] for entry in self.policy["not_run"]}


def simulate(shell, jobs, machines, config="", *flags):
    """The jobs are each a Job, or each a history's."""
    trace = shell.write("trace", swf(jobs) if isinstance(jobs[0], Job) else json.dumps(jobs, indent=2))
    pool = [word for kind in machines.split() for word in ("--machines", kind)]
    done = shell.run("kuntur", "simulate", trace, *pool, "--config", shell.write("policy", config), "-json",
                     "--jobs-out", "jobs.csv", *flags)
    with open(shell.work / "jobs.csv", newline="") as rows:
        return Simulation(json.loads(done.stdout), list(csv.DictReader(rows)))
