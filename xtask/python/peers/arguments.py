"""The command line that the peers' job programs share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable


def parse(jobs: Iterable[str]) -> Namespace:
    parser = ArgumentParser()
    parser.add_argument("job", choices=list(jobs))
    parser.add_argument("input", help="a folder of files")
    parser.add_argument("output", help="a folder to create")
    parser.add_argument("--gzip", action="store_true", help="compress the output (DuckDB and Polars)")
    parser.add_argument("--memory", help="a memory limit such as 100MiB (DuckDB)")
    return parser.parse_args()
