"""A pool whose server listens on loopback, and the workers and users that reach it by token."""

import json
import socket

from pool import wait_for

ANN = "games"  # a root worker runs only the jobs of users who have an account, and every Debian machine has this one


def free_port(host="127.0.0.1"):
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.bind((host, 0))
        return probe.getsockname()[1]


def keys(token):
    return dict(zip(("fingerprint", "secret"), token.read_text().strip().split("/")[3:]))


class Site:
    def __init__(self, pool, host="127.0.0.1", config="", port=None, prefix=()):
        self.pool = pool
        self.port = port or free_port(host)
        self.config = f"SERVER_LISTEN = {f'[{host}]' if ':' in host else host}:{self.port}\n{config}"
        self.files = 0
        pool.server = pool.spawn("server", self.config, *prefix, "kuntur", "server")
        wait_for(lambda: pool.run("condor_q", check=False).returncode == 0, "the server to answer")

    def save(self, text):
        self.files += 1
        path = self.pool.root / f"{self.files}.token"
        path.write_bytes(text.encode())
        return path

    def token(self, *flags):
        return self.save(self.pool.run("kuntur", "token", "create", *(flags or ["--worker"])).stdout)

    def tokens(self, *flags):
        return json.loads(self.pool.run("kuntur", "token", "list", "-json", *flags).stdout)

    def revoke_last(self):
        self.pool.run("kuntur", "token", "revoke", self.tokens()[-1]["Id"])

    def env(self, token):
        """Of a user who has nothing of the pool but the token."""
        return self.pool.env | {"KUNTUR_HOME": str(self.pool.root / "absent"), "KUNTUR_TOKEN_FILE": str(token)}

    def launch(self, token, name="far", place=None, config="", prefix=()):
        """Starts a worker with a disk of its own, `place`, and a log of that name."""
        place = place or name
        (self.pool.root / place).mkdir(exist_ok=True)
        config = f"NUM_CPUS = 4\nMEMORY = 4096\nDISK = 1000000000\nFILESYSTEM_DOMAIN = elsewhere\n{config}"
        return self.pool.spawn(place, config, *prefix, "env", "-u", "KUNTUR_HOME", "HOME=/nonexistent",
                               f"TMPDIR={self.pool.root / place}", "kuntur", "worker", "--name", name, "--join", token)

    def join(self, token, name="far", place=None, **options):
        joins = self.log(place or name).count("joined the pool")
        worker = self.launch(token, name, place, **options)
        wait_for(lambda: self.log(place or name).count("joined the pool") > joins, f"{name} to join")
        return worker

    def log(self, name):
        path = self.pool.root / f"{name}.log"
        return path.read_text() if path.exists() else ""

    def last_words(self, worker, place="far"):
        """Of a worker that must give up."""
        assert worker.wait(60) == 1
        return self.log(place).splitlines()[-1]
