"""Random expressions, each as groupx's text and as a Python function of a row."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from math import ceil, floor
from random import Random

from values import Number, Row, Value, half_away, inexact, parse, whole

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
               "=": operator.eq, "!=": operator.ne}
ARITHMETIC: dict[str, Callable[[Number, Number], Number]] = {
    "+": lambda a, b: Number(a.value + b.value, max(a.decimals, b.decimals)),
    "-": lambda a, b: Number(a.value - b.value, max(a.decimals, b.decimals)),
    "*": lambda a, b: Number(a.value * b.value, a.decimals + b.decimals),
}
CALENDAR: dict[str, Callable[[datetime], str]] = {
    "year": lambda at: f"{at:%Y}",
    "quarter": lambda at: f"{at:%Y}-Q{(at.month + 2) // 3}",
    "month": lambda at: f"{at:%Y-%m}",
    "week": lambda at: f"{at:%G-W%V}",
    "day": lambda at: f"{at:%Y-%m-%d}",
    "hour": lambda at: f"{at:%Y-%m-%d %H}:00",
    "minute": lambda at: f"{at:%Y-%m-%d %H:%M}",
}


@dataclass(frozen=True)
class Expression:
    text: str
    of: Callable[[Row], Value]


def call(template: str, function: Callable[..., Value], *arguments: Expression) -> Expression:
    """A function that sees missing arguments."""
    return Expression(template.format(*(argument.text for argument in arguments)),
                      lambda row: function(*(argument.of(row) for argument in arguments)))


def strict(template: str, function: Callable[..., Value], *arguments: Expression) -> Expression:
    """A function that is missing when any argument is."""
    return call(template, lambda *values: None if None in values else function(*values), *arguments)


def column(name: str) -> Expression:
    return Expression(name, lambda row: row[name])


def number_column(name: str) -> Expression:
    return Expression(name, lambda row: parse(row[name]))


def literal(text: str) -> Expression:
    return Expression(text, lambda _: parse(text))


def divide(left: Number, right: Number) -> Number | None:
    return inexact(left.value / right.value) if right.value else None


def number(random: Random, depth: int = 2) -> Expression:
    if depth == 0 or random.random() < 0.5:
        return number_column(random.choice(["qty", "price", "price", "wild"]))
    left = number(random, depth - 1)
    right = random.choice([number(random, depth - 1), literal(random.choice(["2", "0.50", "100"]))])
    sign = random.choice(list(ARITHMETIC))
    decimals = random.randrange(4)
    return random.choice([
        strict(f"({{}} {sign} {{}})", ARITHMETIC[sign], left, right),
        strict(f"({{}} {sign} {{}})", ARITHMETIC[sign], right, left),
        strict("({} / {})", divide, left, right),
        strict("(-{})", lambda x: Number(-x.value, x.decimals), left),
        strict("abs({})", lambda x: Number(abs(x.value), x.decimals), left),
        strict("floor({})", lambda x: whole(floor(x.value)), left),
        strict("ceil({})", lambda x: whole(ceil(x.value)), left),
        strict(f"round({{}}, {decimals})", lambda x: half_away(x.value, decimals), left),
        strict("length({})", lambda x: whole(len(x)), column("word")),
        call("coalesce({} + 0, 1.5)", lambda x: x or parse("1.5"), left),
        call("if({}, {} + 0, {} + 0)", lambda test, x, y: x if test else y,
             condition(random, depth - 1), left, right),
        call("case when {} then {} + 0 end", lambda test, x: x if test else None,
             condition(random, depth - 1), left),
    ])


def text(random: Random) -> Expression:
    word = column("word")
    unit = random.choice(list(CALENDAR))
    return random.choice([
        word,
        column("side"),
        strict("lower({})", str.lower, word),
        strict("upper({})", str.upper, word),
        strict("substr({}, 1, 2)", lambda x: x[:2], word),
        strict("replace({}, 'o', '0')", lambda x: x.replace("o", "0"), word),
        strict("split({}, 't', 1)", lambda x: x.split("t")[0], column("side")),
        strict("({} || '/' || {})", lambda x, y: f"{x}/{y}", column("side"), column("user")),
        strict(f"{unit}({{}})", lambda x: CALENDAR[unit](datetime.fromisoformat(x)), column("at")),
    ])


def both(left: bool | None, right: bool | None) -> bool | None:
    return False if False in (left, right) else left and right


def either(left: bool | None, right: bool | None) -> bool | None:
    return True if left or right else None if None in (left, right) else False


def comparison(random: Random, subject: Expression) -> Expression:
    sign = random.choice(list(COMPARISONS))
    bound = random.choice(["0", "3", "12.5", "2500"])
    return strict(f"{{}} {sign} {bound}", lambda x: COMPARISONS[sign](x.value, Fraction(bound)),
                  subject)


def condition(random: Random, depth: int = 2) -> Expression:
    if depth and random.random() < 0.4:
        left, right = condition(random, depth - 1), condition(random, depth - 1)
        return random.choice([call("({} and {})", both, left, right),
                              call("({} or {})", either, left, right),
                              strict("(not {})", operator.not_, left)])
    word = column("word")
    return random.choice([
        comparison(random, number(random, depth)),
        comparison(random, number(random, 0)),
        strict("{} between 2 and 11", lambda x: 2 <= x.value <= 11, number_column("qty")),
        strict("{} in ('Oslo', '東京', 'z')", lambda x: x in ("Oslo", "東京", "z"), word),
        strict("{} != 'east'", lambda x: x != "east", column("side")),
        strict("{} like '%o_'", lambda x: x[-2:-1] == "o", word),
        strict("starts_with({}, 's')", lambda x: x.startswith("s"), word),
        strict("regex_match({}, '[0-9]$')", lambda x: bool(re.search("[0-9]$", x)), word),
        strict("{} <= '2024-06-30'", lambda x: x[:10] <= "2024-06-30", column("at")),
        call("{} is not null", lambda x: x is not None, word),
    ])


def key(random: Random) -> Expression:
    if random.random() < 0.6:
        return column(random.choice(["word", "code", "user", "user", "side", "qty"]))
    return random.choice([
        text(random),
        condition(random, 0),
        strict("{} * 0.50", lambda x: inexact(x.value / 2), number_column("qty")),
        strict("bucket({}, 500)", lambda x: whole(x.value // 500 * 500), number_column("price")),
    ])
