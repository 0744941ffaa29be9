"""The gate that compares a release with the last one: no figure vanishes, and no version steps back."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Estimate
from pip_assets.model.ids import WELFARE_MODULES, SurveyId, parse_survey_id
from pip_assets.model.release_check import GateFinding
from pip_assets.release.frozen.snapshot import ReleaseSnapshot
from pip_assets.release.gates.candidate import Candidate, data_of, found, pinning

Figure = tuple[str, int, str, str]  # Country, reporting year, level and welfare type.


class Continuity:
    def __init__(self, candidate: Candidate) -> None:
        self._candidate, self._snapshot = candidate, candidate.snapshot
        self._versions = {output.survey.family: output.survey for output in self._snapshot.outputs.values()}
        self._withheld = {parse_survey_id(name).family: each for name, each in candidate.withheld.items()}
        self._figures: defaultdict[Figure, list[str]] = defaultdict(list)
        for row in candidate.estimates.rows:
            if row.mean_ppp is not None and row.preferred:
                self._figures[_figure(row)].append(row.pip_id)

    def since(self, previous: ReleaseSnapshot) -> Iterator[GateFinding]:
        """A finding for each of its outputs that is gone, has lost a figure or has another version."""
        chosen = previous.preferred()
        for pip_id, output in previous.outputs.items():
            figures = {_figure(row) for row in previous.published.get(pip_id, ()) if row.mean_ppp is not None}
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
                yield found(
                    "continuity",
                    "figure_gone",
                    pip_id,
                    message,
                    data,
                    key=pip_id,
                    remedies=_pin(output.survey, now.survey),
                )
            if now.survey.version > output.survey.version:
                message = (
                    f"{now.survey_id} takes the place of {output.survey_id}, which was in {previous.name}."
                )
                yield found("continuity", "new_version", pip_id, message, severity="warning", key=pip_id)

    def steps_back(self, releases: list[ReleaseSnapshot]) -> Iterator[GateFinding]:
        """Of a version older than one that a release had, or that the store has built."""
        # What was retired before the last release was frozen has been settled by it.
        settled = min((each.manifest.frozen_at for each in releases), default=None)
        retired = (t for t in self._candidate.state.retired.values() if not settled or t.retired_at > settled)
        earlier = {
            **{parse_survey_id(each.survey_id): "was built earlier" for each in retired},
            **{output.survey: f"was in {each.name}" for each in releases for output in each.outputs.values()},
        }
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
                message += f" Restore the later file, or decide to use the older one: `{pinning(now)[0]}`."
                yield found(
                    "continuity", "older_version", now.text, message, later.text, remedies=pinning(now)
                )

    def _gone(
        self,
        previous: ReleaseSnapshot,
        output: Provenance,
        figures: set[Figure],
        lost: list[Figure],
        was_preferred: bool,
    ) -> GateFinding:
        candidate, pip_id = self._candidate, output.pip_id
        gone, was = (
            partial(found, "continuity", subject=pip_id, key=pip_id),
            f"{pip_id} was in {previous.name}",
        )
        withheld = self._withheld.get(output.survey.family)
        if withheld and withheld.reason != "invalid":
            return gone("withheld", message=f"{was}. {withheld.message}", severity="warning")
        successors = {name for figure in figures for name in self._figures.get(figure, ())}
        is_lesser = was_preferred and any(
            _is_lesser(self._snapshot.outputs[name], output) for name in successors
        )
        if figures and not lost and not (is_lesser and (withheld or successors <= previous.outputs.keys())):
            message = f"{was}. Its figures now come from {' and '.join(sorted(successors))}."
            return gone("replaced", message=message, severity="warning")
        why = (
            self._snapshot.absent.get(pip_id)
            or (withheld and withheld.message)
            or "The store has no record of it."
        )
        newest = candidate.newest(output.survey)
        remedies = _pin(output.survey, newest)
        offer = f" To keep the earlier version: `{remedies[0]}`." if remedies else ""
        if withheld:
            remedies.append(f'pip-assets decide {withheld.survey_id} admit --reason "..."')
        if newest:
            remedies.append(f'pip-assets decide {newest} withhold --reason "..."')
        loss = f" The release would lose {_in_words(lost)}." if lost else ""
        message = (
            f"{was}, and is gone. {why}{loss} Restore it, or give the reason in a decision or waiver.{offer}"
        )
        data: tuple[object, ...] = (
            previous.name,
            data_of(output, candidate.query.ppp_year),
            candidate.checksum(output.survey_id),
        )
        if withheld:  # A waiver for one invalid file does not cover the next.
            data += withheld.survey_id, candidate.checksum(withheld.survey_id)
        return gone("gone", message=message, data=data, remedies=remedies)


def _figure(row: Estimate) -> Figure:
    return row.country_code, row.reporting_year, row.reporting_level, row.welfare_type


def _in_words(figures: list[Figure]) -> str:
    country, year, _, welfare_type = figures[0]
    return f"{country} {year} ({', '.join(figure[2] for figure in figures)}; {welfare_type})"


def _is_lesser(successor: Provenance, output: Provenance) -> bool:
    return WELFARE_MODULES.index(successor.survey.module) > WELFARE_MODULES.index(output.survey.module)


def _pin(released: SurveyId, newest: SurveyId | None) -> list[str]:
    """The store keeps every delivery, so a version can be pinned even after its file has left the source."""
    return [] if newest == released else pinning(released)
