"""Fails if a folder of src/ includes one that the table of folders in docs/architecture.md does not give it.

The table is also held to the code: it names every folder, lists only those that are used, and has no cycle.
Usage: check_folders.py [ROOT]
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = "docs/architecture.md"
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
# What a folder that never does I/O has no use for.
INPUT_AND_OUTPUT = re.compile(r"(unistd|fcntl|stdio|pthread|sqlite3)\.h|(sys|event2)/|base/(fd|log)\.h")
CLOCK = re.compile(r"time\.h|base/clock\.h")


class Folder:
    def __init__(self, uses: str, never: str) -> None:
        self.uses: set[str] = set(re.findall(r"`(\w+)`", uses))
        self.bans = [ban for words, ban in (("I/O", INPUT_AND_OUTPUT), ("real clock", CLOCK)) if words in never]


def read_table(root: Path) -> dict[str, Folder]:
    section = (root / TABLE).read_text().partition("## Folders")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|([^|]*)\|$", section, re.MULTILINE)
    return {name: Folder(uses, never) for name, uses, never in rows}


def includes(root: Path, name: str) -> Iterator[tuple[str, str]]:
    for path in sorted((root / "src" / name).rglob("*.[ch]")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if found := INCLUDE.match(line):
                yield f"{path.relative_to(root)}:{number}", found[1]


def complaints(root: Path) -> Iterator[str]:
    table = read_table(root)
    names = {path.name for path in (root / "src").iterdir() if path.is_dir()}
    for name in sorted(names - table.keys()):
        yield f"{TABLE}: src/{name} has no row in the table of folders"
    for place, (name, folder) in enumerate(table.items()):
        for later in sorted(folder.uses - set(list(table)[:place])):
            yield f"{TABLE}: {name} uses {later}, which is not above it"
        used = set()
        for where, header in includes(root, name):
            other = header.removeprefix("../").partition("/")[0]
            used.add(other)
            # Every folder may use base.
            if other in names - folder.uses - {name, "base"} or any(ban.match(header) for ban in folder.bans):
                yield f"{where}: {name} must not include {header}; see the table of folders in {TABLE}"
        for idle in sorted(folder.uses - used):
            yield f"{TABLE}: {name} no longer uses {idle}; take it out of the table"


if __name__ == "__main__":
    sys.exit("\n".join(complaints(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)
