"""A pool's web port, as a script sees it."""

import http.client
import json
import re
import socket
from urllib.parse import urlencode, urlsplit

from pool import wait_for

LISTEN = "WEB_LISTEN = 127.0.0.1:0\nUID_DOMAIN = lab\n"


class Api:
    def __init__(self, pool):
        address = urlsplit(pool.run("kuntur", "web").stdout.strip())
        self.place = (address.hostname, address.port)
        self.token = address.query.removeprefix("token=")

    def connect(self):
        return socket.create_connection(self.place, timeout=60)

    def request(self, target):
        """The bytes of one that the server would answer."""
        return f"GET {target} HTTP/1.1\r\nHost: pool\r\nAuthorization: Bearer {self.token}\r\n\r\n".encode()

    def fetch(self, target, method="GET", headers=None):
        """The response, with its text as `body`, which must be UTF-8. Without `headers` it shows the token."""
        connection = http.client.HTTPConnection(*self.place, timeout=60)
        try:
            connection.request(method, target,
                               headers={"Authorization": f"Bearer {self.token}"} if headers is None else headers)
            response = connection.getresponse()
            response.body = response.read().decode()
            return response
        finally:
            connection.close()

    def get(self, route, status=200, **parameters):
        response = self.fetch(f"/api/v1/{route}?{urlencode(parameters)}")
        assert (response.status, response.headers["Content-Type"]) == (status, "application/json"), response.body
        return json.loads(response.body)

    def items(self, route, **parameters):
        """Those of all pages."""
        items, cursor = [], ""
        while cursor is not None:
            page = self.get(route, cursor=cursor, **parameters)
            items += page["items"]
            cursor = page["next"]
        return items

    def ids(self, route, **parameters):
        return [item["id"] for item in self.items(route, **parameters)]

    def shows(self, route, wanted, **parameters):
        """Waits until the answer has those fields, since it may be a moment old, and returns it."""
        seen = {}

        def has_them():
            seen.update(self.get(route, **parameters))
            return within(wanted, seen)

        try:
            wait_for(has_them, wanted)
        except AssertionError as failure:
            raise AssertionError(f"{failure}, but saw {seen}") from None
        return seen

    def metrics(self):
        """The value of each series."""
        samples = re.findall(r"^(kuntur_.*) (\S+)$", self.fetch("/metrics").body, re.MULTILINE)
        assert len(dict(samples)) == len(samples)
        return {series: float(value) for series, value in samples}


def within(part, whole):
    """Equality, except that objects may have further fields."""
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(name in whole and within(part[name], whole[name]) for name in part)
    if isinstance(part, list):
        return isinstance(whole, list) and len(part) == len(whole) and all(map(within, part, whole))
    return part == whole
