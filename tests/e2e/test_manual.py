"""Help, man pages, completions and the example configuration, which the build makes from the program's tables."""

import json
import os
import re
import shutil

import pytest

from pool import BUILD
from terminal import Terminal

SHARE = BUILD / "share"
BASH_COMPLETION = "/usr/share/bash-completion/bash_completion"
LINKS = sorted(link.name for link in (BUILD / "condor").iterdir())

# Types a line and a tab into a real zsh, whose compadd is wrapped to tell what was offered.
ZSH_DRIVER = r"""
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'source ./setup.zsh'
zpty -r shell seen '*READY*'
zpty -wn shell "$1"$'\t'
zpty -r shell seen '*FINISHED*'
zpty -d shell
"""
ZSH_SETUP = r"""
fpath=($SHARE/zsh/vendor-completions $fpath)
autoload -U compinit && compinit -u -d ./zcompdump
compadd() {
    local -a matches
    if (( ! ${@[(I)-[ADO]]} )); then
        builtin compadd -A matches "$@"
        print -rl -- $matches >> offered
    fi
    builtin compadd "$@"
}
complete-and-tell() { zle complete-word; print FINISHED }
zle -N complete-and-tell
bindkey '^I' complete-and-tell
print READY
"""
# Loads the completion as bash does at the first tab, and calls it.
BASH_DRIVER = f"""
. {BASH_COMPLETION}
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
__load_completion "$1" && [[ $(complete -p "$1") == *"-F _kuntur "* ]] || exit 1
_kuntur "$1" "${{@: -1}}"
printf '%s\\n' "${{COMPREPLY[@]}}" > offered
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def commands(shell):
    return re.findall(r"^  (\w+) ", shell.run("kuntur", "--help").stdout, re.MULTILINE)


def flags(text):
    return set(re.findall(r"^  --?([\w-]+)", text, re.MULTILINE))


def test_kuntur_alone_is_short_and_names_every_command(shell):
    text = shell.refusal("kuntur")
    assert text == shell.run("kuntur", "help").stdout == shell.run("kuntur", "help", "help").stdout
    assert len(text.splitlines()) <= 24 and text.splitlines()[2].startswith("  kuntur start")
    assert set(commands(shell)) <= set(text.split())


def test_help_spells_flags_as_its_examples_do(shell):
    for name in commands(shell):
        text = shell.run("kuntur", name, "--help").stdout
        listed = {flag.lstrip("-"): flag for flag in re.findall(r"^  (--?[\w-]+)", text, re.MULTILINE)}
        for example in re.findall(rf"^  kuntur {name} (.*)", text, re.MULTILINE):
            assert all(listed.get(word.lstrip("-"), word) == word for word in example.split() if word[0] == "-"), name


def test_help_breaks_no_word_on_a_terminal(shell):
    with Terminal(shell, "kuntur", "run", "--help", columns=80, rows=60) as terminal:
        assert terminal.wait() == 0
        assert " ".join(terminal.lines()).split() == shell.run("kuntur", "run", "--help").stdout.split()


def test_help_is_short_and_leads_with_examples(shell):
    for name in commands(shell):
        brief, full = shell.run("kuntur", "help", name).stdout, shell.run("kuntur", name, "--help").stdout
        summary, examples, *_ = brief.split("\n\n")
        assert summary[0].isupper() and summary[-1] != ".", name
        assert f"kuntur {name}" in examples and examples.startswith("  "), name
        assert len(brief.splitlines()) <= 30 and "\033" not in brief, name
        assert flags(brief) == flags(full) or f"`kuntur {name} --help` lists" in brief


@pytest.mark.parametrize("line, hint", [
    ("kuntur sumbit", "did you mean submit?"),
    ("kuntur help histroy", "did you mean history?"),
    ("kuntur submit-dag", "did you mean submit_dag?"),
    ("kuntur squeue", "did you mean q?"),
    ("kuntur cancel 3", "did you mean rm?"),
    ("kuntur llama", "see `kuntur --help`"),
    ("kuntur token lsit", "begin with create, list or revoke; did you mean list?"),
    ("kuntur glidein", "begin with add, list, remove or describe"),
    ("kuntur q --jsno", "did you mean --json?"),
    ("condor_rm -contsraint true", "did you mean -constraint?"),
])
def test_a_mistyped_name_suggests_the_nearest(shell, line, hint):
    done = shell.run(*line.split(), check=False)
    assert (done.returncode, done.stdout) == (1, "") and done.stderr.endswith(hint + "\n")


@pytest.mark.parametrize("variables, coloured", [
    ({"TERM": "xterm"}, True), ({"TERM": "xterm", "NO_COLOR": ""}, True),
    ({"TERM": "xterm", "NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False),
])
def test_help_is_coloured_on_a_terminal_that_allows_it(shell, variables, coloured):
    shell.env |= variables
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        shell.run("kuntur", "help", "rm", capture_output=False, stdout=writer)
        text = b""
        while b"Usage" not in text:
            text += reader.read(4096)
    assert (b"\033[" in text) == coloured
    assert "\033" not in shell.run("kuntur", "help", "rm").stdout


def test_every_listing_has_json(pool):
    pool.finished(pool.submit("executable = /bin/true\nqueue"))
    pool.submit("executable = /bin/true\nhold = true\nqueue")
    for listing in ("q", "why", "history", "status", "status -submitters", "userprio -allusers", "usage",
                    "watch -once", "config_val -dump"):
        assert len(json.loads(pool.run("kuntur", *listing.split(), "-json").stdout)) > 0, listing
    for listing in ("q 9", "history 9", "status -claimed", "token list", "glidein list", "check"):
        assert json.loads(pool.run("kuntur", *listing.split(), "-json").stdout) == [], listing
    assert pool.run("condor_q", "9", "-json").stdout == ""


def test_settings_findings_and_versions_as_json(shell):
    path = shell.env["KUNTUR_CONFIG"] = shell.config("site", 'Rack = "a"\nNUM_CPUS = $(Half)0\nHalf = 2\nSTRAT = true')

    def listed(*command, status=0):
        done = shell.run("kuntur", *command, "-json", check=False)
        assert done.returncode == status
        return json.loads(done.stdout)

    cpus = {"Name": "NUM_CPUS", "Value": "20", "File": path, "Line": 2}
    assert listed("config_val", "NUM_CPUS", "NOTHING", status=1) == [cpus]
    assert listed("config_val", "-dump", "^NUM_CPUS") == [cpus | {"Value": "$(Half)0"}]
    assert listed("config_val", "-dump", "^NOTHING") == []
    assert [row["Value"] for row in listed("config_val", "-summary")] == ['"a"', "$(Half)0", "2", "true"]
    assert listed("config_val", "-config") == [{"File": path}]
    assert listed("config_val", "-macro", "$(Half)x") == [{"Value": "2x"}]
    assert [row["Message"] for row in listed("config_val", "-unused")] == shell.lines("kuntur", "config_val", "-unused")
    findings = [f"{row['Level']}: {row['Message']}" for row in listed("check", status=1)]
    assert findings == shell.run("kuntur", "check", check=False).stdout.splitlines()[:-1] and len(findings) == 2
    assert listed("glidein", "describe")["OpSys"] == "LINUX"
    assert f"Kuntur-{listed('version')['Version']} " in shell.run("condor_version").stdout


def test_the_example_configuration_has_every_default(shell):
    lines = re.findall(r"^#(\w+ =.*)$", (SHARE / "kuntur/config.example").read_text(), re.MULTILINE)
    defaults = {line.strip() for line in shell.lines("kuntur", "config_val", "-default", "-dump")}
    assert "NUM_CPUS = $(DETECTED_CPUS)" in lines and set(lines) <= defaults
    assert shell.lines("kuntur", "check", shell.write("all", "\n".join(lines)))[-1].startswith("0 errors")


def test_the_links_are_those_of_the_table_of_commands():
    assert sorted(page.stem for page in SHARE.glob("man/man1/*.1kuntur")) == LINKS


@needs("lexgrog")
def test_man_pages_are_clean_and_found_by_either_name(shell):
    shell.env |= {"MANPATH": str(SHARE / "man"), "MANWIDTH": "80", "MANROFFSEQ": ""}
    pages = sorted(SHARE.glob("man/man?/*.[15]"))
    assert {page.stem for page in pages} > {"kuntur", "kuntur-config"} | {f"kuntur-{name}" for name in commands(shell)}
    assert len(shell.lines("lexgrog", *pages)) == len(pages) + len(LINKS)
    assert shell.run("man", "--warnings", "-l", *pages).stderr == ""
    text = shell.run("man", "condor_history").stdout
    assert "kuntur history -constraint 'ExitCode != 0' -jsonl" in text
    assert flags(shell.run("condor_history", "-help").stdout) <= set(re.findall(r"^ +--?([\w-]+)", text, re.MULTILINE))


@pytest.mark.parametrize("program", [pytest.param(program, marks=needs(program)) for program in ("bash", "zsh")])
def test_completion(shell, program):
    shell.env |= {"SHARE": str(SHARE), "XDG_DATA_DIRS": str(SHARE), "TERM": "xterm"}
    shell.write("setup.zsh", ZSH_SETUP)

    def offered(line):
        shell.write("offered", "")
        if program == "bash":
            shell.run("bash", "-c", BASH_DRIVER, "bash", *line.split(" "))
        else:
            shell.run("zsh", "-fc", ZSH_DRIVER, "zsh", line)
        return set(shell.read("offered")) - {""}

    assert offered("kuntur ") == {*commands(shell), "help"}
    assert offered("kuntur sub") == offered("kuntur help sub") == {"submit", "submit_dag"}
    assert offered("kuntur token ") == {"create", "list", "revoke"}
    assert offered("kuntur history 12 --js") == {"--json", "--jsonl"}
    assert offered("condor_q -hel") == {"-held", "-help"}
    assert offered("classad_eval -q") == {"-quiet"}
    assert offered("kuntur glidein add x -- --c") == set()
