"""`kuntur run` with one command: through pipes, on a terminal, and in pools of each kind."""

import contextlib
import os
import signal
import subprocess
import threading

import pytest

from pool import HELD, IDLE, REMOVED, RUNNING, alive, wait_for
from remote import ANN, Site
from system_pool import SystemPool, needs_root
from terminal import Terminal

RUN = ("kuntur", "run")
AT_GATE = "while [ -e gate ]; do sleep 0.05; done"
WORDS = [b"a b", b"", b" ", b"'", b'"', b"''", b"\\", b"$(X)", b"$$(X)", b"$$([1+1])", b"$$$(DOLLARDOLLAR)",
         b"$ENV(HOME)", b"$HOME", b"*", b"a\nb", b"\r\t", b"\xff\xfe", "é".encode(), b"--cpus", b"--",
         b"{}", b"#", b";", b"x\\"]


def run(pool, *words, **options):
    return pool.run(*RUN, *words, **({"check": False} | options))


@contextlib.contextmanager
def started(pool, *words, prefix=()):
    """The command is killed in the end, so that no read of its output waits for ever."""
    with subprocess.Popen([*prefix, *RUN, *words], cwd=pool.work, env=pool.env, text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def assert_nothing_is_left(pool):
    assert not list(pool.root.rglob("*kuntur-run*"))
    wait_for(lambda: not pool.lines("condor_q", "-af", "ClusterId"), "the queue to empty")


def test_the_streams_and_the_status_are_the_jobs(pool):
    done = run(pool, "sh", "-c", "pwd; cat; printf 'no newline' >&2; exit 7", input="not for the job")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{pool.work}\n", "no newline")
    assert [path.name for path in pool.work.iterdir()] == ["gate"]
    assert_nothing_is_left(pool)


def test_streams_that_meet_keep_their_order(pool):
    done = run(pool, "sh", "-c", "echo 1; echo 2 >&2; echo 3", capture_output=False, stdout=subprocess.PIPE,
               stderr=subprocess.STDOUT)
    assert done.stdout == "1\n2\n3\n"


def test_large_binary_output_arrives_whole(pool):
    (pool.work / "data").write_bytes(data := os.urandom(3_000_000))
    assert run(pool, "cat", "data", text=False).stdout == data


def test_arguments_and_variables_arrive_as_typed(pool):
    done = subprocess.run([*RUN, "--", "printf", r"%s\0", *WORDS], cwd=pool.work, env=pool.env, capture_output=True)
    assert (done.stdout.split(b"\0")[:-1], done.stderr) == (WORDS, b"")
    variables = {f"V{i}": word for i, word in enumerate(WORDS)} | {"BASH_FUNC_f%%": b"() {  echo\n}"}
    seen = run(pool, "env", "-0", env=pool.env | variables, text=False).stdout.split(b"\0")
    assert {name.encode() + b"=" + value for name, value in variables.items()} <= set(seen)


def test_odd_names_of_folders_and_programs(pool):
    folder = pool.work / "a 'b', $(c) $$(d)"
    folder.mkdir()
    pool.write(f"{folder.name}/my $$(tool)", "#!/bin/sh\npwd\n", 0o755)
    assert run(pool, "./my $$(tool)", cwd=folder, env=pool.env | {"HOME": str(folder)}).stdout == f"{folder}\n"


def test_a_folder_that_was_entered_by_a_link_or_is_gone(pool):
    assert pool.lines("sh", "-c", "ln -s . link; cd link; kuntur run pwd -P") == [str(pool.work)]
    assert "current folder" in pool.refusal("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; kuntur run true")


def test_the_command_is_found_as_a_shell_finds_it(pool):
    for folder, mode in ("first", 0o644), ("second", 0o755), ("third", 0o755):
        (pool.work / folder).mkdir()
        pool.write(f"{folder}/tool", f"#!/bin/sh\necho {folder}\n", mode)
    assert run(pool, "tool", env=pool.env | {"PATH": f"first:second:third:{pool.env['PATH']}"}).stdout == "second\n"
    pool.write("here", "#!/no/such/shell\n", 0o755)
    for command, status, complaint in [("nothing", 127, "command not found"), ("here", 127, "put ./ before"),
                                       ("ls | wc", 127, "sh -c"), ("", 127, "not found"), ("./none", 127, "No such"),
                                       ("first/tool", 126, "chmod +x"), ("./first", 126, "not a file"),
                                       ("./here", 126, "was held")]:
        done = run(pool, command)
        assert (done.returncode, complaint in done.stderr) == (status, True), done
    assert_nothing_is_left(pool)


def test_the_flags_become_requests(pool):
    run(pool, "--cpus", 2, "--memory=1.5G", "--gpus", 0, "--time", "1h30m", "--append", "priority = 5", "true")
    assert pool.finished(1, "RequestCpus", "RequestMemory", "RequestGPUs", "AllowedExecuteDuration", "JobPrio") == [
        "2 1536 0 5400 5"]


def test_mistakes_queue_nothing(pool):
    for flags, complaint in [("--cpus 0", "at least 1"), ("--cpus two", '"two"'), ("--gpus -1", "at least 0"),
                             ("--memory lots", "500M or 4G"), ("--memory 0", "above zero"), ("--memory 4X", '"4X"'),
                             ("--memory 99999999P", "a size"), ("--time 90", "--time"), ("--time 1:30:00", "--time"),
                             ("--time 0s", "--time"), ("--cpsu 2", "did you mean --cpus"), ("--each none", "none"),
                             ("--each a --each b", "one list"), ("--append output=x", "--append cannot"),
                             ("--append queue", "--each"), ("--append universe=grid", "grid")]:
        assert complaint in pool.refusal(*RUN, *flags.split(), "true")
    assert "name a command" in pool.refusal(*RUN, "--cpus", 2, "--")
    assert "RUN_OUTPUT_DIR" in pool.refusal(*RUN, "true", env=pool.env | {"_CONDOR_RUN_OUTPUT_DIR": "none"})
    assert pool.lines("condor_history", "-af", "ClusterId") == []
    assert_nothing_is_left(pool)


def test_without_a_server(shell):
    assert "kuntur start" in shell.refusal(*RUN, "true")
    assert not list(shell.root.rglob("*kuntur-run*"))


def test_the_site_chooses_where_output_passes(pool):
    (pool.root / "scratch").mkdir()
    env = pool.env | {"_CONDOR_RUN_OUTPUT_DIR": str(pool.root / "scratch")}
    assert run(pool, "readlink", "/proc/self/fd/1", env=env).stdout.startswith(f"{pool.root}/scratch/.kuntur-run-")


def test_a_signal_gives_a_shells_status(pool):
    done = run(pool, "sh", "-c", "printf half >&2; kill -9 $$")
    assert (done.returncode, done.stderr) == (137, "half\nkuntur run: job 1.0 was killed by signal 9 (Killed)\n")


def test_a_person_is_told_that_input_goes_unread(pool):
    pool.write("data", "one\ntwo\n")
    for line, warnings in ("kuntur run cat < data", 1), ("while read -r x; do kuntur run true; done < data", 0):
        with Terminal(pool, "sh", "-c", line) as terminal:
            assert terminal.wait() == 0 and terminal.raw.count(b"does not get this standard input") == warnings


def test_a_size_may_be_written_as_the_help_writes_it(pool):
    pool.run(*RUN, "--memory", "1.5GiB", "true")
    assert pool.finished(1, "RequestMemory") == ["1536"]


def test_a_job_that_runs_out_of_time_is_stopped(pool):
    done = run(pool, "--time", "1s", "sleep", 1000)
    assert done.returncode == 124 and "exceeded allowed execute duration" in done.stderr
    assert done.stderr.startswith("kuntur run: job 1.0 ran out of time")
    assert_nothing_is_left(pool)


@pytest.mark.parametrize("action, words", [("hold", "was held, and so removed: tea"), ("rm", "was removed: tea")])
def test_a_job_that_someone_stops_ends_the_command(pool, action, words):
    with started(pool, "sh", "-c", f"trap 'echo last words; exit' TERM; echo up; {AT_GATE}") as process:
        assert process.stdout.readline() == "up\n"
        pool.run("kuntur", action, "-reason", "tea", 1)
        out, errors = process.communicate(timeout=60)
    assert (process.returncode, out) == (125, "last words\n") and words in errors
    assert_nothing_is_left(pool)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_removes_the_job(pool, number):
    with started(pool, "sh", "-c", f"echo $$; {AT_GATE}", prefix=("env", "--default-signal")) as process:
        pid = int(process.stdout.readline())
        process.send_signal(number)
        assert process.wait(60) == -number
    assert not alive(pid) and pool.finished(1) == [REMOVED]
    assert_nothing_is_left(pool)


def test_nohup_keeps_the_job(pool):
    with started(pool, "sh", "-c", f"echo up; {AT_GATE}; echo done", prefix=["nohup"]) as process:
        assert process.stdout.readline() == "up\n"
        process.send_signal(signal.SIGHUP)
        pool.open_gate()
        assert (process.communicate(timeout=60), process.returncode) == (("done\n", ""), 0)


def test_a_reader_that_leaves_removes_the_job(pool):
    with started(pool, "sh", "-c", "while echo more; do sleep 0.05; done") as process:
        assert process.stdout.readline() == "more\n"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (-signal.SIGPIPE, "")
    assert pool.finished(1) == [REMOVED]
    assert_nothing_is_left(pool)


def test_output_that_cannot_be_written_is_a_failure(pool):
    with open("/dev/full", "w") as full:
        done = run(pool, "sh", "-c", f"echo up; {AT_GATE}", capture_output=False, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 125 and "No space left" in done.stderr
    assert_nothing_is_left(pool)
    assert pool.run("sh", "-c", "kuntur run echo lost >&- 2>&- <&-; echo $?").stdout == "0\n"


def test_ctrl_c_on_a_terminal(pool):
    script = f"trap 'echo tidied; exit' TERM; printf 'half a line'; {AT_GATE}"
    with Terminal(pool, *RUN, "sh", "-c", script) as terminal:
        terminal.await_text("half a line")
        assert pool.queued(1, "JobStatus") == [RUNNING]
        terminal.interrupt()
        assert terminal.wait() == -signal.SIGINT
        assert b"tidied" in terminal.raw and b"\033" not in terminal.raw
    assert_nothing_is_left(pool)


def test_a_second_ctrl_c_does_not_wait_for_the_job(pool):
    script = f"trap 'echo not yet' TERM; echo up; {AT_GATE}"
    with Terminal(pool, *RUN, "--append", "job_max_vacate_time = 600", "sh", "-c", script) as terminal:
        terminal.await_text("up")
        terminal.interrupt()
        terminal.await_text("not yet")
        terminal.interrupt()
        assert terminal.wait() == -signal.SIGINT
    assert pool.queued(1, "JobStatus") == [REMOVED]
    pool.open_gate()
    assert_nothing_is_left(pool)


def test_a_long_wait_is_explained(pool):
    pool.submit_running("request_cpus = 4")
    with started(pool, "echo", "at last") as process:
        assert process.stderr.readline().startswith("kuntur run: job 2.0 is waiting. ")
        pool.open_gate()
        assert process.communicate(timeout=60)[0] == "at last\n"


def test_a_job_that_fits_nowhere_waits_for_a_machine(pool):
    with started(pool, "--cpus", "8", "echo", "wide") as process:
        assert "no machine in the pool can run job 1.0" in process.stderr.readline()
        pool.start_worker("node2", cpus=8)
        assert process.communicate(timeout=60)[0] == "wide\n"


def test_an_evicted_job_adds_to_its_output(pool):
    once = "requirements = NumJobStarts == 0 || Again =?= true"
    with started(pool, "--append", once, "sh", "-c", f"echo up; {AT_GATE}; echo done") as process:
        assert process.stdout.readline() == "up\n"
        wait_for(lambda: pool.queued(1, "NumJobStarts") == ["1"], "the start to be known")
        pool.run("kuntur", "vacate_job", 1)
        assert "job 1.0 was stopped, and will start over" in process.stderr.readline()
        pool.run("kuntur", "qedit", 1, "Again", "true")
        assert process.stdout.readline() == "up\n"
        pool.open_gate()
        assert (process.communicate(timeout=60)[0], process.returncode) == ("done\n", 0)


def test_output_flows_while_the_server_is_away(pool):
    with started(pool, "sh", "-c", f"echo up; {AT_GATE}; echo done; exit 3") as process:
        assert process.stdout.readline() == "up\n"
        pool.crash_server()
        assert "waiting for the server" in process.stderr.readline()
        pool.open_gate()
        assert process.stdout.readline() == "done\n"
        pool.start_server()
        assert process.wait(60) == 3
    assert_nothing_is_left(pool)


@pytest.mark.parametrize("server_returns", [True, False])
def test_an_interruption_while_the_server_is_away(pool, server_returns):
    with started(pool, "--cpus", "8", "true") as process:
        assert "warning" in process.stderr.readline()
        pool.crash_server()
        assert "waiting for the server" in process.stderr.readline()
        process.terminate()
        if server_returns:
            pool.start_server()
        else:
            process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode < 0
    if "kuntur rm 1" not in errors:  # a server can be slower to start than the command is patient
        assert server_returns and pool.finished(1) == [REMOVED]


def test_detach(pool):
    assert run(pool, "--detach", "sh", "-c", f"{AT_GATE}; echo out; echo err >&2").stdout == "1.0\n"
    assert pool.queued(1, "JobStatus") in ([IDLE], [RUNNING])
    pool.open_gate()
    assert pool.finished(1, "ExitCode") == ["0"]
    assert (pool.read("kuntur-1.0.out"), pool.read("kuntur-1.0.err")) == (["out"], ["err"])
    assert run(pool, "--detach", "--time", "1s", "sleep", 1000).stdout == "2.0\n"
    pool.await_status(2, HELD)


def test_a_machine_without_the_folder_is_used_only_when_allowed(shell):
    site = Site(shell)
    site.join(site.token())
    assert "--anywhere allows" in run(shell, "--detach", "true").stderr
    shell.write("tool", f"#!/bin/sh\npwd; echo err >&2; cat in > made; cd {shell.work}; {AT_GATE}; exit 4\n", 0o755)
    shell.write("in", "carried\n")
    with started(shell, "--anywhere", "--append", "transfer_input_files = in", "./tool") as process:
        assert process.stdout.readline() not in ("", f"{shell.work}\n")
        shell.open_gate()
        assert (process.communicate(timeout=60), process.returncode) == (("", "err\n"), 4)
    assert shell.read("made") == ["carried"]
    assert shell.run("sh", "-c", "kuntur run --anywhere sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1").stdout == "1\n2\n3\n"


def test_a_user_who_comes_by_token(shell):
    site = Site(shell)
    site.join(site.token())
    assert run(shell, "--anywhere", "echo", "hello", env=site.env(site.token("--user", ANN))).stdout == "hello\n"
    assert shell.finished(1, "Owner") == [ANN]


@needs_root
def test_in_a_system_pool_the_job_and_its_output_are_the_users():
    with contextlib.closing(SystemPool()) as system:
        system.start_server()
        system.start_worker()
        done = run(system.ann, "sh", "-c", 'id -un; stat -c "%U %a" "$(dirname "$(readlink /proc/$$/fd/1)")"')
        assert (done.stdout, done.stderr) == (f"{system.ann.name}\n{system.ann.name} 700\n", "")
        assert_nothing_is_left(system)
