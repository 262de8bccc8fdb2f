"""How fast the simulator replays traces: generated ones, and the LPC trace if it is in ../shared/traces.

    replay.py BUILD_FOLDER [--jobs N]
"""

import argparse
import json
import math
import random
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

LPC_TRACE = Path(__file__).resolve().parents[2] / "shared/traces/LPC-EGEE-2004-1.2-cln.swf.gz"
MEAN_RUN_TIME = 3600
CORES = 10
SERIAL = [1]
MIXED = [1, 1, 1, 1, 1, 1, 2, 2, 4, 8]


class Load(NamedTuple):
    name: str
    users: int
    machines: int  # of CORES cores each
    demand: float  # the cores asked for, over those there are
    widths: Sequence[int]
    states_durations: bool = False


LOADS = [Load("serial", 50, 14, 0.9, SERIAL),
         Load("serial", 1000, 10_000, 0.9, SERIAL),
         Load("serial", 1000, 10_000, 2, SERIAL),
         Load("1 to 8 cores", 1000, 10_000, 0.9, MIXED),
         Load("1 to 8 cores", 1000, 10_000, 2, MIXED),
         Load("1 to 8 cores, durations stated", 1000, 10_000, 0.9, MIXED, states_durations=True),
         Load("1 to 8 cores, durations stated", 1000, 10_000, 2, MIXED, states_durations=True)]


def write_trace(path: Path, jobs: int, load: Load) -> None:
    """Jobs arrive at random; the nth user submits 1/n as many as the first. A stated duration is up to three times the
    true one, rounded up to a quarter of an hour."""
    dice, guesses = random.Random(1), random.Random(2)
    rate = load.demand * load.machines * CORES / (MEAN_RUN_TIME * statistics.mean(load.widths))
    users = range(1, load.users + 1)
    owners = dice.choices(users, [1 / user for user in users], k=jobs)
    now = 0.0
    with path.open("w") as trace:
        for job, owner in enumerate(owners, 1):
            now += dice.expovariate(rate)
            run_time = 1 + int(dice.expovariate(1 / MEAN_RUN_TIME))
            stated = 900 * math.ceil(run_time * guesses.uniform(1, 3) / 900) if load.states_durations else -1
            width = dice.choice(load.widths)
            trace.write(f"{job} {int(now)} -1 {run_time} {width} -1 -1 -1 {stated} -1 1 {owner}{' -1' * 6}\n")


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay_rate(build: Path, trace: Path, machines: str) -> float:
    """The trace's jobs for each second of processor time, reading it and reporting included."""
    before = processor_seconds()
    report = subprocess.check_output([build / "bin/kuntur", "simulate", trace, "--machines", machines, "--config",
                                      "/dev/null", "-json"])
    return int(json.loads(report)["jobs"]) / (processor_seconds() - before)


def measure_replays(build: Path, jobs: int = 300_000) -> None:
    def show(name: str, trace: Path, machines: str) -> None:
        print(f"{name:72}{machines:>10}{replay_rate(build, trace, machines):12,.0f} jobs/s", flush=True)

    print(f"\nThe simulator; a generated trace has {jobs:,} jobs")
    if LPC_TRACE.exists():
        show("the LPC trace (E. Medernach, Parallel Workloads Archive)", LPC_TRACE, "1x140")
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "generated.swf"
        for load in LOADS:
            write_trace(trace, jobs, load)
            show(f"{load.name}, {load.users:,} users, {load.demand:.0%} of the pool asked for", trace,
                 f"{load.machines}x{CORES}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=300_000, help="in a generated trace (default: %(default)s)")
    args = parser.parse_args()
    measure_replays(args.build.resolve(), args.jobs)
