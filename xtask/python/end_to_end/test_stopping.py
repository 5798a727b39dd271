"""Drivers that are interrupted, or compete for one output."""

import signal
import time

import pytest
from harness import HOLD, Box
from processes import descendants, poll
from samples import records


@pytest.mark.parametrize("moment", ["map", "reduce", "between"])
def test_kill9(box: Box, moment: str) -> None:
    lines = box.fill(4000, files=2)
    if moment == "between":
        slow = box.script(f"cat; if mkdir first 2>/dev/null; then exit 0; fi; {HOLD}")
    else:
        slow = box.script(f"cat; {HOLD}")
    mapper, reducer = (slow, "cat") if moment == "map" else ("cat", slow)
    job = box.streaming(mapper, reducer, 2)
    job.reach("held")
    time.sleep(0.3)  # lets a finished task commit
    job.send(signal.SIGKILL)
    job.wait()
    box.release()
    poll(lambda: not descendants(), 2, step=0.02)  # orphans must not publish either
    job.nothing_visible()
    rerun = box.streaming(mapper, reducer, 2)
    rerun.right(lines, reducers=2)


def test_kill9_at_commit(box: Box) -> None:
    """From the instant one part file is visible, the whole result must be there."""
    lines = box.fill(4000)
    job = box.streaming(reducers=40)
    poll(lambda: job.parts() or job.ended(), box.left(), step=0)
    job.send(signal.SIGKILL)
    job.wait()
    if job.parts() and not (job.out / "_SUCCESS").exists():
        job.nothing_visible()
    job.complete(lines, reducers=40)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stop(box: Box, number: int) -> None:
    """Only the driver is signalled; it must end its scripts and their children."""
    box.fill(50_000)
    reducer = box.script("cat; sleep 600 & touch held; wait")
    job = box.streaming("cat", reducer, 2, conf={"mapreduce.task.io.sort.mb": 1})
    job.reach("held")
    job.send(number)
    assert job.wait() != 0, "exit 0 after an interruption"
    litter = box.litter()
    assert not litter, f"left behind: {'; '.join(litter)}"
    job.nothing_visible()


@pytest.mark.parametrize("staggered", [False, True])
def test_race(box: Box, staggered: bool) -> None:
    """Two jobs, one output directory: one wins it whole and the other is told."""
    jobs, contents = [], [records(2000, seed) for seed in (1, 2)]
    for n, lines in enumerate(contents):
        source = box.write(f"data{n}.txt", b"".join(lines))
        mapper = box.script(f"touch began{n}; {HOLD}; cat")
        jobs.append(box.streaming(mapper, "cat", 2, inputs=[source]))
        if staggered and n == 0:
            jobs[0].reach("held")

    def settled() -> bool:
        return all(j.ended() or (box.control / f"began{n}").exists() for n, j in enumerate(jobs))

    poll(settled, box.left() / 3)  # a job may also be queueing for a lock
    box.release()
    codes = [job.wait() for job in jobs]
    assert codes != [0, 0], "both jobs exit 0, with one output directory"
    assert 0 in codes, f"both jobs failed: {jobs[0].gist()}"
    winner = codes.index(0)
    jobs[1 - winner].explained(box.out.name)
    jobs[winner].right(contents[winner], reducers=2)
