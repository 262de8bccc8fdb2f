"""Stands in for the clients of Docker and Podman. A container is a folder in $DOCKER_MOCK and a process that the test's
Engine starts, so that like a real one it does not descend from the job. Nothing is isolated."""

import argparse
import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path


class Engine:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(address(folder))
        self.listener.listen()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            try:
                client, _ = self.listener.accept()
            except OSError:
                return
            threading.Thread(target=self.run, args=(client,), daemon=True).start()

    def run(self, client):
        with client, contextlib.suppress(BrokenPipeError):  # a client may be killed before its container
            name, files, _, _ = socket.recv_fds(client, 1000, 3)
            container = self.folder / name.decode()
            spec = json.loads((container / "spec").read_text())
            process = subprocess.Popen(spec["command"], cwd=spec["workdir"], env=spec["env"], stdin=files[0],
                                       stdout=files[1], stderr=files[2], start_new_session=True)
            self.processes.append(process)
            (container / "pid").write_text(str(process.pid))
            code = process.wait()
            for file in files:
                os.close(file)
            client.send(b"%d" % (128 - code if code < 0 else code))

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        for process in self.processes:
            process.kill()


def address(folder):
    return f"\0mock-engine-{folder.stat().st_dev}-{folder.stat().st_ino}"


def create(folder, words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("init", "interactive"):
        parser.add_argument(f"--{flag}", action="store_true")
    for option in ("name", "user", "userns", "cap-drop", "security-opt", "label", "workdir", "cpu-shares", "memory",
                   "memory-swap", "network", "pull", "gpus", "entrypoint", "env-file"):
        parser.add_argument(f"--{option}")
    for option in ("mount", "env", "group-add", "device"):
        parser.add_argument(f"--{option}", action="append", default=[])
    spec = vars(parser.parse_args(words[:words.index("--")]))
    spec["image"], *command = words[words.index("--") + 1:]
    if spec["image"] == "missing":
        sys.exit("Error response from daemon: pull access denied for missing")
    entry = [spec["entrypoint"]] if spec["entrypoint"] else ["/bin/echo", "entry"] if spec["image"] == "greeter" else []
    variables = Path(spec["env_file"]).read_text().splitlines() + spec["env"]
    spec |= {"command": entry + command, "env": dict(variable.split("=", 1) for variable in variables)}
    (folder / spec["name"]).mkdir()
    for path in (folder / spec["name"] / "spec", folder / "last"):
        path.write_text(json.dumps(spec))


def start(container):
    with socket.socket(socket.AF_UNIX) as engine:
        engine.connect(address(container.parent))
        socket.send_fds(engine, [container.name.encode()], [0, 1, 2])
        code = int(engine.recv(10))
    (container / "code").write_text(str(code))
    sys.exit(code)


def send(container, number):
    try:
        os.killpg(int((container / "pid").read_text()), number)
    except (OSError, ValueError):
        return "Error response from daemon: the container is not running"


def main(command, *words):
    folder = Path(os.environ["DOCKER_MOCK"])
    container = folder / words[-1]
    if (folder / "down").exists():
        return "Cannot connect to the Docker daemon"
    if command in ("version", "info"):
        print("27.1.0" if command == "version" else "5.2.0 [memory pids]")
    elif command == "create":
        create(folder, words)
    elif command == "start":
        start(container)
    elif command == "container":
        starved = json.loads((container / "spec").read_text())["image"] == "glutton"
        print("exited", str(starved).lower(), (container / "code").read_text())
    elif command == "kill":
        name = words[0].removeprefix("--signal=")
        return send(container, signal.SIGKILL if name == "KILL" else int(name))
    elif command in ("pause", "unpause"):
        return send(container, signal.SIGSTOP if command == "pause" else signal.SIGCONT)
    elif command == "ps":
        label = words[-1].removeprefix("--filter=label=")
        print(*(spec.parent.name for spec in folder.glob("*/spec") if json.loads(spec.read_text())["label"] == label))
    else:
        assert (command, *words[:2]) == ("rm", "--force", "--volumes")
        for name in words[2:]:
            send(folder / name, signal.SIGKILL)
            shutil.rmtree(folder / name, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
