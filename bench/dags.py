"""A chain of no-op nodes beside HTCondor's DAGMan, and what a large DAG costs.

    dags.py BUILD_FOLDER [--nodes N]
"""

import argparse
import re
import statistics
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pools import SMALL, TRUE, Pool, find_htcondor, htcondor_pool, kuntur_pool, seconds

CHAIN = 20
CHAIN_ROUNDS = 5
LARGE = 100_000
WIDTH = 500

# By default HTCondor's DAGMan looks at its log every 5 s, which would flatter Kuntur, and refuses a temporary folder.
TUNED = {"_CONDOR_DAGMAN_USER_LOG_SCAN_INTERVAL": "1", "_CONDOR_DAGMAN_USE_STRICT": "0"}


def write_layers(pool: Pool, count: int, width: int) -> None:
    """Each node has a variable of its own, and as parents two neighbours in the layer above."""
    lines = [f'JOB n{node} node.sub\nVARS n{node} part="{node}"\n' for node in range(count)]
    for node in range(width, count):
        parents = {node - width, node - width - node % width + (node + 1) % width}
        lines.append(f"PARENT {' '.join(f'n{parent}' for parent in parents)} CHILD n{node}\n")
    (pool.folder / "flow.dag").write_text("".join(lines))
    (pool.folder / "node.sub").write_text(f"executable = {TRUE}\narguments = $(part)\n{SMALL}queue\n")


def check_success(pool: Pool, count: int) -> None:
    if (pool.folder / "flow.dag.nodes.log").read_text().count("(return value 0)") != count:
        raise RuntimeError("not every node ran once")


def chain_seconds(pool: Pool) -> float:
    """From the start of condor_submit_dag until condor_wait has seen the DAG's own job end."""
    pool.env |= TUNED
    write_layers(pool, CHAIN, 1)
    taken = seconds(lambda: (pool.run("condor_submit_dag", "-force", "flow.dag"),
                             pool.run("condor_wait", "-wait", "600", "flow.dag.dagman.log")))
    check_success(pool, CHAIN)
    return taken


def compare_chains(build: Path) -> None:
    with kuntur_pool(build) as pool:
        own = statistics.median(chain_seconds(pool) for _ in range(CHAIN_ROUNDS))
    print(f"\nA chain of {CHAIN} no-op nodes; for Kuntur the median of {CHAIN_ROUNDS} runs")
    print(f"{'Kuntur':10}{own:10.3f} s")
    if prefix := find_htcondor():
        with htcondor_pool(prefix) as pool:
            other = chain_seconds(pool)
        print(f"{'HTCondor':10}{other:10.3f} s{other / own:10.0f}x")


@dataclass
class Cost:
    load: float  # seconds from the start of condor_submit_dag until the first node is queued
    whole: float
    megabytes: float  # the most that condor_dagman had resident


def peak_megabytes(pid: str) -> float:
    """0 once the process has ended."""
    with suppress(FileNotFoundError, ProcessLookupError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(peak[1]) * 1024 / 1e6
    return 0


def large_cost(build: Path, count: int) -> Cost:
    with kuntur_pool(build) as pool:
        write_layers(pool, count, WIDTH)
        log = pool.folder / "flow.dag.nodes.log"
        started = time.monotonic()
        pool.run("condor_submit_dag", "flow.dag")
        while not (log.exists() and log.stat().st_size):
            if time.monotonic() > started + 60:
                raise RuntimeError("no node was queued within a minute")
            time.sleep(0.002)
        cost = Cost(time.monotonic() - started, 0, 0)
        pid = re.findall(r"PID = (\d+)", (pool.folder / "flow.dag.dagman.out").read_text())[0]
        while megabytes := peak_megabytes(pid):
            cost.megabytes = megabytes
            time.sleep(0.05)
        cost.whole = time.monotonic() - started
        check_success(pool, count)
        return cost


def compare_sizes(build: Path, count: int) -> None:
    small, large = (large_cost(build, size) for size in (count // 10, count))
    print(f"\nDAGs of no-op nodes in layers of {WIDTH}, each with two parents")
    print(f"{'nodes':>10}{'s to load':>12}{'s in all':>12}{'load is':>10}{'MB':>8}")
    for size, cost in ((count // 10, small), (count, large)):
        print(f"{size:10}{cost.load:12.2f}{cost.whole:12.1f}{cost.load / (cost.whole - cost.load):10.1%}"
              f"{cost.megabytes:8.1f}")
    print(f"{'ratio':>10}{large.load / small.load:11.1f}x{large.whole / small.whole:11.1f}x")


def measure_dags(build: Path, count: int = LARGE) -> None:
    compare_chains(build)
    compare_sizes(build, count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--nodes", type=int, default=LARGE, help="of the larger DAG (default: %(default)s)")
    args = parser.parse_args()
    measure_dags(args.build.resolve(), args.nodes)
