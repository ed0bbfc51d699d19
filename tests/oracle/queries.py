"""Random queries, each with the answer that it must give on a table."""

from dataclasses import dataclass, field
from fractions import Fraction
from random import Random

import expressions
from aggregates import Aggregate, aggregate
from expressions import Expression, column, number_column
from values import Number, Row, Value, byte_order, natural_order, show

SUBTOTAL = "(all)"
Key = tuple[str, ...]
Place = tuple[int, Fraction, bytes]


@dataclass
class Query:
    arguments: list[str] = field(default_factory=list)
    finishing: list[str] = field(default_factory=list)  # what `merge` takes for itself
    header: list[str] = field(default_factory=list)
    answer: list[list[Value]] = field(default_factory=list)
    groups: int = 0
    can_merge: bool = True


class Grouping:
    """Chooses a filter, keys and a key order, adds them to the query, and groups the rows."""

    def __init__(self, random: Random, query: Query, table: list[Row], keys: list[Expression]):
        self.names = [f"k{index}" for index in range(len(keys))]
        self.keys = keys
        self.order = natural_order
        self.rows = table
        for key, name in zip(keys, self.names):
            query.arguments += ["-g", f"{key.text} as {name}"]
        if random.random() < 0.4:
            test = expressions.condition(random)
            query.arguments += ["-w", test.text]
            self.rows = [row for row in table if test.of(row)]
        if random.random() < 0.15:
            query.arguments += ["--order", "bytes"]
            self.order = byte_order

    def place(self, key: Key) -> list[Place]:
        return [(3, Fraction(0), b"") if part == SUBTOTAL else self.order(part) for part in key]

    def groups(self, rollup: bool = False) -> list[tuple[Key, list[Row]]]:
        width = len(self.keys)
        found: dict[Key, list[Row]] = {} if width else {(): []}
        for row in self.rows:
            key = tuple(show(part.of(row)) for part in self.keys)
            for kept in range(0 if rollup else width, width + 1):
                found.setdefault(key[:kept] + (SUBTOTAL,) * (width - kept), []).append(row)
        return sorted(found.items(), key=lambda group: self.place(group[0]))


def some_keys(random: Random, least: int) -> list[Expression]:
    keys = [expressions.key(random) for _ in range(max(least, random.choice([0, 1, 1, 1, 2, 3])))]
    return list({key.text: key for key in keys}.values())


def add_aggregates(random: Random, query: Query, count: int) -> list[Aggregate]:
    chosen = [aggregate(random) for _ in range(count)]
    query.arguments += ["-a", ", ".join(f"{one.text} as a{i}" for i, one in enumerate(chosen))]
    query.can_merge = all(one.can_merge for one in chosen)
    return chosen


def add_having(random: Random, query: Query, name: str) -> None:
    test = expressions.comparison(random, column(name))
    query.finishing += ["--having", test.text]
    query.answer = [row for row in query.answer if test.of(dict(zip(query.header, row)))]


def add_sort(random: Random, query: Query, names: list[str]) -> None:
    terms = [(name, random.random() < 0.5) for name in names]
    query.finishing += ["--sort", ", ".join(name + " desc" * falls for name, falls in terms)]
    for name, falls in reversed(terms):
        at = query.header.index(name)
        present = [row for row in query.answer if show(row[at])]
        present.sort(reverse=falls, key=lambda row: row[at].value if isinstance(row[at], Number)
                     else natural_order(row[at]))
        query.answer = present + [row for row in query.answer if not show(row[at])]


def summary(random: Random, query: Query, table: list[Row]) -> None:
    grouping = Grouping(random, query, table, some_keys(random, 0))
    chosen = add_aggregates(random, query, random.randint(1, 5))
    rollup = bool(grouping.keys and grouping.rows) and random.random() < 0.15
    query.arguments += ["--rollup"] * rollup
    query.header = grouping.names + [f"a{index}" for index in range(len(chosen))]
    query.answer = [[*key, *(one.of(rows) for one in chosen)] for key, rows in grouping.groups(rollup)]
    query.groups = len(query.answer)
    numbers = [f"a{index}" for index, one in enumerate(chosen) if one.is_number]
    if numbers and grouping.keys and random.random() < 0.25:
        add_having(random, query, random.choice(numbers))
    sortable = numbers + (grouping.names if grouping.order is natural_order and not rollup else [])
    if sortable and random.random() < 0.3:
        add_sort(random, query, random.sample(sortable, random.randint(1, min(2, len(sortable)))))


def pivot(random: Random, query: Query, table: list[Row]) -> None:
    grouping = Grouping(random, query, table, [column(random.choice(["word", "user"])), column("side")])
    [chosen] = add_aggregates(random, query, 1)
    query.arguments += ["--pivot", "k1"]
    cells = {key: chosen.of(rows) for key, rows in grouping.groups()}
    sides = sorted({side for _, side in cells})
    query.header = ["k0", *sides]
    query.answer = [[first, *(cells.get((first, side)) for side in sides)]
                    for first in dict.fromkeys(first for first, _ in cells)]
    query.groups = len(cells)


def distinct(random: Random, query: Query, table: list[Row]) -> None:
    grouping = Grouping(random, query, table, some_keys(random, 1))
    query.arguments += ["--distinct"]
    query.header = grouping.names
    query.answer = [list(key) for key, _ in grouping.groups()]
    query.groups = len(query.answer)


def best_rows(random: Random, query: Query, table: list[Row]) -> None:
    grouping = Grouping(random, query, table, some_keys(random, 0))
    # Adding zero makes markers missing even in a group without numbers, where they would be text.
    number = expressions.number(random)
    by = random.choice([number_column("qty"), Expression(f"{number.text} + 0", number.of)])
    count, is_top = random.choice([1, 2, 7]), random.random() < 0.5
    query.header = ["id", *random.sample(["word", "code", "price", "wild", "at"], 2)]
    query.arguments += ["--top" if is_top else "--bottom", str(count), "--by", by.text,
                        "--select", ", ".join(query.header)]
    for _, rows in grouping.groups():
        ranked = sorted((row for row in rows if by.of(row)), reverse=is_top,
                        key=lambda row: Fraction(by.of(row).value))
        query.answer += [[row[name] for name in query.header] for row in ranked[:count]]
        query.groups += bool(ranked)


def make_query(random: Random, table: list[Row]) -> Query:
    query = Query()
    random.choice([summary] * 7 + [pivot, distinct, best_rows])(random, query, table)
    if random.random() < 0.15:
        limit = random.choice([1, 3, 100])
        query.finishing += ["--limit", str(limit)]
        query.answer = query.answer[:limit]
    return query
