"""The job of streaming_wordcount.py in mrjob, on plain bytes in place of the default JSON."""

from collections.abc import Iterator

from mrjob.job import MRJob  # type: ignore[import-not-found]
from mrjob.protocol import BytesProtocol, BytesValueProtocol  # type: ignore[import-not-found]


class WordCount(MRJob):  # type: ignore[misc]
    INPUT_PROTOCOL = BytesValueProtocol
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = BytesProtocol

    def mapper(self, _: None, line: bytes) -> Iterator[tuple[bytes, bytes]]:
        for word in line.split():
            yield word, b"1"

    def reducer(self, word: bytes, counts: Iterator[bytes]) -> Iterator[tuple[bytes, bytes]]:
        yield word, b"%d" % sum(map(int, counts))


if __name__ == "__main__":
    WordCount.run()
