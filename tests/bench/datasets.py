"""The benchmark's data, which DuckDB generates from a seed on first use.

`h2o` has the shape of the db-benchmark group-by table (K=100), and `weather` that of the One Billion
Row Challenge.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from peers import CACHE, duckdb, output_of


@dataclass(frozen=True)
class Dataset:
    file: str  # a `*` stands for the value of the column `shard`
    select: str  # {n} is --rows; pick(i, salt, k) is uniform in 0..k-1
    options: str = "HEADER"
    shards: int = 64
    # What each peer must be told to read it.
    duckdb: str = ""
    polars: str = ""
    clickhouse: str = ""


H2O = """SELECT printf('id%03d', pick(i,1,100)+1) id1, printf('id%03d', pick(i,2,100)+1) id2,
  printf('id%010d', pick(i,3,{n}//100)+1) id3, pick(i,4,100)+1 id4, pick(i,5,100)+1 id5,
  pick(i,6,{n}//100)+1 id6, pick(i,7,5)+1 v1, pick(i,8,15)+1 v2,
  round(pick(i,9,100000000)/1e6, 6) v3 FROM range({n}) r(i)"""
H2O_SHARDS = H2O.replace("SELECT", "SELECT i % 64 shard,", 1)

WEATHER = """SELECT substr(md5(s::VARCHAR).translate('0123456789', 'ghiklmnopr'), 1,
  4 + pick(s,1,6) + if(s % 11 = 0, pick(s,2,16), 0)) station,
  ((pick(i,3,700) + pick(i,4,300) - 400) / 10)::DECIMAL(4,1) "temp"
  FROM (SELECT i, pick(i,5,413) s FROM range({n} * 4) r(i))"""

ORDERS = """SELECT i order_id, TIMESTAMP '2026-01-01' + to_seconds(pick(i,1,31536000)) ordered_at,
  'C' || pick(i,2,{n}//10) customer,
  ['Oslo','São Paulo','New York, NY','München','Washington, D.C.','東京'][pick(i,3,6)+1] city,
  ['paid','paid','paid','refunded','open'][pick(i,4,5)+1] status,
  (pick(i,5,5000000)/100)::DECIMAL(9,2) amount,
  ['', 'leave at door', 'said "thanks", twice', 'two' || chr(10) || 'lines, here',
   'gift'][pick(i,6,5)+1] note FROM range({n}//2) r(i)"""

CALLS = """SELECT (4700000000 + pick(i,1,{n} * 2))::VARCHAR subscriber, pick(i,2,3600) duration,
  (pick(i,3,100000)/100)::DECIMAL(7,2) charge FROM range({n} * 4) r(i)"""

AMOUNT = "(pick(i,9,1000000)/100)::DECIMAL(7,2)"
SALES = f"""SELECT 'shop' || pick(i,1,2000) k, 'item' || pick(i,2,20) item, pick(i,3,50) qty,
  {AMOUNT} v FROM range({{n}}) r(i)"""


def wide(columns: int, rows: str) -> str:
    cells = ", ".join(f"pick(i,{c},{10 ** (1 + c % 5)}) c{c}" for c in range(columns))
    return f"SELECT {cells} FROM range({rows}) r(i)"


def pairs(name: str, key: str, value: str = AMOUNT, rows: str = "{n}", more: str = "") -> Dataset:
    return Dataset(f"{name}.csv", f"SELECT {key} k, {more}{value} v FROM range({rows}) r(i)")


def sales(name: str, changes: str = "k AS k", options: str = "HEADER") -> Dataset:
    return Dataset(f"sales-{name}.csv", f"SELECT * REPLACE ({changes}) FROM ({SALES})", options)


def with_semicolons(dataset: Dataset) -> Dataset:
    return replace(dataset, options="HEADER, DELIMITER ';'", polars=dataset.polars + ", separator=';'",
                   clickhouse=", format_csv_delimiter = ';'")


DATASETS = {
    "h2o": Dataset("h2o.csv", H2O),
    "h2o.gz": Dataset("h2o.csv.gz", H2O, "HEADER, COMPRESSION gzip"),
    "h2o.zst": Dataset("h2o.csv.zst", H2O, "HEADER, COMPRESSION zstd"),
    "h2o.parquet": Dataset("h2o.parquet", H2O, "FORMAT parquet"),
    "h2o.shards": Dataset("shards/*.csv", H2O_SHARDS),
    "weather": with_semicolons(Dataset("weather.csv", WEATHER)),
    "orders": Dataset("orders.csv", ORDERS),
    "orders.parquet": Dataset("orders.parquet", ORDERS, "FORMAT parquet"),
    "wide": Dataset("wide.csv", wide(100, "{n}//10")),
    "calls": Dataset("calls.csv", CALLS),

    "skewed": pairs("skewed", "'user' || pow({n}, pick(i,1,1000000)/1e6)::BIGINT"),
    "sorted": pairs("sorted", "printf('K%09d', i // 8)"),
    "urls": pairs("urls", "'https://www.example.com/catalogue/products/reviews/' || md5(pick(i,1,"
                  "{n}//100)::VARCHAR) || '?utm_source=newsletter'", rows="{n}//2"),
    "uuids": pairs("uuids", "md5(pick(i,1,{n}//5)::VARCHAR)::UUID"),
    "floats": pairs("floats", "pick(i,1,1000)", "sqrt(pick(i,2,1000000007)) / 97"),
    "gaps": replace(pairs("gaps", "pick(i,1,1000)", f"if(pick(i,2,10) = 0, NULL, {AMOUNT} - 5000)"),
                    clickhouse=", schema_inference_make_columns_nullable = 1"),
    "prose": pairs("prose", "pick(i,1,1000)", rows="{n}//20",
                   more="repeat('Some \"quoted\" words, and then a few more. ', 5 + pick(i,2,40)) body, "),
    "thousand": Dataset("thousand.csv", wide(1000, "{n}//100")),
    "crumbs": Dataset("crumbs/*.csv", SALES.replace("SELECT", "SELECT i % 10000 shard,", 1)
                      .replace("range({n})", "range(greatest({n}//10, 10000))"), shards=10000),
    "unique": pairs("unique", "i", "pick(i,1,1000000000)"),
    "shuffled": pairs("shuffled", "pick(i,3,1000000000000)", "pick(i,1,1000000000)"),
    "kilobyte": pairs("kilobyte", "'key' || pick(i,1,9)", rows="80"),
    "numbers": Dataset("numbers.parquet", "SELECT pick(i,1,1000)::UINTEGER k, pick(i,2,50)::INTEGER qty,"
                       " pick(i,3,1000000)/100 v FROM range({n} * 2) r(i)", "FORMAT parquet"),
    "subtotals": Dataset("subtotals/*.parquet", f"SELECT shard, id3, sum(v1)::BIGINT v1"
                         f" FROM ({H2O_SHARDS}) GROUP BY ALL", "FORMAT parquet"),
    "sales": sales("clean"),
    "crlf": sales("crlf", options="HEADER, NEW_LINE '\\r\\n'"),
    "quoted": replace(sales("quoted", options="HEADER, FORCE_QUOTE *"),
                      clickhouse=", input_format_csv_try_infer_numbers_from_strings = 1"),
    "commas": with_semicolons(replace(sales("commas", "replace(v::VARCHAR, '.', ',') AS v"),
                                      duckdb=", delim = ';', decimal_separator = ','",
                                      polars=", decimal_comma=True")),
    "spaced": replace(sales("spaced", "' ' || item AS item, ' ' || qty AS qty, ' ' || v AS v"),
                      polars=", schema_overrides={'v': pl.Float64}"),
    "non-latin": sales("non-latin", "replace(k, 'shop', 'магазин店') AS k"),
}


def path_of(name: str, rows: int, seed: int) -> Path:
    """The data set's path or pattern."""
    dataset = DATASETS[name]
    folder = CACHE / f"{rows}-{seed}"
    path = folder / dataset.file
    done = folder / f".{name}.done"
    if done.exists():
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    select = dataset.select.replace("{n}", str(rows))
    script = ["CREATE MACRO pick(i, salt, k) AS"
              f" (hash(hash(i * 1000 + salt) + {seed}::UHUGEINT) % k)::BIGINT;"]
    if "*" in dataset.file:
        script += [f"CREATE TABLE t AS {select} ORDER BY shard;"]
        script += [f"COPY (SELECT * EXCLUDE shard FROM t WHERE shard = {shard})"
                   f" TO '{str(path).replace('*', f'{shard:02}')}' ({dataset.options});"
                   for shard in range(dataset.shards)]
    else:
        script += [f"COPY ({select}) TO '{path}' ({dataset.options});"]
    with NamedTemporaryFile("w") as file:
        file.write("\n".join(script))
        file.flush()
        output_of(duckdb(f".read {file.name}"))
    done.touch()
    return path
