"""Measures Kuntur's job rate and submit-to-start time beside `xargs -P`, and beside HTCondor if it is installed;
then what a full policy, TLS and dashboards cost, how fast DAGs and replays run, and what size costs.

    bench.py BUILD_FOLDER [--jobs N] [--size N] [--only PART...]

HTCondor is looked for in $HTCONDOR_PREFIX (the folder that holds usr/sbin/condor_master), else in /.
"""

import argparse
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from dags import measure_dags
from dashboards import measure_dashboards
from policy import GROUPS, LOOSE_POLICY, SUBMITTERS, policy_rate
from pools import SLOTS, SMALL, TRUE, Pool, find_htcondor, htcondor_pool, kuntur_pool, seconds
from remote import measure_remote
from replay import measure_replays
from scale import SIZE, measure_scale, read_size

DATE = str(shutil.which("date"))
LATENCY_SAMPLES = 9
POLICY_ROUNDS = 9


def job_rate(pool: Pool, count: int) -> float:
    """No-op jobs per second, from the start of condor_submit until condor_wait has seen the last one end."""
    description = f"executable = {TRUE}\nlog = rate.log\n{SMALL}queue {count}\n"
    return pool.rate_after(lambda: pool.run("condor_submit", stdin=description), count)


def median_delay(launch_date: Callable[[], str]) -> float:
    """Milliseconds from launching `date` to the time that it prints."""
    delays = []
    for sample in range(LATENCY_SAMPLES):
        time.sleep(0.1 + 0.13 * sample)  # uneven, so as not to fall in step with a scheduler's cycle
        before = time.time()
        delays.append(1000 * (float(launch_date()) - before))
    return statistics.median(delays)


def measure_pool(pool: Pool, count: int) -> tuple[float, float]:
    def launch_date() -> str:
        pool.run("condor_submit",
                 stdin=f"executable = {DATE}\narguments = +%s.%N\noutput = date\nlog = date.log\n{SMALL}queue\n")
        pool.run("condor_wait", "date.log")
        return (pool.folder / "date").read_text()

    delay = median_delay(launch_date)
    return job_rate(pool, count), delay


def measure_xargs(count: int) -> tuple[float, float]:
    def xargs(program: str, words: str) -> str:
        return subprocess.check_output(["xargs", "-P", str(SLOTS), "-n", "1", program], input=words, text=True)

    return count / seconds(lambda: xargs(TRUE, "x\n" * count)), median_delay(lambda: xargs(DATE, "+%s.%N"))


def compare_policies(build: Path, count: int) -> None:
    """The runs alternate, so that a drift in the machine's speed touches both sides alike."""
    rounds = [(policy_rate(build, {}, count), policy_rate(build, LOOSE_POLICY, count)) for _ in range(POLICY_ROUNDS)]
    bare, full = (statistics.median(rates[side] for rates in rounds) for side in (0, 1))
    print(f"\nThe same jobs from {SUBMITTERS} submitters in {GROUPS} groups; the median of {POLICY_ROUNDS} runs")
    print(f"{'no policy':40}{bare:10.1f} jobs/s")
    print(f"{'every limit set, and none binding':40}{full:10.1f} jobs/s{full / bare:8.2f}x")


def compare_peers(build: Path, count: int) -> None:
    with kuntur_pool(build) as pool:
        figures = {"Kuntur": measure_pool(pool, count)}
    figures["xargs -P"] = measure_xargs(count)
    if prefix := find_htcondor():
        with htcondor_pool(prefix) as pool:
            figures["HTCondor"] = measure_pool(pool, count)

    own_rate, own_delay = figures["Kuntur"]
    print(f"{count} no-op jobs on {SLOTS} slots; the median of {LATENCY_SAMPLES} single jobs on an idle pool")
    print(f"{'':10}{'jobs/s':>10}{'Kuntur is':>12}{'ms to start':>16}{'Kuntur is':>12}")
    for system, (rate, delay) in figures.items():
        print(f"{system:10}{rate:10.1f}{own_rate / rate:11.2f}x{delay:16.1f}{delay / own_delay:11.2f}x")
    if not prefix:
        print("HTCondor was not found; set HTCONDOR_PREFIX to measure beside it.")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        "peers": lambda build: compare_peers(build, args.jobs),
        "policy": lambda build: compare_policies(build, args.jobs),
        "remote": lambda build: measure_remote(build, args.jobs),
        "dashboards": lambda build: measure_dashboards(build, args.jobs, args.size),
        "dags": measure_dags,
        "replay": measure_replays,
        "scale": lambda build: measure_scale(build, args.size),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=2000, help="no-op jobs for each system (default: %(default)s)")
    parser.add_argument("--size", type=read_size, default=SIZE, help="jobs in a long queue (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART", help=", ".join(parts))
    args: argparse.Namespace = parser.parse_args()
    for part in args.only:
        parts[part](args.build.resolve())


if __name__ == "__main__":
    main()
