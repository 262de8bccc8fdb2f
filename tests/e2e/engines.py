"""Real workflow engines, run in a pool's work folder with its commands on their PATH.

An engine is looked for in $KUNTUR_ENGINES/<name>/bin, which is how conda environments lie, and then on PATH.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/workflows"

# A program that each engine installs. Its Python or Java is the one beside that.
LANDMARKS = {"cromwell": "cromwell", "dask": "dask", "law": "law", "parsl": "parsl-perf", "pycondor": "pycondor"}


def programs_of(name):
    """The folder of the engine's programs. Skips the test if there is none."""
    folders = [f"{root}/{name}/bin"] if (root := os.environ.get("KUNTUR_ENGINES")) else []
    found = shutil.which(LANDMARKS[name], path=os.pathsep.join([*folders, os.environ["PATH"]]))
    if not found:
        pytest.skip(f"{name} is neither in $KUNTUR_ENGINES/{name} nor on PATH")
    return Path(found).parent


class Engine:
    def __init__(self, pool, name):
        self.pool = pool
        self.output = pool.root / f"{name}.out"
        scratch = pool.root / "tmp"
        scratch.mkdir(exist_ok=True)
        self.env = pool.env | {"PATH": f"{programs_of(name)}:{pool.env['PATH']}", "TMPDIR": str(scratch)}

    @contextlib.contextmanager
    def start(self, *command, **env):
        """Yields the process. Whatever is left of it afterwards is killed, and what it said is printed."""
        with open(self.output, "a") as output:
            process = subprocess.Popen([str(word) for word in command], cwd=self.pool.work, env=self.env | env,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True)
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            print(self.output.read_text()[-6000:])

    def run(self, *command, **env):
        with self.start(*command, **env) as process:
            assert process.wait(600) == 0


class Cromwell(Engine):
    """Cromwell with examples/workflows/cromwell.conf, made to look at its jobs every second or two."""

    HASTE = {"system.job-rate-control.jobs": 50, "system.job-rate-control.per": "1s",
             "system.new-workflow-poll-rate": 1, "services.MetadataService.config.db-flush-rate": "1s",
             "backend.providers.Kuntur.config.exit-code-timeout-seconds": 2}

    def __init__(self, pool):
        super().__init__(pool, "cromwell")

    def command(self, wdl, name="flow"):
        """The command that runs a workflow, for start() or run(). A task says who it is for with `person`."""
        settings = self.HASTE | {"config.file": EXAMPLES / "cromwell.conf", "java.io.tmpdir": self.env["TMPDIR"],
                                 "user.home": self.pool.root}
        return ["cromwell", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData",
                *(f"-D{key}={value}" for key, value in settings.items()),
                "run", self.pool.write(f"{name}.wdl", wdl), "--metadata-output", f"{name}.json"]

    def metadata(self, name="flow"):
        """Of a workflow that has ended: its status, outputs and calls."""
        return json.loads((self.pool.work / f"{name}.json").read_text())
