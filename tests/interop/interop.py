"""Sends one seeded table through Parquet, to and from pyarrow and DuckDB; see `run`.

The table is made as CSV text in the form that groupx prints, and the other programs cast that text
to their own types, so no expected value comes from groupx.
"""

import datetime
import random
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

ROWS = 300_000  # three of groupx's row groups, or one that its threads must share
RANDOM = random.Random(1)
START = datetime.datetime(1960, 1, 1)


def moment() -> datetime.datetime:
    return START + datetime.timedelta(seconds=RANDOM.randrange(2**32))


def decimal(digits: int, scale: int) -> str:
    whole = RANDOM.randrange(1, 10 ** RANDOM.randint(1, digits - scale))
    return f"{RANDOM.choice(['', '-'])}{whole}.{RANDOM.randrange(10**scale):0{scale}}"


# Each column's type in pyarrow and in DuckDB, and its cell in a given row.
COLUMNS: dict[str, tuple[Any, str, Callable[[int], object]]] = {
    "row": (pa.int64(), "BIGINT", lambda row: row),
    "small": (pa.int64(), "BIGINT", lambda row: RANDOM.randrange(-50, 50)),
    "large": (pa.int64(), "BIGINT", lambda row: RANDOM.randrange(-(2**63), 2**63)),
    "price": (pa.decimal128(18, 2), "DECIMAL(18,2)", lambda row: decimal(18, 2)),
    "huge": (pa.decimal128(38, 6), "DECIMAL(38,6)", lambda row: decimal(38, 6)),
    "city": (pa.string(), "VARCHAR", lambda row: RANDOM.choice(["Oslo", "São Paulo", "東京"])),
    "url": (pa.string(), "VARCHAR", lambda row: f"/{'p' * (row % 70)}/{RANDOM.random()}"),
    "zip": (pa.string(), "VARCHAR", lambda row: f"{RANDOM.randrange(20000):05}"),
    "day": (pa.date32(), "DATE", lambda row: moment().date()),
    "time": (pa.timestamp("us"), "TIMESTAMP", lambda row: f"{moment()}.{row % 999:05}1"),
    "flag": (pa.bool_(), "BOOLEAN", lambda row: RANDOM.choice(["true", "false"])),
    "ratio": (pa.float64(), "DOUBLE", lambda row: RANDOM.uniform(1, 1000)),
}

# These two are text to groupx when they come from CSV.
TEXT_IN_CSV = {"flag": pa.string(), "ratio": pa.string()}

QUERY = ["-g", "city, year(day)", "-w", "small > 40 and row > 140000",
         "-a", "count(url), sum(price), sum(large), max(huge), min(time), max(ratio), last(zip)"]


