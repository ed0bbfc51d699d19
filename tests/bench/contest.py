"""One workload: the command of each program, their times, and the check of groupx's answer."""

import json
import math
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from datasets import DATASETS
from peers import clickhouse, duckdb, output_of, polars
from workloads import Workload

GROUPX = "groupx"
DUCKDB_WRITES = {"csv": "HEADER", "parquet": "FORMAT parquet, COMPRESSION zstd", "jsonl": "FORMAT json",
                 "parts": "HEADER, PARTITION_BY part"}
POLARS_WRITES = {"csv": "sink_csv", "parquet": "sink_parquet", "jsonl": "sink_ndjson"}
CLICKHOUSE_WRITES = {"csv": "CSVWithNames", "parquet": "Parquet", "jsonl": "JSONEachRow"}
READ_BACK = {"parquet": "FROM read_parquet('{}')", "jsonl": "FROM read_json('{}')",
             "parts": "FROM read_csv('{}/**/*.csv', hive_partitioning = false) ORDER BY ALL"}


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float  # infinite where the program failed
    peak_mib: float


@dataclass(frozen=True)
class Result:
    name: str
    timings: dict[str, Timing]
    fault: str  # empty when groupx was right and within its memory

    def ratio(self) -> float:
        """The fastest peer's time over groupx's."""
        fastest = min(timing.seconds for tool, timing in self.timings.items() if tool != GROUPX)
        return fastest / self.timings[GROUPX].seconds


