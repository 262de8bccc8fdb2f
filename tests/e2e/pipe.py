"""A command whose output a test reads through a pipe while it runs."""

import os
import subprocess

from pool import wait_for


class Pipe:
    """Use it in a `with`. Standard error goes to a file."""

    def __init__(self, pool, *command, env=None):
        self.error_file = pool.root / "pipe.err"
        with self.error_file.open("w") as errors:
            self.process = subprocess.Popen([str(word) for word in command], cwd=pool.work, env=env or pool.env,
                                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
        os.set_blocking(self.process.stdout.fileno(), False)
        self.raw = b""

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()
        print("\n".join(["--- pipe", *self.lines(), *self.errors()]))
        self.process.stdout.close()
        assert "Sanitizer" not in self.error_file.read_text()

    def lines(self):
        self.raw += self.process.stdout.read() or b""
        return self.raw.decode().splitlines()

    def errors(self):
        return self.error_file.read_text().splitlines()

    def await_text(self, text):
        wait_for(lambda: any(text in line for line in self.lines() + self.errors()), f"{text!r} to be printed")

    def wait(self):
        wait_for(lambda: (self.lines(), self.process.poll())[1] is not None, "the command to end")
        return self.process.returncode
