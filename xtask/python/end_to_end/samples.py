"""Inputs made without the code under test."""

import random
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence


def records(count: int, seed: int = 0) -> list[bytes]:
    """Distinct, unsorted `key<TAB>value` lines of 64 bytes, the same on each run."""
    rng = random.Random(seed)
    return [b"%08x%08d\t%046x\n" % (rng.getrandbits(32), n, rng.getrandbits(184)) for n in range(count)]


def word_counts(words: Iterable[bytes]) -> list[bytes]:
    return [b"%s\t%d\n" % pair for pair in Counter(words).items()]


def flip(data: bytes, offset: int, mask: int = 0x10) -> bytes:
    return data[:offset] + bytes([data[offset] ^ mask]) + data[offset + 1 :]


def int32(value: int) -> bytes:
    return struct.pack(">i", value)


def vint(value: int) -> bytes:
    """Hadoop's variable-length integer (non-negative values)."""
    size = (value.bit_length() + 7) // 8
    return bytes([value]) if value < 128 else bytes([144 - size]) + value.to_bytes(size, "big")


def sized(data: bytes) -> bytes:
    return vint(len(data)) + data


def snappy_blocks(data: bytes) -> list[bytes]:
    """Hadoop's block framing around raw Snappy, one literal per block."""
    blocks = []
    for start in range(0, len(data), 16000):
        chunk = data[start : start + 16000]
        size = len(chunk)
        raw = bytes([size & 0x7F | 0x80, size >> 7] if size > 127 else [size])
        raw += bytes([61 << 2]) + struct.pack("<H", size - 1) + chunk
        blocks.append(int32(size) + int32(len(raw)) + raw)
    return blocks


def sequence_file(lines: Sequence[bytes], block: bool) -> list[bytes]:
    """A Text/Text SequenceFile: its header, then each record or zlib block."""
    sync = bytes(range(100, 116))
    header = b"SEQ\x06" + sized(b"org.apache.hadoop.io.Text") * 2 + bytes([block, block])
    if block:
        header += sized(b"org.apache.hadoop.io.compress.DefaultCodec")
    pieces = [header + int32(0) + sync]
    pairs = [[sized(field) for field in line[:-1].split(b"\t")] for line in lines]
    if not block:
        return pieces + [int32(len(k + v)) + int32(len(k)) + k + v for k, v in pairs]
    for start in range(0, len(pairs), 1000):
        group = pairs[start : start + 1000]
        piece = int32(-1) + sync + vint(len(group))
        for column in zip(*group, strict=True):
            piece += sized(zlib.compress(b"".join(vint(len(item)) for item in column)))
            piece += sized(zlib.compress(b"".join(column)))
        pieces.append(piece)
    return pieces
