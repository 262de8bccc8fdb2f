"""A command on a pseudo-terminal, and the screen that a person would see."""

import errno
import fcntl
import os
import select
import struct
import subprocess
import termios

import pyte

from pool import wait_for


class Terminal:
    """Use it in a `with`. The terminal controls the command, so Ctrl-C and a resize reach it as signals.

    `env` is added to the pool's. Other options are Popen's, such as `stdout` for a stream that goes elsewhere."""

    def __init__(self, pool, *command, columns=100, rows=24, env=None, **options):
        self.master, slave = os.openpty()
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.resize(columns, rows)
        options = {"cwd": pool.work, "stdin": slave, "stdout": slave, "stderr": slave} | options
        self.process = subprocess.Popen([str(word) for word in command], start_new_session=True,
                                        env=pool.env | {"TERM": "xterm"} | (env or {}),
                                        preexec_fn=lambda: fcntl.ioctl(slave, termios.TIOCSCTTY, 0), **options)
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()
        print("\n".join(["--- terminal", *self.lines()]))
        os.close(self.master)

    def read(self):
        """Takes what has been written so far into `raw` and `screen`."""
        while select.select([self.master], [], [], 0)[0]:
            try:
                data = os.read(self.master, 1 << 16)
            except OSError as error:
                assert error.errno == errno.EIO  # nobody has the other end open
                return
            self.raw += data
            self.stream.feed(data)

    def lines(self):
        """The screen, without the blank lines at its foot."""
        self.read()
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().splitlines()

    def await_text(self, text):
        """Returns the first line of the screen that has the text."""
        return wait_for(lambda: next((line for line in self.lines() if text in line), None), f"{text!r} to show")

    def colours(self):
        self.read()
        return {cell.fg for line in self.screen.buffer.values() for cell in line.values()} - {"default"}

    def type(self, keys):
        os.write(self.master, keys.encode())

    def interrupt(self):
        self.type("\x03")

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def wait(self):
        """Returns the exit status, or minus the signal."""
        wait_for(lambda: self.read() or self.process.poll() is not None, "the command to end")
        self.read()
        assert b"Sanitizer" not in self.raw
        return self.process.returncode
