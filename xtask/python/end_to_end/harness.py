"""Runs the `mr` and `mr-examples` on PATH, and judges how a job ends. There are two good ways:

right    exit 0, _SUCCESS, and exactly the expected records;
refused  a failure that is no crash, a message that names the cause, and no output.
"""

import contextlib
import os
import re
import resource
import shlex
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from processes import descendants, poll
from samples import records

Conf = Mapping[str, object]
Limits = Mapping[int, int]

MB = 1 << 20
PATIENCE_SECONDS = 90
ONE_SPLIT: Conf = {"mapreduce.input.fileinputformat.split.minsize": 1 << 40}
# Shell: announce this point, then stay at it until the test creates `release`.
HOLD = "touch held; while [ ! -e release ]; do sleep 0.05; done"


class Job:
    """One run of the product, and the verdicts on how it ended."""

    def __init__(self, box: "Box", argv: list[str], out: Path, limits: Limits) -> None:
        def prepare() -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's `&` ignores it
            for kind, value in {resource.RLIMIT_CORE: 0, **limits}.items():
                resource.setrlimit(kind, (value, value))

        self.box, self.out, self.peak_rss, self.cpu_seconds = box, out, 0, 0.0
        self.log_path = box.root / f"log{len(box.jobs)}"
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=box.root,
                env=box.env,
                start_new_session=True,
                preexec_fn=prepare,  # noqa: PLW1509 (the tests start no threads)
            )
        box.jobs.append(self)

    def ended(self) -> bool:
        if self.process.returncode is None:
            # The peak that wait4 gives starts at this process's own size.
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()):
                self.peak_rss = int(peak[1]) * 1024
            pid, status, usage = os.wait4(self.process.pid, os.WNOHANG)
            if pid:
                self.process.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_seconds = usage.ru_utime + usage.ru_stime
        return self.process.returncode is not None

    def wait(self) -> int:
        assert poll(self.ended, self.box.left()), "it hangs, or is too slow"
        return self.process.returncode

    def send(self, number: int) -> None:
        if not self.ended():
            os.kill(self.process.pid, number)

    def reach(self, marker: str) -> None:
        """Wait until one of the job's scripts has created the file `marker`."""
        path = self.box.control / marker
        poll(lambda: path.exists() or self.ended(), self.box.left())
        assert path.exists(), f"the job's script never got to '{marker}'"

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def gist(self) -> str:
        return self.log()[-1000:]

    def parts(self) -> list[Path]:
        """The files that a job reading the output directory would pick up."""
        return sorted(p for p in self.out.glob("*") if p.name[0] not in "._")

    def right(self, expected: Iterable[bytes], reducers: int | None = None) -> None:
        """With `reducers`, also check the number of part files and their order."""
        code = self.wait()
        assert code == 0, f"exit {code} on a job that should succeed: {self.gist()}"
        self.complete(expected, reducers)

    def complete(self, expected: Iterable[bytes], reducers: int | None = None) -> None:
        assert (self.out / "_SUCCESS").exists(), "no _SUCCESS"
        parts = [part.read_bytes().splitlines(keepends=True) for part in self.parts()]
        got, want = Counter(line for part in parts for line in part), Counter(expected)
        missing, unexpected = (want - got).total(), (got - want).total()
        assert (missing, unexpected) == (0, 0), f"the job succeeded, but not with its {want.total()} records"
        if reducers is not None:
            assert len(parts) == reducers, f"{len(parts)} part files, not {reducers}"
            for part in parts:
                keys = [line.partition(b"\t")[0] for line in part]
                assert keys == sorted(keys), "keys out of order"

    def explained(self, cause: str) -> None:
        code = self.wait()
        assert code != 0, "exit 0 on a job that cannot be right"
        crashed = code < 0 or "panicked at" in self.log()
        assert not crashed, f"crashed (exit {code}): {self.gist()}"
        named = re.search(cause, self.log(), re.IGNORECASE)
        assert named, f"message does not name /{cause}/: {self.gist()}"

    def nothing_visible(self) -> None:
        assert not self.parts(), f"{len(self.parts())} part file(s) visible"
        assert not (self.out / "_SUCCESS").exists(), "_SUCCESS after a failure"

    def refused(self, cause: str) -> None:
        if self.wait() != 0:
            self.nothing_visible()
        self.explained(cause)

    def right_or_refused(self, expected: Iterable[bytes], cause: str) -> None:
        if self.wait() == 0:
            self.right(expected)
        else:
            self.refused(cause)


