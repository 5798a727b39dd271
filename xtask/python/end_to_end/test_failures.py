"""Scripts and file systems that misbehave."""

import re
import resource

import pytest
from harness import MB, ONE_SPLIT, Box


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_flaky(box: Box, phase: str) -> None:
    """The first attempt does all its work, then fails: nothing may count twice."""
    lines = box.fill(1000)
    command = box.script(
        "cat; echo reporter:counter:Faults,Tally,1000 >&2\nif mkdir first 2>/dev/null; then exit 1; fi"
    )
    job = box.in_phase(phase, command)
    job.right(lines, reducers=1)
    tally = re.findall(r"Tally=(\d+)", job.log())[-1:]
    assert tally == ["1000"], f"the user counter is {tally}, not 1000"


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_broken(box: Box, phase: str) -> None:
    """The task that meets one record always fails; its sibling succeeds."""
    poison = box.fill(1000, files=2)[1].split(b"\t")[0].decode()
    command = box.script(
        f"cat > seen$$; cat seen$$; grep -q {poison} seen$$ || exit 0\nsleep 0.2; echo 'my own last words' >&2; exit 3"
    )
    job = box.streaming(command, reducers=0) if phase == "map" else box.streaming("cat", command, 4)
    job.refused("my own last words")


def test_script_hangs(box: Box) -> None:
    box.fill(1000)
    conf = {"mapreduce.task.timeout": 500, "mapreduce.map.maxattempts": 2}
    box.in_phase("map", box.script("sleep 600; cat"), conf).refused(r"timed?[ -]?out")
    litter = box.litter()
    assert not litter, f"left behind: {'; '.join(litter)}"


def test_script_floods_stderr(box: Box) -> None:
    lines = box.fill(20_000)
    command = box.script(f"yes {'noise' * 40} | head -n 100000 >&2; cat")
    box.in_phase("map", command).right(lines, reducers=1)


def test_script_killed(box: Box) -> None:
    box.fill(1000)
    job = box.in_phase("map", box.script("head -n 500; kill -9 $$"))
    job.refused(r"signal|SIGKILL|(code|status) 137")


def test_write_fails_in_spill(box: Box) -> None:
    box.fill(200_000)
    job = box.streaming(
        reducer=box.script("""awk 'END { print "lines\\t" NR }'"""),
        conf={**ONE_SPLIT, "mapreduce.task.io.sort.mb": 4},
        limits={resource.RLIMIT_FSIZE: MB},
    )
    job.right_or_refused([b"lines\t200000\n"], "File too large|file size limit")


def test_rare_failures_are_outlived(box: Box) -> None:
    """A retry must not repeat the maps that came before it, or it would meet the next failure."""
    for n in range(100):
        box.write(str(n), b"LongValueSum:k\t1\n")
    mapper = box.script("echo >> launches; [ $(($(wc -l < launches) % 25)) != 0 ] && exec cat")
    box.streaming(mapper, "aggregate", conf={"mr.slots": 1}).right([b"k\t100\n"])


def test_a_file_system_without_exclusive_renames_or_hard_links(box: Box) -> None:
    """Many FUSE mounts have neither."""
    box.write("data.txt", b"a b a\n")
    faults = "-e inject=renameat2:error=EINVAL -e inject=linkat:error=EPERM"
    box.shell(f"strace -f -qq -o /dev/null {faults} mr-examples wordcount in out").right([b"a\t2\n", b"b\t1\n"])
