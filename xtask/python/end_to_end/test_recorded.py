"""The jobs in `xtask/cases`, against what Hadoop 3.5.0's local runner wrote for them.

A case has `cmd`, a shell command that writes to `out`; `expected`, the part files; and perhaps `counters`.
All else is input, whose line endings, bad UTF-8, hidden files and missing execute bits are deliberate.

Record a new case from Hadoop, never from this project. Its result must not depend on the order of a key's
values or on the number of maps.
"""

import gzip
import re
import shutil
from pathlib import Path

import pytest
from harness import Box

CASES = Path(__file__).parents[2] / "cases"


def parts(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.iterdir() if path.name[0] not in "._")
    return {path.name: (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()) for path in files}


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir() if path.is_dir()))
def test_case(box: Box, name: str) -> None:
    case = CASES / name
    shutil.copytree(case, box.root, ignore=shutil.ignore_patterns("expected"), dirs_exist_ok=True)
    job = box.shell((case / "cmd").read_text())
    assert job.wait() == 0, job.gist()
    assert (job.out / "_SUCCESS").exists()
    assert parts(job.out) == parts(case / "expected")
    if (counters := case / "counters").exists():
        printed = re.findall(r"^\t+(.+=-?\d+)$", job.log(), re.MULTILINE)
        assert set(counters.read_text().splitlines()) <= set(printed)
