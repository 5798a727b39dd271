"""Damaged input. The intact file is read first, so that a format that is not read at all fails too."""

import bz2
import gzip
import os
import re
import resource
import zlib
from collections.abc import Callable, Mapping
from functools import partial

import pytest
from harness import HOLD, MB, ONE_SPLIT, Box, Job, Limits
from samples import flip, int32, records, sequence_file, snappy_blocks

COMPRESS: dict[str, Callable[[bytes], bytes]] = {
    "gz": partial(gzip.compress, mtime=0),
    "bz2": partial(bz2.compress, compresslevel=1),  # several 100 kB blocks
    "deflate": zlib.compress,
    "snappy": lambda data: b"".join(snappy_blocks(data)),
}
AS_TEXT = ("-inputformat", "org.apache.hadoop.mapred.SequenceFileAsTextInputFormat")


def read_damaged(
    box: Box,
    name: str,
    lines: list[bytes],
    intact: bytes,
    damaged: Mapping[str, bytes],
    limits: Limits | None = None,
) -> None:
    def read(data: bytes) -> Job:
        return box.streaming(
            reducers=0,
            inputs=[box.write(name, data)],
            out=box.results / f"try{len(box.jobs)}",
            flags=AS_TEXT if name.endswith(".seq") else (),
            limits=limits,
        )

    read(intact).right(lines)
    for label, data in damaged.items():
        print(f"Damage: {label}")
        read(data).right_or_refused(lines, re.escape(name))


@pytest.mark.parametrize("suffix", COMPRESS)
def test_truncated(box: Box, suffix: str) -> None:
    lines = records(5000)
    data = COMPRESS[suffix](b"".join(lines))
    # Not at a Snappy block boundary: a cut there leaves a valid, shorter file.
    cuts = {"middle": data[: len(data) // 2 + 1000], "tail": data[:-20]}
    read_damaged(box, f"ledger.{suffix}", lines, data, cuts)


@pytest.mark.parametrize("suffix", COMPRESS)
def test_bitflip(box: Box, suffix: str) -> None:
    lines = records(5000)
    data = COMPRESS[suffix](b"".join(lines))
    if suffix == "snappy":
        # This format has no checksum: only damage to its framing can be noticed.
        start = sum(map(len, snappy_blocks(b"".join(lines))[:10]))
        flips = {"block size": flip(data, start + 2), "chunk size": flip(data, start + 5)}
    else:
        flips = {"middle": flip(data, len(data) // 2)}
    if suffix == "bz2":
        # Readers that scan for block marks (to split the file) can skip a block.
        flips["block mark"] = flip(data, data.index(b"1AY&SY"))
    read_damaged(box, f"ledger.{suffix}", lines, data, flips)


@pytest.mark.parametrize("block", [False, True])
def test_truncated_seq(box: Box, block: bool) -> None:
    lines = records(5000)
    pieces = sequence_file(lines, block)
    data, middle = b"".join(pieces), len(pieces) // 2
    start, size = sum(map(len, pieces[:middle])), len(pieces[middle])
    cuts = {"in keys": data[: start + size // 6], "in values": data[: start + size - 9]}
    read_damaged(box, "ledger.seq", lines, data, cuts)


def test_seq_claims_2gb(box: Box) -> None:
    """The data limit also catches an allocation whose pages are never touched."""
    lines = records(100)
    pieces = sequence_file(lines, block=False)
    liar = b"".join([*pieces[:50], int32(2_000_000_000), pieces[50][4:], *pieces[51:]])
    limits = {resource.RLIMIT_DATA: 1536 * MB}
    read_damaged(box, "ledger.seq", lines, b"".join(pieces), {"length": liar}, limits)
    peak = box.jobs[-1].peak_rss
    assert peak < 512 * MB, f"used {peak // MB} MB on a 7 kB file"


def test_input_shrinks(box: Box) -> None:
    lines = box.fill(250_000)
    mapper = box.script(f"""IFS= read -r line; printf '%s\\n' "$line"; {HOLD}; cat""")
    job = box.streaming(mapper, reducers=0, conf=ONE_SPLIT)
    job.reach("held")
    os.truncate(box.input / "data0.txt", 8 * MB)
    box.release()
    job.right_or_refused(lines, r"data0\.txt")
