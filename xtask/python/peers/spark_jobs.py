"""The headline jobs in Spark SQL, so that no row passes through Python."""

import os
import sys

import arguments
from pyspark.sql import SparkSession  # type: ignore[import-not-found]

# Two partitions, each sorted, as two reducers write them. Only terasort needs one order across both.
QUERIES = {
    "wordcount": """
        select concat(word, '\t', count(*))
        from (select explode(split(replace(ltrim(value), '\t', ' '), ' ')) as word from lines)
        where word <> '' group by word sort by word""",
    "calculatesum": "select concat(key, '\t', sum(amount), '\tnull') from amounts group by key sort by key",
    "terasort": "select value from lines order by value",
}
SETTINGS = {
    "spark.master": "local[2]",
    "spark.driver.memory": "4g",
    "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
    "spark.local.dir": os.getcwd(),
    "spark.sql.shuffle.partitions": 2,
    "spark.sql.adaptive.enabled": False,
    "spark.shuffle.compress": False,
    "spark.ui.enabled": False,
}


def main() -> None:
    args = arguments.parse(QUERIES)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, PYSPARK_DRIVER_PYTHON=sys.executable)
    spark = SparkSession.builder.config(map=SETTINGS).getOrCreate()
    spark.read.text(args.input).createTempView("lines")
    spark.read.csv(args.input, "key string, item string, amount double", sep="\t").createTempView("amounts")
    spark.sql(QUERIES[args.job]).write.text(args.output)
    spark.stop()


if __name__ == "__main__":
    main()
