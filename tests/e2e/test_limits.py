"""Oversized and pathological input: past a limit it is refused by name, and below one it is cheap. See docs/limits.md.

Every command runs under a cap on memory and CPU time, and dies of a signal if it needs more."""

import resource
from pathlib import Path

import pytest

from pool import BUILD, HELD, wait_for

MIB = 1 << 20
IS_SANITIZED = b"__asan_init" in (BUILD / "bin/kuntur").read_bytes()
JOB = "executable = /bin/true\n"
TOO_MANY_STEPS = "more steps than the limit of 4000000"


def cap():
    if not IS_SANITIZED:  # the sanitizers reserve terabytes, and are several times slower
        resource.setrlimit(resource.RLIMIT_AS, (1000 * MIB, 1000 * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def each(line, count):
    """The line for each n from 1, with m for the number before."""
    return "".join(line.format(n=n, m=n - 1) + "\n" for n in range(1, count + 1))


def doubling(levels, first="x"):
    return f"M0 = {first}\n" + each("M{n} = $(M{m})$(M{m})", levels)


def graph(prefix="", link="a{m} + a{m}", first="1", levels=60):
    return f"{prefix}a0 = {first}\n" + each(prefix + "a{n} = " + link, levels)


def big_macro(name):
    """8 MiB from a few lines."""
    return f"{name} = {'x' * 1024}\n" + f"{name} = $({name})$({name})\n" * 13


def endless_regexp(tail=""):
    return f'regexp("^(a+)+$", "{"a" * 60}!{tail}")'


# How to hand a command the file named `input`.
READERS = {
    "ad": ("classad_eval", "-quiet", "-file", "input", "X"),
    "ads": ("condor_q", "-jobads", "input", "-af", "X"),
    "config": ("env", "KUNTUR_CONFIG=input", "condor_config_val", "X"),
    "check": ("kuntur", "check", "input"),
    "submit": ("condor_submit", "-dry-run", "/dev/null", "input"),
    "transform": ("condor_transform_ads", "-rules", "input", "-in", "one.ad", "-out", "/dev/null"),
    "format": ("condor_q", "-jobads", "one.ad", "-print-format", "input"),
    "log": ("condor_wait", "-wait", "1", "input"),
}

# name: (reader, a function that makes the text, what the complaint holds)
PAST_A_LIMIT = {
    "parentheses": ("ad", lambda: "X = " + "(" * 1000000, "more than 2000 deep"),
    "negations": ("ad", lambda: "X = " + "!" * 1000000 + "a", "more than 2000 deep"),
    "flat chain": ("ad", lambda: "X = 1" + "+1" * 5000000, "more than 1000000 parts"),
    "attribute graph": ("ad", lambda: graph() + "X = a60", TOO_MANY_STEPS),
    "attribute chain": ("ad", lambda: graph(link="a{m}", levels=10000) + "X = a10000", "limit of 4000 levels"),
    "doubling string": ("ad", lambda: graph(link="strcat(a{m}, a{m})", first='"x"') + "X = a60", TOO_MANY_STEPS),
    "doubling list": ("ad", lambda: graph(link="{{a{m}, a{m}}}", first="[b = 1]") + "X = a60.b", "limit"),
    "eval of itself": ("ad", lambda: 'T = "eval(T)"\nX = eval(T)', "limit of 4000 levels"),
    "backtracking": ("ad", lambda: "X = " + endless_regexp(), TOO_MANY_STEPS),
    "many matches": ("ad", lambda: f'S = "{"a" * 17}!"\nX = ' + '||'.join(['regexp("^(a+)+$", S)'] * 10000),
                     TOO_MANY_STEPS),
    "regexp heap": ("ad", lambda: f'X = regexp("^(a|b)*c", "{"a" * 1000000}dc")', "limit of 32 MiB"),
    "regexp length": ("ad", lambda: f'X = regexp("{"a" * 100000}", "a")', "limit of 64 KiB"),
    "regexp of wide ranges": ("ad", lambda: 'X = regexp("(*UTF)' + r"[a-\x{10ffff}]" * 4000 + '", "a", "i")',
                              TOO_MANY_STEPS),
    "doubling macros": ("config", lambda: doubling(60) + "X = $(M60)", "limit of 16 MiB"),
    "doubling to nothing": ("config", lambda: doubling(60, "$(NONE)") + "X = $(M60)", "limit of 16 MiB"),
    "doubling value": ("config", lambda: "X = x\n" + "X = $(X)$(X)\n" * 60, "limit of 16 MiB"),
    "macro chain": ("config", lambda: each("M{m} = $(M{n})", 1000) + "X = $(M0)", "limit of 200"),
    "macro cycle": ("config", lambda: "X = $(Y)\nY = $INT(X)", "in terms of itself"),
    "nested references": ("config", lambda: "X = " + "$(" * 1000000, "limit of 200"),
    "many large values": ("config", lambda: "".join(big_macro(f"B{n}") for n in range(200)), "limit of 256 MiB"),
    "many costly conditions": ("config", lambda: doubling(15, "$(" + "N" * 100 + ")") + "if $(M15)\nendif\n" * 10000,
                               "limit of 64 MiB"),
    "many bad settings": ("check", lambda: doubling(60, "x" * 1000) + each("L{n}_LIMIT = $(M60)", 10000), "limit of"),
    "many evaluations": ("config", lambda: f'E = regexp("^(a+)+$", "{"a" * 17}!")\nX = ' + "$EVAL(E)" * 10000,
                         "limit of 16 MiB"),
    "endless evaluation": ("config", lambda: f"E = {endless_regexp()}\nX = $INT(E)", TOO_MANY_STEPS),
    "wide formats": ("config", lambda: doubling(18, "$INT(1,%999d)") + "X = $(M18)", "limit of 16 MiB"),
    "choices": ("config", lambda: "X = $RANDOM_CHOICE(" + "," * 5000000 + ")", "limit of 1000000"),
    "long line": ("config", lambda: "X = " + "x" * (17 * MIB), "limit of 16 MiB"),
    "continued line": ("config", lambda: "X = " + ("x" * 99 + "\\\n") * 200000, "limit of 16 MiB"),
    "include loop": ("config", lambda: "include : input", "limit of 50"),
    "large include loop": ("config", lambda: "X = 1\n" * 20 + "#" * MIB + "\ninclude : input", "limit of 16 MiB"),
    "many includes": ("config", lambda: "include : /dev/null\n" * 10001, "limit of 10000"),
    "endless command": ("config", lambda: "include command : yes", "limit of 256 MiB"),
    "endless include": ("config", lambda: "include : /dev/zero", "NUL"),
    "queue count": ("submit", lambda: JOB + "queue 2000000000", "MAX_JOBS_PER_SUBMISSION"),
    "queue product": ("submit", lambda: JOB + "queue 5000000 x in a b", "MAX_JOBS_PER_SUBMISSION"),
    "endless items": ("submit", lambda: JOB + "queue x from yes |", "limit of 256 MiB"),
    "many items": ("submit", lambda: JOB + "queue x from sh -c 'yes | head -n 11000000' |", "limit of 10000000"),
    "many variables": ("submit", lambda: JOB + "queue " + "x," * 1000000 + "y in a", "limit of 10000"),
    "many large attributes": ("submit", lambda: JOB + big_macro("B") + each('+A{n} = "$(B)"', 1000) + "queue",
                              "limit of 64 MiB"),
    "many resources": ("submit", lambda: JOB + each("request_r{n} = 1", 100000) + "queue", "limit of 1000"),
    "many copies": ("transform", lambda: "TRANSFORM 2000000000", "limit of 100000"),
    "doubling rules": ("transform", lambda: 'SET A "x"\n' + 'SET A "$(MY.A)$(MY.A)"\n' * 1000, "limit of"),
    "wide column": ("format", lambda: "SELECT\nX WIDTH 2000000000", "10000"),
    "long record": ("log", lambda: "x" * (17 * MIB), "16 MiB"),
}

MANY = 100000
# name: (reader, a function that makes the text, how the output starts)
WITHIN_THE_LIMITS = {
    "flat chain": ("ad", lambda: "X = 0" + "+1" * 900000, "900000"),
    "self-reference": ("ad", lambda: "X = Y + 1\nY = X", "undefined"),
    "attributes": ("ad", lambda: each("A{n} = {n}", MANY) + f"X = A{MANY}", str(MANY)),
    "names that collide": ("ad", lambda: "".join(f"{n:017b}".replace("0", "b0").replace("1", "aQ") + " = 1\n"
                                                 for n in range(MANY)) + "X = 1", "1"),
    "ads": ("ads", lambda: each("ClusterId = {n}\nProcId = 0\nX = {n}\n", MANY), "1\n2\n"),
    "macros": ("config", lambda: each("M{n} = {n}", MANY) + f"X = $(M{MANY})", str(MANY)),
    "checked macros": ("check", lambda: each("M{n} = $(U{n})", MANY // 5), ""),
    "additions": ("config", lambda: each("X = $(X) machine{n}.example.org", MANY), "machine1.example.org machine2"),
    "conditions": ("config", lambda: "if true\n" * MANY + "X = 1\n" + "endif\n" * MANY, "1"),
    "custom attributes": ("submit", lambda: JOB + each("+A{n} = {n}", MANY) + "queue 2", ""),
    "varying attributes": ("submit", lambda: JOB + each("+A{n} = $(Process)", MANY) + "queue 2", ""),
    "unused macros": ("submit", lambda: JOB + each("m{n} = 1", MANY) + "queue", ""),
    "queue statements": ("submit", lambda: JOB + each("arguments = {n}\nqueue", MANY // 10), ""),
    "items": ("submit", lambda: JOB + "arguments = $(x)\nqueue x from (\n" + each("{n}", MANY) + ")", ""),
    "arguments": ("submit", lambda: JOB + "arguments = " + "x " * MANY + "\nqueue", ""),
    "environment": ("submit", lambda: JOB + 'environment = "' + each("V{n}=1 \\", MANY) + '"\nqueue', ""),
    "input files": ("submit", lambda: JOB + "transfer_input_files = " + each("f{n},\\", MANY) + "f\nqueue", ""),
    "rules": ("transform", lambda: each("SET A{n} {n}", MANY) + "RENAME /^A(.*)/ B\\1", ""),
    "columns": ("format", lambda: "SELECT\n" + "X\n" * MANY, ""),
    "records": ("log", lambda: each("000 ({n}.000.000) 01/01 00:00:00 Job submitted\n...", MANY) +
                each("005 ({n}.000.000) 01/01 00:00:00 Job terminated.\n...", MANY), "All jobs done"),
}


def read(shell, reader, make_text):
    shell.write("one.ad", "ClusterId = 1\nProcId = 0\nX = 1\n")
    shell.write("input", make_text() + "\n")
    return shell.run(*READERS[reader], check=False, preexec_fn=cap)


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(shell, name):
    reader, make_text, complaint = PAST_A_LIMIT[name]
    done = read(shell, reader, make_text)
    assert complaint in (done.stderr + done.stdout)[:100000]
    assert done.returncode == 1 or done.stdout == "error\n" or reader == "transform"


@pytest.mark.parametrize("name", WITHIN_THE_LIMITS)
def test_within_the_limits(shell, name):
    reader, make_text, output = WITHIN_THE_LIMITS[name]
    done = read(shell, reader, make_text)
    assert done.returncode == 0, done.stderr[:1000]
    assert done.stdout[:100].startswith(output)


@pytest.mark.parametrize("reader", READERS)
def test_an_endless_file(shell, reader):
    shell.write("one.ad", "ClusterId = 1\nProcId = 0\n")
    (shell.work / "input").symlink_to("/dev/zero")
    done = shell.run(*READERS[reader], check=False, preexec_fn=cap)
    assert done.returncode == 1
    assert ("16 MiB" if reader == "log" else "NUL") in done.stderr + done.stdout


# The server

@pytest.fixture
def capped(shell):
    """A pool whose server is under the cap for its whole life."""
    shell.start_server("PERIODIC_EXPR_INTERVAL = 0.1")
    if not IS_SANITIZED:
        resource.prlimit(shell.server.pid, resource.RLIMIT_CPU, (5, 5))
        resource.prlimit(shell.server.pid, resource.RLIMIT_DATA, (1000 * MIB, 1000 * MIB))
    shell.start_worker()
    return shell


def await_holds(pool, cluster, count, limit=TOO_MANY_STEPS):
    wait_for(lambda: pool.queued(cluster, "JobStatus") == [HELD] * count, "every job to be held")
    (reason,) = set(pool.queued(cluster, "HoldReasonCode", "HoldReason"))
    assert reason.startswith("5 ") and limit in reason


NEVER = "requirements = TARGET.Memory < 0\n"
ENDLESS_JOBS = {
    "requirements": "requirements = a60 + ProcId > 0",
    "requirements of each job's own": "requirements = " + endless_regexp("$(Process)"),
    "requirements that are endless on a machine": "requirements = TARGET.Memory > ProcId && a60 > 0",
    "periodic_hold": NEVER + "periodic_hold = a60 < 0\nperiodic_release = a60 < 0",
    "periodic_remove of each job's own": NEVER + "periodic_remove = " + endless_regexp("$(Process)"),
    "request": "request_memory = a60 + ProcId",
    "rank": "rank = a60 + ProcId + TARGET.Memory",
    "priority": NEVER + "+JobPrio = a60",
}


@pytest.mark.parametrize("name", ENDLESS_JOBS)
def test_endless_jobs_are_held_and_others_run(capped, name):
    endless = capped.submit(f"executable = /bin/sleep\narguments = 600\n{graph('+')}{ENDLESS_JOBS[name]}\nqueue 2000")
    await_holds(capped, endless, 2000)
    assert capped.finished(capped.submit(JOB + "queue"), "ExitCode") == ["0"]


def test_endless_jobs_stay_cheap_through_a_release_and_a_restart(capped):
    endless = capped.submit(JOB + graph("+") + "requirements = a60 + ProcId > 0\nqueue 500")
    await_holds(capped, endless, 500)
    capped.crash_server()
    capped.start_server()
    capped.run("condor_release", endless)
    await_holds(capped, endless, 500)


def test_jobs_that_stay_just_within_the_limit_are_held_too(capped):
    costly = capped.submit(JOB + graph("+") + NEVER + "periodic_hold = a19 + ProcId < 0\nqueue 2000")
    await_holds(capped, costly, 2000, "in all than the limit of 40000000")


def test_an_edit_that_makes_jobs_endless_holds_them(capped):
    cluster = capped.submit(JOB + NEVER + "queue 2000")
    capped.run("condor_qedit", cluster, "PeriodicRemove", f"Armed is true && {endless_regexp()}")
    capped.run("condor_qedit", cluster, "Armed", "true")
    await_holds(capped, cluster, 2000)


COSTLY = f'regexp("^(a+)+$", "{"a" * 17}!")'


def test_a_change_that_stays_just_within_the_limit_is_refused(capped):
    cluster = capped.submit(JOB + NEVER + "queue 2000")
    for command in ["condor_qedit", cluster, "Sum", COSTLY], ["condor_hold", "-constraint", f"!{COSTLY}"]:
        assert "in all than the limit of 40000000" in capped.refusal(*command)
    assert capped.queued(cluster, "JobStatus", "Sum") == ["1 undefined"] * 2000


@pytest.mark.parametrize("rule", [COSTLY, endless_regexp()], ids=["costly", "endless"])
def test_a_costly_rule_for_dependents_is_given_up(capped, rule):
    others = capped.submit(JOB + NEVER + "queue 2000")
    quoted = rule.replace('"', '\\"')
    first = capped.submit(JOB + NEVER + f'+OtherJobRemoveRequirements = "{quoted}"\nqueue')
    capped.run("condor_rm", first)
    capped.finished(first)
    assert capped.queued(others, "JobStatus") == ["1"] * 2000


def test_an_endless_constraint_is_refused_and_harms_no_job(capped):
    cluster = capped.submit(JOB + NEVER + "+Sum = Other + 1\nqueue 2000")
    for command, constraint in [
        ("condor_rm", endless_regexp()),
        ("condor_rm", f"ProcId is 0 || (ProcId is 1 && {endless_regexp()})"),
        ("condor_q", f"ProcId =!= undefined && {endless_regexp()}"),
        ("condor_q", f"countMatches(Sum, {{[Other = {endless_regexp()}]}}) > 0"),
    ]:
        assert TOO_MANY_STEPS in capped.refusal(command, "-constraint", constraint)
    assert TOO_MANY_STEPS in capped.refusal("condor_qedit", cluster, "Other", endless_regexp())
    assert capped.queued(cluster, "JobStatus") == ["1"] * 2000


OVERSIZED_JOBS = {
    "bytes": (lambda: big_macro("B") + '+A = "$(B)!"\nqueue', "limit is 8 MiB"),
    "parts": (lambda: "+A = 0" + "+1" * 600000 + "\nqueue", "limit of 500000"),
    "parts of a frame": (lambda: "C = 0" + "+1" * 900000 + "\n" + each("+A{n} = $(C)", 3) + "queue",
                         "limit of 2500000"),
    "jobs together": (lambda: f'+A = "$(Process){"x" * MIB}"\nqueue 2000', "limit of 256 MiB"),
    "names": (lambda: each("+A{n} = " + "n" * 100000 + "{n}_$(Process)", 10) + "queue 100", "different names"),
}


@pytest.mark.parametrize("name", OVERSIZED_JOBS)
def test_oversized_jobs_are_refused_whole(capped, name):
    make_text, complaint = OVERSIZED_JOBS[name]
    assert complaint in capped.refusal("condor_submit", "-", input=JOB + make_text(), preexec_fn=cap)
    assert capped.lines("condor_q", "-af", "ClusterId") == []
    assert capped.finished(capped.submit(JOB + "+FreshName = 1\nqueue"), "FreshName") == ["1"]


def test_a_job_with_very_many_attributes_runs(capped):
    cluster = capped.submit(JOB + each("+A{n} = {n}", MANY) + "queue")
    assert capped.finished(cluster, "ExitCode", f"A{MANY}") == [f"0 {MANY}"]


def resident_mib(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * resource.getpagesize() / MIB


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer keeps what is freed")
def test_made_up_names_do_not_grow_the_server(capped):
    capped.submit(JOB + NEVER + "queue 1000")
    before = resident_mib(capped.server)
    for serial in range(200):
        capped.run("condor_q", "-constraint", f"{'N' * 100000}{serial}", "-af", "ProcId")
    capped.run("condor_q", "-constraint", f'eval(strcat("{"N" * 20000}", random(1000000000)))', "-af", "ProcId")
    assert resident_mib(capped.server) < before + 15
