"""Checks that pyarrow, DuckDB, Spark and fastavro read the tables that `mr` writes, and `mr` theirs.

Usage: tables.py MR, in an empty folder. It prints a line for each check: its name, a tab, and any fault.
MR_PARQUET_FILES may name a folder of more Parquet files, each of which must give pyarrow's rows.
"""

import json
import math
import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import fastavro  # type: ignore[import-not-found]
import pyarrow as pa  # type: ignore[import-not-found]
from pyarrow import dataset, orc, parquet
from pyspark.sql import SparkSession  # type: ignore[import-not-found]

Row = dict[str, Any]

SCHEMA = """id bigint, flag boolean, small int, ratio double, name string, data binary, day date, moment timestamp,
    price decimal(10,2), huge decimal(38,9), point struct<x:float,label:string>, grid array<array<int>>,
    tags map<string,bigint>, city string"""
FULL: Row = {
    "id": 2**62,
    "flag": True,
    "small": -7,
    "ratio": 0.1,
    "name": 'a "café"\n',
    "data": b"\0\xff",
    "day": date(2027, 1, 4),
    "moment": datetime(9999, 12, 30, 23, 59, 59, 999999, UTC),
    "price": Decimal("-12.50"),
    "huge": Decimal("99999999999999999999999999999.999999999"),
    "point": {"x": 1.5, "label": None},
    "grid": [[1, None], [], None],
    "tags": {"k": 7, "none": None},
    "city": "a/b=c: 100% é",
}
ROWS: list[Row] = [
    FULL,
    {**dict.fromkeys(FULL), "id": 1},
    {**FULL, "id": 2, "moment": datetime(1900, 1, 1, 0, 0, 1, tzinfo=UTC), "grid": [], "tags": {}, "city": "Oslo"},
]


