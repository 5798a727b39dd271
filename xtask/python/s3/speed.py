"""How much a distant store slows jobs down, and how much memory a large output takes."""

import os
import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from lab import Lab, run_chosen
from proxy import Proxy

ROUNDS = 1 if "--short" in sys.argv else 3


def text(size: int) -> bytes:
    """Lines of ten words, from 50,000 that are as unevenly used as a language's."""
    draw = random.Random(1).choices
    words = draw([b"w%x" % n for n in range(50_000)], [1 / (n + 1) for n in range(50_000)], k=size // 4)
    return b"\n".join(b" ".join(words[at : at + 10]) for at in range(0, len(words), 10))[: size - 1] + b"\n"


def compare(lab: Lab) -> None:
    """Counts the words of $S3/in through the same proxy with and without the delays, in turns."""
    seconds: dict[bool, list[float]] = {False: [], True: []}
    for turn, is_far in enumerate([False, True] * ROUNDS):
        with Proxy(delay=0.03, bytes_per_second=80e6) if is_far else Proxy() as proxy:
            start = time.monotonic()
            lab.run(f"mr-examples wordcount $S3/in $S3/out{turn}", AWS_ENDPOINT_URL=proxy.url)
            seconds[is_far].append(time.monotonic() - start)
        assert lab.objects(f"out{turn}") == lab.objects("out0")
    near, far = statistics.median(seconds[False]), statistics.median(seconds[True])
    methods = dict(Counter(line.split()[0] for line in proxy.requests))
    print(f"{near:.2f} s without delay, {far:.2f} s with 30 ms and 80 MB/s: {far / near:.2f} times")
    print(f"{len(proxy.requests)} requests {methods}, {proxy.bytes_sent >> 20} MB read")
    lab.run("mr fs -rm -r $S3")
    assert far <= 1.3 * near


def one_gigabyte(lab: Lab) -> None:
    (lab.folder / "piece").write_bytes(text(16 << 20))
    lab.run("mr fs -mkdir -p $S3/in; for n in $(seq 64); do cat piece; done | mr fs -put - $S3/in/words")
    compare(lab)


def small_objects(lab: Lab) -> None:
    piece = text(4096)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: lab.put(f"in/{n:04}", piece), range(5000)))
    compare(lab)


def large_output(lab: Lab) -> None:
    job = lab.start("exec mr-examples teragen -D mr.memory=256m -D mapreduce.job.maps=1 50000000 $S3/out")
    _, status, used = os.wait4(job.pid, 0)
    print(f"a file of 5 GB was written with at most {used.ru_maxrss >> 10} MB")
    assert status == 0 and "5000000000" in lab.run("mr fs -ls $S3/out")
    lab.run("mr fs -rm -r $S3")
    assert used.ru_maxrss >> 10 <= 256


run_chosen([large_output, one_gigabyte, small_objects])
