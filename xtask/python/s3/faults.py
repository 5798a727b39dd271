"""Fails each request of a job in turn, kills the job at each, and lets two jobs race."""

import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from lab import Lab
from proxy import Fault, Proxy, error

WORDS = b"the tide\nthe ferry\nrope and salt\n"
JOB = "exec mr-examples wordcount -D mapreduce.job.reduces=2 -D fs.s3a.commit.lease.ms=300 {} $S3/in $S3/out"
Make = Callable[[Callable[[], object]], Fault]


def prepared() -> Lab:
    lab = Lab()
    lab.put("in/a", WORDS)
    return lab


def rehearse(lab: Lab) -> tuple[dict[str, bytes], list[str]]:
    """The right output, and the requests that make it."""
    lab.put("in/a", WORDS)
    with Proxy() as proxy:
        lab.run(JOB.format(""), AWS_ENDPOINT_URL=proxy.url)
    assert len(lab.objects("out")) == 3
    return lab.objects("out"), proxy.requests


def with_fault(number: int, make: Make, options: str) -> tuple[Lab, int, str]:
    """Runs the job with a fault at that request. The fault is given a way to kill the job."""
    lab, started = prepared(), threading.Event()

    def kill() -> None:
        started.wait()
        job.kill()

    with Proxy(lambda n, _: make(kill) if n == number else None) as proxy:
        job: subprocess.Popen[str] = lab.start(JOB.format(options), AWS_ENDPOINT_URL=proxy.url)
        started.set()
        said = job.communicate()[0]
    return lab, job.returncode, f"at request {number}, {proxy.requests[number:][:1]}:\n{said}"


def for_each_request(lab: Lab, faults: list[Make], check: Callable[[int, Make, dict[str, bytes]], bool]) -> int:
    """Returns for how many `check` was true."""
    expected, requests = rehearse(lab)
    faults = faults[:1] if "--short" in sys.argv else faults
    cases = [(number, make) for make in faults for number in range(len(requests))]
    with ThreadPoolExecutor(4) as pool:
        return sum(pool.map(lambda case: check(case[0], case[1], expected), cases))


def passing_faults_are_retried(lab: Lab) -> None:
    def check(number: int, make: Make, expected: dict[str, bytes]) -> bool:
        lab, status, said = with_fault(number, make, "")
        assert status == 0 and lab.objects("out") == expected and not lab.uploads(), (said, lab.uploads())
        return True

    faults: list[Make] = [
        lambda _: Fault("drop", takes_effect=True),
        lambda _: Fault("drop"),
        lambda _: Fault("half", takes_effect=True),
        lambda _: Fault(error(503, "SlowDown")),
        lambda _: Fault(error(500, "InternalError"), takes_effect=True),
    ]
    assert for_each_request(lab, faults, check) >= 20


def a_job_that_fails_leaves_nothing(lab: Lab) -> None:
    def check(number: int, make: Make, expected: dict[str, bytes]) -> bool:
        once = "-D fs.s3a.retry.limit=0 -D mapreduce.map.maxattempts=1 -D mapreduce.reduce.maxattempts=1"
        lab, status, said = with_fault(number, make, once)
        if status != 0:
            assert not lab.objects("out") and not lab.uploads(), (said, lab.names("out"), lab.uploads())
            lab.run(JOB.format(""))
        assert expected.items() <= lab.objects("out").items(), said
        return status != 0

    faults: list[Make] = [
        lambda _: Fault(error(500, "InternalError"), takes_effect=True),
        lambda _: Fault(error(500, "InternalError")),
    ]
    assert for_each_request(lab, faults, check) >= 10


def a_killed_job_can_be_run_again(lab: Lab) -> None:
    def check(number: int, make: Make, expected: dict[str, bytes]) -> bool:
        lab, status, said = with_fault(number, make, "")
        left = lab.objects("out")
        if "_SUCCESS" in left:
            assert expected.items() <= left.items(), said
            lab.refused(JOB.format(""), "already exists")
        else:
            assert status == -signal.SIGKILL, said
            lab.run(JOB.format(""))
        assert lab.objects("out") == expected and not lab.uploads(), (said, lab.names("out"), lab.uploads())
        return "_SUCCESS" not in left and "part-r-00000" in left

    faults: list[Make] = [
        lambda kill: Fault("drop", takes_effect=True, then=kill),
        lambda kill: Fault("drop", then=kill),
    ]
    assert for_each_request(lab, faults, check) >= 2, "no kill fell in the middle of the commit"


def of_two_jobs_one_wins(lab: Lab) -> None:
    """The first is stopped at each request in turn, for as long as the second takes."""

    def check(number: int, _: Make, expected: dict[str, bytes]) -> bool:
        lab, second = prepared(), []
        lab.put("other/a", b"gull\n")

        def overtake(n: int, _line: str) -> None:
            if n == number:
                second.append(lab.attempt(JOB.format("").replace("/in", "/other")))

        with Proxy(overtake) as proxy:
            status, said = lab.attempt(JOB.format(""), AWS_ENDPOINT_URL=proxy.url)
        left, has_won = lab.objects("out"), bool(second) and second[0][0] == 0
        assert (status == 0) != has_won and not lab.uploads(), (number, said, second, lab.uploads())
        assert left.keys() == expected.keys(), (number, left)
        assert b"".join(left.values()) == b"gull\t1\n" if has_won else left == expected, (number, left)
        return has_won

    assert for_each_request(lab, [lambda _: Fault("drop")], check) >= 10


CHECKS = [
    passing_faults_are_retried,
    a_job_that_fails_leaves_nothing,
    a_killed_job_can_be_run_again,
    of_two_jobs_one_wins,
]
