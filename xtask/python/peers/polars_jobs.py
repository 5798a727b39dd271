"""The benchmark's jobs in Polars: polars_jobs.py JOB INPUT OUTPUT."""

import os
import sys

import polars as pl


def table(files: str, **columns: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(files, separator="\t", has_header=False, quote_char=None, schema=columns)


def wordcount(files: str) -> pl.LazyFrame:
    words = pl.col("line").str.replace_all("\t", " ", literal=True).str.split(" ").explode()
    return pl.scan_lines(files).select(word=words).filter(pl.col("word") != "").group_by("word").len().sort("word")


def calculatesum(files: str) -> pl.LazyFrame:
    rows = table(files, key=pl.String, item=pl.String, amount=pl.Float64)
    return rows.group_by("key").agg(pl.sum("amount")).sort("key").with_columns(pl.lit("null"))


def terasort(files: str) -> pl.LazyFrame:
    return pl.scan_lines(files).sort("line")


def main(job: str, source: str, output: str) -> None:
    os.mkdir(output)
    result = globals()[job](f"{source}/*")
    result.sink_csv(f"{output}/part", separator="\t", include_header=False, quote_style="never")


if __name__ == "__main__":
    main(*sys.argv[1:])
