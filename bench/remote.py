"""What TLS costs: the job rate with a worker on it, and what a very large input does to memory and to other jobs."""

import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pools import MACHINE, SMALL, TRUE, Pool, seconds, write_config

ROUNDS = 3
LARGE_INPUT = 2 << 30
CARRIED = "should_transfer_files = yes\ntransfer_executable = false\nrequest_memory = 128\nrequest_disk = 1024\n"


def await_output(pool: Pool, *command: str) -> str:
    for _ in range(600):
        done = subprocess.run(command, env=pool.env, capture_output=True, text=True)
        if done.returncode == 0 and done.stdout:
            return done.stdout
        time.sleep(0.05)
    raise RuntimeError(f"{command[0]} gave no answer within half a minute")


@contextmanager
def daemon(pool: Pool, *words: str) -> Iterator[int]:
    with subprocess.Popen(["kuntur", *words], cwd=pool.folder, env=pool.env, stderr=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


@contextmanager
def listening_pool(build: Path, over_tls: bool) -> Iterator[tuple[Pool, dict[str, int]]]:
    """The pool, and the ids of its two processes."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        settings: dict[str, object] = {**MACHINE, "SERVER_LISTEN": f"127.0.0.1:{probe.getsockname()[1]}"}
    with tempfile.TemporaryDirectory() as name:
        pool = Pool(Path(name), {"PATH": f"{build}/bin:{build}/condor", "KUNTUR_HOME": f"{name}/home",
                                 "KUNTUR_CONFIG": write_config(Path(name), settings)})
        with daemon(pool, "server") as server:
            (pool.folder / "token").write_text(await_output(pool, "kuntur", "token", "create", "--worker"))
            with daemon(pool, "worker", *(["--join", "token"] if over_tls else [])) as worker:
                await_output(pool, "condor_status", "-af", "Name")
                yield pool, {"server": server, "worker": worker}


def link_rate(build: Path, over_tls: bool, commands: str, count: int) -> float:
    description = f"executable = {TRUE}\nlog = rate.log\n{commands}queue {count}\n"
    with listening_pool(build, over_tls) as (pool, _):
        return pool.rate_after(lambda: pool.run("condor_submit", stdin=description), count)


def compare_rates(build: Path, count: int) -> None:
    """The runs alternate, so that a drift in the machine's speed touches both sides alike."""
    print(f"\nJobs a second by the worker's link; the median of {ROUNDS} runs")
    print(f"{'':40}{'Unix':>10}{'TLS':>10}")
    for label, commands in (("in place", SMALL), ("with a transfer each way", CARRIED)):
        rounds = [[link_rate(build, over_tls, commands, count) for over_tls in (False, True)] for _ in range(ROUNDS)]
        unix, tls = (statistics.median(rates[side] for rates in rounds) for side in (0, 1))
        print(f"{label:40}{unix:10.1f}{tls:10.1f}{tls / unix:8.2f}x")


def peak_mib(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def small_job_ms(pool: Pool) -> float:
    """From condor_submit to the end of one no-op job with file transfer."""
    (pool.folder / "small.log").unlink(missing_ok=True)
    description = f"executable = {TRUE}\nlog = small.log\n{CARRIED}queue\n"
    return 1000 * seconds(lambda: (pool.run("condor_submit", stdin=description), pool.run("condor_wait", "small.log")))


def measure_large_input(build: Path) -> None:
    with listening_pool(build, True) as (pool, processes):
        idle = [small_job_ms(pool) for _ in range(9)]
        before = {name: peak_mib(pid) for name, pid in processes.items()}
        (pool.folder / "large").touch()
        os.truncate(pool.folder / "large", LARGE_INPUT)
        started = time.monotonic()
        pool.run("condor_submit",
                 stdin=f"executable = {TRUE}\nlog = large.log\ntransfer_input_files = large\n{CARRIED}queue\n")
        busy = []
        while not re.search("Job (executing|was held)", (pool.folder / "large.log").read_text()):
            busy.append(small_job_ms(pool))
        took = time.monotonic() - started
        pool.run("condor_wait", "-wait", "60", "large.log")
        print(f"\nAn input of {LARGE_INPUT >> 30} GiB over TLS, in {took:.1f} s")
        print(f"{'':40}{'before':>10}{'during':>10}")
        for name, pid in processes.items():
            print(f"{f'peak MiB of the {name}':40}{before[name]:10.1f}{peak_mib(pid):10.1f}")
        print(f"{'ms for another job, the median':40}{statistics.median(idle):10.1f}{statistics.median(busy):10.1f}")
        print(f"{'ms for another job, the most':40}{max(idle):10.1f}{max(busy):10.1f}")


def measure_remote(build: Path, count: int) -> None:
    compare_rates(build, count)
    measure_large_input(build)


if __name__ == "__main__":
    measure_remote(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 2000)
