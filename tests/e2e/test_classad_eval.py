"""classad_eval, which needs no pool."""

import pytest


def test_arguments_take_effect_from_left_to_right(shell):
    lines = shell.lines("classad_eval", "half = all / 2", "half", "[all = 9]", "half",
                        "-quiet", "all = 1.0; n = 1", "half + n")
    assert lines == ["[ half = all / 2 ]", "undefined", "[ all = 9; half = all / 2 ]", "4", "1.500000000000000E+00"]


@pytest.mark.parametrize("slot", [
    '[ Memory = 4096; Name = "big" ]\n[ Memory = 1 ]\n',
    '{\n[ Memory = 4096; Name = "big" ]\n,\n[ Memory = 1 ]\n}\n',
    '\ufeffMemory = 4096\r\nName = "big"\r\n\r\nMemory = 1',
])
def test_a_job_is_matched_with_the_first_ad_of_a_file(shell, slot):
    shell.write("job", "[ RequestMemory = 2048; Requirements = TARGET.Memory >= RequestMemory ]")
    shell.write("slot", slot)
    assert shell.lines("kuntur", "classad_eval", "--quiet", "-file", "job", "-target-file", "slot", "Requirements",
                       "Name") == ["true", '"big"']


def test_a_mistake_is_named_and_ends_the_run(shell):
    done = shell.run("classad_eval", "-quiet", "1", "Memory > 2 GB", "3", check=False)
    assert (done.returncode, done.stdout) == (1, "1\n")
    assert "expected an operator, at character 12 (`GB`)" in done.stderr


def test_a_bad_file_is_named(shell):
    shell.write("job", "Cpus = 1\nMemory = (2\n")
    shell.write("wide", "C\0p\0")
    assert "job:2: Memory: expected an operator or )" in shell.refusal("classad_eval", "-file", "job", "1")
    assert "UTF-16" in shell.refusal("classad_eval", "-file", "wide", "1")
    assert "missing" in shell.refusal("classad_eval", "-target-file", "missing", "1")
