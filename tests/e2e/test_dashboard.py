"""The dashboard, and the simulator's page, in Chromium. Every test also fails on a complaint in the console, or on a
request to anything but the page's own server."""

import json
from urllib.parse import urlsplit

import pytest
from selenium.webdriver import Keys

from browser import DESK, PHONE, Browser
from mock_slurm import MockSlurm
from pool import AT_GATE, HELD, RUNNING, wait_for
from remote import free_port
from running_dag import RunningDag, nodes
from simulation import history_job, simulate

CONFIG = "UID_DOMAIN = example.org\nWEB_LISTEN = 127.0.0.1:0\n"
SCRIPT = "<script>document.title='run'</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium, shell):
    """Leaves the page before the pool stops, and is as new for the next test."""
    chromium.excused = []  # parts of the complaints that a test expects
    chromium.resize(DESK)
    chromium.prefer("light")
    yield chromium
    home = urlsplit(chromium.driver.current_url)
    chromium.value("localStorage.clear()")
    chromium.driver.get("about:blank")
    asked, complaints = map(urlsplit, chromium.requests()), chromium.complaints()
    assert {url[:2] for url in asked if url.scheme != "data"} == {home[:2]}
    assert [complaint for complaint in complaints if not any(word in complaint for word in chromium.excused)] == []


def start(pool, browser, config="", cpus=2):
    pool.start_server(CONFIG + config)
    if cpus:
        pool.start_worker(cpus=cpus)
    browser.driver.get(pool.lines("kuntur", "web")[0])


def submit(pool, user, commands="", count=1):
    return pool.submit_script(AT_GATE, f"accounting_group_user = {user}\n{commands}", f"queue {count}")


def await_rows(browser, label, *wanted, columns=None):
    """Waits until the table has these rows, each given as its visible cells with "|" between."""
    browser.await_value(lambda: ["|".join(row[:columns]) for row in browser.rows(label)], list(wanted))


def await_ids(browser, cluster, procs):
    await_rows(browser, "Jobs", *(f"{cluster}.{proc}" for proc in procs), columns=1)


def await_figures(browser, **wanted):
    def figures():
        shown = dict(zip(browser.texts("main dt"), browser.texts("main dd")))
        return {name: shown.get(name.replace("_", " ")) for name in wanted}
    browser.await_value(figures, wanted)


def test_an_empty_pool_says_what_to_do(shell, browser):
    start(shell, browser, cpus=0)
    browser.await_text("Jobs appear here once kuntur submit")
    browser.await_text("No machine is connected")
    assert "token" not in browser.driver.current_url
    browser.excused = ["status of 404"]
    for page, text in [("users", "Nobody has submitted"), ("batches", "No batch is in the queue"),
                       ("jobs", "No job is in the queue"), ("jobs?state=finished", "No job has finished"),
                       ("machines", "Start kuntur worker"), ("jobs/7.0", "7.0"), ("nowhere", "no such page"),
                       ("users/../pool", "../pool")]:
        browser.go(page)
        browser.await_text(text)
    assert browser.texts("h1") == ["Not found"]


def test_the_overview_shows_shares_quotas_limits_and_reasons(shell, browser):
    MockSlurm(shell)
    start(shell, browser, "GROUP_NAMES = physics\nGROUP_QUOTA_physics = 2\nMATLAB_LIMIT = 1", cpus=4)
    submit(shell, "alice", "accounting_group = physics", 5)
    submit(shell, "bob", "concurrency_limits = matlab", 3)
    submit(shell, "bob", "hold = true")
    shell.run("kuntur", "glidein", "add", "short", "--cpus", 8, "--memory", "1G", "--time", "1h", "--max", 6)
    await_figures(browser, Cores_in_use="3 of 4", Running_jobs="3", Waiting_jobs="5", Held_jobs="1")
    await_rows(browser, "Waiting jobs by reason", "Group's quota|3", "Concurrency limit|2", "Held|1")
    await_rows(browser, "Groups", "physics|2|2|5")
    await_rows(browser, "Concurrency limits", "matlab|1|1")
    await_rows(browser, "Machines by state", "Busy|1", "Idle|0", "Draining|0")
    await_rows(browser, "Glide-ins", "short|8|0|0|0|0|6")
    await_rows(browser, "Users", "physics.alice|2", "bob|1", columns=2)
    browser.await_value(lambda: browser.latest_values("kuntur-chart.lines"),
                        {"bob": 1, "physics.alice": 2, "The pool": 4})
    browser.await_value(lambda: browser.latest_values("figure[data-key^=physics] kuntur-chart"),
                        {"Cores": 2, "Fair share": 2})

    browser.follow("physics.alice")
    browser.await_text("physics.alice@example.org · in the group physics")
    await_figures(browser, Cores_in_use="2 fair share 2", Waiting_jobs="3")
    browser.follow("Machines")
    await_rows(browser, "Machines", "node1|Busy|3 of 4", columns=3)


