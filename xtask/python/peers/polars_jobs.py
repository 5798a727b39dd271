"""The benchmark's jobs in Polars: polars_jobs.py JOB INPUT OUTPUT."""

import os
import sys

import polars as pl


def table(files: str, **columns: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(files, separator="\t", has_header=False, quote_char=None, schema=columns)


def wordcount(files: str) -> pl.LazyFrame:
    word = pl.col("word")
    rough = pl.scan_lines(files).select(word=pl.col("line").str.strip_chars_start().str.split(" ").explode())
    counts = rough.group_by("word").len().with_columns(word.str.split("\t")).explode("word")
    return counts.filter(word != "").group_by("word").agg(pl.sum("len")).sort("word")


def calculatesum(files: str) -> pl.LazyFrame:
    rows = table(files, key=pl.String, item=pl.String, amount=pl.Float64)
    return rows.group_by("key").agg(pl.sum("amount")).sort("key").with_columns(pl.lit("null"))


def terasort(files: str) -> pl.LazyFrame:
    key = pl.col("line").cast(pl.Binary).bin.head(16).bin.reinterpret(dtype=pl.UInt128, endianness="big")
    return pl.scan_lines(files).sort(key).collect(engine="in-memory").lazy()


def main(job: str, source: str, output: str) -> None:
    os.mkdir(output)
    result = globals()[job](f"{source}/*")
    result.sink_csv(f"{output}/part", separator="\t", include_header=False, quote_style="never")


if __name__ == "__main__":
    main(*sys.argv[1:])
