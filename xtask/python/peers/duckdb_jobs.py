"""The benchmark's jobs in DuckDB. Each comment names the ways that took more CPU time."""

import os

import arguments
import duckdb

PLAIN = "header=false, quote='', escape='', auto_detect=false"


def table(columns: str, files: str = "*", separator: str = "\t") -> str:
    """Reads text files. `columns` is like "key text, amount double"."""
    types = ", ".join("'{}': '{}'".format(*column.split()) for column in columns.split(","))
    return f"read_csv($input || '/{files}', columns={{{types}}}, delim='{separator}', {PLAIN})"


def pagerank_round(ranks: str) -> str:
    return f"""(
        select id, links, (15000000 + 85 * coalesce(received, 0)) // 100 as rank from pages left join (
            select id, sum(share)::bigint as received
            from (select unnest(links) as id, rank // len(links) as share from {ranks}) group by id
        ) using (id))"""


def wordcount(lines: str) -> str:
    # Lost: regexp_extract_all; leaving the indentation in; counting first and splitting at tabs after.
    return f"""
        select word, count(*)
        from (select unnest(string_split(replace(ltrim(line), '\t', ' '), ' ')) as word from {lines})
        where word <> '' group by word order by word"""


LINES = table("line text", separator="\x01")
PAIRS = table("key text, value text")
EVENT = "user text, day int, amount double"

QUERIES = {
    "wordcount": wordcount(LINES),
    # Lost: read_csv, also with small buffers.
    "smallfiles": wordcount("(select replace(content, '\n', ' ') as line from read_text($input || '/*'))"),
    # Decimal amounts were no faster.
    "calculatesum": f"""
        select key, sum(amount), 'null' from {table("key text, item text, amount double")}
        group by key order by key""",
    # Lost: ordering by the whole line, by left(line, 10) and by a blob.
    "terasort": f"select line from {LINES} order by line[:10]",
    "sort": f"from {PAIRS} order by key",
    "sort3": f"from {table('key text, b text, c text')} order by key",
    "comparator": f"from {PAIRS} order by strlen(key), key",
    "lengths": f"select key, count(*), sum(strlen(value)) from {PAIRS} group by key order by key",
    "large": f"from {table('user text, day text, amount text')} where amount::double >= 50",
    "composite": f"select user, day, sum(amount) from {table(EVENT)} group by user, day order by user, day",
    "secondarysort": f"""
        select user, array_to_string(list_sort(list(day)), ',') from {table(EVENT)}
        group by user order by user""",
    "join": f"""
        select user, name, day, amount from {table("user text, name text", "users.txt")} as users
        join {table("user text, day text, amount text", "events.txt")} as events using (user) order by user""",
    "index": f"""
        select word, array_to_string(list_sort(list(id)), ',')
        from (select id, unnest(list_distinct(string_split(body, ' '))) as word from {table("id int, body text")})
        where word <> '' group by word order by word""",
    "grep": f"""
        select count(*) as n, found
        from (select unnest(regexp_extract_all(line, '[A-Z][a-z]+ing')) as found from {LINES} where line like '%ing%')
        group by found order by n desc""",
    "pagerank": f"""
        with pages as materialized (
            select id, string_split(links, ',')::int[] as links from {table("id int, links text")})
        select id, rank
        from {pagerank_round(pagerank_round(pagerank_round("(select *, 1000000 as rank from pages)")))}
        order by id""",
    "csv": """
        select user, sum(amount) from read_csv($input || '/*', header=true, auto_detect=false,
            columns={'user': 'text', 'day': 'int', 'amount': 'double'})
        group by user order by user""",
    "json": """
        select user, sum(amount) from read_ndjson($input || '/*', columns={'user': 'text', 'amount': 'double'})
        group by user order by user""",
}


def main() -> None:
    args = arguments.parse(QUERIES)
    query = QUERIES[args.job]
    db = duckdb.connect(config={"threads": 2})
    if args.memory:
        db.execute("set memory_limit = ?", [args.memory])
        # Sorting 1 GB in 100 MiB runs out of memory on two threads, even with these small read buffers.
        db.execute("set threads = 1")
        query = query.replace(PLAIN, f"{PLAIN}, buffer_size=1048576, max_line_size=4096")
    os.mkdir(args.output)
    db.execute(
        f"copy ({query}) to $output (format csv, header false, delimiter '\t', quote '', escape '')",
        {"input": args.input, "output": f"{args.output}/part{'.gz' if args.gzip else ''}"},
    )


if __name__ == "__main__":
    main()