def test_a_job_is_followed_from_its_wait_to_its_end(shell, browser):
    start(shell, browser, cpus=1)
    shell.await_status(first := submit(shell, "alice"), RUNNING)
    cluster = shell.submit_script("exit 3", "batch_name = fit")
    message = json.loads(shell.run("kuntur", "why", cluster, "-json").stdout)[0]["Message"]
    browser.go("batches")
    browser.follow("fit")
    browser.await_text("Machines busy", ".answer")
    browser.follow(f"{cluster}.0")
    browser.await_text(f"Job {cluster}.0", "h1")
    assert browser.texts(".answer")[0].startswith(f"Machines busy\n{message.partition('. ')[0]}.")
    browser.await_text("There is no estimate of its start")

    shell.run("kuntur", "hold", cluster, "-reason", "wrong input")
    browser.await_text("wrong input", ".answer")
    shell.run("kuntur", "release", cluster)
    shell.run("kuntur", "rm", first)
    browser.await_text("Failed", ".heading .badge")
    await_figures(browser, Result="Exit code 3", Machine="node1")
    assert [row[1] for row in browser.rows("Events")] == ["Submitted", "Held", "Released", "Started", "Completed"]
    assert browser.texts(".answer") == []
    browser.follow("fit")
    await_figures(browser, Succeeded="0", Failed="1")
    await_rows(browser, "Jobs", f"{cluster}.0|Failed|Exit code 3", columns=3)


def test_a_dag_shows_its_nodes(shell, browser):
    start(shell, browser)
    dag = RunningDag(shell, nodes("A B C") + 'VARS B code="gate"\nPARENT A CHILD B\nPARENT B CHILD C')
    browser.go("batches")
    browser.follow(f"flow.dag+{dag.id}")
    await_figures(browser, Done="1", Queued="1", Waiting_for_parents="1")
    await_rows(browser, "Jobs", f"{dag.id + 2}.0|B|Running", columns=3)
    shell.open_gate()
    browser.await_text("Succeeded", ".heading .badge")
    await_rows(browser, "Jobs", *(f"{dag.id + 3 - i}.0|{name}|Succeeded" for i, name in enumerate("CBA")), columns=3)


def test_users_text_stays_text(shell, browser):
    start(shell, browser, cpus=0)
    user = "<b>a/b?c#d%e</b>"
    cluster = shell.submit(f'executable = /bin/echo\nbatch_name = {SCRIPT}\narguments = <i>x</i>\n'
                           f'+AccountingGroup = "{user}"\nenvironment = PASSWORD=swordfish\nqueue')
    shell.run("kuntur", "hold", cluster, "-reason", "</td><u>why</u>")
    for link, title, texts in [("Batches", "Batches", [SCRIPT, user]), (user, user, [SCRIPT, "<i>x</i>"]),
                               (SCRIPT, SCRIPT, ["</td><u>why</u>"]),
                               (f"{cluster}.0", f"Job {cluster}.0", [SCRIPT, "<i>x</i>", "</td><u>why</u>"])]:
        browser.follow(link)
        browser.await_text(title, "h1")
        for text in texts:
            browser.await_text(text)
        assert browser.driver.title == f"{title} · Kuntur"
        assert browser.texts("main :is(script, img, b, i, u)") == []
        assert "swordfish" not in browser.driver.page_source


def test_the_keyboard_pages_a_list_and_an_update_keeps_its_place(shell, browser):
    start(shell, browser, cpus=0)
    cluster = submit(shell, "alice", count=60)
    await_figures(browser, Waiting_jobs="60")
    browser.resize((DESK[0], 400))
    # Short answers, as from a busy server, must not make short pages.
    browser.value("(ask => { fetch = (url, more) => ask(url.replace('limit=25', 'limit=10'), more); })(fetch)")
    browser.tab_to("Jobs")
    browser.press(Keys.ENTER)
    await_ids(browser, cluster, range(25))
    browser.focus(f"a[href$='/{cluster}.24']")
    browser.tab_to("Next")
    for procs in (range(25, 50), range(50, 60)):
        browser.press(Keys.ENTER)
        await_ids(browser, cluster, procs)
    assert browser.texts(".pager span") == ["Page 3 · 60 in all"]
    browser.driver.back()
    await_ids(browser, cluster, range(25, 50))

    browser.focus(f"a[href$='/{cluster}.40']")
    scrolled = browser.value("scrollY")
    shell.run("kuntur", "hold", f"{cluster}.30")
    browser.await_text("Held", "tbody")
    assert browser.value("scrollY") == scrolled > 0
    shell.run("kuntur", "rm", f"{cluster}.26")
    await_ids(browser, cluster, [25, *range(27, 51)])
    assert browser.focused() == f"{cluster}.40"
    browser.press(Keys.ENTER)
    browser.await_text(f"Job {cluster}.40", "h1")
    assert browser.value("[scrollY, document.activeElement.id]") == [0, "main"]


