"""The processes that the tests have started, directly or not."""

import contextlib
import ctypes
import os
import time
from collections.abc import Callable
from pathlib import Path


def adopt_orphans() -> None:
    """Keep whatever a job leaves running among this process's descendants."""
    pr_set_child_subreaper = 36
    if ctypes.CDLL(None, use_errno=True).prctl(pr_set_child_subreaper, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl(PR_SET_CHILD_SUBREAPER)")


def descendants() -> dict[int, str]:
    """The live processes that this suite started, directly or not: id -> name."""
    children: dict[int, list[tuple[int, str, str]]] = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError):
            stat = Path("/proc", entry, "stat").read_text(errors="replace")
            head, _, tail = stat.rpartition(")")
            state, parent = tail.split()[:2]
            row = (int(entry), head.partition("(")[2], state)
            children.setdefault(int(parent), []).append(row)
    found: dict[int, str] = {}
    pending = [os.getpid()]
    while pending:
        for pid, name, state in children.pop(pending.pop(), []):
            pending.append(pid)
            if state != "Z":
                found[pid] = name
    return found


def poll(condition: Callable[[], object], seconds: float, step: float = 0.005) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(step)
    return True