def plain(value: Any) -> Any:
    """A value as `mr` prints it, but for the Z that only some writers' timestamps have."""
    match value:
        case dict():
            return {key if isinstance(key, str) else json.dumps(key): plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case bytes() | bytearray():
            return value.decode("latin-1")
        case datetime():
            return plain(value.replace(tzinfo=None).isoformat(timespec="microseconds"))
        case Decimal():
            return f"{value:f}"
        case date() | uuid.UUID():
            return str(value)
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case str() if value[10:11] == "T" and value[13:14] == ":":
            moment = value.removesuffix("Z")
            return moment.rstrip("0").rstrip(".") if "." in moment else moment
    return value


def same(found: Iterable[Row], wanted: Iterable[Row] = ROWS) -> None:
    ours, theirs = (sorted(json.dumps(plain(row), sort_keys=True) for row in rows) for rows in (found, wanted))
    assert len(ours) == len(theirs), f"{len(ours)} rows, not {len(theirs)}"
    for one, other in zip(ours, theirs, strict=True):
        assert one == other, f"{one} is not {other}"


def mr(*args: str) -> str:
    done = subprocess.run([sys.argv[1], *args], capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def read(path: str, *settings: str, kind: str = "Parquet") -> list[Row]:
    options = ["-inputformat", f"{kind}AsTextInputFormat", "-input", path, "-output", "-", "-numReduceTasks", "0"]
    return [json.loads(line) for line in mr("streaming", *settings, *options).split("\n") if line]


def write(path: str, kind: str, *settings: str, schema: str = SCHEMA, rows: list[Row] = ROWS) -> None:
    Path("rows.jsonl").write_text("".join(json.dumps(plain(row)) + "\n" for row in rows))
    options = ["-outputformat", f"{kind}OutputFormat", "-input", "rows.jsonl", "-output", path, "-mapper", "cat"]
    mr("streaming", f"-Dmr.table.schema={schema}", *settings, *options)


def codec(name: str) -> list[str]:
    return [f"-Dmapreduce.output.fileoutputformat.compress{end}" for end in ["=true", f".codec={name}"]]


def arrow_rows(table: Any) -> list[Row]:
    rows: list[Row] = table.to_pylist(maps_as_pydicts="strict")
    return rows


def with_pyarrow() -> None:
    for name in ["snappy", "gzip", "zstd", "lz4"]:
        write(f"ours-{name}", "Parquet", *codec(name))
        same(arrow_rows(parquet.read_table(f"ours-{name}")))
    same(arrow_rows(dataset.dataset("ours-by-city", partitioning="hive").to_table()))

    table = parquet.read_table("ours")
    parquet.write_table(table, "v2.parquet", compression="brotli", data_page_version="2.0", row_group_size=1)
    same(read("v2.parquet"))
    same(read("v2.parquet", "-Dmr.table.where=moment < 2000-01-01 and price = -12.5"), ROWS[2:])
    parquet.write_to_dataset(table, "pyarrow-by-city", ["city"])
    same(read("pyarrow-by-city"))
    near = [row for row in ROWS if row is not FULL]
    for name in ["uncompressed", "zlib", "snappy", "zstd", "lz4"]:
        orc.write_table(pa.Table.from_pylist(near, table.schema), f"{name}.orc", compression=name)
        same(read(f"{name}.orc", kind="Orc"), near)


def with_duckdb() -> None:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    for files in ["ours/*.parquet", "ours-by-city/*/*.parquet"]:
        same(arrow_rows(db.sql(f"from '{files}'").to_arrow_table()))
    db.execute("copy (from 'ours/*.parquet') to 'duckdb-by-city' (format parquet, partition_by (city))")
    same(read("duckdb-by-city"))
    key = uuid.UUID(int=2**127 + 5)
    db.execute(f"copy (select '{key}'::uuid a, time '01:02:03.5' b, 255::utinyint c) to 'more.parquet'")
    same(read("more.parquet"), [{"a": key, "b": "01:02:03.500", "c": 255}])


def with_fastavro() -> None:
    for name in ["deflate", "snappy", "bzip2"]:
        write(f"ours-avro-{name}", "Avro", *codec(name))
        with open(f"ours-avro-{name}/part-00000.avro", "rb") as file:
            records = fastavro.reader(file)
            same(records)
        with open(f"{name}.avro", "wb") as out:
            fastavro.writer(out, records.writer_schema, ROWS, codec=name, sync_interval=1)
        same(read(f"{name}.avro", kind="Avro"))

    fixed = {"type": "fixed", "name": "Cents", "size": 5, "logicalType": "decimal", "precision": 9, "scale": 2}
    types = {
        "suit": {"type": "enum", "name": "Suit", "symbols": ["CLUBS", "HEARTS"]},
        "again": ["cards.Suit", "null"],
        "price": fixed,
        "moment": {"type": "long", "logicalType": "timestamp-millis"},
    }
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    schema = {"type": "record", "name": "Card", "namespace": "cards", "fields": fields}
    card: Row = {"suit": "HEARTS", "again": "CLUBS", "price": Decimal("-1.25"), "moment": ROWS[2]["moment"]}
    write("ours-cards", "Avro", schema=json.dumps(schema), rows=[card])
    with open("ours-cards/part-00000.avro", "rb") as file:
        same(fastavro.reader(file), [card])
    fields.append({"name": "either", "type": ["null", "long", "string"]})
    cards = [{**card, "either": either} for either in [None, 3, "three"]]
    with open("cards.avro", "wb") as out:
        fastavro.writer(out, schema, cards)
    same(read("cards.avro", kind="Avro"), cards)
    same(read("cards.avro", "-Dmr.table.columns=again", kind="Avro"), [{"again": "CLUBS"}] * 3)


def with_spark() -> None:
    settings = {"spark.master": "local[1]", "spark.ui.enabled": False, "spark.local.dir": os.getcwd()}
    spark = SparkSession.builder.config(map=settings).getOrCreate()
    table = spark.read.parquet("ours-by-city")
    same(row.asDict(recursive=True) for row in table.collect())
    # Spark's timestamps are INT96 unless it is told otherwise.
    for kind in ["Parquet", "Orc"]:
        table.write.partitionBy("city").format(kind).save(f"spark-{kind}")
        same(read(f"spark-{kind}", kind=kind))
        same(read(f"spark-{kind}", "-Dmr.table.where=id = 2 and name > a and day = 2027-01-04", kind=kind), ROWS[2:])
    spark.stop()


def like_pyarrow(path: Path) -> None:
    table = parquet.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
    found = [json.loads(line) for line in mr("fs", "-text", str(path)).split("\n") if line]
    for field in table.schema:
        # `mr` prints the shortest digits that give the same narrow float.
        if pa.types.is_float32(field.type) or pa.types.is_float16(field.type):
            for row in found:
                if isinstance(row[field.name], float):
                    row[field.name] = pa.scalar(row[field.name], pa.float32()).as_py()
    try:
        wanted = arrow_rows(table)
    except OverflowError:
        # Python's dates end with the year 9999.
        assert len(found) == table.num_rows, f"{len(found)} rows, not {table.num_rows}"
        return
    same(found, wanted)


def check(name: str, run: Callable[[], None]) -> None:
    try:
        run()
        print(f"{name}\t", flush=True)
    except Exception as error:  # noqa: BLE001
        print(f"{name}\t{repr(error)[:2000]}", flush=True)


def main() -> None:
    os.environ.update(TZ="UTC", LC_ALL="C.UTF-8", SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    time.tzset()
    write("ours", "Parquet")
    by_city = ["-Dmr.table.partition.by=city", "-Dmr.table.append=true"]
    write("ours-by-city", "Parquet", *by_city, rows=ROWS[:1])
    write("ours-by-city", "Parquet", *by_city, rows=ROWS[1:])
    check("Parquet, ORC and partitions with pyarrow", with_pyarrow)
    check("Parquet and partitions with DuckDB", with_duckdb)
    check("Avro with fastavro", with_fastavro)
    check("Parquet, ORC and partitions with Spark", with_spark)
    if folder := os.environ.get("MR_PARQUET_FILES"):
        for path in sorted(Path(folder).glob("*.parquet")):
            check(path.name, partial(like_pyarrow, path))


if __name__ == "__main__":
    main()
