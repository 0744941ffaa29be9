"""The gate that compares a release with the last one: no figure vanishes, and no version steps back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId, parse_survey_id
from pip_assets.model.release_check import Expected, GateFinding
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, data_of, found
from pip_assets.release.gates.remedies import (
    admitting,
    building,
    deciding,
    fails_on_tables,
    has_like_tables,
    pinning,
)

Figure = tuple[str, int, str, str]  # Country, reporting year, level and welfare type.


class Continuity:
    """`renamed` gathers the expected surveys whose lack of a file a blocker here accounts for."""

    def __init__(self, candidate: Candidate, expected: Iterable[Expected]) -> None:
        self.renamed: set[str] = set()
        self._missing = [each for each in expected if each.status == "missing"]
        self._candidate, self._snapshot = candidate, candidate.snapshot
        self._versions = {output.survey.family: output.survey for output in self._snapshot.outputs.values()}
        self._withheld = {parse_survey_id(name).family: each for name, each in candidate.withheld.items()}
        self._figures: defaultdict[Figure, list[str]] = defaultdict(list)
        for row in candidate.published:
            if _has_figures(row) and row.preferred:
                self._figures[_figure(row)].append(row.pip_id)

    def since(self, previous: ReleaseSnapshot) -> Iterator[GateFinding]:
        """A finding for each of its outputs that is gone, has lost a figure or has another version."""
        chosen = previous.preferred()
        for pip_id, output in previous.outputs.items():
            figures = {_figure(row) for row in previous.published.get(pip_id, ()) if _has_figures(row)}
            lost = sorted(figure for figure in figures if figure not in self._figures)
            if pip_id not in self._snapshot.outputs:
                yield self._gone(previous, output, figures, lost, chosen[output.slot] is output)
                continue
            now = self._snapshot.outputs[pip_id]
            if lost:
                message = (
                    f"{previous.name} had {_in_words(lost)}, from {pip_id}. This release does not: "
                    "the survey's "
                    "year, levels, prices or number of households have changed. Mend that, or waive it."
                )
                data = lost, data_of(now, self._candidate.query.ppp_year)
                is_file = now.survey != output.survey and has_like_tables(output, now)
                yield found(
                    "continuity",
                    "figure_gone",
                    pip_id,
                    message,
                    data,
                    key=pip_id,
                    remedies=pinning(self._candidate, output.survey) if is_file else [],
                )
            if now.survey.version > output.survey.version:
                message = (
                    f"{now.survey_id} takes the place of {output.survey_id}, which was in {previous.name}."
                )
                yield _told("new_version", pip_id, message)

    def steps_back(self, releases: list[ReleaseSnapshot]) -> Iterator[GateFinding]:
        """Of a version older than one that a release had, or that the store has built."""
        # What was retired before the last release was frozen has been settled by it.
        settled = min((each.manifest.frozen_at for each in releases), default=None)
        retired = (t for t in self._candidate.state.retired.values() if not settled or t.retired_at > settled)
        earlier = {
            **{parse_survey_id(each.survey_id): "was built earlier" for each in retired},
            **{output.survey: f"was in {each.name}" for each in releases for output in each.outputs.values()},
        }
        released = {output.survey for each in releases for output in each.outputs.values()}
        highest = {survey.family: survey for survey in sorted(earlier, key=lambda survey: survey.version)}
        for family, later in highest.items():
            now = self._versions.get(family)
            if now is None or now.version >= later.version:
                continue
            message = f"{now} is an older version than {later}, which {earlier[later]}."
            if (pin := self._candidate.decisions.pin(now)) and pin.survey.version == now.version:
                yield found(
                    "continuity", "pinned_older_version", now.text, f"{message} {pin}", severity="warning"
                )
            else:
                message += " Restore the later file, or decide which one to use."
                # Keeping the released version changes no figure.
                keeping = pinning(self._candidate, later) if later in released else []
                remedies = [*keeping, *deciding(now, "use")]
                yield found("continuity", "older_version", now.text, message, later.text, remedies=remedies)

    def _gone(
        self,
        previous: ReleaseSnapshot,
        output: Provenance,
        figures: set[Figure],
        lost: list[Figure],
        was_preferred: bool,
    ) -> GateFinding:
        candidate, pip_id = self._candidate, output.pip_id
        was = f"{pip_id} was in {previous.name}"
        withheld = self._withheld.get(output.survey.family)
        if withheld and withheld.reason != "invalid":
            return _told("withheld", pip_id, f"{was}. {withheld.message}")
        # A survey that is no longer built is not among the withheld, whatever was decided about it.
        newest = candidate.newest(output.survey)
        if hold := candidate.decisions.hold(newest or output.survey):
            why = self._snapshot.absent.get(pip_id, "")
            return _told("withheld", pip_id, f"{was}. {why} {hold}")
        successors = {name for figure in figures for name in self._figures.get(figure, ())}
        is_lesser = was_preferred and any(
            _is_lesser(self._snapshot.outputs[name], output) for name in successors
        )
        if figures and not lost and not (is_lesser and (withheld or successors <= previous.outputs.keys())):
            message = f"{was}. Its figures now come from {' and '.join(sorted(successors))}."
            return _told("replaced", pip_id, message)
        why = (
            self._snapshot.absent.get(pip_id)
            or (withheld and withheld.message)
            or "The store has no record of it."
        )
        loss = f" The release would lose {_in_words(lost)}." if lost else ""
        step = "Restore it, or give the reason in a decision or waiver."
        remedies = self._for_gone(output, newest)
        if new_name := self._new_name(output):
            self.renamed.add(new_name)
            # To withhold it would only move the blocker to the new name.
            remedies = []
            step = (
                f"The price framework has {new_name} in its place. Add that survey's file, or rename this "
                "one if it is the same survey."
            )
        message = f"{was}, and is gone. {why}{loss} {step}"
        data: tuple[object, ...] = (
            previous.name,
            data_of(output, candidate.query.ppp_year),
            candidate.checksum(output.survey_id),
        )
        if withheld:  # A waiver for one invalid file does not cover the next.
            data += withheld.survey_id, candidate.checksum(withheld.survey_id)
        return found("continuity", "gone", pip_id, message, data, key=pip_id, remedies=remedies)

    def _for_gone(self, output: Provenance, newest: SurveyId | None) -> list[str]:
        candidate, survey = self._candidate, output.survey
        withheld = self._withheld.get(survey.family)
        remedies = [] if withheld else building(candidate, output.pip_id)
        is_expected = self._is_expected(output)
        if is_expected and newest != survey and not (newest and fails_on_tables(candidate, newest.text)):
            remedies += pinning(candidate, survey)
        if survey.family not in self._versions:  # Or else its other welfare measure would go too.
            remedies += deciding(newest or survey, "withhold")
        if is_expected and withheld:
            remedies += admitting(candidate, withheld.survey_id)
        return remedies

    def _is_expected(self, output: Provenance) -> bool:
        """Whether the price framework still selects it, without which no version is built."""
        try:
            rows = self._candidate.project.auxiliary.frameworks(output.survey)
        except SurveyError:
            return False
        return any(row.welfare_type == output.framework.welfare_type for row in rows)

    def _new_name(self, output: Provenance) -> str | None:
        """The one survey without a file that the price framework has in the place of this output."""
        if self._snapshot.absence_codes.get(output.pip_id) != "not_selected":
            return None
        survey, framework = output.survey, output.framework
        like = [
            each
            for each in self._missing
            if (each.country_code, each.welfare_type) == (survey.country_code, framework.welfare_type)
        ]
        names = [each.name for each in like if each.reporting_year == framework.reporting_year]
        names = names or [each.name for each in like if each.surveyid_year == survey.surveyid_year]
        return names[0] if len(names) == 1 else None


def _told(code: str, pip_id: str, message: str) -> GateFinding:
    return found("continuity", code, pip_id, message, severity="warning", key=pip_id)


def _has_figures(row: Estimate) -> bool:
    return row.mean_ppp is not None or row.headcount is not None


def _figure(row: Estimate) -> Figure:
    return row.country_code, row.reporting_year, row.reporting_level, row.welfare_type


def _in_words(figures: list[Figure]) -> str:
    country, year, _, welfare_type = figures[0]
    return f"{country} {year} ({', '.join(figure[2] for figure in figures)}; {welfare_type})"


def _is_lesser(successor: Provenance, output: Provenance) -> bool:
    return WELFARE_MODULES.index(successor.survey.module) > WELFARE_MODULES.index(output.survey.module)
