"""Random ways to put the same rows through groupx. None of them may change the answer."""

import bz2
import csv
import gzip
import io
import json
import lzma
import shlex
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random

from queries import Query
from tables import COLUMNS
from values import Row

PATIENCE_SECONDS = 120
COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": lambda data: gzip.compress(data, 1),
    "bzip2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": lambda data: subprocess.check_output(["zstd", "-1"], input=data),
}


class Mismatch(Exception):
    pass


class Route:
    """One run of a query, in a folder of its own. `script` repeats it by hand."""

    def __init__(self, random: Random, folder: Path, taken: Counter[str], avoid: list[str]):
        self.random = random
        self.folder = folder
        self.taken = taken
        self.avoid = avoid
        self.script = [f"cd {folder}"]
        folder.mkdir()

    def takes(self, feature: str, chance: float) -> bool:
        chosen = self.random.random() < chance and feature not in self.avoid
        self.taken[feature] += chosen
        return chosen

    def groupx(self, arguments: list[str], piped: str | None = None) -> tuple[bytes, str]:
        cpu = self.random.choice(["", "portable", "avx2", "avx512", "neon"])
        command = shlex.join(["env", f"GROUPX_CPU={cpu}", "groupx", *arguments])
        self.script.append(f"cat {piped} | {command}" if piped else command)
        done = subprocess.run(self.script[-1], shell=True, cwd=self.folder, capture_output=True,
                              stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS)
        notes = done.stderr.decode(errors="replace")
        if done.returncode:
            raise Mismatch(f"status {done.returncode}: {notes}")
        return done.stdout, notes

    def save(self, name: str, rows: list[Row]) -> str:
        columns = self.random.sample(COLUMNS, len(COLUMNS))
        text = io.StringIO()
        writer = csv.writer(text, delimiter=";" if self.takes("semicolons", 0.15) else ",",
                            lineterminator="\r\n" if self.takes("CRLF", 0.2) else "\n",
                            quoting=csv.QUOTE_ALL if self.takes("quoted", 0.2) else csv.QUOTE_MINIMAL)
        writer.writerows([columns, *([row[column] for column in columns] for row in rows)])
        data = text.getvalue().encode()
        if self.takes("compression", 0.2):
            data = self.random.choice(list(COMPRESSORS.values()))(data)
        (self.folder / name).write_bytes(data)
        if not self.takes("parquet", 0.12):
            return name
        self.groupx(["cat", "-o", f"{name}.parquet", name])
        return f"{name}.parquet"

    def save_shards(self, table: list[Row]) -> list[str]:
        cuts = self.random.randint(1, 4) if self.takes("shards", 0.4) else 0
        edges = [0, *sorted(self.random.randint(0, len(table)) for _ in range(cuts)), len(table)]
        return [self.save(f"shard{index}", table[start:end])
                for index, (start, end) in enumerate(zip(edges, edges[1:]))]

    def resources(self) -> list[str]:
        memory = ["--memory", self.random.choice(["16M", "24M", "64M"])]
        return ["-T", ".", "-j", self.random.choice("1237"), *memory * self.takes("memory", 0.3)]

    def group(self, arguments: list[str], files: list[str], groups: int) -> bytes:
        """`groups` is how many the files hold at least; past --buffer-rows they must spill."""
        arguments = [*arguments, *self.resources(), "--decimal", ".", "--stats=json"]
        buffer_rows = self.random.choice([1, 3, 20, 200]) if self.takes("buffer-rows", 0.5) else 0
        if buffer_rows:
            arguments += ["--buffer-rows", str(buffer_rows)]
        if self.takes("workers", 0.2):
            arguments += ["-P", self.random.choice("23")]
        if len(files) == 1 and self.takes("pipe", 0.25):
            output, notes = self.groupx(arguments, files[0])
        else:
            output, notes = self.groupx(arguments + files)
        # Each of up to seven threads has a table of its own.
        if 0 < 8 * buffer_rows < groups:
            if not json.loads(notes[notes.index("{"):])["runs"]:
                raise Mismatch(f"{groups} groups did not spill")
            self.taken["spill"] += 1
        return output

    def merge(self, query: Query, files: list[str]) -> bytes:
        partials = [f"{file}.gxp" for file in files]
        for file, partial in zip(files, partials):
            self.group([*query.arguments, "--partial", "-o", partial], [file], 0)
        while len(partials) > 1 and self.takes("nested merge", 0.5):
            at = self.random.randrange(len(partials) - 1)
            self.groupx(["merge", "--partial", "-o", partials[at], *partials[at:at + 2]])
            del partials[at + 1]
        return self.groupx(["merge", *query.finishing, *self.resources(), *partials])[0]

    def run(self, query: Query, table: list[Row]) -> bytes:
        files = self.save_shards(table)
        if query.can_merge and self.takes("merge", 0.2):
            return self.merge(query, files)
        return self.group(query.arguments + query.finishing, files, query.groups)
