"""What `kuntur check` finds in a configuration."""

import pytest

GROUPS = "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 3\nGROUP_QUOTA_b = 3\n"


def check(shell, text):
    """The exit status and the findings."""
    shell.write("site", text)
    done = shell.run("kuntur", "check", "site", check=False)
    assert done.stderr == ""
    return done.returncode, done.stdout.splitlines()[:-1]


def test_reads_the_usual_configuration(shell):
    assert shell.lines("kuntur", "check") == ["0 errors, 0 warnings"]
    shell.env["_CONDOR_MEMORY"] = "lots"
    assert shell.run("kuntur", "check", check=False).stdout.startswith('error: <Environment>: MEMORY is "lots"')


def test_every_mistake_is_reported_once(shell):
    shell.write("part", "if true\nRack 7\n")
    status, findings = check(shell, "\n".join([
        "NUM_CPUS four", "MEMORY = 16GB", "include : part", "include : gone", "SHARE_POLICY = fair",
        "SUBMITTER_CEILING = (", "DEFAULT_RANK = )", "DB_LIMIT = -1", "SLOT_WEIGHT = *", "MAX_JOB_RUNNING = 5",
        "JOB_TRANSFORM_NAMES = T", "JOB_TRANSFORM_T = SETT A 1"]))
    places = [f"error: site:{line}" for line in [1, 2, 4, 5, 6, 7, 8, 9, 10, 12]] + ["error: part:1", "error: part:2"]
    assert status == 1
    assert sorted(":".join(finding.split(":")[:3]) for finding in findings) == sorted(places)
    assert any(finding.endswith("did you mean MAX_JOBS_RUNNING?") for finding in findings)


@pytest.mark.parametrize("text", [
    "STARTD_ATTRS = Lab\nLab = two words", "SUBMIT_ATTRS = +Lab\nLab = two words", "MEMORY = 9\nRESERVED_MEMORY = 9",
    "\nEVENT_LOG_FORMAT_OPTIONS = YAML", "\nJOB_COUNT_THROTTLE = 20000", '\nSTARTER_JOB_ENVIRONMENT = "A=\'b"'])
def test_finds_what_each_program_would_refuse(shell, text):
    status, [finding] = check(shell, text)
    assert status == 1 and finding.startswith("error: site:2: ")


def test_mistake_in_a_transform_has_its_line_in_the_block(shell):
    text = "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\n# first\nSET A 1 + \\\n2\n\nSET B (\n@end"
    assert check(shell, text)[1][0].startswith("error: site:2: JOB_TRANSFORM_T:5: ")


def test_warnings_do_not_fail_and_are_those_of_the_daemons(shell):
    text = "NEGOTIATOR_INTERVAL = 20\nCoffee = black\n"
    status, findings = check(shell, text)
    assert status == 0
    assert [finding.split(" has no effect: ")[0] for finding in findings] == [
        "warning: site:1: NEGOTIATOR_INTERVAL", "warning: site:2: Coffee"]
    shell.start_server(text)
    log = (shell.root / "server.log").read_text()
    assert [finding for finding in findings if finding.removeprefix("warning: site") not in log] == []


def test_quotas_are_compared_with_the_file_or_the_running_pool(shell):
    assert check(shell, GROUPS) == check(shell, GROUPS + "NUM_CPUS = 6") == (0, [])
    [finding] = check(shell, GROUPS + "NUM_CPUS = 5")[1]
    assert "6" in finding and "5" in finding
    shell.start_server()
    shell.start_worker(cpus=4)
    shell.await_status(shell.submit("executable = /bin/sleep\narguments = 600\nqueue"), "2")
    assert check(shell, GROUPS + "NUM_CPUS = 6")[1] == [finding.replace("5", "4")]


@pytest.mark.parametrize("text", ["no configuration\n" * 1000, "include : site\n" * 2])
def test_gives_up_on_endless_mistakes(shell, text):
    status, findings = check(shell, text)
    assert status == 1 and len(findings) <= 101
    assert "more than 100 mistakes" in findings[-1]


def test_file_must_exist(shell):
    done = shell.run("kuntur", "check", "gone", check=False)
    assert done.returncode == 1 and "cannot read gone: No such file" in done.stdout
