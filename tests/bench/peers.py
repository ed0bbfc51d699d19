"""Where the other programs are, and how to call them."""

import json
import os
import subprocess
from pathlib import Path

CACHE = Path(os.environ.get("GROUPX_BENCH", Path.home() / ".cache/groupx-bench"))
PEERS = CACHE / "peers"


def duckdb(sql: str) -> list[str]:
    return [str(PEERS / "duckdb-cli/bin/duckdb"), "-bail", "-csv", "-noheader",
            "-cmd", "SET autoinstall_known_extensions = false", "-c", sql]


def polars(code: str) -> list[str]:
    return [str(PEERS / "py/bin/python"), "-c", f"import time, polars as pl; c = pl.col; {code}"]


def clickhouse(code: str, folder: Path) -> list[str]:
    module = json.dumps(str(PEERS / "chdb/node_modules/chdb"))
    session = f"new (require({module}).Session)({json.dumps(str(folder / 'chdb'))})"
    return ["node", "-e", f"const session = {session}; {code}"]


def output_of(command: list[str]) -> str:
    return subprocess.check_output(command, text=True).strip()


def versions(folder: Path) -> dict[str, str]:
    asked = clickhouse("console.log(session.query('SELECT version()', 'TSV'))", folder)
    return {"DuckDB": output_of(duckdb("SELECT version()")).lstrip("v"),
            "Polars": output_of(polars("print(pl.__version__)")),
            "ClickHouse": output_of(asked)}
