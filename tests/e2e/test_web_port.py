"""Turning the web port on and off, who may use it, and what callers cannot take from the server."""

import contextlib
import re
import socket
from pathlib import Path

import pytest

from api import LISTEN, Api
from pool import wait_for
from remote import free_port
from system_pool import SystemPool, needs_root

PAGES = Path(__file__).parents[2] / "src/web/page"
POOL = "/api/v1/pool"


@pytest.fixture
def api(shell):
    shell.start_server(LISTEN)
    return Api(shell)


def reconfigure(pool, config):
    pool.config("server", config)
    return pool.run("kuntur", "reconfig").stderr


def sockets_of(process):
    links = []
    for path in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(str(path.readlink()))
    return set(re.findall(r"socket:\[(\d+)\]", " ".join(links)))


def ports_of(process):
    """Those on which it listens."""
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    own = sockets_of(process)
    return [int(row[1].split(":")[1], 16) for row in rows if row[3] == "0A" and row[9] in own]


def read_to_end(connection):
    received = b""
    with connection, contextlib.suppress(ConnectionResetError):
        while part := connection.recv(1 << 16):
            received += part
    return received


def test_reconfig_turns_it_on_moves_it_and_turns_it_off(shell):
    shell.start_server()
    shell.submit_script("true", queue="queue 3")
    assert "WEB_LISTEN = localhost:8642" in shell.refusal("kuntur", "web")
    assert ports_of(shell.server) == [] and not (shell.home / "web.token").exists()

    reconfigure(shell, LISTEN)
    first = Api(shell)
    assert first.get("pool")["jobs"]["waiting"] == 3
    reconfigure(shell, LISTEN)
    assert ports_of(shell.server) == [first.place[1]]

    port = free_port()
    with first.connect():
        reconfigure(shell, f"WEB_LISTEN = 127.0.0.1:{port}")
    moved = Api(shell)
    assert ports_of(shell.server) == [port] and moved.token == first.token and moved.get("jobs")["total"] == 3

    reconfigure(shell, "")
    shell.run("condor_rm", "1.0")
    assert ports_of(shell.server) == [] and "is off" in shell.refusal("kuntur", "web")
    reconfigure(shell, LISTEN)
    Api(shell).shows("pool", {"jobs": {"total": 2}})


def test_an_address_that_is_wrong_or_taken(api, shell):
    shell.config("server", "WEB_LISTEN = 127.0.0.1")
    assert "server.config:1: WEB_LISTEN" in shell.refusal("kuntur", "reconfig")
    assert api.fetch(POOL).status == 200
    with socket.create_server(("127.0.0.1", 0)) as rival:
        taken = f"WEB_LISTEN = 127.0.0.1:{rival.getsockname()[1]}"
        assert "the dashboard is off: change WEB_LISTEN; cannot listen" in reconfigure(shell, taken)
        assert "could not be started" in shell.refusal("kuntur", "web")
        shell.crash_server()
        assert shell.spawn("server", taken, "kuntur", "server").wait(60) == 1
    assert "Address already in use" in (shell.root / "server.log").read_text().splitlines()[-1]


def test_data_needs_the_token(api, shell):
    assert shell.lines("kuntur", "web", "--token") == [api.token] and len(api.token) == 64
    assert (shell.home / "web.token").stat().st_mode & 0o777 == 0o600
    for target in POOL, "/metrics":
        assert api.fetch(target).status == api.fetch(f"{target}?token={api.token}", headers={}).status == 200
        for token in "", api.token[:-1], api.token[:-1] + "x", api.token + "0":
            assert api.fetch(f"{target}?token={token}", headers={}).status == 401
            assert api.fetch(target, headers={"Authorization": f"Bearer {token}"}).status == 401
    refusal = api.fetch("/%61pi/v1/pool", headers={})
    assert refusal.status == 401 and "kuntur web" in refusal.body and "Bearer" in refusal.headers["WWW-Authenticate"]
    assert api.token not in (shell.root / "server.log").read_text()


def test_the_token_lasts_until_it_is_renewed(api, shell):
    shell.crash_server()
    shell.start_server(LISTEN)
    restarted = Api(shell)
    assert restarted.token == api.token and restarted.fetch(POOL).status == 200
    shell.run("kuntur", "web", "--renew")
    assert restarted.fetch(POOL).status == 401 and Api(shell).fetch(POOL).status == 200


def test_a_spoilt_token_file_opens_nothing(api, shell):
    reconfigure(shell, "")
    (shell.home / "web.token").write_text("\n")
    assert "web.token holds no web token" in reconfigure(shell, LISTEN) and ports_of(shell.server) == []


def test_a_public_pool(api, shell):
    reconfigure(shell, LISTEN + "WEB_PUBLIC = true")
    assert shell.lines("kuntur", "web") == [f"http://127.0.0.1:{api.place[1]}/"]
    assert "needs no token" in shell.refusal("kuntur", "web", "--token")
    assert api.fetch(POOL, headers={}).status == 200
    reconfigure(shell, LISTEN)
    assert api.fetch(POOL, headers={}).status == 401


