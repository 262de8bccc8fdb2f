"""`kuntur run --each`: a job for each line of a list."""

import signal

import pytest

from pool import REMOVED, wait_for
from terminal import Terminal

EACH = ("kuntur", "run", "--each")
AT_GATE = "while [ -e gate ]; do sleep 0.05; done"


def test_each_line_replaces_the_marks(pool):
    items = ["a b", " 'c' ", "$(X)$$(Y)", "{}", "# d", "-e"]
    (pool.work / "list").write_bytes(("\ufeff" + "\r\n\r\n \t\r\n".join(items)).encode())
    done = pool.run(*EACH, "list", "printf", r"%s|%s\n", "<{}{}>", "{}")
    assert (sorted(done.stdout.splitlines()), done.stderr) == (sorted(f"<{item}{item}>|{item}" for item in items), "")
    assert not list(pool.root.rglob("*kuntur-run*"))


def test_a_line_without_a_mark_is_the_last_argument(pool):
    assert sorted(pool.run(*EACH, "-", "echo", "-n", "is", input="a\nb\n").stdout.splitlines()) == ["is a", "is b"]


def test_a_line_can_name_the_program(pool):
    assert sorted(pool.run(*EACH, "-", "{}", "a/b", input="dirname\nbasename\n").stdout.split()) == ["a", "b"]
    done = pool.run(*EACH, "-", "{}", input="true\nnothing\n", check=False)
    assert done.returncode == 127 and '"nothing"' in done.stderr
    assert pool.queued(2, "ProcId") == pool.lines("condor_history", 2, "-af", "ProcId") == []


def test_an_empty_list_and_one_that_is_not_text(pool):
    assert "nothing to run" in pool.run(*EACH, "-", "echo", input="\n\n").stderr
    assert "standard input:2: there is a NUL byte" in pool.refusal(*EACH, "-", "echo", input="a\nb\0c")


def test_a_list_longer_than_a_submission_may_be(pool):
    env = pool.env | {"KUNTUR_CONFIG": pool.config("few", "MAX_JOBS_PER_SUBMISSION = 2")}
    said = pool.refusal(*EACH, "-", "true", input="a\nb\nc\n", env=env)
    assert said == "kuntur run: the list has 3 lines, and MAX_JOBS_PER_SUBMISSION is 2; split the list\n"


def test_lines_of_two_jobs_do_not_mix(pool):
    script = "printf {}; touch {}; until [ -e a ] && [ -e b ]; do sleep 0.05; done; sleep 0.2; echo {}"
    assert sorted(pool.run(*EACH, "-", "sh", "-c", script, input="a\nb").stdout.splitlines()) == ["aa", "bb"]


def test_the_failures_are_listed_at_the_end(pool):
    pool.write("list", "true\nexit 3 # \033[2J\nkill -9 $$\nexec sleep 1000\n")
    assert pool.refusal(*EACH, "list", "--append", "hold = $(Process) == 3", "sh", "-c").splitlines() == [
        "kuntur run: 3 of 4 jobs failed:",
        "  exit 3 #  [2J: job 1.1 exited with status 3",
        "  kill -9 $$: job 1.2 was killed by signal 9 (Killed)",
        "  exec sleep 1000: job 1.3 was held, and so removed: submitted on hold at user's request"]
    assert pool.finished("1.3") == [REMOVED]


def test_jobs_that_enter_the_queue_gradually_are_all_awaited(pool):
    done = pool.run(*EACH, "-", "--append", "max_materialize = 1", "echo", input="a\nb\nc")
    assert sorted(done.stdout.split()) == ["a", "b", "c"]


def test_a_terminal_gets_a_bar_below_the_output(pool):
    pool.write("list", f"echo one\necho two; exit 2\n{AT_GATE}; echo three\n")
    with Terminal(pool, *EACH, "list", "sh", "-c") as terminal:
        wait_for(lambda: "1 failed, 1 running" in "".join(terminal.lines()[2:]), "the bar")
        assert sorted(terminal.lines()[:2]) == ["one", "two"]
        pool.open_gate()
        assert terminal.wait() == 1
        assert terminal.lines()[2:] == ["three", "kuntur run: 1 of 3 jobs failed:",
                                        "  echo two; exit 2: job 1.1 exited with status 2"]


def test_a_terminal_gets_the_first_failures_and_a_pipe_all(pool):
    pool.write("list", "x\n" * 25)
    with Terminal(pool, *EACH, "list", "false") as terminal:
        assert terminal.wait() == 1
        assert terminal.lines()[-1] == "  and 5 more; see `kuntur history 1`"
    assert len(pool.refusal(*EACH, "list", "false").splitlines()) == 26


def test_ctrl_c_removes_every_job(pool):
    pool.write("list", "x\n" * 50)
    with Terminal(pool, *EACH, "list", "sh", "-c", AT_GATE) as terminal:
        terminal.await_text("4 running")
        terminal.interrupt()
        assert terminal.wait() == -signal.SIGINT
        assert "running" not in "".join(terminal.lines())
    assert pool.finished(1, count=50) == [REMOVED] * 50
    assert not list(pool.root.rglob("*kuntur-run*"))


def test_detach_prints_the_cluster(pool):
    assert pool.run(*EACH, "-", "--detach", "echo", input="a\nb").stdout == "1\n"
    pool.finished(1, count=2)
    assert pool.read("kuntur-1.0.out") + pool.read("kuntur-1.1.out") == ["a", "b"]


@pytest.mark.full
def test_a_hundred_thousand_lines(pool):
    items = [str(number) for number in range(100_000)]
    done = pool.run(*EACH, "-", "echo", input="\n".join(items), timeout=3600)
    assert sorted(done.stdout.splitlines(), key=int) == items
