"""The benchmark's jobs in DuckDB: duckdb_jobs.py JOB INPUT OUTPUT [MEMORY_LIMIT]."""

import os
import sys

import duckdb

PLAIN = "header=false, quote='', escape='', auto_detect=false"
LINES = f"read_csv($files, columns={{line: 'varchar'}}, delim=e'\\x01', {PLAIN})"


def table(columns: str) -> str:
    """The input as tab-separated columns."""
    return f"read_csv($files, columns={{{columns}}}, delim='\t', {PLAIN})"


QUERIES = {
    "wordcount": f"""
        select word, count(*) from (select unnest(string_split(replace(ltrim(line), '\t', ' '), ' ')) word from {LINES})
        where word <> '' group by word order by word""",
    "calculatesum": f"""
        select key, sum(amount), 'null' from {table("key: 'varchar', item: 'varchar', amount: 'double'")}
        group by key order by key""",
    "terasort": f"select line from {LINES} order by line[:10]",
}


def main(job: str, source: str, output: str) -> None:
    os.mkdir(output)
    db = duckdb.connect(config={"threads": 2})
    db.execute(
        f"copy ({QUERIES[job]}) to $output (header false, delimiter '\t', quote '', escape '')",
        {"files": f"{source}/*", "output": f"{output}/part"},
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