def output(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def duckdb(sql: str) -> str:
    return output("duckdb", "-csv", "-noheader", "-c", sql).decode().strip()


def line(row: int) -> str:
    """Every column but the first has scattered nulls, and one long stretch of them."""
    cells = [str(make(row)) for _, _, make in COLUMNS.values()]
    for i in range(1, len(cells)):
        if RANDOM.random() < 0.1 or row // 20000 == i:
            cells[i] = ""
    return ",".join(cells) + "\n"


class Interop(unittest.TestCase):
    csv: Path
    parquet: Path
    table: Any
    relation: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.csv = Path(folder.name, "table.csv")
        cls.parquet = cls.csv.with_suffix(".parquet")
        text = ",".join(COLUMNS) + "\n" + "".join(map(line, range(ROWS)))
        cls.csv.write_text(text, encoding="utf-8")
        cls.table = cls.read_csv({})
        types = {name: column[1] for name, column in COLUMNS.items()}
        cls.relation = f"read_csv('{cls.csv}', header = true, columns = {types})"

    @classmethod
    def read_csv(cls, changes: dict[str, Any]) -> Any:
        types = {name: column[0] for name, column in COLUMNS.items()} | changes
        options = pyarrow.csv.ConvertOptions(column_types=types, strings_can_be_null=True)
        return pyarrow.csv.read_csv(cls.csv, convert_options=options)

    def check_groupx_reads(self) -> None:
        same = output("groupx", "cat", "-j", "3", self.parquet) == self.csv.read_bytes()
        self.assertTrue(same, "the rows differ")
        self.assertEqual(output("groupx", *QUERY, self.parquet), output("groupx", *QUERY, self.csv))

    def test_groupx_reads_pyarrow(self) -> None:
        delta = dict.fromkeys(["row", "large", "day", "time"], "DELTA_BINARY_PACKED")
        delta |= {"url": "DELTA_BYTE_ARRAY", "zip": "DELTA_LENGTH_BYTE_ARRAY"}
        delta |= {"ratio": "BYTE_STREAM_SPLIT", "huge": "BYTE_STREAM_SPLIT"}
        variants: list[dict[str, Any]] = [
            {},
            {"compression": "gzip", "compression_level": 1, "row_group_size": 7000},
            {"compression": "lz4", "data_page_version": "2.0", "write_page_checksum": True},
            {"compression": "zstd", "use_dictionary": False, "column_encoding": delta},
            {"compression": "none", "flavor": "spark", "store_decimal_as_integer": True},
        ]
        for options in variants:
            with self.subTest(options):
                pq.write_table(self.table, self.parquet, **options)
                self.check_groupx_reads()

    def test_groupx_reads_duckdb(self) -> None:
        for options in ["COMPRESSION snappy", "COMPRESSION zstd, PARQUET_VERSION v2"]:
            with self.subTest(options):
                duckdb(f"COPY (FROM {self.relation}) TO '{self.parquet}' ({options})")
                self.check_groupx_reads()

    def write_typed(self) -> None:
        """Has groupx write all the types, floats and booleans included."""
        pq.write_table(self.table, self.parquet)
        output("groupx", "cat", "-o", self.parquet, self.parquet)

    def check_pyarrow_reads(self, table: Any) -> None:
        file = pq.ParquetFile(self.parquet, page_checksum_verification=True)
        self.assertEqual(file.schema_arrow, table.schema)
        self.assertTrue(file.read().equals(table), "the rows differ")
        self.assertGreater(file.num_row_groups, 1)
        for group in range(file.num_row_groups):
            for i, cells in enumerate(file.read_row_group(group).columns):
                stated = file.metadata.row_group(group).column(i).statistics
                low, high = pc.min(cells).as_py(), pc.max(cells).as_py()
                self.assertEqual(stated.null_count, cells.null_count)
                if table.column_names[i] == "url":
                    self.assertTrue(stated.min <= low and high <= stated.max)
                else:
                    self.assertEqual((stated.min, stated.max), (low, high))

    def test_pyarrow_reads_groupx(self) -> None:
        output("groupx", "cat", "-o", self.parquet, self.csv)
        self.check_pyarrow_reads(self.read_csv(TEXT_IN_CSV))
        self.write_typed()
        self.check_pyarrow_reads(self.table)

    def test_duckdb_reads_groupx(self) -> None:
        self.write_typed()
        for condition in ["true", "row > 270000", "huge < 0 AND city = '東京'"]:
            summary = f"SELECT count(*), sum(hash(t)) FROM {{}} t WHERE {condition}"
            self.assertEqual(duckdb(summary.replace("{}", f"'{self.parquet}'")),
                             duckdb(summary.replace("{}", self.relation)))

    def test_both_read_results(self) -> None:
        output("groupx", "-g", "city", "-a", "sum(price) as total", "-o", self.parquet, self.csv)
        expected = f"SELECT city, sum(price) FROM {self.relation} GROUP BY city ORDER BY city"
        self.assertEqual(duckdb(f"FROM '{self.parquet}'"), duckdb(expected))
        output("groupx", "cat", "-w", "row < 0", "-o", self.parquet, self.csv)
        self.assertEqual(pq.read_table(self.parquet).shape, (0, len(COLUMNS)))
        self.assertEqual(duckdb(f"SELECT count(*) FROM '{self.parquet}'"), "0")


if __name__ == "__main__":
    unittest.main(verbosity=2)
