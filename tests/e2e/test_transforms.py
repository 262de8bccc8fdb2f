"""condor_transform_ads, and a server's job transforms and submit requirements as users meet them."""

import json

import pytest

ADS = 'Owner = "eva"\nN = 1\n\nOwner = "joe"\nN = N0 + 1\n'


def test_rules_apply_in_order_with_macros_from_the_command_line(shell):
    shell.write("first", 'REQUIREMENTS Owner == "eva"\nSET N $(n)\n')
    shell.write("second", "RENAME N M\nDELETE Owner\nSET Bad $(MY.None)\n")
    done = shell.run("condor_transform_ads", "-rules", "first", "-rules", "second", "n=7", "-", input=ADS)
    assert done.stdout == "M = 7\n\nM = N0 + 1\n\n"
    assert done.stderr.startswith("condor_transform_ads: warning: second:3: SET Bad: ")


@pytest.mark.parametrize("form", ["long", "new", "json"])
def test_each_form_reads_back(shell, form):
    shell.write("rules", "DEFAULT Parts {1, \"a\"}\n")
    direct = shell.run("condor_transform_ads", "-rules", "rules", f"-out:{form}", "saved", "-", input=ADS)
    assert direct.stdout == ""
    again = shell.run("condor_transform_ads", "-rules", "rules", f"-in:{form}", "saved", "-out:json", "-")
    assert json.loads(again.stdout) == [{"Owner": "eva", "N": 1, "Parts": [1, "a"]},
                                        {"Owner": "joe", "N": "/Expr(N0 + 1)/", "Parts": [1, "a"]}]


def test_json_is_read_as_it_is_written(shell):
    shell.write("rules", "")
    command = ["condor_transform_ads", "-rules", "rules", "-json", "-"]
    ads = [{"it's": -1.5, "a\\b": [None, True, {"C": "/Expr(x + 1)/"}]}]
    assert json.loads(shell.run(*command, input=json.dumps(ads)).stdout) == ads
    assert 'in "/Expr(1; B = 2)/": ' in shell.refusal(*command, input='{"A": "/Expr(1; B = 2)/"}')
    assert "nested more than 2000 deep" in shell.refusal(*command, input="[" * 2040 + "]" * 2040)


def test_transform_of_the_configuration(shell):
    env = shell.env | {"_CONDOR_JOB_TRANSFORM_Site": 'SET Site "$(SITE)"', "_CONDOR_SITE": "lima"}
    done = shell.run("condor_transform_ads", "-jobtransforms", "Site", "-", input="A = 1", env=env)
    assert done.stdout == 'A = 1\nSite = "lima"\n\n'
    assert "JOB_TRANSFORM_Gone" in shell.refusal("condor_transform_ads", "-jobtransforms", "Gone", "-", input="A = 1")


def test_mistake_leaves_the_output_file_alone(shell):
    shell.write("rules", 'REQUIREMENTS Owner == "joe"\nerror : not joe\n')
    shell.write("out", "earlier\n")
    assert "rules:2: not joe" in shell.refusal("condor_transform_ads", "-rules", "rules", "-out", "out", "-", input=ADS)
    assert "ads:3: " in shell.refusal("condor_transform_ads", "-rules", "rules", shell.write("ads", "A = 1\n\nB = ("))
    assert shell.read("out") == ["earlier"]


SITE = """
JOB_TRANSFORM_NAMES = Route
JOB_TRANSFORM_Route @=end
  REQUIREMENTS RequestMemory > 1000
  SET Requirements ($(MY.Requirements)) && Big
@end
SUBMIT_REQUIREMENT_NAMES = Cores, Named
SUBMIT_REQUIREMENT_Cores = RequestCpus <= 4
SUBMIT_REQUIREMENT_Cores_REASON = "four cores at most"
SUBMIT_REQUIREMENT_Named = JobBatchName isnt undefined
SUBMIT_REQUIREMENT_Named_IS_WARNING = true
"""
JOB = "executable = /bin/true\n+Requirements = Mine\n"


def test_submit_requirement_refuses_whole_or_warns(shell):
    shell.start_server(SITE)
    assert "four cores at most" in shell.refusal("condor_submit", input=JOB + "queue request_cpus in (1 8)")
    assert shell.lines("condor_q", "-af", "ProcId") == []
    done = shell.run("condor_submit", input=JOB + "queue 3")
    assert done.stderr == "condor_submit: warning: SUBMIT_REQUIREMENT_Named is not met\n"


def test_binding_follows_edits_after_a_restart(shell):
    shell.start_server(SITE)
    cluster = shell.submit(JOB + "queue request_memory in (2000 10)")
    shell.crash_server()
    shell.start_server(SITE)
    shell.run("condor_qedit", f"{cluster}.0", "Requirements", "Other")
    shell.run("condor_qedit", f"{cluster}", "RequestMemory", "3000")
    assert shell.lines("condor_q", "-af:r", "Requirements") == ["(Other) && Big", "(Mine) && Big"]
    shell.run("condor_qedit", f"{cluster}", "RequestMemory", "5")
    assert shell.lines("condor_q", "-af:r", "Requirements") == ["Other", "Mine"]
    assert "AcctGroupUser" in shell.refusal("condor_qedit", f"{cluster}", "AcctGroupUser", '"other"')
