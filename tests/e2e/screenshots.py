"""Plays a few minutes in the life of a pool, and takes pictures of its dashboard.

usage: screenshots.py PICTURE [FOLDER]
PICTURE gets the top of the overview, for the README; FOLDER gets every page, light, dark and as on a phone.
"""

import base64
import random
import sys
import tempfile
import time
from pathlib import Path

from browser import DESK, PHONE, Browser
from mock_slurm import MockSlurm
from pool import Pool

CONFIG = """
WEB_LISTEN = 127.0.0.1:0
UID_DOMAIN = example.org
GROUP_NAMES = physics, biology, chemistry
GROUP_QUOTA_DYNAMIC_physics = 0.5
GROUP_QUOTA_DYNAMIC_biology = 0.3
GROUP_QUOTA_DYNAMIC_chemistry = 0.2
GROUP_ACCEPT_SURPLUS = true
PRIORITY_HALFLIFE = 600
GAUSSIAN_LIMIT = 6
DATABASE_LIMIT = 20
"""
LENGTH = 240  # seconds
# The second at which it is submitted, by whom, its name, its jobs, and further commands.
BATCHES = [
    (5, "physics.alice", "calibration", 40, ""),
    (20, "physics.alice", "detector-simulation", 1200, ""),
    (45, "biology.bob", "align-reads", 70, "request_cpus = 2\nconcurrency_limits = database"),
    (85, "chemistry.carol", "docking", 240, "request_cpus = 2\nconcurrency_limits = gaussian"),
    (125, "physics.dave", "lattice-sweep", 400, ""),
    (170, "biology.erin", "fold-proteins", 180, ""),
    (175, "biology.erin", "assemble-genome", 3, "request_memory = 900G"),
    (180, "chemistry.carol", "rescore", 12, "hold = true"),
]


def submit(pool, submitter, name, count, commands):
    group, user = submitter.split(".")
    lengths = random.Random(name)
    return pool.submit(f"executable = /bin/sleep\narguments = $(seconds)\nshould_transfer_files = no\n"
                       f"accounting_group = {group}\naccounting_group_user = {user}\nbatch_name = {name}\n"
                       f"request_memory = 2G\n{commands}\n"
                       f"queue seconds in ({' '.join(str(lengths.randint(8, 45)) for _ in range(count))})")


def submit_dag(pool):
    owner = "accounting_group = biology\naccounting_group_user = bob"
    pool.write("step.sub", f"executable = /bin/sleep\narguments = 10\n{owner}\nqueue\n")
    parts = [f"call{number}" for number in range(30)]
    pool.write("variants.dag", "".join(f"JOB {node} step.sub\n" for node in ["split", *parts, "merge"]) +
               f"PARENT split CHILD {' '.join(parts)}\nPARENT {' '.join(parts)} CHILD merge\n")
    appended = [word for line in owner.splitlines() for word in ("-append", line)]
    return int(pool.run("condor_submit_dag", "-terse", *appended, "variants.dag").stdout.split(".")[0])


def play(pool):
    """Returns the pages that are worth a picture, by name."""
    MockSlurm(pool)
    pool.start_server(CONFIG)
    for number in range(1, 5):
        pool.start_worker(f"node{number}", 16, "MEMORY = 65536")
    start = time.monotonic()
    clusters = {}
    for second, submitter, name, count, commands in BATCHES:
        time.sleep(max(0, start + second - time.monotonic()))
        clusters[name] = submit(pool, submitter, name, count, commands)
    dag = submit_dag(pool)
    time.sleep(max(0, start + LENGTH - time.monotonic()))
    return {"overview": "", "users": "users", "user": "users/physics.alice@example.org", "batches": "batches",
            "batch": f"batches/{clusters['docking']}", "dag": f"dags/{dag}", "jobs": "jobs",
            "job-waiting": f"jobs/{clusters['assemble-genome']}.0", "job-done": f"jobs/{clusters['calibration']}.0",
            "machines": "machines"}


def shoot(browser, path, width, bottom="footer"):
    """The page down to the lower edge of `bottom`."""
    browser.resize((width, DESK[1]))
    browser.await_frames()
    height = browser.value("Math.ceil(document.querySelector(arguments[0]).getBoundingClientRect().bottom)", bottom)
    browser.resize((width, height + 15))
    browser.await_frames()
    path.write_bytes(base64.b64decode(browser.devtools("Page.captureScreenshot")["data"]))


def shoot_all(browser, folder, pages):
    folder.mkdir(exist_ok=True)
    for name, page in pages.items():
        browser.go(page)
        for kind, theme, size in [("dark", "dark", DESK), ("phone", "light", PHONE), ("light", "light", DESK)]:
            browser.prefer(theme)
            shoot(browser, folder / f"{name}-{kind}.png", size[0])


def main(picture, folder=None):
    with tempfile.TemporaryDirectory() as root:
        pool = Pool(Path(root))
        browser = Browser(Path(root))
        try:
            pages = play(pool)
            browser.driver.get(pool.lines("kuntur", "web")[0])
            browser.await_page()
            shoot(browser, Path(picture), DESK[0], ".columns > :first-child")
            if folder:
                pool.run("kuntur", "glidein", "add", "short", "--cpus", 8, "--memory", "8G", "--time", "4h", "--max", 2)
                shoot_all(browser, Path(folder), pages)
        finally:
            browser.close()
            pool.close(show_logs=False)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
