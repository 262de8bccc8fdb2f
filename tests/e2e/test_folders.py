"""The check of `make lint` that holds each folder's includes to the table in docs/architecture.md."""
import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts/check_folders.py"
SOUND = {
    "docs/architecture.md":
        "## Folders\n| `base` | | | |\n| `low` | | | I/O, the real clock |\n| `high` | | `low` | |\n",
    "src/base/a.h": "",
    "src/low/a.c": '#include "base/a.h"\n#include "low/a.h"\n#include <math.h>\n',
    "src/high/a.c": '#include "low/a.h"\n#include <unistd.h>\n',
}


@pytest.mark.parametrize("change, complaint", [
    ({}, ""),
    ({"src/low/b.h": '\n#include "high/a.h"\n'}, "src/low/b.h:2: low must not include high/a.h"),
    ({"src/low/b.c": '#include "../high/a.h"\n'}, "low must not include ../high/a.h"),
    ({"src/low/b.c": "#include <sys/stat.h>\n"}, "low must not include sys/stat.h"),
    ({"src/low/b.c": '#include "base/clock.h"\n'}, "low must not include base/clock.h"),
    ({"src/new/a.c": ""}, "src/new has no row"),
    ({"src/high/a.c": ""}, "high no longer uses low"),
    ({"docs/architecture.md": "## Folders\n| `base` | | | |\n| `high` | | `low` | |\n| `low` | | | |\n"},
     "high uses low, which is not above it"),
])
def test_a_folder_includes_only_what_its_row_names(tmp_path, change, complaint):
    for name, text in (SOUND | change).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    result = subprocess.run([sys.executable, CHECK, tmp_path], capture_output=True, text=True)
    assert complaint in result.stderr
    assert result.returncode == result.stderr.count("\n") == bool(complaint)