@needs_root
def test_in_a_system_pool_each_user_gets_the_address_and_an_administrator_renews_it():
    with contextlib.closing(SystemPool()) as system:
        system.start_server(LISTEN)
        api = Api(system.ann)
        system.bob.submit_script("true")
        assert api.get("jobs/1.0")["owner"] == system.bob.name
        assert "administrator" in system.ann.refusal("kuntur", "web", "--renew")
        assert api.fetch(POOL).status == 200
        system.admin.run("kuntur", "web", "--renew")
        assert api.fetch(POOL).status == 401


def test_the_files_are_built_in_and_come_with_a_policy(api):
    types = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    for target, path in [("/", PAGES / "index.html"), *((f"/{path.name}", path) for path in PAGES.iterdir())]:
        response = api.fetch(target, headers={})
        assert (response.body, response.headers.get_content_type()) == (path.read_text(), types[path.suffix])
    assert "Chart.js" in api.fetch("/chart.js").body
    assert api.fetch("/../web.token").status == api.fetch("/web.token").status == 404
    for target in "/", POOL, "/metrics", "/nothing":
        headers = api.fetch(target).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
        assert headers["X-Content-Type-Options"] == "nosniff" and "Set-Cookie" not in headers


def test_it_is_read_only(api):
    for method in "POST", "PUT", "DELETE", "PATCH":
        response = api.fetch("/api/v1/jobs/1.0", method)
        assert (response.status, response.headers["Allow"]) == (405, "GET, HEAD")
    assert int(api.fetch("/", "HEAD").headers["Content-Length"]) == (PAGES / "index.html").stat().st_size


@pytest.mark.parametrize("sent, status", [
    (b"GET /" + b"a" * 40000 + b" HTTP/1.1\r\n\r\n", b"400"),
    (b"GET / HTTP/1.1\r\n" + b"Cookie: crumbs\r\n" * 3000 + b"\r\n", b"400"),
    (b"POST / HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n", b"413"),
    (b"\x16\x03\x01\x02\x00\x01\r\n\r\n", b"400"),
    (b"GET /api/v1/pool%00 HTTP/1.0\r\n\r\n", b"400"),
    (b"CONNECT pool:1 HTTP/1.0\r\nConnection: close\r\n\r\n", b"405"),
], ids=["long path", "long head", "long body", "TLS", "zero byte", "no path"])
def test_what_is_too_long_or_no_request_is_refused(api, sent, status):
    with api.connect() as connection:
        connection.sendall(sent)
        assert connection.recv(12).split()[1] == status
    assert api.fetch(POOL).status == 200


def test_requests_sent_in_one_go_are_all_answered(api):
    connection = api.connect()
    connection.sendall(api.request(POOL) * 300 + b"GET / HTTP/1.0\r\n\r\n")
    assert read_to_end(connection).count(b" 200 OK\r\n") == 301


def test_silent_callers_make_way(api, shell):
    before = len(sockets_of(shell.server))
    silent = [api.connect() for _ in range(400)]
    assert api.fetch(POOL).status == 200 and read_to_end(silent[0]) == b""
    wait_for(lambda: len(sockets_of(shell.server)) <= before + 256, "the dismissed to be closed")
    for connection in silent:
        connection.close()


def test_a_low_soft_limit_on_open_files_costs_no_connection(shell):
    shell.server = shell.spawn("server", LISTEN, "prlimit", "--nofile=64:", "kuntur", "server")
    wait_for(lambda: shell.run("condor_q", check=False).returncode == 0, "the server to answer")
    api = Api(shell)
    with contextlib.ExitStack() as stack:
        first, *_ = [stack.enter_context(api.connect()) for _ in range(20)]
        assert api.fetch(POOL).status == 200
        first.sendall(api.request(POOL))
        assert first.recv(100).startswith(b"HTTP/1.1 200")


def test_callers_who_leave_or_never_read_hold_nothing_up(api, shell):
    shell.submit_script("true", queue="queue 500")
    before = len(sockets_of(shell.server))
    callers = []
    for number in range(400):
        callers.append(api.connect())
        with contextlib.suppress(ConnectionError):
            callers[-1].sendall(api.request(f"/api/v1/jobs?limit={100 + number}") * 2)
        if number % 3 == 0:
            callers.pop().close()
    assert len(shell.lines("condor_q", "-af", "ProcId")) == 500
    reconfigure(shell, "")
    wait_for(lambda: len(sockets_of(shell.server)) < before, "every connection to be closed")
    for connection in callers:
        connection.close()


@pytest.mark.full
def test_a_request_that_trickles_in_is_cut_off(api):
    def is_cut_off():
        try:
            connection.sendall(b"a")
        except ConnectionError:
            return True

    with api.connect() as connection:
        connection.sendall(b"GET /")
        wait_for(is_cut_off, "the server to hang up", 120)
