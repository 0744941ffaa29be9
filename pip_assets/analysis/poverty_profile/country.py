"""The name of a profile's country."""

import re

import pycountry

from pip_assets.analysis.countries import countries_in_tables
from pip_assets.surveys.project import Project


def country_name(project: Project, code: str) -> str:
    """As the workspace's tables have it, or else ISO 3166. The code itself if neither knows it."""
    if (own := countries_in_tables(project).get(code)) and own.name not in ("", code):
        return own.name
    found = pycountry.countries.get(alpha_3=code) or pycountry.historic_countries.get(alpha_3=code)
    if found is None:
        return code
    # ISO writes some names for an index, as in "Congo, The Democratic Republic of the".
    return re.sub(r"(.+), (?:The )?(.+ of(?: the)?)$", r"\2 \1", getattr(found, "common_name", found.name))
