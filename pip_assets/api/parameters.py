"""A request's parameters, and PIP's way of refusing one."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable

MOST_QUERY_BYTES, MOST_LINES, MOST_ROWS, MOST_POINTS, MOST_BINS = 8192, 10, 60_000, 100, 1000
RANGES = {
    "povline": (0, 2700),
    "popshare": (0, 1),
    "ppp": (0.05, 1_000_000),
    "cum_welfare": (0, 1),
    "cum_population": (0, 1),
    "requested_mean": (1e-10, 1e10),
    "n_bins": (2, MOST_BINS),
}
FLAG = ("true", "false")
WELFARE_TYPES = ("all", "consumption", "income")


class Refusal(Exception):
    """It is about one thing, since pipr shows the valid values only if `details` has a single key."""

    def __init__(self, key: str, message: str, valid: Iterable[object] = (), status: int = 404) -> None:
        super().__init__(message)
        self.key, self.valid, self.status = key, list(valid), status

    def body(self) -> dict[str, object]:
        headline = (
            "Invalid query arguments have been submitted." if self.status < 500 else "The server failed."
        )
        return {"error": [headline], "details": {self.key: {"msg": [str(self)], "valid": self.valid}}}


class Parameters:
    """Names and values ignore case. Those that nobody asks for are dropped, as PIP's clients expect."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._values = defaultdict[str, list[str]](list)
        for name, text in pairs:
            self._values[name.lower()] += filter(None, map(str.strip, text.split(",")))

    def has(self, name: str) -> bool:
        return bool(self._values[name])

    def choices(self, name: str, valid: Collection[str]) -> list[str]:
        """As `valid` spells them, and each once."""
        spelled = {each.lower(): each for each in valid}
        for typed in self._values[name]:
            if typed.lower() not in spelled:
                raise Refusal(name, f"{name} cannot be {typed[:40]}. Use one of the valid values.", valid)
        return list(dict.fromkeys(spelled[typed.lower()] for typed in self._values[name]))

    def choice(self, name: str, valid: Collection[str], default: str = "") -> str:
        if len(found := self.choices(name, valid)) > 1:
            raise Refusal(name, f"{name} takes one value. Send a request for each.", valid)
        return found[0] if found else default

    def flag(self, name: str, default: bool = False) -> bool:
        return self.choice(name, FLAG, str(default).lower()) == "true"

    def numbers(self, name: str, most: int) -> list[float]:
        (low, high), typed = RANGES[name], self._values[name]
        if len(typed) > most:
            raise Refusal(name, f"{name} has {len(typed):,} values, and takes up to {most}. Send fewer.")
        for text in typed:
            if not low <= _number(text) <= high:
                message = f"{name} cannot be {text[:40]}. Give a number from {low:,} to {high:,}."
                raise Refusal(name, message, RANGES[name])
        return list(map(float, typed))

    def number(self, name: str) -> float | None:
        return next(iter(self.numbers(name, 1)), None)


def require_few_rows(rows: int) -> None:
    if rows > MOST_ROWS:
        raise Refusal(
            "povline",
            f"The reply would have {rows:,} rows, and may have {MOST_ROWS:,}. Ask for fewer lines, countries "
            "or years at a time.",
        )


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
