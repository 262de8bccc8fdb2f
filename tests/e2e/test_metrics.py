"""/metrics, also as Prometheus itself judges it."""

import json
import shutil
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from api import LISTEN, Api
from pool import AT_GATE, wait_for
from remote import free_port

needs_prometheus = pytest.mark.skipif(not shutil.which("prometheus"), reason="Prometheus is not installed")
ODD_NAMES = [rb'a\"b', rb"a\b", b"a\xff", b"a\xfe", b"a%FF", "€".encode(), b"x" * 230 + b"1", b"x" * 230 + b"2"]


@pytest.fixture
def api(shell):
    """A pool with some of everything, among it users whose names are hard to tell apart."""
    shell.start_server(LISTEN + "GROUP_NAMES = bio\nGROUP_QUOTA_bio = 2\nDB_LIMIT = 5")
    shell.start_worker()
    shell.finished(shell.submit_script("exit $1", "arguments = $(Process)", "queue 3"), count=3)
    shell.submit_script(AT_GATE, "accounting_group = bio\naccounting_group_user = ann\nconcurrency_limits = db, free",
                        "queue 3")
    for name in ODD_NAMES:
        shell.run("condor_submit", "-", text=False,
                  input=b'executable = /bin/true\nhold = true\n+AccountingGroup = "%s"\nqueue\n' % name)
    api = Api(shell)
    wait_for(lambda: api.metrics()['kuntur_waiting_jobs{reason="held"}'] == len(ODD_NAMES), "the metrics to be new")
    return api


def test_the_numbers(api):
    wanted = {"jobs_submitted_total": 14, "job_starts_total": 5, "job_holds_total": 8, 'jobs{state="running"}': 2,
              'jobs{state="waiting"}': 1, 'jobs_ended_total{outcome="succeeded"}': 1,
              'jobs_ended_total{outcome="failed"}': 2, "cores": 4, "used_cores": 2, "memory_bytes": 4 << 30,
              'machines{state="busy"}': 1, 'user_cores{user="bio.ann@lab"}': 2,
              'user_jobs{user="bio.ann@lab",state="waiting"}': 1, 'group_quota_cores{group="bio"}': 2,
              'concurrency_limit{limit="db"}': 5, 'concurrency_limit_used{limit="db"}': 2,
              r'user_cores{user="a\"b@lab"}': 0, 'user_cores{user="a%FF@lab"}': 0, 'user_cores{user="a%25FF@lab"}': 0}
    metrics = api.metrics()
    assert {name: metrics.get(f"kuntur_{name}") for name in wanted} == wanted


def test_the_number_of_series_is_bounded(api, shell):
    def series_with_more(prefix):
        users = api.metrics()["kuntur_users"] + 150
        shell.submit_script("true", f"request_cpus = 9\naccounting_group_user = {prefix}$(Process)\n"
                            f"concurrency_limits = {prefix}$(Process)", "queue 150")
        wait_for(lambda: api.metrics()["kuntur_users"] == users, "the users to be counted")
        return api.metrics()

    some, more = series_with_more("a"), series_with_more("b")
    assert len(some) == len(more) < 2000 and more['kuntur_user_cores{user="bio.ann@lab"}'] == 2


@pytest.mark.full
@needs_prometheus
def test_promtool_finds_no_fault(api):
    done = subprocess.run(["promtool", "check", "metrics"], input=api.fetch("/metrics").body, capture_output=True,
                          text=True, timeout=120)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@pytest.mark.full
@needs_prometheus
def test_prometheus_scrapes_a_pool(api, shell):
    def query(expression):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        try:
            connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
            response = connection.getresponse()
            return [row["value"][1] for row in json.load(response)["data"]["result"]] if response.status == 200 else []
        except ConnectionError:
            return []
        finally:
            connection.close()

    port = free_port()
    token = shell.write("web.token", shell.run("kuntur", "web", "--token").stdout)
    config = shell.write("prometheus.yml", json.dumps({"scrape_configs": [{
        "job_name": "kuntur", "scrape_interval": "1s", "authorization": {"credentials_file": str(token)},
        "static_configs": [{"targets": [f"127.0.0.1:{api.place[1]}"]}]}]}))
    shell.spawn("prometheus", "", "prometheus", f"--config.file={config}", f"--web.listen-address=127.0.0.1:{port}",
                f"--storage.tsdb.path={shell.root}/series")
    wait_for(lambda: query('kuntur_jobs{state="running"}') == ["2"], "a scrape", 120)
    assert query('count({__name__=~"kuntur_.*"})') == [str(len(api.metrics()))]
    assert query('count(kuntur_user_jobs{state="held"} == 1)') == [str(len(ODD_NAMES))]
