"""The benchmark's Parquet jobs in DuckDB and Polars, and the DuckDB that writes their input.

Usage: parquet_jobs.py duckdb|polars JOB IN OUT. Each imports only its own library, since start-up counts.
"""

import os
import sys
from datetime import date

LINEITEM = """orderkey, partkey, suppkey, linenumber, quantity, price, discount, tax, returnflag, linestatus, shipdate,
    commitdate, receiptdate, instruction, shipmode, comment"""
TEXT = "(format csv, header false, delimiter '\t', quote '', escape '')"
PARQUET = "(format parquet, compression snappy)"
TABLE = "read_parquet($input)"
TABS = "read_csv($input, delim='\t', header=false, quote='', escape='')"
QUERIES = {
    "revenue": (
        f"""select sum(price * discount) from {TABLE} where shipdate >= '1994-01-01' and shipdate < '1995-01-01'
        and discount between 0.05 and 0.07 and quantity < 24""",
        TEXT,
    ),
    "sum": (f"select key, sum(amount) from {TABLE} group by key order by key", TEXT),
    "sort": (f"from {TABLE} order by key", PARQUET),
    "lineitem": (f"select * replace (quantity::double as quantity) from read_csv($input) t({LINEITEM})", PARQUET),
    "amounts": (f"select key::text as key, item, amount from {TABS} t(key, item, amount)", PARQUET),
    "pairs": (f"from {TABS} t(key, value)", PARQUET),
}


def in_duckdb(job: str, files: str, output: str) -> None:
    import duckdb

    query, options = QUERIES[job]
    db = duckdb.connect(config={"threads": os.environ.get("DUCKDB_THREADS", "2")})
    db.execute(f"copy ({query}) to $output {options}", {"input": files, "output": output})


def in_polars(job: str, files: str, output: str) -> None:
    import polars as pl

    rows = pl.scan_parquet(files)
    if job == "sort":
        rows.sort("key").sink_parquet(output, compression="snappy")
        return
    if job == "revenue":
        rows = rows.filter(
            pl.col("shipdate").is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left"),
            pl.col("discount").is_between(0.05, 0.07),
            pl.col("quantity") < 24,
        ).select((pl.col("price") * pl.col("discount")).sum())
    else:
        rows = rows.group_by("key").agg(pl.sum("amount")).sort("key")
    rows.sink_csv(output, separator="\t", include_header=False, quote_style="never")


def main() -> None:
    system, job, folder, output = sys.argv[1:]
    os.makedirs(output, exist_ok=True)
    {"duckdb": in_duckdb, "polars": in_polars}[system](job, f"{folder}/*", f"{output}/part")


if __name__ == "__main__":
    main()
