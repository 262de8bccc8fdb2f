"""What size costs: a long queue, a restart, a long history and many workers, each beside a small one in the same run.

    scale.py BUILD_FOLDER [--size JOBS] [--only PART...]
"""

import argparse
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pools import SMALL, TRUE, Pool, kuntur_pool, seconds, write_config
from remote import await_output, daemon, peak_mib

SIZE = 1_000_000
ROUNDS = 5
SAMPLES = 15
RATE_JOBS = 1000
MEMORY_REQUESTS = 10_000
WORKER_CORES = 64

# The periodic rules are swept without a pause, so that no figure can fall between two rounds.
POLICY = {"SCARCE_LIMIT": 0, "PERIODIC_EXPR_INTERVAL": 0.01}
OBSTACLES = ["concurrency_limits = scarce", 'requirements = OpSys == "PLAN9"', "concurrency_limits = scarce",
             "request_cpus = 1000", "hold = true"]


def submit(pool: Pool, commands: str, count: int = 1) -> None:
    pool.run("condor_submit", stdin=f"executable = {TRUE}\n{SMALL}{commands}\nqueue {count}\n")


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n{'':52}" + "".join(f"{column:>12}" for column in (*columns, "ratio")))


def compare(label: str, small: Callable[[], float], large: Callable[[], float], rounds: int) -> None:
    """The medians of runs that alternate, so that a drift in the machine's speed touches both sides alike."""
    pairs = [(small(), large()) for _ in range(rounds)]
    before, after = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
    print(f"{label:52}{before:12.2f}{after:12.2f}{after / before:11.2f}x", flush=True)


def compare_pools(label: str, measure: Callable[[Pool], float], small: Pool, large: Pool, rounds: int) -> None:
    compare(label, lambda: measure(small), lambda: measure(large), rounds)


def command_ms(pool: Pool, *words: str) -> float:
    return 1000 * seconds(lambda: pool.run(*words))


def job_rate(pool: Pool, count: int) -> float:
    (pool.folder / "rate.log").unlink(missing_ok=True)
    return pool.rate_after(lambda: submit(pool, "log = rate.log", count), count)


def start_ms(pool: Pool) -> float:
    (pool.folder / "date.log").unlink(missing_ok=True)
    before = time.time()
    submit(pool, "executable = /bin/date\narguments = +%s.%N\noutput = date\nlog = date.log")
    pool.run("condor_wait", "date.log")
    return 1000 * (float((pool.folder / "date").read_text()) - before)


# A long queue

