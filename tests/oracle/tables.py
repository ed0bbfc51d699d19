"""Random tables. The columns are always the same; what they hold differs from table to table."""

from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random

from values import Row

WORDS = ["Oslo", "oslo", "São Paulo", "New York, NY", "東京", 'say "hi"', "two\nlines", "a;b", "z",
         "https://example.org/" + "long/" * 24, "exactly8", "sixteen-bytes-16", "tab\there"]
CODES = ["7", "007", "7.0", "10", "-3", "-10", "0", "0.5", "2.25", "1e3", "x", "X1", "NA",
         "89441000000000000001", "89441000000000000002", "-0.001"]
COLUMNS = ["id", "word", "code", "user", "side", "qty", "price", "wild", "at", "padding"]


def wild_number(random: Random) -> str:
    """Numbers in every notation, some of them past 64 and 128 bits."""
    digits = str(random.randrange(10 ** random.choice([1, 3, 8, 15, 17, 19, 25, 42])))
    point = random.randrange(len(digits) + 1)
    body = random.choice([digits, "00" + digits, f"{digits[:point]}.{digits[point:]}0"])
    exponent = random.choice(["", "", "", "", f"e{random.randint(-12, 12)}", "E+2"])
    return random.choice(["", "", "-", "+"]) + body + exponent


def moment(random: Random) -> str:
    at = datetime(2023, 12, 20) + timedelta(seconds=random.randrange(400 * 86400))
    return at.isoformat(random.choice("T "))


def make_table(random: Random) -> list[Row]:
    count = random.choice([0, 1, 5, 40, 40, 300, 300, 1500])
    users = random.choice([3, 50, 10**6])
    user_format = random.choice(["{}", "u{:07}", "{}-" + "x" * 40])
    decimals = random.choice([[2], [0, 1, 2, 6]])
    missing = random.choice([0, 0.05, 0.5])
    # Wide rows cross chunk boundaries without making the oracle slow.
    padding = random.choice([0, 0, 1000])

    def sometimes(make: Callable[[], str], *absent: str | None) -> str | None:
        return random.choice([None, *absent]) if random.random() < missing else make()

    def price() -> str:
        return f"{random.randint(-10**6, 10**7) / 1000 + 0.6:.{random.choice(decimals)}f}"

    return [{
        "id": str(index + 1),
        "word": sometimes(lambda: random.choice(WORDS)),
        "code": sometimes(lambda: random.choice(CODES)),
        "user": user_format.format(random.randrange(users)),
        "side": random.choice(["east", "west", "north"]),
        "qty": sometimes(lambda: str(random.randint(-5, 20))),
        "price": sometimes(price, "NA", "null"),
        "wild": sometimes(lambda: wild_number(random), "\\N"),
        "at": sometimes(lambda: moment(random)),
        "padding": random.choice(["p", "p,\n", 'p"']) * random.randint(1, 1 + padding // 2),
    } for index in range(count)]
