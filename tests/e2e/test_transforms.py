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
