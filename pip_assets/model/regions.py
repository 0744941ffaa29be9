"""A region's code may stand for its countries wherever countries are chosen."""

from collections.abc import Callable, Collection, Iterable, Mapping

from pip_assets.model.auxiliary import Country
from pip_assets.model.errors import UsageError
from pip_assets.model.wording import did_you_mean


def regions_of(countries: Mapping[str, Country]) -> dict[str, str]:
    """Each country's region, by its code."""
    return {code: country.region for code, country in countries.items()}


def chosen_countries(
    typed: Iterable[str], known: Collection[str], regions: Callable[[], Mapping[str, str]], lack: str
) -> tuple[str, ...]:
    """The codes that `--countries` names. A region has all its countries, if any of them is `known`.

    `regions` gives each country's region, and is called only if need be. `lack` words the error for a
    code that is not known, as in "no survey is from {}".
    """
    codes = [code.upper() for code in typed]
    region_of = regions() if any(code not in known for code in codes) else {}
    members: dict[str, list[str]] = {}
    for country, region in sorted(region_of.items()):
        members.setdefault(region.upper(), []).append(country)
    choices = {region: own for region, own in members.items() if region and any(c in known for c in own)}
    choices |= {code: [code] for code in known}
    if unknown := [code for code in codes if code not in choices]:
        hint = did_you_mean(unknown[0], sorted(choices))
        raise UsageError(f"--countries: {lack.format(', '.join(unknown))}.{hint}", "unknown_selector")
    return tuple(dict.fromkeys(country for code in codes for country in choices[code]))