class Contest:
    def __init__(self, work: Workload, path: Path, scratch: Path):
        self.work = work
        self.dataset = DATASETS[work.dataset]
        self.path = path
        self.files = sorted(path.parent.glob(path.name))
        self.scratch = scratch
        self.is_parquet = path.suffix == ".parquet"

    def output(self, tool: str) -> Path:
        return self.scratch / f"{tool}.{self.work.output}"

    def groupx(self, binary: str) -> list[str]:
        files = [] if self.work.piped else self.files
        if self.work.convert:
            files = [self.scratch / file.stem for file in self.files]
            for source, target in zip(self.files, files):
                self.work.convert(binary, source, target)
        memory = ["--memory", f"{self.work.memory_mib}M"] if self.work.memory_mib else []
        return [binary, *self.work.groupx, *memory, "--temp-dir", str(self.scratch),
                "-o", str(self.output(GROUPX)), *map(str, files)]

    def duckdb(self, limited: bool = True) -> list[str]:
        source = "/dev/stdin" if self.work.piped and limited else self.path
        table = f"'{source}'" if self.is_parquet else f"read_csv('{source}'{self.dataset.duckdb})"
        settings = f"SET temp_directory = '{self.scratch}';"
        if self.work.memory_mib and limited:
            settings += f"SET memory_limit = '{self.work.memory_mib}MiB';"
        return duckdb(f"{settings} COPY ({self.work.sql.format(t=table)})"
                      f" TO '{self.output('DuckDB')}' ({DUCKDB_WRITES[self.work.output]})")

    def polars(self, engine: str) -> list[str]:
        scan = f"scan_{'parquet' if self.is_parquet else 'csv'}('{self.path}'{self.dataset.polars})"
        write = f"{POLARS_WRITES[self.work.output]}('{self.output('Polars')}', engine=engine)"
        return polars(f"engine = '{engine}'; start = time.perf_counter();"
                      f"pl.{scan}{self.work.polars}.{write}; print(time.perf_counter() - start)")

    def clickhouse(self, select: str) -> list[str]:
        settings = f"schema_inference_make_columns_nullable = 0{self.dataset.clickhouse}"
        if self.work.memory_mib:
            half = self.work.memory_mib << 19
            settings += (f", max_bytes_before_external_group_by = {half}"
                         f", max_bytes_before_external_sort = {half}")
        table = f"file('{self.path}', {'Parquet' if self.is_parquet else 'CSVWithNames'})"
        target = f"file('{self.output('ClickHouse')}', {CLICKHOUSE_WRITES[self.work.output]})"
        sql = f"INSERT INTO FUNCTION {target} {select.format(t=table)} SETTINGS {settings}"
        return clickhouse("session.query('SELECT 1'); const start = performance.now();"
                          f"session.query({json.dumps(sql)});"
                          "console.log((performance.now() - start) / 1e3)", self.scratch)

    def entries(self, binary: str) -> list[tuple[str, list[str]]]:
        entries = [(GROUPX, self.groupx(binary)), ("DuckDB", self.duckdb())]
        if self.work.polars is not None:
            entries += [("Polars", self.polars(engine)) for engine in ("streaming", "in-memory")]
        if self.work.clickhouse:
            entries += [("ClickHouse", self.clickhouse(self.work.clickhouse))]
        return entries

    def time(self, tool: str, command: list[str]) -> Timing:
        shutil.rmtree(self.output(tool), ignore_errors=True)
        self.output(tool).unlink(missing_ok=True)
        usage = self.scratch / "usage"
        command = ["/usr/bin/time", "-f", "%M", "-o", str(usage), *command]
        if self.work.piped:
            command = ["sh", "-c", 'cat "$0" | "$@"', str(self.path), *command]
        start = time.perf_counter()
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            print(f"{self.work.name}: {tool} failed: {done.stderr.strip()[-300:]!r}", file=sys.stderr)
            return Timing(math.inf, 0)
        if tool in ("Polars", "ClickHouse") and not self.work.with_start_up:
            seconds = float(done.stdout)
        return Timing(seconds, int(usage.read_text()) / 1024)

    def as_csv(self, tool: str) -> Path:
        path = self.output(tool).with_suffix(".csv")
        if self.work.output != "csv":
            output_of(duckdb(f"COPY ({READ_BACK[self.work.output].format(self.output(tool))}) TO '{path}'"))
        return path

    def agrees_with_duckdb(self) -> bool:
        """Row by row. Numbers need only agree to nine digits, since DuckDB adds in doubles."""
        paths = [self.as_csv(GROUPX), self.as_csv("DuckDB")]
        ours, theirs = (f"read_csv('{path}', header = true, delim = ',', quote = '\"', all_varchar = true)"
                        for path in paths)
        widths = [int(output_of(duckdb(f"SELECT count(*) FROM (DESCRIBE FROM {table})")))
                  for table in (ours, theirs)]
        if widths[0] != widths[1]:
            return False
        same = " AND ".join(f"same(#{column}, #{column + widths[0]})" for column in range(1, widths[0] + 1))
        return "0" == output_of(duckdb(
            "CREATE MACRO near(a, b) AS coalesce(abs(a - b) <= 1e-12 + 1e-9 * abs(b) AND"
            " (a != floor(a) OR b != floor(b) OR a = b), false);"
            "CREATE MACRO same(a, b) AS CASE WHEN a IS NOT DISTINCT FROM nullif(b, 'nan') THEN true"
            " ELSE near(try_cast(a AS DOUBLE), try_cast(b AS DOUBLE)) END;"
            f"SELECT count(*) FROM {ours} a POSITIONAL JOIN {theirs} b WHERE NOT ({same})"))

    def fault(self, timings: dict[str, Timing]) -> str:
        if math.isinf(timings[GROUPX].seconds):
            return "failed"
        if math.isinf(timings["DuckDB"].seconds):
            output_of(self.duckdb(limited=False))
        if not self.agrees_with_duckdb():
            return "wrong answer"
        return "over --memory" if timings[GROUPX].peak_mib > (self.work.memory_mib or math.inf) else ""

    def run(self, binary: str, rounds: int) -> Result:
        """The programs take turns. The median time counts, and of Polars' two engines the faster."""
        entries = self.entries(binary)
        subprocess.run(["cat", *self.files], stdout=subprocess.DEVNULL, check=True)
        laps = [[self.time(tool, command) for tool, command in entries] for _ in range(rounds)]
        timings: dict[str, Timing] = {}
        for (tool, _), runs in zip(entries, zip(*laps)):
            timing = Timing(statistics.median(run.seconds for run in runs), max(run.peak_mib for run in runs))
            timings[tool] = min(timing, timings.get(tool, timing))
        return Result(self.work.name, timings, self.fault(timings))
