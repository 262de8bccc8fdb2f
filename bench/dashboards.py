"""What the dashboard costs: the job rate while ten are open, and the server's time for a request in a long queue.

    dashboards.py BUILD_FOLDER [--jobs N] [--size JOBS] [--rounds N]
"""

import argparse
import itertools
import json
import math
import re
import statistics
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

from pools import MACHINE, Pool, kuntur_pool, write_config
from scale import SIZE, fill_queue, job_rate, read_size, submit

WEB = {"WEB_LISTEN": "127.0.0.1:0"}
QUIET = {"SCARCE_LIMIT": 0, "PERIODIC_EXPR_INTERVAL": 86400}  # a sweep's time would count as a request's
ROUNDS = 9
SAMPLES = 20

# As in src/web/page: a tab asks for its page's routes, and does so again this many seconds after the last answer.
REFRESH = 2
PAGED = "limit=25"


class Tab:
    def __init__(self, pool: Pool) -> None:
        address = urlsplit(pool.run("kuntur", "web").strip())
        self.connection = HTTPConnection(address.netloc)
        self.headers = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}

    def get(self, route: str) -> bytes:
        self.connection.request("GET", route if route.startswith("/") else f"/api/v1/{route}", headers=self.headers)
        response = self.connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{route}: {response.read().decode()}")
        return response.read()

    def close(self) -> None:
        self.connection.close()

    def watch(self, routes: Sequence[str], delay: float, closed: threading.Event) -> None:
        with closing(self):
            while not closed.wait(delay):
                for route in routes:
                    self.get(route)
                delay = REFRESH


def pages_about(pool: Pool, cluster: int) -> list[list[str]]:
    """The routes of ten open pages: three overviews, and one each of the others but a DAG's."""
    with closing(Tab(pool)) as tab:
        user = quote(json.loads(tab.get(f"batches/{cluster}"))["user"])
    return [*[["pool", "timeline"]] * 3,
            [f"users?{PAGED}"],
            [f"users/{user}", f"timeline?user={user}", f"batches?user={user}&{PAGED}", f"jobs?user={user}&{PAGED}"],
            [f"batches?{PAGED}"],
            [f"batches/{cluster}", f"jobs?batch={cluster}&{PAGED}"],
            [f"jobs?{PAGED}"],
            [f"jobs/{cluster}.0"],
            ["pool", f"machines?{PAGED}"]]


@contextmanager
def open_dashboards(pool: Pool, pages: Sequence[Sequence[str]]) -> Iterator[None]:
    """Their refreshes are spread evenly, so that a short run has its fair part of them."""
    tabs = [Tab(pool) for _ in pages]
    closed = threading.Event()
    with ThreadPoolExecutor(len(pages)) as threads:
        watchers = [threads.submit(tab.watch, routes, REFRESH * place / len(pages), closed)
                    for place, (tab, routes) in enumerate(zip(tabs, pages))]
        try:
            yield
        finally:
            closed.set()
        for watcher in watchers:
            watcher.result()


def rate_with(build: Path, count: int, listens: bool, is_watched: bool) -> float:
    """The pages are about a held job whose user and batch are those of the jobs that run."""
    with kuntur_pool(build, WEB if listens else {}) as pool:
        submit(pool, "hold = true\nbatch_name = rate")
        with open_dashboards(pool, pages_about(pool, 1)) if is_watched else nullcontext():
            return pool.rate_after(lambda: submit(pool, "log = rate.log\nbatch_name = rate", count), count)


def print_rates(title: str, labels: Sequence[str], rounds: Sequence[Sequence[float]]) -> None:
    medians = [statistics.median(rates) for rates in zip(*rounds)]
    print(f"\n{title}; the median of {len(rounds)} runs")
    for label, rate in zip(labels, medians):
        print(f"{label:40}{rate:10.1f} jobs/s{rate / medians[0]:8.2f}x", flush=True)


def compare_rates(build: Path, count: int, rounds: int) -> None:
    """The runs alternate, so that a drift in the machine's speed touches all sides alike."""
    sides = {"without WEB_LISTEN": (False, False), "with it, and no dashboard open": (True, False),
             "ten dashboards open": (True, True)}
    print_rates(f"{count} no-op jobs", list(sides),
                [[rate_with(build, count, *side) for side in sides.values()] for _ in range(rounds)])


def server_ms(pool: Pool) -> float:
    """For how long the server's main thread has run."""
    lock = (pool.folder / "home/server.lock").stat().st_ino
    pid = re.findall(rf"(\d+) \w+:\w+:{lock} ", Path("/proc/locks").read_text())[0]
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e6


def await_quiet(pool: Pool) -> None:
    """A reconfig is followed by a sweep of the queue."""
    before = -math.inf
    while (now := server_ms(pool)) - before > 5:
        before = now
        time.sleep(0.5)


def request_ms(pool: Pool, route: str) -> tuple[float, float]:
    """The median and the most. A parameter that differs each time keeps the answer from being used again, but only
    some of the requests have to make the pool's summary."""
    def sample(tab: Tab, number: int) -> float:
        before = server_ms(pool)
        tab.get(f"{route}{'&' if '?' in route else '?'}token={number}")
        time.sleep(0.01)  # the kernel adds up a thread's time when it sleeps
        return server_ms(pool) - before

    with closing(Tab(pool)) as tab:
        costs = [sample(tab, number) for number in range(SAMPLES)]
    return statistics.median(costs), max(costs)


def measure_long_queue(build: Path, count: int, size: int, rounds: int) -> None:
    def watched_rate() -> float:
        with open_dashboards(pool, pages):
            return job_rate(pool, count)

    with kuntur_pool(build, QUIET) as pool:
        fill_queue(pool, size)
        write_config(pool.folder, {**MACHINE, **QUIET, **WEB})
        before = server_ms(pool)
        pool.run("kuntur", "reconfig")
        print(f"\nMilliseconds of the server's CPU with {size:,} jobs of {size // 1000:,} submitters queued")
        print(f"{'':52}{'median':>10}{'most':>10}")
        print(f"{'the reconfig that opens the port':52}{server_ms(pool) - before:10.2f}")
        await_quiet(pool)
        pages = pages_about(pool, size // 2000)
        for route in dict.fromkeys([*itertools.chain(*pages), "jobs?state=held&limit=500", "/metrics"]):
            print(f"{route:52}" + "".join(f"{cost:10.2f}" for cost in request_ms(pool, route)), flush=True)
        print_rates(f"{count} no-op jobs beside that queue", ["no dashboard open", "ten dashboards open"],
                    [[job_rate(pool, count), watched_rate()] for _ in range(rounds)])


def measure_dashboards(build: Path, count: int, size: int, rounds: int = ROUNDS) -> None:
    compare_rates(build, count, rounds)
    measure_long_queue(build, count, size, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=2000, help="no-op jobs for each run (default: %(default)s)")
    parser.add_argument("--size", type=read_size, default=SIZE, help="jobs in the long queue (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="runs for each rate (default: %(default)s)")
    args = parser.parse_args()
    measure_dashboards(args.build.resolve(), args.jobs, args.size, args.rounds)


if __name__ == "__main__":
    main()
