"""The value rules of the manual, on Python's fractions. Nothing here is shared with the C code."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from functools import cache
from math import floor
from typing import Any

SIGNIFICANT_DIGITS = 15
MARKERS = {"NA", "N/A", "n/a", "NULL", "null", "\\N", "NaN", "nan"}
PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
WIDE = Context(prec=2000, rounding=ROUND_HALF_EVEN)


@dataclass(frozen=True, order=True)
class Number:
    """An exact value, and how many decimals it prints with."""

    value: Fraction
    decimals: int = 0

    def __str__(self) -> str:
        digits = str(abs(int(self.value * 10**self.decimals))).rjust(self.decimals + 1, "0")
        point = len(digits) - self.decimals
        sign = "-" if self.value < 0 else ""
        return sign + digits[:point] + ("." + digits[point:] if self.decimals else "")


@dataclass(frozen=True)
class Estimate:
    """What an approximate aggregate may print."""

    low: Fraction
    high: Fraction


# None is missing. Otherwise str, bool, Number or Estimate; each expression knows which it gives.
Value = Any
Row = dict[str, Value]


def whole(count: int) -> Number:
    return Number(Fraction(count))


def from_decimal(number: Decimal) -> Number:
    return Number(Fraction(number), max(0, -int(number.as_tuple().exponent)))


@cache
def parse(cell: str | None) -> Number | None:
    return None if cell is None or cell in MARKERS else from_decimal(Decimal(cell))


def to_decimal(value: Fraction) -> Decimal:
    return WIDE.divide(Decimal(value.numerator), Decimal(value.denominator))


def without_zeros(value: Fraction) -> Number:
    return from_decimal(to_decimal(value).normalize(WIDE))


def inexact(value: Fraction) -> Number:
    """Half-even to 15 significant digits, but never coarser than whole numbers."""
    decimals = max(0, SIGNIFICANT_DIGITS - 1 - to_decimal(value).adjusted())
    return without_zeros(round(value, decimals))


def root(value: Fraction) -> Fraction:
    return Fraction(Context(prec=200).sqrt(to_decimal(value)))


def half_away(value: Fraction, decimals: int) -> Number:
    units = floor(abs(value) * 10**decimals + Fraction(1, 2))
    return Number(Fraction(units if value > 0 else -units, 10**decimals), decimals)


def show(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def natural_order(value: Value) -> tuple[int, Fraction, bytes]:
    """Plain numbers by value, then text by bytes, then missing."""
    text = show(value)
    if PLAIN_NUMBER.fullmatch(text):
        return 0, Fraction(text), text.encode()
    return 1 if text else 2, Fraction(0), text.encode()


def byte_order(value: Value) -> tuple[int, Fraction, bytes]:
    return 0, Fraction(0), show(value).encode()


def matches(expected: Value, cell: str) -> bool:
    if isinstance(expected, Estimate):
        return bool(cell) and expected.low <= Fraction(cell) <= expected.high
    return show(expected) == cell
