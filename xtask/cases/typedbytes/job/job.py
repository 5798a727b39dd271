"""Counts words over typed bytes: 3 is an int, 4 a long, 7 a string."""
import itertools
import struct
import sys
from collections.abc import Iterator
from typing import Any

source, sink = sys.stdin.buffer, sys.stdout.buffer


def items() -> Iterator[Any]:
    while code := source.read(1):
        if code[0] == 7:
            yield source.read(struct.unpack(">i", source.read(4))[0])
        else:
            yield int.from_bytes(source.read({3: 4, 4: 8}[code[0]]), "big", signed=True)


def string(text: bytes) -> bytes:
    return struct.pack(">bi", 7, len(text)) + text


stream = items()
pairs = zip(stream, stream)
if sys.argv[1] == "map":
    for offset, line in pairs:
        assert isinstance(offset, int)
        for word in line.split():
            sink.write(string(word) + struct.pack(">bi", 3, 1))
else:
    for word, group in itertools.groupby(pairs, lambda pair: pair[0]):
        sink.write(string(word) + struct.pack(">bq", 4, sum(n for _, n in group)))