class Box:
    """A test's folder, deadline and jobs. No path in it spells out a cause."""

    def __init__(self, root: Path) -> None:
        self.deadline = time.monotonic() + PATIENCE_SECONDS
        self.root = root
        self.input = self.root / "in"
        self.control = self.root / "control"
        self.scratch = self.root / "scratch"
        self.results = self.root / "results"
        for folder in (self.input, self.control, self.scratch, self.results):
            folder.mkdir()
        self.out = self.results / "answer-dir"
        self.env = {**os.environ, "TMPDIR": str(self.scratch), "XDG_STATE_HOME": f"{root}/state", "LC_ALL": "C.UTF-8"}
        self.jobs: list[Job] = []

    def left(self) -> float:
        return self.deadline - time.monotonic()

    def write(self, name: str, data: bytes) -> Path:
        path = self.input / name
        path.write_bytes(data)
        return path

    def fill(self, count: int, files: int = 1) -> list[bytes]:
        lines = records(count)
        for n in range(files):
            self.write(f"data{n}.txt", b"".join(lines[n::files]))
        return lines

    def script(self, body: str) -> str:
        """A streaming command that runs `body` in the control folder."""
        path = self.control / f"task{len(list(self.control.glob('*.sh')))}.sh"
        path.write_text(f"cd {shlex.quote(str(self.control))}\n{body}\n")
        return f"sh {path}"

    def release(self) -> None:
        (self.control / "release").touch()

    def defines(self, conf: Conf | None) -> list[str]:
        settings = {"mapreduce.cluster.local.dir": self.scratch, **(conf or {})}
        return [arg for key, value in settings.items() for arg in ("-D", f"{key}={value}")]

    def streaming(
        self,
        mapper: str = "cat",
        reducer: str = "cat",
        reducers: int | str = 1,
        *,
        inputs: Sequence[Path] = (),
        out: Path | None = None,
        conf: Conf | None = None,
        flags: Sequence[str] = (),
        limits: Limits | None = None,
    ) -> Job:
        out = out or self.out
        argv = ["mr", "streaming", *self.defines({"mapreduce.job.reduces": reducers, **(conf or {})})]
        for path in inputs or [self.input]:
            argv += ["-input", str(path)]
        argv += ["-output", str(out), "-mapper", mapper, *flags]
        if reducers != 0:
            argv += ["-reducer", reducer]
        return Job(self, argv, out, limits or {})

    def in_phase(self, phase: str, command: str, conf: Conf | None = None) -> Job:
        """One map and one reduce, with `command` as the script of the given phase."""
        mapper, reducer = (command, "cat") if phase == "map" else ("cat", command)
        return self.streaming(mapper, reducer, conf={**ONE_SPLIT, **(conf or {})})

    def shell(self, script: str) -> Job:
        """Runs a script that writes to `out`."""
        return Job(self, ["sh", "-ec", script], self.root / "out", {})

    def example(self, program: str, *args: object, out: Path | None = None, conf: Conf | None = None) -> Job:
        out = out or self.out
        argv = ["mr-examples", program, *self.defines(conf), *map(str, args), str(out)]
        return Job(self, argv, out, {})

    def litter(self) -> list[str]:
        """What the ended jobs left behind: processes, scratch files, staged output."""
        poll(lambda: not descendants(), 1, step=0.02)
        found = []
        if alive := descendants():
            found.append(f"processes ({', '.join(sorted(alive.values()))})")
        for folder in (self.scratch, self.results):
            if files := [p for p in folder.rglob("*") if p.is_file()]:
                found.append(f"{len(files)} file(s) in {folder.name}/")
        return found

    def stop_processes(self) -> None:
        while alive := descendants():
            for pid in alive:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
        for job in self.jobs:
            poll(job.ended, 5)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
