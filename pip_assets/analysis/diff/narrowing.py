"""Leaves out of a diff's lists whatever is about other countries than those asked for."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from pip_assets.analysis.diff.changes import Diff, Rebuilt
from pip_assets.lineup.inputs import WORLD_CODE
from pip_assets.model.auxiliary import Country
from pip_assets.model.regions import regions_of

# A country, a region, or a name that starts with a country.
_PLACE = re.compile(r"[A-Z]{3}(?![A-Za-z0-9])")


def narrowed(diff: Diff, countries: Mapping[str, Country]) -> Diff:
    """What is about no place, such as a table or the world, stays."""
    if diff.countries is None:
        return diff
    regions = regions_of(countries)
    asked = {*diff.countries, *(regions.get(code) for code in diff.countries), WORLD_CODE}

    def is_asked(name: str | None) -> bool:
        place = _PLACE.match(name or "")
        return not place or place[0] in asked

    def own_reasons(node: Rebuilt) -> Rebuilt:
        """The totals have a reason for each country, such as "lineup ARM"."""
        others = regions.keys() - asked
        return replace(node, reasons=tuple(r for r in node.reasons if others.isdisjoint(r.input.split())))

    return replace(
        diff,
        findings=[finding for finding in diff.findings if is_asked(finding.key)],
        rebuilt=[own_reasons(node) for node in diff.rebuilt if is_asked(node.entity_id)],
    )
