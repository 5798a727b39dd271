"""What the S3 tests share. As a script, it makes their bucket."""

import os
import subprocess
import sys
import tempfile
import time
import traceback
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import boto3  # type: ignore[import-not-found]

BUCKET = "test"
ENDPOINT = os.environ["AWS_ENDPOINT_URL"]
SECRET = os.environ["AWS_SECRET_ACCESS_KEY"]
s3 = boto3.client("s3")


class Lab:
    """A prefix in the bucket, which commands know as $S3, and a local folder that they run in."""

    def __init__(self) -> None:
        self.prefix = uuid.uuid4().hex[:12] + "/"
        self._folder = tempfile.TemporaryDirectory()
        self.folder = Path(self._folder.name)

    def start(self, command: str, **variables: str) -> subprocess.Popen[str]:
        own = {"S3": f"s3://{BUCKET}/{self.prefix[:-1]}", "XDG_STATE_HOME": str(self.folder / "state")}
        return subprocess.Popen(
            ["bash", "-eo", "pipefail", "-c", command],
            cwd=self.folder,
            env=os.environ | own | {"TMPDIR": str(self.folder)} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def attempt(self, command: str, **variables: str) -> tuple[int, str]:
        process = self.start(command, **variables)
        said = process.communicate()[0]
        return process.returncode, said

    def run(self, command: str, **variables: str) -> str:
        status, said = self.attempt(command, **variables)
        assert status == 0, f"`{command}` ended with {status}:\n{said}"
        return said

    def refused(self, command: str, cause: str, **variables: str) -> str:
        status, said = self.attempt(command, **variables)
        assert status != 0 and cause in said, f"`{command}` ended with {status}, without {cause!r}:\n{said}"
        return said

    def put(self, name: str, data: bytes) -> None:
        s3.put_object(Bucket=BUCKET, Key=self.prefix + name, Body=data)

    def names(self, folder: str) -> list[str]:
        start = f"{self.prefix}{folder}/"
        pages = s3.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=start)
        return [item["Key"].removeprefix(start) for page in pages for item in page.get("Contents", [])]

    def objects(self, folder: str) -> dict[str, bytes]:
        start = f"{self.prefix}{folder}/"
        return {name: s3.get_object(Bucket=BUCKET, Key=start + name)["Body"].read() for name in self.names(folder)}

    def files(self, folder: str) -> dict[str, bytes]:
        root = self.folder / folder
        return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}

    def uploads(self) -> list[str]:
        listed = s3.list_multipart_uploads(Bucket=BUCKET, Prefix=self.prefix)
        return [upload["Key"] for upload in listed.get("Uploads", [])]


def run_chosen(checks: Sequence[Callable[[Lab], None]]) -> None:
    """Runs the checks that the command line names, or all."""
    names = {word for word in sys.argv[1:] if word != "--short"}
    unknown = names - {check.__name__ for check in checks}
    assert not unknown, f"there is no check {unknown}"
    failed = []
    for check in (check for check in checks if not names or check.__name__ in names):
        start, verdict = time.monotonic(), "ok"
        try:
            check(Lab())
        except AssertionError:
            traceback.print_exc()
            failed.append(check.__name__)
            verdict = "FAILED"
        print(f"{check.__name__:<52}{time.monotonic() - start:6.1f} s  {verdict}", flush=True)
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    s3.create_bucket(Bucket=BUCKET)
    # The first write waits until the server has a volume.
    s3.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
