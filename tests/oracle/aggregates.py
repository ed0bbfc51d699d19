"""Random aggregates, each as groupx's text and as a Python function of a group's rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from math import ceil, floor, prod
from random import Random

import expressions
from expressions import ARITHMETIC, Expression, column, number_column
from values import Estimate, Number, Row, Value, inexact, natural_order, parse, root, show, whole

# Three times the error that the sketches are built for.
ESTIMATE_ERROR = Fraction(3, 100)


@dataclass(frozen=True)
class Aggregate:
    text: str
    of: Callable[[list[Row]], Value]
    is_number: bool = False  # an exact one, fit for --having and --sort
    can_merge: bool = True


def over(template: str, argument: Expression, function: Callable[[list[Value]], Value],
         empty: Value = None, is_number: bool = True) -> Aggregate:
    """An aggregate of one argument's values that are not missing."""
    def of(rows: list[Row]) -> Value:
        present = [value for value in map(argument.of, rows) if value is not None]
        return function(present) if present else empty
    return Aggregate(template.format(argument.text), of, is_number)


def over_pairs(name: str, first: Expression, second: Expression,
               function: Callable[[list[Value], list[Value]], Value]) -> Aggregate:
    def of(rows: list[Row]) -> Value:
        pairs = [pair for pair in zip(map(first.of, rows), map(second.of, rows)) if None not in pair]
        return function([x for x, _ in pairs], [y for _, y in pairs]) if pairs else None
    return Aggregate(f"{name}({first.text}, {second.text})", of)


def total(numbers: list[Number]) -> Number:
    return reduce(ARITHMETIC["+"], numbers)


def least(numbers: list[Number]) -> Number:
    return min(numbers, key=lambda number: (number.value, -number.decimals))


def extreme(cells: list[str], of_numbers: Callable[[list[Number]], Number],
            of_text: Callable[[list[str]], str]) -> Value:
    """Markers lose to numbers, and without any they are text."""
    numbers = [number for number in map(parse, cells) if number]
    return of_numbers(numbers) if numbers else of_text(cells)


def mean(numbers: list[Number]) -> Fraction:
    return total(numbers).value / len(numbers)


def spread(xs: list[Number], ys: list[Number]) -> Fraction:
    x_mean, y_mean = mean(xs), mean(ys)
    return sum(((x.value - x_mean) * (y.value - y_mean) for x, y in zip(xs, ys)), Fraction(0))


def covariance(xs: list[Number], ys: list[Number], lost: int = 1,
               finish: Callable[[Fraction], Fraction] = Fraction) -> Number | None:
    return inexact(finish(spread(xs, ys) / (len(xs) - lost))) if len(xs) > lost else None


def correlation(xs: list[Number], ys: list[Number]) -> Number | None:
    scale = spread(xs, xs) * spread(ys, ys)
    return inexact(spread(xs, ys) / root(scale)) if scale else None


def neighbours(numbers: list[Number], share: Fraction) -> tuple[Fraction, Fraction, Fraction]:
    """The two values around a quantile, and how far it lies from the first to the second."""
    values = sorted(number.value for number in numbers)
    place = share * (len(values) - 1)
    return values[floor(place)], values[ceil(place)], place - floor(place)


def quantile(numbers: list[Number], share: Fraction) -> Number:
    low, high, part = neighbours(numbers, share)
    return inexact(low + (high - low) * part)


def roughly(low: Fraction, high: Fraction, slack: int = 0) -> Estimate:
    return Estimate(low - abs(low) * ESTIMATE_ERROR - slack, high + abs(high) * ESTIMATE_ERROR + slack)


def commonest(values: list[Value], count: int) -> str:
    counts = Counter(values)
    return joined(sorted(counts, key=lambda value: (-counts[value], natural_order(value)))[:count])


def joined(values: list[Value], separator: str = "|") -> str:
    return separator.join(map(show, values))


def unique(values: list[Value]) -> list[Value]:
    return list(dict.fromkeys(values))


