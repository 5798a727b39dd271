"""A plain Streaming word count: streaming_wordcount.py map|reduce."""

import sys
from itertools import groupby

output = sys.stdout.buffer
if sys.argv[1] == "map":
    for line in sys.stdin.buffer:
        for word in line.split():
            output.write(word + b"\t1\n")
else:
    records = (line.split(b"\t") for line in sys.stdin.buffer)
    for word, group in groupby(records, key=lambda record: record[0]):
        output.write(b"%s\t%d\n" % (word, sum(int(count) for _, count in group)))
