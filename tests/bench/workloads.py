"""The benchmark's questions, as each program is asked them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from peers import output_of, polars


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: str
    groupx: list[str]
    sql: str  # DuckDB's; {t} is the table
    polars: str | None = None  # methods of a LazyFrame; None where Polars cannot do it
    clickhouse: str | None = None
    memory_mib: int | None = None
    piped: bool = False
    output: str = "csv"  # or parquet, jsonl, or parts for a folder of CSV files
    with_start_up: bool = False  # time Polars and ClickHouse as whole processes too
    # Makes groupx's own form of an input, which the peers cannot read; it is not timed.
    convert: Callable[[str, Path, Path], object] | None = None


def grouped(name: str, dataset: str, keys: str, aggregates: str, columns: str) -> Workload:
    """A question whose keys and aggregates read the same in groupx and in SQL."""
    sql = f"SELECT {keys}, {aggregates} FROM {{t}} GROUP BY {keys} ORDER BY {keys}"
    by = keys.split(", ")
    exact = sql.replace("median(", "quantileExactInclusive(0.5)(").replace("stddev(", "stddevSamp(")
    return Workload(name, dataset, ["-g", keys, "-a", aggregates], sql,
                    f".group_by({by}).agg({columns}).sort({by})", exact)


def with_options(work: Workload, *options: str) -> Workload:
    return replace(work, groupx=[*work.groupx, *options])


Q1 = ("id1", "sum(v1)", "c('v1').sum()")
Q3 = ("id3", "sum(v1), avg(v3)", "c('v1').sum(), c('v3').mean()")
Q10 = ("id1, id2, id3, id4, id5, id6", "sum(v3), count()", "c('v3').sum(), pl.len()")
BILL = ("subscriber", "count(), sum(duration), sum(charge)",
        "pl.len(), c('duration').sum(), c('charge').sum()")

# q1 to q10 are db-benchmark's questions.
STANDARD = [
    grouped("q1", "h2o", *Q1),
    grouped("q2", "h2o", "id1, id2", "sum(v1)", "c('v1').sum()"),
    grouped("q3", "h2o", *Q3),
    grouped("q4", "h2o", "id4", "avg(v1), avg(v2), avg(v3)", "c('v1', 'v2', 'v3').mean()"),
    grouped("q5", "h2o", "id6", "sum(v1), sum(v2), sum(v3)", "c('v1', 'v2', 'v3').sum()"),
    grouped("q6", "h2o", "id4, id5", "median(v3), stddev(v3)",
            "c('v3').median(), c('v3').std().alias('sd')"),
    grouped("q7", "h2o", "id3", "max(v1) - min(v2)", "c('v1').max() - c('v2').min()"),
    Workload("q8", "h2o", ["-g", "id6", "--top", "2", "--by", "v3", "--select", "id6, v3"],
             "SELECT id6, v3 FROM (SELECT id6, unnest(max(v3, 2)) v3 FROM {t} GROUP BY id6)"
             " ORDER BY id6, v3 DESC",
             ".group_by('id6').agg(c('v3').top_k(2)).explode('v3')"
             ".sort(['id6', 'v3'], descending=[False, True])",
             "SELECT id6, -arrayJoin(groupArraySorted(2)(-v3)) v FROM {t} GROUP BY id6"
             " ORDER BY id6, v DESC"),
    grouped("q9", "h2o", "id2, id4", "pow(corr(v1, v2), 2)", "pl.corr('v1', 'v2') ** 2"),
    grouped("q10", "h2o", *Q10),
    grouped("distinct", "h2o", "id1", "count(distinct id3)", "c('id3').n_unique()"),
    grouped("weather", "weather", "station", "min(temp), avg(temp), max(temp)",
            "c('temp').min().alias('a'), c('temp').mean().alias('b'), c('temp').max()"),
    Workload("report", "orders",
             ["-w", "status = 'paid'", "-g", "month(ordered_at) as m, city", "-a", "count(), sum(amount)"],
             "SELECT strftime(ordered_at, '%Y-%m') m, city, count(*), sum(amount) FROM {t}"
             " WHERE status = 'paid' GROUP BY ALL ORDER BY ALL",
             ".filter(c('status') == 'paid').group_by(c('ordered_at').str.slice(0, 7), 'city')"
             ".agg(pl.len(), c('amount').sum()).sort(['ordered_at', 'city'])",
             "SELECT toStartOfMonth(ordered_at) m, city, count(*), sum(amount) FROM {t}"
             " WHERE status = 'paid' GROUP BY m, city ORDER BY m, city"),
    grouped("wide", "wide", "c51", "sum(c3), max(c98)", "c('c3').sum(), c('c98').max()"),
    replace(grouped("pipe", "h2o", *Q3), piped=True, polars=None, clickhouse=None),
    grouped("gzip", "h2o.gz", *Q3),
    grouped("zstd", "h2o.zst", *Q3),
    grouped("shards", "h2o.shards", *Q3),
    grouped("parquet-q1", "h2o.parquet", *Q1),
    grouped("parquet-q3", "h2o.parquet", *Q3),
    grouped("bill", "calls", *BILL),
    replace(grouped("spill-bill", "calls", *BILL), memory_mib=256, polars=None),
    replace(grouped("spill-q10", "h2o", *Q10), memory_mib=256, polars=None),
]


def to_records(_: str, source: Path, target: Path) -> str:
    return output_of(polars(f"pl.read_parquet('{source}').to_numpy(structured=True).tofile('{target}')"))


def to_partial(groupx: str, source: Path, target: Path) -> str:
    return output_of([groupx, "-g", "id3", "-a", "sum(v1)", "--partial", "-o", str(target), str(source)])


def same_sql(name: str, dataset: str, groupx: list[str], sql: str, methods: str) -> Workload:
    """A question that reads the same in DuckDB and in ClickHouse."""
    return Workload(name, dataset, groupx, sql, methods, sql)


def totals(name: str, dataset: str = "") -> Workload:
    return grouped(name, dataset or name, "k", "count(), sum(v), max(v)",
                   "pl.len(), c('v').sum(), c('v').max().alias('most')")


RANKING = "SELECT k, sum(v) total FROM {t} GROUP BY k ORDER BY total DESC, k"
RANKED = same_sql("ranking", "unique", ["-g", "k", "-a", "sum(v) as total", "--sort", "total desc"], RANKING,
                  ".group_by('k').agg(c('v').sum()).sort(['v', 'k'], descending=[True, False])")
FILTER = same_sql("filter", "h2o", ["-w", "v1 = 3 and id4 < 10", "-g", "id1", "-a", "sum(v3)"],
                  "SELECT id1, sum(v3) FROM {t} WHERE v1 = 3 AND id4 < 10 GROUP BY id1 ORDER BY id1",
                  ".filter((c('v1') == 3) & (c('id4') < 10)).group_by('id1').agg(c('v3').sum()).sort('id1')")
REPEATS = grouped("repeats", "h2o", "id1", "count(distinct id4)", "c('id4').n_unique()")
ROLLUP = "SELECT k, item, sum(v) FROM {t} GROUP BY ROLLUP (k, item) ORDER BY k, item"
ITEMS = sorted(f"item{index}" for index in range(20))
PIVOT = ("SELECT k, " + ", ".join(f"sum(v) FILTER (WHERE item = '{item}')" for item in ITEMS)
         + " FROM {t} GROUP BY k ORDER BY k")

# Other shapes of data, other ways of saving the same data, and the other ways in and out.
VARIED = [
    *map(totals, ["skewed", "sorted", "urls", "uuids", "floats", "gaps", "prose", "crumbs"]),
    grouped("thousand", "thousand", "c501", "sum(c3), max(c998)", "c('c3').sum(), c('c998').max()"),
    *map(totals, ["sales", "crlf", "quoted", "spaced", "non-latin"]),
    replace(totals("commas"), clickhouse=None),
    replace(with_options(totals("records", "numbers"), "--record", "k:u32, qty:i32, v:f64"),
            convert=to_records),
    with_options(grouped("workers", "h2o.shards", *Q3), "-P", "2"),
    with_options(totals("streamed", "sorted"), "--sorted"),
    RANKED,
    Workload("pivot", "sales", ["-g", "k, item", "-a", "sum(v)", "--pivot", "item"],
             f"PIVOT (SELECT k, item, v FROM {{t}}) ON item IN {tuple(ITEMS)} USING sum(v) ORDER BY k",
             ".group_by('k', 'item').agg(c('v').sum()).collect(engine=engine)"
             ".pivot('item', index='k', sort_columns=True).lazy().sort('k')", PIVOT),
    Workload("rollup", "sales", ["-g", "k, item", "-a", "sum(v)", "--rollup"],
             f"SELECT coalesce(COLUMNS('^(k|item)$'), '(all)'), #3 FROM ({ROLLUP})", None, ROLLUP),
    Workload("one-group", "unique", ["-a", "median(v), count(distinct v)"],
             "SELECT median(v), count(distinct v) FROM {t}",
             ".select(c('v').median(), c('v').n_unique().alias('n'))",
             "SELECT quantileExactInclusive(0.5)(v), uniqExact(v) FROM {t}"),
    replace(RANKED, name="ranking-shuffled", dataset="shuffled"),
    same_sql("top-ten", "shuffled", [*RANKED.groupx, "--limit", "10"], f"{RANKING} LIMIT 10",
             ".group_by('k').agg(c('v').sum()).top_k(10, by='v')"),
    same_sql("row-count", "h2o", ["-a", "count()"], "SELECT count(*) FROM {t}", ".select(pl.len())"),
    FILTER,
    REPEATS,
    *(replace(work, name=f"parquet-{work.name}", dataset="h2o.parquet") for work in (FILTER, REPEATS)),
    same_sql("parquet-distinct", "h2o.parquet", ["-a", "count(distinct id6)"],
             "SELECT count(distinct id6) FROM {t}", ".select(c('id6').n_unique())"),
    grouped("parquet-product", "h2o.parquet", "id1", "sum(v3 * v1)", "(c('v3') * c('v1')).sum()"),
    grouped("parquet-quotient", "h2o.parquet", "id1", "avg(v3 / v1)", "(c('v3') / c('v1')).mean()"),
    grouped("parquet-roots", "h2o.parquet", "id1", "avg(sqrt(v3))", "c('v3').sqrt().mean()"),
    same_sql("parquet-total", "h2o.parquet", ["-a", "sum(v3)"], "SELECT sum(v3) FROM {t}",
             ".select(c('v3').sum())"),
    same_sql("parquet-lookup", "h2o.parquet", ["-w", "id6 in (5, 77, 900)", "-a", "count()"],
             "SELECT count(*) FROM {t} WHERE id6 IN (5, 77, 900)",
             ".filter(c('id6').is_in([5, 77, 900])).select(pl.len())"),
    grouped("parquet-times", "orders.parquet", "city", "min(ordered_at), max(ordered_at)",
            "c('ordered_at').min().alias('a'), c('ordered_at').max()"),
    grouped("parquet-q2", "h2o.parquet", "id1, id2", "sum(v1)", "c('v1').sum()"),
    grouped("timestamps", "orders", "customer", "min(ordered_at), max(ordered_at)",
            "c('ordered_at').min().alias('a'), c('ordered_at').max()"),
    grouped("logarithms", "sales", "k", "avg(ln(v + 1))", "(c('v') + 1).log().mean()"),
    Workload("to-parquet", "h2o", ["cat"], "SELECT * FROM {t}", "", "SELECT * FROM {t}", output="parquet"),
    replace(totals("to-json", "uuids"), output="jsonl"),
    Workload("partition", "sales", ["partition", "-g", "k", "-n", "16"],
             "SELECT *, hash(k) % 16 part FROM {t}", output="parts"),
    replace(grouped("merge", "subtotals", "id3", "sum(v1)", "c('v1').sum()"), groupx=["merge"],
            convert=to_partial),
    replace(totals("kilobyte"), with_start_up=True),
]

SUITES = {"standard": STANDARD, "varied": VARIED}
