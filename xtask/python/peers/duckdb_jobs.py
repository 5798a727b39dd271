"""The benchmark's jobs in DuckDB. Each comment names the ways that took more CPU time."""

import os

import arguments
import duckdb

PLAIN = "header=false, quote='', escape='', auto_detect=false"


def types(columns: str) -> str:
    """`columns` is like "key text, amount double"."""
    return "{" + ", ".join("'{}': '{}'".format(*column.split()) for column in columns.split(",")) + "}"


def table(columns: str, files: str = "*", separator: str = "\t") -> str:
    return f"read_csv($input || '/{files}', columns={types(columns)}, delim='{separator}', {PLAIN})"


def tpch(name: str, columns: str) -> str:
    return f"""read_csv($input || '/{name}.csv', columns={types(columns)}, header=true, quote='"', auto_detect=false)"""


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
LINEITEM = tpch(
    "lineitem",
    """orderkey bigint, partkey int, suppkey int, linenumber int, quantity double, price double, discount double,
    tax double, returnflag text, linestatus text, shipdate date, commitdate date, receiptdate date,
    shipinstruct text, shipmode text, comment text""",
)
ORDERS = tpch(
    "orders",
    """orderkey bigint, custkey int, status text, totalprice double, orderdate date, priority text, clerk text,
    shippriority int, comment text""",
)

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
    "pricing": f"""
        select returnflag, linestatus, sum(quantity), sum(price), sum(price * (1 - discount)),
            sum(price * (1 - discount) * (1 + tax)), avg(quantity), avg(price), avg(discount), count(*)
        from {LINEITEM} where shipdate <= date '1998-09-02' group by all order by 1, 2""",
    "revenue": f"""
        select 'revenue', sum(price * discount) from {LINEITEM}
        where shipdate >= date '1994-01-01' and shipdate < date '1995-01-01'
            and discount between 0.05 and 0.07 and quantity < 24""",
    "shipping": f"""
        select shipmode, count_if(priority in ('1-URGENT', '2-HIGH')), count_if(priority not in ('1-URGENT', '2-HIGH'))
        from {ORDERS} as orders join {LINEITEM} as items using (orderkey)
        where shipmode in ('MAIL', 'SHIP') and shipdate < commitdate and commitdate < receiptdate
            and receiptdate >= date '1994-01-01' and receiptdate < date '1995-01-01'
        group by shipmode order by shipmode""",
    "distinct": f"select suppkey, count(distinct partkey) from {LINEITEM} group by suppkey order by suppkey",
    # The comments have single spaces.
    "pairs": f"""
        select a, b, count(*)
        from (select unnest(words[:-2]) as a, unnest(words[2:]) as b
            from (select string_split(trim(comment), ' ') as words from {LINEITEM}))
        group by a, b order by a, b""",
    "stations": f"""
        select station, min(degrees), avg(degrees), max(degrees)
        from {table("station text, degrees double", separator=";")} group by station order by station""",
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
    "joincount": f"""
        select initials, count(*)
        from (select user, name[:2] as initials from {table("user text, name text", "users.txt")}) as users
        join {table("user text, day text, amount text", "events.txt")} as events using (user)
        group by initials order by initials""",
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
    db = duckdb.connect(config={"threads": os.environ.get("DUCKDB_THREADS", "2")})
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
