"""The setting `estimates.lines`, and the PPP year that its lines belong to."""

from collections.abc import Iterable
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, WrapValidator

from pip_assets.model.errors import ConfigError

# The lines typical of low, lower-middle and upper-middle income countries.
STANDARD_LINES = {2011: (1.90, 3.20, 5.50), 2017: (2.15, 3.65, 6.85), 2021: (3.00, 4.20, 8.30)}
MAX_LINES = 100
_DEFAULT_YEAR = 2017

Amounts = tuple[float, ...]
Stated = Amounts | dict[int, Amounts]


def _not_too_many(lines: Amounts) -> Amounts:
    if len(lines) > MAX_LINES:
        raise ValueError(f"has {len(lines):,} lines. Keep up to {MAX_LINES}, and ask for others with --line")
    return lines


_List = Annotated[tuple[Annotated[float, Field(gt=0)], ...], AfterValidator(_not_too_many)]
_ByYear = dict[Annotated[int, Field(ge=1985, le=2100)], _List]


@cache
def _adapter(is_by_year: bool) -> TypeAdapter[Stated]:
    return TypeAdapter(_ByYear if is_by_year else _List, config=ConfigDict(allow_inf_nan=False))


def _read(value: object, _: object) -> Stated:
    """Checks only the form that was typed, since a union would report one mistake under both."""

    def listed(lines: object) -> object:
        return lines if isinstance(lines, list | tuple) else [lines]

    if isinstance(value, dict):
        return _adapter(True).validate_python({year: listed(lines) for year, lines in value.items()})
    return _adapter(False).validate_python(listed(value))


LinesSetting = Annotated[_List | _ByYear, WrapValidator(_read)]


def lines_in(stated: Stated, year: int, ppp_year: int) -> Amounts:
    """The configured lines in `year`'s dollars, or none. `ppp_year` is the workspace's own."""
    if year != ppp_year:
        return stated.get(year, ()) if isinstance(stated, dict) else ()
    if isinstance(stated, dict):
        if stated and not stated.get(year):
            raise ConfigError(
                f"estimates.lines has no lines for {year}, which is the ppp_year. Add them, in {year} PPP "
                f"dollars, as `{year}: [...]`."
            )
        return stated.get(year, ())
    own = _standard_round(stated)
    if own and year in STANDARD_LINES and set(stated) <= set(STANDARD_LINES[own]):
        return tuple(STANDARD_LINES[year][STANDARD_LINES[own].index(line)] for line in stated)
    # Beside this round's international line, another round's may be a line of one's own.
    held = [each for each, standard in STANDARD_LINES.items() if standard[0] in stated]
    others = [e for e in held if e != year and (year not in held or set(STANDARD_LINES[e]) <= set(stated))]
    if not others and own in (None, year):
        return stated
    rounds = sorted({*others, *([year] if year in held else [])}) if others else [own or year]
    home = {line: each for each in rounds for line in STANDARD_LINES[each]}
    rest = year if year in rounds else rounds[-1]
    raise _of_another_year({e: tuple(z for z in stated if home.get(z, rest) == e) for e in rounds}, year)


def require_same_year(stated: Stated, ppp_year: int, built: Iterable[tuple[int, Amounts]]) -> None:
    """A plain list names no year, so it keeps the one that figures were `built` with at those lines."""
    if isinstance(stated, dict) or _standard_round(stated):
        return
    for year, lines in built:
        if year != ppp_year and not set(lines).isdisjoint(stated):
            raise _of_another_year({year: stated}, ppp_year)


def paired_lines(old: Amounts, old_year: int, new: Amounts, new_year: int) -> tuple[Amounts, Amounts]:
    """Two rounds' lines to compare, in pairs: each standard line with its like, and others by their order."""
    old_standard, new_standard = STANDARD_LINES.get(old_year, ()), STANDARD_LINES.get(new_year, ())
    like = {b: a for a, b in zip(old_standard, new_standard, strict=False) if a in old and b in new}
    others = zip((b for b in new if b not in like), (a for a in old if a not in like.values()), strict=False)
    like |= dict(others)
    return tuple(like[line] for line in new if line in like), tuple(line for line in new if line in like)


def _standard_round(lines: Amounts) -> int | None:
    """A lone 3.00 or 5.50 may be anyone's line, so a round other than the default needs all three."""
    if lines and set(lines) <= set(STANDARD_LINES[_DEFAULT_YEAR]):
        return _DEFAULT_YEAR
    return next((year for year, standard in STANDARD_LINES.items() if set(standard) <= set(lines)), None)


def _of_another_year(by_year: dict[int, Amounts], ppp_year: int) -> ConfigError:
    listed = {year: ", ".join(f"{line:g}" for line in lines) for year, lines in by_year.items()}
    listed.setdefault(ppp_year, "...")
    others = " and ".join(str(year) for year in by_year if year != ppp_year)
    example = ", ".join(f"{year}: [{lines}]" for year, lines in listed.items())
    return ConfigError(
        f"estimates.lines has lines in {others} PPP dollars, and ppp_year is {ppp_year}. Give each year its "
        f"own, as in `lines: {{{example}}}`. Any line under {ppp_year} is taken in that year's dollars."
    )
