"""What each node depends on, worked out from the builder's own records and none of the engine's."""

import hashlib

_CLEANING = (
    "datatype",
    "oth_welfare1_type",
    "ref_year",
    "rep_year",
    "cpi_domain",
    "ppp_domain",
    "pop_domain",
)


def inputs_by_node(builder):
    """For the nodes that should exist. One may run only if its inputs are not those of its last success."""
    inputs, newest = {}, {}
    for survey_id, path in sorted(builder.paths.items()):
        file = hashlib.sha256(path.read_bytes()).hexdigest()
        inputs[f"acquire:{survey_id}"] = file
        inputs[f"validate:{survey_id}"] = file, builder.config.get("validation", {}).get("max_missing_share")
        country, year, acronym, *_ = survey_id.split("_")
        newest[country, int(year), acronym] = survey_id
    for key, survey_id in newest.items():
        row = builder.tables.pfw[key]
        is_invalid = builder.surveys[survey_id]["welfare"].isna().any()
        if row["inpovcal"] == 1 and (builder.config.get("admit_invalid", True) or not is_invalid):
            inputs |= _durable(builder, survey_id, row, inputs[f"acquire:{survey_id}"])
    return inputs


def _durable(builder, survey_id, row, file):
    def rows(table, *key, by_area=None):
        levels = {None: ("national", "urban", "rural"), False: ("national",), True: ("urban", "rural")}
        return [getattr(builder.tables, table).get((*key, level)) for level in levels[by_area]]

    def cells(*arguments, **options):
        return repr(rows(*arguments, **options))

    country, year = row["code"], row["rep_year"]
    cpi_key = country, row["ref_year"], row["survname"]
    cleaning = survey_id, file, *(row[name] for name in _CLEANING)
    metadata = (
        cleaning,
        row["gdp_domain"],
        cells("cpi", *cpi_key),
        cells("ppp", country),
        *(cells(table, country, year) for table in ("pop", "gdp", "pce")),
    )
    cpi = rows("cpi", *cpi_key, by_area=row["cpi_domain"] == 2)
    ppp = rows("ppp", country, by_area=row["ppp_domain"] == 2)
    own = [*((each or {}).get(2017) for each in cpi), *((each or {}).get("ppp_2017_v1_v2") for each in ppp)]
    deflation = (
        cleaning,
        repr(own if all(own) else (cpi, ppp)),  # Other rounds count only in place of the release's.
        row["pop_domain"] == 2 and cells("pop", country, year, by_area=True),
    )
    inputs = {f"clean:{survey_id}": cleaning}
    for pip_id in builder.pip_ids(survey_id):
        inputs |= {f"metadata:{pip_id}": metadata, f"deflate:{pip_id}": deflation}
        inputs[f"estimates:{pip_id}"] = deflation, row["gdp_domain"], cells("pop", country, year)
    return inputs