def test_the_search_box_finds_a_job_a_batch_or_a_user(shell, browser):
    start(shell, browser, cpus=0)
    submit(shell, "al")
    submit(shell, "alice")
    await_figures(browser, Waiting_jobs="2")
    for wanted, text in [("2.0", "Job 2.0"), ("1", "Batch 1"), ("ice", "alice@example.org"), ("al", "al@example.org"),
                         ("l", "2 users with “l” in the name")]:
        browser.focus("#wanted")
        browser.press(wanted, Keys.ENTER)
        browser.await_text(text, ".heading")


def test_every_page_fits_a_phone(shell, browser):
    browser.resize(PHONE)
    start(shell, browser)
    cluster = submit(shell, "a" * 40, f"batch_name = {'b' * 300}\narguments = {'c' * 300}\nhold = true", 30)
    shell.await_status(f"{cluster}.0", HELD)
    dag = RunningDag(shell, nodes("A") + 'VARS A code="gate"')
    for page, text in [("", "Each user against"), ("users", "aaa"), (f"users/{'a' * 40}@example.org", "bbb"),
                       ("batches", "bbb"), (f"batches/{cluster}", "Why it waits"), (f"dags/{dag.id}", "Nodes"),
                       ("jobs", "Page 1"), (f"jobs/{cluster}.0", "ccc"), ("machines", "node1")]:
        browser.go(page)
        browser.await_text(text)
        assert browser.texts("html, .scroller", "found.scrollWidth > found.clientWidth") == [], page


def test_the_theme_follows_the_system_until_it_is_switched(shell, browser):
    def await_colours(*wanted):
        browser.await_value(lambda: browser.value("""[getComputedStyle(document.body).backgroundColor,
            document.querySelector("kuntur-chart.bar")?.chart.data.datasets[0].backgroundColor]"""), list(wanted))
    light, dark = ("rgb(245, 246, 248)", "#1f66c9"), ("rgb(16, 19, 24)", "#75a9fa")
    start(shell, browser)
    await_colours(*light)
    browser.prefer("dark")
    await_colours(*dark)
    browser.tab_to("Dark theme")
    browser.press(Keys.SPACE)
    await_colours(*light)
    browser.driver.refresh()
    await_colours(*light)


def test_a_wrong_token_and_an_absent_server_are_told(shell, browser):
    browser.excused = ["status of 401", "net::ERR_"]
    listen = f"WEB_LISTEN = 127.0.0.1:{free_port()}"
    start(shell, browser, listen, cpus=0)
    submit(shell, "alice")
    await_figures(browser, Waiting_jobs="1")
    shell.crash_server()
    browser.await_text("The server does not answer", "#notice")
    await_figures(browser, Waiting_jobs="1")
    browser.follow("Users")
    browser.await_text("The server is away", "h1")
    shell.start_server(CONFIG + listen)
    browser.await_text("alice")
    assert browser.texts("#notice") == [""]

    address = shell.lines("kuntur", "web", "--renew")[0]
    browser.await_text("The token is missing or wrong", "h1")
    assert "alice" not in browser.texts("main")[0]
    browser.driver.get(address)
    await_figures(browser, Waiting_jobs="1")


def test_the_simulators_page_draws_its_report(shell, browser):
    simulate(shell, [history_job(1, 0, AccountingGroup=SCRIPT), history_job(2, 0)], "1x2", "", "--html", "page.html")
    browser.driver.get((shell.work / "page.html").as_uri())
    wait_for(lambda: SCRIPT in browser.texts("td"), "the table of users")
    assert browser.driver.title == f"Simulation of {shell.work / 'trace'}"
    assert browser.value("Object.values(Chart.instances).map(chart => chart.data.datasets.length)") == [2, 3]
