"""The benchmark's jobs in Polars. Each comment names the ways that took more CPU time."""

import os
from collections.abc import Callable

import arguments
import polars as pl

Job = Callable[[str], pl.LazyFrame]
JOBS: dict[str, Job] = {}
EVENT = {"user": pl.String, "day": pl.Int32, "amount": pl.Float64}
TPCH_NUMBERS = {
    **dict.fromkeys(["o_orderkey", "l_orderkey"], pl.Int64),
    **dict.fromkeys(["l_partkey", "l_suppkey"], pl.Int32),
    **dict.fromkeys(["l_quantity", "l_extendedprice", "l_discount", "l_tax"], pl.Float64),
}
quantity, price, discount = pl.col("l_quantity"), pl.col("l_extendedprice"), pl.col("l_discount")
line, word, key, links = pl.col("line"), pl.col("word"), pl.col("key"), pl.col("links")


def job(function: Job) -> Job:
    JOBS[function.__name__] = function
    return function


def table(files: str, **columns: type[pl.DataType]) -> pl.LazyFrame:
    return pl.scan_csv(files, separator="\t", has_header=False, quote_char=None, schema=columns)


def key_values(files: str) -> pl.LazyFrame:
    return table(files, key=pl.String, value=pl.String)


def tpch(files: str, name: str) -> pl.LazyFrame:
    """Dates stay text, which compares as they do."""
    numbers = {column: kind for column, kind in TPCH_NUMBERS.items() if column[0] == name[0]}
    return pl.scan_csv(f"{files}{name}.csv", infer_schema=False, schema_overrides=numbers)


def in_1994(column: str) -> pl.Expr:
    return pl.col(column).is_between(pl.lit("1994-01-01"), pl.lit("1995-01-01"), closed="left")


def commas(numbers: str) -> pl.Expr:
    return pl.col(numbers).list.sort().cast(pl.List(pl.String)).list.join(",")


@job
def wordcount(files: str) -> pl.LazyFrame:
    # Lost: extract_all; replacing tabs first; leaving the indentation in; scan_csv; the in-memory engine.
    rough = pl.scan_lines(files).select(word=line.str.strip_chars_start().str.split(" ").explode())
    counts = rough.group_by("word").len().with_columns(word.str.split("\t")).explode("word")
    return counts.filter(word != "").group_by("word").agg(pl.sum("len")).sort("word")


@job
def calculatesum(files: str) -> pl.LazyFrame:
    # Lost: categorical keys; the in-memory engine.
    rows = table(files, key=pl.String, item=pl.String, amount=pl.Float64)
    return rows.group_by("key").agg(pl.sum("amount")).sort("key").with_columns(pl.lit("null"))


@job
def terasort(files: str) -> pl.LazyFrame:
    # Lost: sorting by the line or by str.head(10); the streaming engine.
    prefix = line.cast(pl.Binary).bin.head(16).bin.reinterpret(dtype=pl.UInt128, endianness="big")
    return pl.scan_lines(files).sort(prefix).collect(engine="in-memory").lazy()


@job
def pricing(files: str) -> pl.LazyFrame:
    discounted = price * (1 - discount)
    sums = [quantity, price, discounted, discounted * (1 + pl.col("l_tax"))]
    figures = [*(one.sum() for one in sums), quantity.mean(), price.mean(), discount.mean(), pl.len()]
    items = tpch(files, "lineitem").filter(pl.col("l_shipdate") <= "1998-09-02")
    group = ["l_returnflag", "l_linestatus"]
    return items.group_by(group).agg(one.alias(str(number)) for number, one in enumerate(figures)).sort(group)


@job
def revenue(files: str) -> pl.LazyFrame:
    items = tpch(files, "lineitem").filter(in_1994("l_shipdate"), discount.is_between(0.05, 0.07), quantity < 24)
    return items.select(pl.lit("revenue"), (price * discount).sum())


@job
def shipping(files: str) -> pl.LazyFrame:
    due, is_urgent = pl.col("l_commitdate"), pl.col("o_orderpriority").is_in(["1-URGENT", "2-HIGH"])
    late = tpch(files, "lineitem").filter(
        pl.col("l_shipmode").is_in(["MAIL", "SHIP"]),
        pl.col("l_shipdate") < due,
        due < pl.col("l_receiptdate"),
        in_1994("l_receiptdate"),
    )
    joined = tpch(files, "orders").join(late, left_on="o_orderkey", right_on="l_orderkey")
    return joined.group_by("l_shipmode").agg(urgent=is_urgent.sum(), other=(~is_urgent).sum()).sort("l_shipmode")


@job
def distinct(files: str) -> pl.LazyFrame:
    return tpch(files, "lineitem").group_by("l_suppkey").agg(pl.col("l_partkey").n_unique()).sort("l_suppkey")


