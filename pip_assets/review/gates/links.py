"""The gates about keys: that they are unique, and that each finds its row in the table that it points to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pip_assets.engine.basis import Basis
from pip_assets.model.ids import WELFARE_MODULES, parse_survey_id
from pip_assets.review.gates.coverage import Coverage
from pip_assets.review.gates.results import GateFinding, Link
from pip_assets.review.gates.standing import Standing, data_of, found

_YEARLY = "country_code, reporting_year, level"
_LACKS = {
    "surveys-cpi": "has no CPI for base year {year}",
    "surveys-ppp": "has no {year} PPP",
    "surveys-population": "has no population at one of its reporting levels",
    "surveys-validation": "has no row in the validation inventory",
    "surveys-pfw": "is not selected by the price framework",
}


def measure_links(standing: Standing, coverage: Coverage) -> list[Link]:
    state, bases, year = standing.state, standing.side.bases, str(standing.question.ppp_year)
    acquired = {each.entry.survey_id for each in state.acquisitions.values()}
    keys = {
        name: survey.key for name in acquired if (survey := parse_survey_id(name)).module in WELFARE_MODULES
    }
    levels = defaultdict(set)
    for row in standing.estimates.rows:
        levels[row.pip_id].add(row.reporting_level)

    def priced(basis: Basis, table: str) -> bool:
        deflators = basis.deflators
        needed = basis.areas if getattr(deflators, f"{table}_data_level") == "area" else ("national",)
        held = {key.rpartition("_")[2] for key in getattr(basis.values, table) if year in key.split("_")}
        return held.issuperset(needed)

    def of_surveys(name: str, parent: str, on: str, required: bool, matches: list[bool]) -> Link:
        return _link(
            f"surveys-{name}", "surveys", parent, on, required, dict(zip(bases, matches, strict=True))
        )

    each, filed = list(bases.values()), set(keys.values())
    return [
        _link(
            "validation-acquisition",
            *("validation_inventory", "acquisition_inventory", "survey_id", True),
            {survey_id: survey_id in acquired for survey_id in state.validations},
        ),
        _link(
            "acquisition-pfw",
            *("acquisition_inventory", "pfw", "country_code, surveyid_year, survey_acronym", False),
            {survey_id: key in coverage.selected for survey_id, key in keys.items()},
        ),
        _link(
            "pfw-acquisition",
            *("pfw", "acquisition_inventory", "country_code, surveyid_year, survey_acronym", False),
            {"_".join(map(str, key)): key in filed for key in coverage.selected},
        ),
        of_surveys(
            *("validation", "validation_inventory", "survey_id", True),
            [basis.survey_id in state.validations for basis in each],
        ),
        of_surveys(
            *("pfw", "pfw", "country_code, surveyid_year, survey_acronym", False),
            [basis.survey.key in coverage.selected for basis in each],
        ),
        of_surveys(
            *("cpi", "cpi", "country_code, survey_year, survey_acronym, level", True),
            [priced(basis, "cpi") for basis in each],
        ),
        of_surveys("ppp", "ppp", "country_code, level", True, [priced(basis, "ppp") for basis in each]),
        of_surveys(
            "population", "pop", _YEARLY, False, [levels[b.pip_id] <= set(b.populations) for b in each]
        ),
        of_surveys("gdp", "gdp", _YEARLY, False, [bool(basis.values.gdp) for basis in each]),
        of_surveys("pce", "pce", _YEARLY, False, [bool(basis.values.pce) for basis in each]),
        of_surveys("estimates", "estimates", "pip_id", True, [bool(levels[pip_id]) for pip_id in bases]),
    ]


def _link(name: str, child: str, parent: str, on: str, required: bool, matches: Mapping[str, bool]) -> Link:
    orphans = tuple(sorted(key for key, has_row in matches.items() if not has_row))
    return Link(name, child, parent, on, required, len(matches), len(matches) - len(orphans), orphans)


def orphans(standing: Standing, links: list[Link]) -> Iterator[GateFinding]:
    """An output is named once, for the first required link that it breaks."""
    year, named = standing.question.ppp_year, set[str]()
    causes = {f.key: f.message for f in reversed(standing.estimates.findings)}
    for link in (link for link in links if link.required):
        for orphan in sorted(set(link.orphans) - named):
            named.add(orphan)
            basis = standing.side.bases.get(orphan)
            lacks = _LACKS.get(link.name, f"has no row in {link.parent}").format(year=year)
            message = causes.get(orphan, f"{orphan} {lacks}. Add it, then run again.")
            data = data_of(basis, year) if basis else None
            yield found("links", link.name, orphan, message, data, key=orphan if basis else None)
    for remark in standing.estimates.findings:
        if remark.key not in named:
            yield found("links", remark.code, str(remark.key), remark.message, None, "warning", remark.key)


def repeated_keys(standing: Standing) -> Iterator[GateFinding]:
    """Consumers look a figure up by country, year, welfare type and level, and must find one."""
    rivals = defaultdict(set)
    for row in standing.estimates.rows:
        if row.preferred:
            rivals[row.country_code, row.reporting_year, row.welfare_type, row.reporting_level].add(
                row.pip_id
            )
    for key, pip_ids in sorted(rivals.items()):
        if len(pip_ids) > 1:
            subject, names = "_".join(map(str, key)), sorted(pip_ids)
            message = (
                "{} {} has more than one preferred {} estimate at the {} level".format(*key)
                + f": {' and '.join(names)}. Set inpovcal to 0 for one, or correct its rep_year."
            )
            data = [data_of(standing.side.bases[name], standing.question.ppp_year) for name in names]
            yield found("keys", "repeated_estimate", subject, message, data)
