"""The end-to-end tests, which `cargo xtask ci end-to-end` runs on the release build. They need Linux."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Box
from processes import adopt_orphans


@pytest.fixture
def box() -> Iterator[Box]:
    # Not pytest's own folder: that is named after the test, and so could pass for a cause in a message.
    root = Path(tempfile.mkdtemp(prefix="mr-")).resolve()
    adopt_orphans()
    box = Box(root)
    yield box
    box.stop_processes()
    shutil.rmtree(root)
