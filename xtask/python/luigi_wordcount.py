"""A luigi workflow that counts words with a Hadoop job, written as for a cluster.

Usage: python -m luigi --module luigi_wordcount Report --local-scheduler --folder FOLDER
"""

# luigi has no annotations where this uses it.
# mypy: disable-error-code="no-untyped-call, override"

from collections.abc import Iterable, Iterator

import luigi
from luigi.contrib.hadoop import JobTask
from luigi.contrib.hdfs import HdfsTarget


class Text(luigi.ExternalTask):
    folder = luigi.Parameter()

    def output(self) -> HdfsTarget:
        return HdfsTarget(f"{self.folder}/in")


class Count(JobTask):
    folder = luigi.Parameter()
    n_reduce_tasks = 2

    def requires(self) -> Text:
        return Text(self.folder)

    def output(self) -> HdfsTarget:
        return HdfsTarget(f"{self.folder}/counts")

    def mapper(self, item: str) -> Iterator[tuple[str, int]]:
        for word in item.split():
            yield word, 1

    def reducer(self, key: str, values: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield key, sum(values)


class Report(luigi.Task):
    """Reads the job's output and writes a file, both through the `hadoop` command."""

    folder = luigi.Parameter()

    def requires(self) -> Count:
        return Count(self.folder)

    def output(self) -> HdfsTarget:
        return HdfsTarget(f"{self.folder}/reports/sorted")

    def run(self) -> None:
        parts = HdfsTarget(f"{self.folder}/counts/part-*")
        with parts.open("r") as counts, self.output().open("w") as report:
            report.write("".join(sorted(counts)))
