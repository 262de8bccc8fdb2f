"""The Markdown pages: their commands run and print what they show, their links lead somewhere, and none is stale."""

import re
from pathlib import Path

import pytest

from pool import BUILD

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]
FENCED = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)
# A block of commands, and the block of their output if one follows at once.
STEP = re.compile(r"^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """The (file, anchor) of each link within the project."""
    targets = re.findall(r"]\(([^):]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    parts = [target.partition("#") for target in targets]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def as_pattern(line):
    """In a line of shown output, the width of blanks and the digits of times and ports may vary; ... is any text."""
    line = re.sub(r"\d+(?:[/:]\d+)+|(?<=:)\d+", "...", line)
    return r"\s+".join(re.escape(word).replace(re.escape("..."), ".*") for word in line.split())


def assert_shows(shown, printed):
    remaining = iter(printed.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        assert any(re.fullmatch(as_pattern(line), actual.strip()) for actual in remaining), f"{line}\n\n{printed}"


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md"])
def test_the_commands_run_and_print_what_is_shown(shell, name):
    steps = [step for step in STEP.findall((ROOT / name).read_text()) if not step[0].startswith("make")]
    script = "".join(f"{{\n{commands}}} > \"$HOME/printed.{i}\" 2>&1\n" for i, (commands, _) in enumerate(steps))
    (shell.work / "build").symlink_to(BUILD)
    shell.env |= {"PATH": "/usr/bin:/bin", "TMPDIR": str(shell.root)}

    done = shell.run("bash", "-euo", "pipefail", "-c", f"trap 'kuntur stop' EXIT\n{script}", check=False, input="")
    printed = [path.read_text() for i in range(len(steps)) if (path := shell.root / f"printed.{i}").exists()]
    assert done.returncode == 0, printed[-1]
    assert any(shown for _, shown in steps)
    for (_, shown), text in zip(steps, printed, strict=True):
        assert_shows(shown, text)


def test_the_targets_of_make_exist():
    targets = set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))
    named = {target for page in PAGES for target in re.findall(r"(?:^|`|sudo )make ([a-z][\w-]*)(?=`| +[#A-Z]|$)",
                                                               page.read_text(), re.MULTILINE)}
    assert {"demo", "test", "install"} <= named <= targets


def test_the_files_that_contributors_are_sent_to_exist():
    sources = [path.as_posix() for folder in ("src", "tests") for path in (ROOT / folder).rglob("*")]
    named = re.findall(r"`([a-z0-9_/]+\.(?:c|h|py))`", prose(ROOT / "CONTRIBUTING.md"))
    assert named and [name for name in named if not any(path.endswith("/" + name) for path in sources)] == []


def test_links_lead_somewhere():
    broken = [f"{page.relative_to(ROOT)}: {path}#{anchor}" for page in PAGES for path, anchor in links(page)
              if not path.exists() or (anchor and anchor not in anchors(path))]
    assert broken == []


def test_the_index_has_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {path for path, _ in links(index)} == {index}


def test_the_references_are_fresh():
    def pages(folder):
        return {page.name: page.read_text() for page in folder.iterdir()}

    assert pages(DOCS / "reference") == pages(BUILD / "reference"), "run `make docs`"
