"""The server's port, and callers that are slow, garbled, of another release, or at the wrong run."""

import contextlib
import os
import socket
import ssl
import struct
import time

import pytest

from pool import wait_for
from remote import Site, keys

VERSION, JOIN, TRANSFER = 1, 30, 37
HANG_UP = bytes(4)


@pytest.fixture
def site(shell):
    return Site(shell)


def connect(site):
    return socket.create_connection(("127.0.0.1", site.port), timeout=60)


def shake_hands(site, newest=ssl.TLSVersion.TLSv1_3):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.maximum_version = newest
    return context.wrap_socket(connect(site))


def greet(site, token, version=VERSION):
    """Returns the connection and the server's verdict."""
    link = shake_hands(site)
    link.sendall(b"KUNTUR" + bytes([version]) + keys(token)["secret"].encode())
    return link, link.recv(1000)[4:].decode().strip()


def frame(kind, *ads):
    def pack(value):
        if isinstance(value, int):
            return b"\xd3" + struct.pack(">q", value)
        return bytes([0xd9, len(value)]) + value.encode()

    maps = (bytes([0x80 + len(ad)]) + b"".join(pack(name) + pack(ad[name]) for name in ad) for ad in ads)
    body = bytes([VERSION, kind]) + b"".join(maps)
    return struct.pack(">II", len(body) + 4, len(body)) + body  # as one load of a tunnel


def last_bytes(link):
    """What arrives until the server hangs up."""
    received = b""
    with link, contextlib.suppress(ConnectionError, ssl.SSLError):
        while more := link.recv(1 << 16):
            received += more
    return received.removesuffix(HANG_UP)


def holdings(site):
    return [len(os.listdir(f"/proc/{site.pool.server.pid}/{kind}")) for kind in ("fd", "task")]


def await_holdings(site, before):
    wait_for(lambda: all(now <= then for now, then in zip(holdings(site), before)), "the server to let go")


def test_only_tls_1_3(site):
    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        shake_hands(site, ssl.TLSVersion.TLSv1_2)


def test_another_version_of_the_protocol_is_named(site):
    link, verdict = greet(site, site.token(), version=9)
    assert "speaks protocol 9" in verdict and last_bytes(link) == b""


def test_rubbish_is_dropped(site):
    before = holdings(site)
    huge_frame = struct.pack(">IBB", 60 << 20, VERSION, JOIN) + bytes(1 << 20)
    for rubbish in (b"GET / HTTP/1.1\r\n\r\n" * 9, bytes(range(256)) * 4096, huge_frame):
        for link in (connect(site), shake_hands(site)):
            with contextlib.suppress(ConnectionError, ssl.SSLError):
                link.sendall(rubbish)
            assert len(last_bytes(link)) <= len(b"a TLS alert")
    await_holdings(site, before)


def test_a_crowd_of_silent_callers_keeps_nobody_out(site):
    token = site.token("--user", "ann")
    before = holdings(site)
    crowd = [connect(site) for _ in range(600)]
    site.pool.run("condor_q", env=site.env(token))
    wait_for(lambda: holdings(site)[1] <= before[1] + 256, "the oldest to be dropped", seconds=5)
    assert last_bytes(crowd[0]) == b""
    for link in crowd:
        link.close()
    await_holdings(site, before)


@pytest.mark.full
def test_silent_and_dribbling_callers_are_dropped(site):
    before = holdings(site)
    silent = [connect(site), shake_hands(site)]
    with shake_hands(site) as link, pytest.raises((ConnectionError, ssl.SSLError)):
        for _ in range(60):
            link.sendall(b"K")
            time.sleep(0.5)
    assert [last_bytes(link) for link in silent] == [b"", b""]
    await_holdings(site, before)


def ask_for_inputs(site, token, run):
    link, _ = greet(site, token)
    link.sendall(frame(TRANSFER, {"Run": run, "Mode": 1}))
    return link


def test_a_worker_gets_only_the_files_of_its_own_runs(site):
    pool = site.pool
    own, other = site.token(), site.token()
    worker = site.join(own)
    pool.write("in", "private")
    cluster = pool.submit_running("transfer_input_files = in")
    run = int(pool.queued(cluster, "KunturRunId")[0])
    assert b"private" in last_bytes(ask_for_inputs(site, own, run))
    assert b"another machine's" in last_bytes(ask_for_inputs(site, other, run))

    worker.kill()
    wait_for(lambda: not pool.lines("condor_status", "-af", "Machine"), "the worker to be missed")
    namesake, _ = greet(site, other)
    with namesake:
        namesake.sendall(frame(JOIN, {"Instance": "new"}, {"Machine": "far"}, {"Run": run}))
        assert b"Run" in namesake.recv(1000)  # the welcome calls it void
        assert last_bytes(ask_for_inputs(site, other, run)) == b""
    assert pool.queued(cluster, "KunturRunId") == [str(run)]


def test_a_connection_serves_one_call_after_another_while_its_token_lasts(site):
    link, _ = greet(site, site.token())
    link.sendall(HANG_UP)
    assert link.recv(1000) == HANG_UP
    link.sendall(frame(TRANSFER, {"Run": 1, "Mode": 1}))
    assert b"this run is void" in link.recv(1000)
    link.sendall(HANG_UP)
    site.revoke_last()
    assert last_bytes(link) == b""


def test_a_refused_caller_gets_no_second_call(site):
    token = site.token()
    site.revoke_last()
    link, verdict = greet(site, token)
    link.sendall(HANG_UP + frame(TRANSFER, {"Run": 1, "Mode": 1}))
    assert "revoked" in verdict and not last_bytes(link).strip(bytes(1))


def test_revoking_cuts_a_transfer_and_an_idle_user(site):
    pool = site.pool
    token = site.token()
    worker = site.join(token)
    large = pool.write("large", "")
    cluster = pool.submit_running("transfer_input_files = large")
    os.truncate(large, size := 1 << 30)
    link = ask_for_inputs(site, token, int(pool.queued(cluster, "KunturRunId")[0]))
    assert link.recv(1)
    site.revoke_last()
    assert len(last_bytes(link)) < size / 8
    site.last_words(worker)

    link, verdict = greet(site, site.token("--user", "ann"))
    site.revoke_last()
    assert (verdict, last_bytes(link)) == ("", b"")


def test_a_join_that_was_overtaken_is_refused(site):
    token = site.token()
    (late, _), (prompt, _) = greet(site, token), greet(site, token)
    with prompt:
        prompt.sendall(frame(JOIN, {"Process": "one", "Beat": 20}, {"Machine": "far"}))
        assert b"Beat" in prompt.recv(1000)
        late.sendall(frame(JOIN, {"Process": "one", "Beat": 10}, {"Machine": "far"}))
        assert b"already in the pool" in last_bytes(late)
