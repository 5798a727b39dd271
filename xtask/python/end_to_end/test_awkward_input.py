"""Input that is awkward but valid."""

import os
import resource
from pathlib import Path

import pytest
from harness import MB, Box
from samples import records, word_counts


def test_line_of_64mb(box: Box) -> None:
    lines = [b"a\t1\n", b"b\t" + b"x" * (64 * MB) + b"\n", b"c\t3\n"]
    box.write("data.txt", b"".join(lines))
    box.streaming().right(lines, reducers=1)


def test_tiny_files_5000(box: Box) -> None:
    words = b"".join(box.fill(5000, files=5000)).split()
    box.example("wordcount", box.input).right(word_counts(words), reducers=1)


def test_empty_file(box: Box) -> None:
    box.write("data.txt", b"")
    box.streaming().right([], reducers=1)


def test_empty_dir(box: Box) -> None:
    box.example("wordcount", box.input).right([], reducers=1)


ODD_NAMES = ["a b.txt", "a,b.txt", "a[1].txt", "{a}.txt", "100%25.txt", "données-日本.txt"]


@pytest.mark.parametrize(
    ("odd", "locale"),
    [
        (ODD_NAMES, "C.UTF-8"),
        (["log-12:30:00.txt"], "C.UTF-8"),
        (["données.txt"], "C"),  # as under cron or in a bare container
        ([os.fsdecode(b"donn\xe9es.txt")], "C.UTF-8"),
    ],
)
def test_names(box: Box, odd: list[str], locale: str) -> None:
    """Every file in the input directory is read, whatever it is called."""
    box.env["LC_ALL"] = locale
    lines = records(len(odd) + 1)
    for name, line in zip(["plain.txt", *odd], lines, strict=True):
        box.write(name, line)
    box.streaming().right(lines, reducers=1)


def test_names_as_arguments(box: Box) -> None:
    """Input arguments are comma-separated globs, so only the output has , and []."""
    lines = records(10)
    source = box.write("mes données.txt", b"".join(lines))
    box.streaming(inputs=[source], out=box.results / "ré sultat,[1]").right(lines)


RAW_WORDS = [b"caf\xe9", b"caf\xe8", b"nul\x00byte", b"\xff\xfe\xc0\x80", b"\xed\xa0\x80"]


def test_raw_bytes_streaming(box: Box) -> None:
    lines = [word + b"\t" + word + b"\n" for word in RAW_WORDS]
    box.write("data.txt", b"".join(lines))
    box.streaming().right(lines, reducers=1)


def test_raw_bytes_wordcount(box: Box) -> None:
    box.write("data.txt", b" ".join(RAW_WORDS) + b"\n")
    box.example("wordcount", box.input).right(word_counts(RAW_WORDS), reducers=1)


def test_hot_key(box: Box) -> None:
    keys = [b"hot" if n % 10 else b"cold%d" % (n % 5000) for n in range(500_000)]
    box.write("data.txt", b"".join(b"%s\t%032d\n" % (key, 1) for key in keys))
    reducer = box.script(
        """awk -F'\\t' '$1 != k { if (n) print k "\\t" n; k = $1; n = 0 }"""
        """ { n += $2 } END { if (n) print k "\\t" n }'"""
    )
    job = box.streaming("cat", reducer, 4, conf={"mapreduce.task.io.sort.mb": 2})
    job.right(word_counts(keys), reducers=4)


def test_reducers_500_with_256_fds(box: Box) -> None:
    lines = box.fill(10_000, files=2)
    job = box.streaming(reducers=500, limits={resource.RLIMIT_NOFILE: 256})
    job.right(lines, reducers=500)


def test_a_file_that_states_no_size(box: Box) -> None:
    path = Path("/proc/filesystems")
    box.example("wordcount", path).right_or_refused(word_counts(path.read_bytes().split()), "filesystems")
