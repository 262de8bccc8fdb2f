"""Where the configuration is found, and what condor_config_val shows of it."""

import os
from pathlib import Path

import pytest


def configure(shell, text):
    shell.env["KUNTUR_CONFIG"] = str(shell.write("main", text))
    return shell.env["KUNTUR_CONFIG"]


def value(shell, *arguments):
    return shell.lines("condor_config_val", *arguments)


def test_search_order(shell):
    (shell.work / "xdg/kuntur").mkdir(parents=True)
    shell.write("xdg/kuntur/config", "From = xdg")
    shell.env |= {"XDG_CONFIG_HOME": str(shell.work / "xdg"),
                  "CONDOR_CONFIG": str(shell.write("theirs", "From = condor"))}
    configure(shell, "From = kuntur")
    assert value(shell, "From") == ["kuntur"]
    assert value(shell, "-root-config", "theirs", "From") == ["condor"]
    del shell.env["KUNTUR_CONFIG"]
    assert value(shell, "From") == ["condor"]
    shell.env["CONDOR_CONFIG"] = "ONLY_ENV"
    assert shell.refusal("condor_config_val", "From") == "Not defined: FROM\n"
    del shell.env["CONDOR_CONFIG"]
    assert value(shell, "From") == ["xdg"]


def test_named_file_must_exist(shell):
    shell.env["KUNTUR_CONFIG"] = "gone"
    assert "KUNTUR_CONFIG: cannot read gone: No such file" in shell.refusal("condor_config_val", "ARCH")


def test_order_of_reading(shell):
    (shell.work / "conf.d/nested").mkdir(parents=True)
    for name in ["conf.d/50-b", "conf.d/05-a", "conf.d/05-a~", "conf.d/c.dpkg-old", "second"]:
        shell.write(name, f"Seen = $(Seen) {name}")
    shell.write("first", "Seen = $(Seen) first\nLOCAL_CONFIG_FILE = $(LOCAL_CONFIG_FILE), second")
    main = configure(shell, "LOCAL_CONFIG_FILE = first\nLOCAL_CONFIG_DIR = conf.d\nSeen = main")
    shell.env["_condor_seen"] = "$(Seen) variable"
    assert value(shell, "Seen") == ["main conf.d/05-a conf.d/50-b first second variable"]
    assert value(shell, "-config") == [f"\t{name}" for name in [main, "conf.d/05-a", "conf.d/50-b", "first", "second"]]


def test_variable_can_name_a_local_file(shell):
    shell.env["_CONDOR_LOCAL_CONFIG_FILE"] = "extra"
    assert "<Environment>: cannot read extra" in shell.refusal("condor_config_val", "Seen")
    shell.write("extra", "Seen = extra")
    assert value(shell, "Seen") == ["extra"]


@pytest.mark.parametrize("mark, line_end", [("", "\r\n"), ("", "\r"), ("\ufeff", " \t\n")])
def test_files_as_people_save_them(shell, mark, line_end):
    lines = ["Sum = 1 + \\", "  2", "if true", "Text @=end", "año", "b", "@end", "endif"]
    Path(configure(shell, "")).write_bytes((mark + line_end.join(lines)).encode())
    assert value(shell, "Sum", "Text") == ["1 + 2", "año", "b"]


def test_mistake_in_an_included_file(shell):
    shell.write("part", "# racks\nRack 7\n")
    configure(shell, "include : part")
    assert 'part:2: "Rack 7" is not understood' in shell.refusal("condor_config_val", "ARCH")
    shell.write("part", "include : part")
    assert "part:1: includes nest deeper than the limit of 50" in shell.refusal("condor_config_val", "ARCH")


def test_command_output_is_cached(shell):
    configure(shell, "include command into cache : echo Seen = fresh")
    assert value(shell, "Seen") == ["fresh"]
    assert shell.read("cache") == ["Seen = fresh"]
    shell.write("cache", "Seen = cached")
    assert value(shell, "Seen") == ["cached"]


def test_forms_of_a_value(shell):
    main = configure(shell, "Base = 6\nTwice = $(Base) * 2\nSCHEDD.Base = 7\nMASTER.Base = 8\nUID_DOMAIN = lab.example")
    assert value(shell, "twice") == ["6 * 2"]
    assert value(shell, "-raw", "twice") == ["$(Base) * 2"]
    assert value(shell, "-evaluate", "twice", "UID_DOMAIN") == ["12", "lab.example"]
    assert value(shell, "-schedd", "twice") == ["7 * 2"]
    assert value(shell, "-subsystem", "master", "twice") == ["8 * 2"]
    assert value(shell, "-macro", "<$INT(Twice)>") == ["<12>"]
    assert value(shell, "-default", "-raw", "UID_DOMAIN") == ["$(FULL_HOSTNAME)"]
    assert value(shell, "-v", "twice") == ["Twice = 6 * 2", f" # at: {main}, line 2", " # raw: Twice = $(Base) * 2", ""]


def test_undefined_name_does_not_hide_the_others(shell):
    configure(shell, "Blank = $(Unset)\nFull = 1")
    done = shell.run("condor_config_val", "Blank", "Full", check=False)
    assert (done.returncode, done.stdout, done.stderr) == (1, "1\n", "Not defined: BLANK\n")


def test_dump_and_summary(shell):
    main = configure(shell, "Zone_b = $(Zone_a)\nZone_a = 1")
    shell.env["_CONDOR_Other"] = "2"
    assert value(shell, "-dump", "^zone_")[2:] == ["# Parameters with names that match ^zone_:", "Zone_a = 1",
                                                   "Zone_b = $(Zone_a)", "# Contributing configuration file(s):",
                                                   f"#\t{main}"]
    assert [line for line in value(shell, "-summary")[1:] if len(line) > 1] == [
        f"# from {main}", "Zone_b = $(Zone_a)", "Zone_a = 1", "# from <Environment>", "Other = 2"]


def test_dump_reads_back(shell):
    configure(shell, "Text @=x\none\n@end\n@x")
    configure(shell, "\n".join(value(shell, "-dump")))
    assert value(shell, "Text") == ["one", "@end"]


def test_unused_names(shell):
    main = configure(shell, "NUM_CPU = 4\nMEMORY = 100")
    shell.env["_CONDOR_SCRATCH_DIR"] = "/scratch"
    assert [line.split(" has no effect")[0] for line in value(shell, "-unused")] == [f"{main}:1: NUM_CPU"]


def test_detected_facts(shell):
    one_core = {min(os.sched_getaffinity(0))}
    confined = shell.run("condor_config_val", "NUM_CPUS", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert confined.stdout == "1\n"
    assert value(shell, "FULL_HOSTNAME", "REAL_UID") == [os.uname().nodename, str(os.getuid())]
    shell.env["KUNTUR_HOME"] = "/pools/$(ARCH)"
    assert value(shell, "EXECUTE") == ["/pools/$(ARCH)/execute"]