def fill_queue(pool: Pool, size: int, varied: bool = False) -> None:
    """Clusters of 1,000 jobs that cannot start, each from a submitter of its own."""
    def submit_for(user: int) -> None:
        memory = f"mib = 1 + ({user * 1000} + $(Process)) % {MEMORY_REQUESTS}\nrequest_memory = $INT(mib)"
        submit(pool, f"accounting_group_user = user{user}\n{OBSTACLES[user % len(OBSTACLES)]}\n"
               f"{memory if varied else ''}", 1000)

    with ThreadPoolExecutor(4) as submitters:
        list(submitters.map(submit_for, range(size // 1000)))


def compare_starts(title: str, empty: Pool, full: Pool) -> None:
    heading(title, "empty", "full")
    compare_pools("ms for each no-op job", lambda pool: 1000 / job_rate(pool, RATE_JOBS), empty, full, ROUNDS)
    compare_pools("ms from submit to start", start_ms, empty, full, SAMPLES)


def start_ms_while_listing(pool: Pool, listed: Pool) -> float:
    command = ["condor_q", "-all", "-af:j", "JobStatus"]
    with subprocess.Popen(command, env=listed.env, stdout=subprocess.PIPE) as listing:
        assert listing.stdout
        listing.stdout.read(1)
        with subprocess.Popen(["cat"], stdin=listing.stdout, stdout=subprocess.DEVNULL):
            delay = start_ms(pool)
            listing.terminate()
    return delay


def restart_seconds(pool: Pool) -> float:
    pool.run("kuntur", "stop")
    return seconds(lambda: (pool.run("kuntur", "start"), pool.run("condor_q", "-limit", "1", "-af", "ProcId")))


def measure_queue(build: Path, size: int) -> None:
    with kuntur_pool(build, POLICY) as small, kuntur_pool(build, POLICY) as large:
        fill_queue(large, size)
        compare_starts(f"{size:,} jobs of {size // 1000:,} submitters that are blocked, unmatchable or held", small,
                       large)
        heading("The same queue while it is listed", "at rest", "listed")
        compare("ms from submit to start", lambda: start_ms(large), lambda: start_ms_while_listing(large, large),
                SAMPLES)
        # The listing takes the host's cores from both pools alike, so this is what it costs in the server's loop.
        heading("Another pool on this host, and the listed one, during that listing", "another", "listed")
        compare_pools("ms from submit to start", lambda pool: start_ms_while_listing(pool, large), small, large,
                      SAMPLES)

        fill_queue(small, size // 10)
        heading("The same queue beside a tenth of it", f"{size // 10:,}", f"{size:,}")
        compare_pools("seconds to restart", restart_seconds, small, large, 3)
        for constraint in ("ClusterId == 1 && ProcId == 7", 'Owner == "nobody"'):
            compare_pools(f"ms for q {constraint}",
                          lambda pool: command_ms(pool, "condor_q", "-all", "-constraint", constraint, "-af", "ProcId"),
                          small, large, ROUNDS)


def measure_requests(build: Path, size: int) -> None:
    with kuntur_pool(build, POLICY) as empty, kuntur_pool(build, POLICY) as full:
        fill_queue(full, size, varied=True)
        compare_starts(f"{size:,} such jobs with {min(size, MEMORY_REQUESTS):,} different memory requests", empty, full)


# A long history

def fill_history(pool: Pool, size: int) -> None:
    """Cluster 1 is the oldest, and holds the only jobs of `early` and of DAG 1."""
    submit(pool, "hold = true\naccounting_group_user = early\n+DAGManJobId = 1", 20)
    pool.run("condor_rm", "-all")
    for user in range(100):
        submit(pool, f"hold = true\naccounting_group_user = user{user}", size // 100)
        pool.run("condor_rm", "-all")


def measure_history(build: Path, size: int) -> None:
    lookups: dict[str, Callable[[Pool], Sequence[str]]] = {
        "a job": lambda _: ["1.7"],
        "a cluster": lambda _: ["1"],
        "the owner's latest 10": lambda pool: [pool.folder.owner(), "-limit", "10"],
        "an owner without jobs": lambda _: ["nobody"]}
    constraints = ["ClusterId == 1", "ClusterId == 1 && ProcId == 7", "DAGManJobId == 1", 'Owner == "nobody"',
                   'AcctGroupUser == "early"']
    with kuntur_pool(build) as small, kuntur_pool(build) as large:
        fill_history(small, size // 100)
        fill_history(large, size)
        heading("Milliseconds to look in the history for", f"{size // 100:,}", f"{size:,}")

        def look(label: str, words: Callable[[Pool], Sequence[str]]) -> None:
            compare_pools(label, lambda pool: command_ms(pool, "condor_history", *words(pool)), small, large, SAMPLES)

        for label, words in lookups.items():
            look(label, words)
        look("an accounting user's latest 10", lambda _: ["-constraint", 'AcctGroupUser == "user3"', "-limit", "10"])
        for constraint in constraints:
            look(constraint, lambda _: ["-constraint", constraint])


# Many workers

@contextmanager
def crowded_pool(build: Path, workers: int, over_tls: bool) -> Iterator[tuple[Pool, int]]:
    """A server that the load generator has joined, and the id of its process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        settings: dict[str, object] = {"NUM_CPUS": WORKER_CORES, "MEMORY": WORKER_CORES * 1024, "DISK": 1 << 30,
                                       "SERVER_LISTEN": f"127.0.0.1:{probe.getsockname()[1]}"}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        pool = Pool(folder, {"PATH": f"{build}/bin:{build}/condor", "KUNTUR_HOME": f"{folder}/home",
                             "KUNTUR_CONFIG": write_config(folder, settings)})
        server = stack.enter_context(daemon(pool, "server"))
        (folder / "token").write_text(await_output(pool, "kuntur", "token", "create", "--worker"))
        env = {**pool.env, **({"KUNTUR_TOKEN_FILE": f"{folder}/token"} if over_tls else {})}
        crowd = stack.enter_context(
            subprocess.Popen([build / "tests/crowd", str(workers)], cwd=folder, env=env, stdout=subprocess.PIPE))
        stack.callback(crowd.terminate)
        if not crowd.stdout or not crowd.stdout.readline():
            raise RuntimeError("the workers could not join")
        yield pool, server
        if crowd.poll() is not None:
            raise RuntimeError("the server did not keep its workers")


def hold_running(pool: Pool, count: int) -> int:
    """Starts jobs that never end, and returns how many the server says are running."""
    submit(pool, "+Endless = true", count)
    await_idle = ["condor_q", "-constraint", "JobStatus != 2", "-limit", "1", "-af", "ProcId"]
    deadline = time.monotonic() + 120
    while pool.run(*await_idle) and time.monotonic() < deadline:
        time.sleep(0.2)
    return pool.run("condor_q", "-af", "JobStatus").split().count("2")


def measure_workers(build: Path, size: int) -> None:
    workers, jobs = max(1, size // 1000), max(RATE_JOBS, size // 20)
    print(f"\n{workers:,} workers of {WORKER_CORES} cores, played by bench/crowd.c; {jobs:,} jobs that end at once")
    print(f"{'':10}{'starts/s':>12}{'to 500':>10}{'running':>12}{'to 10,000':>12}{'starts/s then':>16}{'MiB':>8}")
    for link in ("Unix", "TLS"):
        with crowded_pool(build, workers, link == "TLS") as (pool, server):
            rate = job_rate(pool, jobs)
            running = hold_running(pool, workers * (WORKER_CORES - 4))
            loaded_rate = job_rate(pool, jobs)
            print(f"{link:10}{rate:12,.0f}{rate / 500:9.1f}x{running:12,}{running / 10_000:11.1f}x"
                  f"{loaded_rate:16,.0f}{peak_mib(server):8.0f}", flush=True)


PARTS = {"queue": measure_queue, "requests": measure_requests, "history": measure_history, "workers": measure_workers}


def measure_scale(build: Path, size: int = SIZE, parts: Sequence[str] = tuple(PARTS)) -> None:
    for part in parts:
        PARTS[part](build, size)


def read_size(text: str) -> int:
    if not text.isdecimal() or int(text) < 10_000:
        raise argparse.ArgumentTypeError("give a number of jobs, at least 10000")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--size", type=read_size, default=SIZE, help="jobs (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=", ".join(PARTS))
    args = parser.parse_args()
    measure_scale(args.build.resolve(), args.size, args.only)


if __name__ == "__main__":
    main()