@job
def pairs(files: str) -> pl.LazyFrame:
    # The comments have single spaces.
    words = tpch(files, "lineitem").select(word=pl.col("l_comment").str.strip_chars().str.split(" "))
    lists = words.filter(word.list.len() > 1).select(a=word.list.head(word.list.len() - 1), b=word.list.slice(1))
    return lists.explode("a", "b").group_by("a", "b").len().sort("a", "b")


@job
def stations(files: str) -> pl.LazyFrame:
    schema = {"station": pl.String, "degrees": pl.Float64}
    rows = pl.scan_csv(files, separator=";", has_header=False, quote_char=None, schema=schema)
    figures = rows.group_by("station").agg(low=pl.min("degrees"), mean=pl.mean("degrees"), high=pl.max("degrees"))
    return figures.sort("station")


@job
def sort(files: str) -> pl.LazyFrame:
    return key_values(files).sort("key")


@job
def sort3(files: str) -> pl.LazyFrame:
    return table(files, key=pl.String, b=pl.String, c=pl.String).sort("key")


@job
def comparator(files: str) -> pl.LazyFrame:
    return key_values(files).sort(key.str.len_bytes(), key)


@job
def lengths(files: str) -> pl.LazyFrame:
    return key_values(files).group_by("key").agg(pl.len(), pl.col("value").str.len_bytes().sum()).sort("key")


@job
def large(files: str) -> pl.LazyFrame:
    rows = table(files, user=pl.String, day=pl.String, amount=pl.String)
    return rows.filter(pl.col("amount").cast(pl.Float64) >= 50)


@job
def composite(files: str) -> pl.LazyFrame:
    return table(files, **EVENT).group_by("user", "day").agg(pl.sum("amount")).sort("user", "day")


@job
def secondarysort(files: str) -> pl.LazyFrame:
    return table(files, **EVENT).group_by("user").agg("day").with_columns(commas("day")).sort("user")


@job
def join(files: str) -> pl.LazyFrame:
    users = table(f"{files}users.txt", user=pl.String, name=pl.String)
    events = table(f"{files}events.txt", user=pl.String, day=pl.String, amount=pl.String)
    return users.sort("user").join(events, on="user", maintain_order="left")


@job
def joincount(files: str) -> pl.LazyFrame:
    users = table(f"{files}users.txt", user=pl.String, name=pl.String)
    events = table(f"{files}events.txt", user=pl.String, day=pl.String, amount=pl.String)
    initials = users.select("user", initials=pl.col("name").str.head(2))
    return events.join(initials, on="user").group_by("initials").len().sort("initials")


@job
def index(files: str) -> pl.LazyFrame:
    words = table(files, id=pl.Int32, word=pl.String).with_columns(word.str.split(" ")).explode("word")
    postings = words.filter(word != "").group_by("word").agg(pl.col("id").unique())
    return postings.with_columns(commas("id")).sort("word")


@job
def grep(files: str) -> pl.LazyFrame:
    likely = pl.scan_lines(files).filter(line.str.contains("ing", literal=True))
    found = likely.select(word=line.str.extract_all("[A-Z][a-z]+ing").explode()).drop_nulls()
    return found.group_by("word").len().sort("len", descending=True).select("len", "word")


@job
def pagerank(files: str) -> pl.LazyFrame:
    rows = table(files, id=pl.Int32, links=pl.String)
    pages = rows.with_columns(links.str.split(",").cast(pl.List(pl.Int32))).collect().lazy()
    ranks = pages.with_columns(rank=pl.lit(1_000_000, pl.Int64))
    for _ in range(3):
        shares = ranks.select(id=links, rank=pl.col("rank") // links.list.len()).explode("id")
        received = pages.join(shares.group_by("id").sum(), on="id", how="left")
        ranks = received.with_columns((pl.col("rank").fill_null(0) * 85 + 15_000_000) // 100)
    return ranks.select("id", "rank").sort("id")


@job
def csv(files: str) -> pl.LazyFrame:
    return pl.scan_csv(files, schema=EVENT).group_by("user").agg(pl.sum("amount")).sort("user")


@job
def json(files: str) -> pl.LazyFrame:
    return pl.scan_ndjson(files, schema=EVENT).group_by("user").agg(pl.sum("amount")).sort("user")


def main() -> None:
    args = arguments.parse(JOBS)
    os.mkdir(args.output)
    JOBS[args.job](f"{args.input}/*").sink_csv(
        f"{args.output}/part{'.gz' if args.gzip else ''}",
        separator="\t",
        include_header=False,
        quote_style="never",
        compression="gzip" if args.gzip else "uncompressed",
    )


if __name__ == "__main__":
    main()
