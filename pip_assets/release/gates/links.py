"""The gates about keys: that they are unique, and that each finds its row in the table that it points to."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from pip_assets.estimates.provenance import Provenance
from pip_assets.model.ids import WELFARE_MODULES, parse_survey_id
from pip_assets.model.release_check import GateFinding, Link
from pip_assets.release.gates.candidate import Candidate, data_of, found
from pip_assets.release.gates.coverage import Coverage
from pip_assets.release.gates.remedies import building, deciding
from pip_assets.surveys.receipts import ACQUISITIONS, VALIDATIONS

_YEARLY = "country_code, reporting_year, level"
_LACKS = {
    "surveys-cpi": "has no CPI for base year {year}",
    "surveys-ppp": "has no {year} PPP",
    "surveys-population": "has no population at one of its reporting levels",
    "surveys-validation": "has no row in the validation inventory",
    "surveys-pfw": "is not selected by the price framework",
}


def measure_links(candidate: Candidate, coverage: Coverage) -> list[Link]:
    state, outputs, year = candidate.state, candidate.snapshot.outputs, str(candidate.query.ppp_year)
    acquired = {each.facts.entry.survey_id for each in ACQUISITIONS.of(state).values()}
    keys = {
        name: survey.key for name in acquired if (survey := parse_survey_id(name)).module in WELFARE_MODULES
    }
    levels = defaultdict(set)
    for row in candidate.estimates.rows:
        levels[row.pip_id].add(row.reporting_level)

    def priced(output: Provenance, table: str) -> bool:
        deflators = output.deflators
        needed = output.areas if getattr(deflators, f"{table}_data_level") == "area" else ("national",)
        held = {key.rpartition("_")[2] for key in getattr(output.values, table) if year in key.split("_")}
        return held.issuperset(needed)

    def of_surveys(name: str, parent: str, on: str, required: bool, matches: list[bool]) -> Link:
        return _link(
            f"surveys-{name}", "surveys", parent, on, required, dict(zip(outputs, matches, strict=True))
        )

    each, filed = list(outputs.values()), set(keys.values())
    return [
        _link(
            "validation-acquisition",
            *("validation_inventory", "acquisition_inventory", "survey_id", True),
            {survey_id: survey_id in acquired for survey_id in VALIDATIONS.of(state)},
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
            [output.survey_id in VALIDATIONS.of(state) for output in each],
        ),
        of_surveys(
            *("pfw", "pfw", "country_code, surveyid_year, survey_acronym", False),
            [output.survey.key in coverage.selected for output in each],
        ),
        of_surveys(
            *("cpi", "cpi", "country_code, survey_year, survey_acronym, level", True),
            [priced(output, "cpi") for output in each],
        ),
        of_surveys("ppp", "ppp", "country_code, level", True, [priced(output, "ppp") for output in each]),
        of_surveys(
            "population", "pop", _YEARLY, False, [levels[b.pip_id] <= set(b.populations) for b in each]
        ),
        of_surveys("gdp", "gdp", _YEARLY, False, [bool(output.values.gdp) for output in each]),
        of_surveys("pce", "pce", _YEARLY, False, [bool(output.values.pce) for output in each]),
        of_surveys("estimates", "estimates", "pip_id", True, [bool(levels[pip_id]) for pip_id in outputs]),
    ]


def _link(name: str, child: str, parent: str, on: str, required: bool, matches: Mapping[str, bool]) -> Link:
    orphans = tuple(sorted(key for key, has_row in matches.items() if not has_row))
    return Link(name, child, parent, on, required, len(matches), len(matches) - len(orphans), orphans)


def orphans(candidate: Candidate, links: list[Link]) -> Iterator[GateFinding]:
    """An output is named once, for the first required link that it breaks."""
    year, named = candidate.query.ppp_year, set[str]()
    causes = {f.key: f.message for f in reversed(candidate.estimates.findings)}
    for link in (link for link in links if link.required):
        for orphan in sorted(set(link.orphans) - named):
            named.add(orphan)
            output = candidate.snapshot.outputs.get(orphan)
            lacks = _LACKS.get(link.name, f"has no row in {link.parent}").format(year=year)
            message = causes.get(orphan, f"{orphan} {lacks}. Add it, then run again.")
            data = data_of(output, year) if output else None
            remedies = (
                []
                if link.parent in ("cpi", "ppp")
                else building(candidate, output.survey_id if output else orphan)
            )
            remedies += deciding(output.survey if output else None, "withhold")
            key = orphan if output else None
            yield found("links", link.name, orphan, message, data, key=key, remedies=remedies)
    for warning in candidate.estimates.findings:
        if warning.key not in named:
            yield found(
                "links", warning.code, str(warning.key), warning.message, None, "warning", warning.key
            )


def repeated_keys(candidate: Candidate) -> Iterator[GateFinding]:
    """Consumers look a figure up by country, year, welfare type and level, and must find one."""
    rivals = defaultdict(set)
    for row in candidate.estimates.rows:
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
            data = [data_of(candidate.snapshot.outputs[name], candidate.query.ppp_year) for name in names]
            yield found(
                "keys", "repeated_estimate", subject, message, data, remedies=_without_one(candidate, names)
            )


def _without_one(candidate: Candidate, rivals: list[str]) -> list[str]:
    """Withholding either of two settles it, unless another of its modules would take its place."""
    outputs = candidate.snapshot.outputs
    slots = Counter(output.slot for output in outputs.values())
    newcomer_first = sorted(rivals if len(rivals) == 2 else (), key=lambda name: name in candidate.released)
    alone = (outputs[name] for name in newcomer_first if slots[outputs[name].slot] == 1)
    return [command for output in alone for command in deciding(output.survey, "withhold")]
