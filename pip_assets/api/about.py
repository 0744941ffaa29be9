"""The routes that describe the server and its releases."""

import platform
from datetime import UTC, date, datetime
from importlib.metadata import version as version_of

import pandas as pd
import pyarrow as pa

from pip_assets.api.auxiliary import tables_of
from pip_assets.api.catalog import IDENTITIES, Listing, Version
from pip_assets.api.columns import as_table
from pip_assets.api.countries import REPORTING_LEVELS
from pip_assets.api.formats import FORMATS
from pip_assets.api.groups import groupings
from pip_assets.api.parameters import FLAG, RANGES, WELFARE_TYPES, Parameters
from pip_assets.api.release import Release

_OF_VERSIONS = "version release_version ppp_version identity format"
_OF_GROUPS = "country year povline group_by welfare_type reporting_level additional_ind"
_PARAMETERS = {
    "aux": f"table long_format {_OF_VERSIONS}",
    "pip": f"{_OF_GROUPS} popshare fill_gaps ppp {_OF_VERSIONS}",
    "pip-grp": f"{_OF_GROUPS} {_OF_VERSIONS}",
    "pip-info": "",
    "valid-params": f"endpoint {_OF_VERSIONS}",
}


def versions(found: list[Version]) -> pa.Table:
    return pa.table(
        {name: pa.array([getattr(v, name) for v in found], pa.string()) for name in Version._fields[:4]}
    )


def pip_info(listing: Listing) -> dict[str, object]:
    return {
        "available_data_versions": [each.version for each in listing.versions],
        "pip_packages": {"pip-assets": [version_of("pip-assets")]},
        "other_packages": {name: [version_of(name)] for name in ("numpy", "pyarrow", "starlette")},
        "r_version": [None],
        "server_os": [platform.system()],
        "server_time": [datetime.now(UTC).isoformat(" ", "seconds")],
    }


def citation(chosen: Version) -> dict[str, object]:
    """It names no publisher, since anyone can freeze a release."""
    text = (
        f"Poverty and inequality estimates (version {chosen.version}) [data set]. Made with pip-assets. "
        f"Accessed on {date.today()}."
    )
    return {"citation": [text], "version_id": [chosen.version], "date_accessed": [str(date.today())]}


def valid_years(release: Release) -> dict[str, object]:
    return {
        "valid_survey_years": sorted(set(release.surveys.years.tolist())),
        "valid_interpolated_years": list(release.world.terms.years) if release.world else [],
    }


def valid_params(listing: Listing, release: Release, asked: Parameters) -> pa.Table:
    endpoint = asked.choice("endpoint", ("all", *_PARAMETERS), "all")
    values = {
        "country": release.valid_countries,
        "year": release.valid_years,
        "group_by": list(groupings(release)),
        "welfare_type": WELFARE_TYPES,
        "reporting_level": REPORTING_LEVELS[:2] if endpoint == "pip-grp" else REPORTING_LEVELS,
        "table": list(tables_of(release)),
        "endpoint": ("all", *_PARAMETERS),
        "format": list(FORMATS),
        **{name: [getattr(v, name) for v in listing.versions] for name in Version._fields[:3]},
        "identity": [each for each in IDENTITIES if any(v.identity == each for v in listing.versions)],
    }
    rows = list[tuple[str, str, str | None, str]]()
    for name in dict.fromkeys(_PARAMETERS.get(endpoint, " ".join(_PARAMETERS.values())).split()):
        if name in RANGES:
            rows += [
                (name, str(n), end, "numeric") for n, end in zip(RANGES[name], ("min", "max"), strict=True)
            ]
        else:
            kind = "character" if name in values else "logical"
            rows += [(name, value, None, kind) for value in dict.fromkeys(values.get(name, FLAG))]
    return as_table(
        pd.DataFrame(rows, columns=["param_names", "param_values", "param_boundaries", "param_types"])
    )