def of_numbers(random: Random) -> list[Aggregate]:
    x, y, qty = expressions.number(random), expressions.number(random), number_column("qty")
    computed = replace(x, text=f"{x.text} + 0")
    cells = column(random.choice(["qty", "price", "wild"]))
    percent = random.randint(1, 99)
    share = Fraction(percent, 100)
    factor = Expression("if(id % 97 = 3, -1.5, 1)",
                        lambda row: parse("-1.5" if int(row["id"]) % 97 == 3 else "1"))
    return [
        over("sum({})", x, total),
        over("sum({})", y, total),
        over("avg({})", x, lambda xs: inexact(mean(xs))),
        over("min({})", computed, least),
        over("max({})", computed, max),
        over("min({})", cells, lambda xs: extreme(xs, least, min), is_number=False),
        over("max({})", cells, lambda xs: extreme(xs, max, max), is_number=False),
        over("sum(distinct {})", qty, lambda xs: total(unique(xs))),
        over("avg(distinct {})", qty, lambda xs: inexact(mean(unique(xs)))),
        over("product({})", factor, lambda xs: inexact(Fraction(prod(n.value for n in xs)))),
        over("var({})", x, lambda xs: covariance(xs, xs)),
        over("var_pop({})", x, lambda xs: covariance(xs, xs, 0)),
        over("stddev({})", x, lambda xs: covariance(xs, xs, 1, root)),
        over("stddev_pop({})", x, lambda xs: covariance(xs, xs, 0, root)),
        over_pairs("covar", x, y, covariance),
        over_pairs("corr", x, y, correlation),
        over("median({})", x, lambda xs: quantile(xs, Fraction(1, 2))),
        over(f"p{percent}({{}})", x, lambda xs: quantile(xs, share)),
        over(f"quantile({{}}, 0.{percent:02})", y, lambda xs: quantile(xs, share)),
        over(f"approx_quantile({{}}, 0.{percent:02})", x,
             lambda xs: roughly(*neighbours(xs, share)[:2]), is_number=False),
        over("top({}, 3)", qty, lambda xs: joined(sorted(xs)[::-1][:3]), is_number=False),
        over("bottom({}, 2)", qty, lambda xs: joined(sorted(xs)[:2]), is_number=False),
        over_pairs("arg_min", column("id"), computed,
                   lambda ids, by: min(zip(ids, by), key=lambda pair: Fraction(pair[1].value))[0]),
        over_pairs("arg_max", column("user"), computed,
                   lambda users, by: max(zip(users, by), key=lambda pair: Fraction(pair[1].value))[0]),
    ]


def of_anything(random: Random) -> list[Aggregate]:
    x = random.choice([expressions.text(random), column("code"), column("user"), column("qty")])
    test = expressions.condition(random)
    counts = [
        Aggregate("count()", lambda rows: whole(len(rows)), True),
        Aggregate("count(*)", lambda rows: whole(len(rows)), True),
        over("count({})", x, lambda xs: whole(len(xs)), whole(0)),
        over("count(distinct {})", x, lambda xs: whole(len(set(xs))), whole(0)),
    ]
    others = [
        over("approx_distinct({})", x,
             lambda xs: roughly(Fraction(len(set(xs))), Fraction(len(set(xs))), 1), whole(0)),
        over("min({})", column("word"), min),
        over("max({})", column("word"), max),
        over("first({})", x, lambda xs: xs[0]),
        over("last({})", x, lambda xs: xs[-1]),
        over("any({})", test, any),
        over("all({})", test, all),
        over("mode({})", x, lambda xs: commonest(xs, 1)),
        over("most_common({}, 3)", x, lambda xs: commonest(xs, 3)),
        over("list({})", x, joined),
        over("list({}, '; ')", x, lambda xs: joined(xs, "; ")),
        over("list(distinct {})", x, lambda xs: joined(unique(xs))),
    ]
    return counts + [replace(other, is_number=False) for other in others]


def folds() -> list[Aggregate]:
    def checksum(rows: list[Row]) -> Number:
        return whole(reduce(lambda state, row: (state * 31 + int(row["id"])) % 1009, rows, 0))
    return [
        Aggregate("fold('', s -> s || substr(side, 1, 1), (l, r) -> l || r)",
                  lambda rows: "".join(row["side"][0] for row in rows)),
        Aggregate("fold(0, n -> (n * 31 + id) % 1009)", checksum, can_merge=False),
    ]


def filtered(inner: Aggregate, test: Expression) -> Aggregate:
    return replace(inner, text=f"{inner.text} filter (where {test.text})",
                   of=lambda rows: inner.of([row for row in rows if test.of(row)]))


def difference(left: Aggregate, right: Aggregate) -> Aggregate:
    def of(rows: list[Row]) -> Value:
        x, y = left.of(rows), right.of(rows)
        return x and y and ARITHMETIC["-"](x, y)
    return Aggregate(f"{left.text} - {right.text}", of, True)


def aggregate(random: Random) -> Aggregate:
    choices = of_numbers(random) + of_anything(random)
    if random.random() < 0.1:
        return difference(*random.sample([choice for choice in choices if choice.is_number], 2))
    if random.random() < 0.2:
        return filtered(random.choice(choices), expressions.condition(random))
    return random.choice(choices + folds())
