"""ThreadSanitizer sees a race through the wrappers of visible_locks.c. `make test-threads` runs this."""

import os
import subprocess
from pathlib import Path


def run(*words):
    program = Path(os.environ["KUNTUR_BUILD"]) / "tests/planted_race"
    return subprocess.run([program, *words], env={"G_SLICE": "always-malloc"}, capture_output=True, text=True)


def test_a_counter_under_a_lock_passes():
    done = run()
    assert (done.returncode, done.stderr) == (0, "")


def test_a_counter_without_one_is_reported():
    report = run("careless").stderr
    assert "data race" in report and "global 'counter'" in report
