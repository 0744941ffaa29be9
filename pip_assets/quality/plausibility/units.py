"""Finds means that are off by a unit of time, a power of ten or a change of currency."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pip_assets.auxiliary.prices import Conversion
from pip_assets.config.figures import Plausibility
from pip_assets.model.findings import Finding
from pip_assets.quality.plausibility.expectation import Gap, gap_to_accounts, gap_to_neighbours, log_mean
from pip_assets.quality.plausibility.subject import Subject, times

# The likely cause of a mean that is too low, and of one that is too high.
_UNITS = {
    12: ("monthly amounts where annual ones are expected", "annual amounts taken for monthly ones"),
    52: ("weekly amounts where annual ones are expected", "annual amounts taken for weekly ones"),
    100: ("amounts in hundreds, or a CPI given as an index of 100", "amounts in cents"),
    365: ("daily amounts where annual ones are expected", "annual amounts taken for daily ones"),
    1000: ("amounts in thousands", "amounts in thousandths, or in a currency since cut by 1,000"),
}
_CHANGEOVER_YEARS = 2
# In logs: how closely a small conversion must match, and how far two causes may be and both be named.
_CLOSE, _RIVAL = 0.25, 0.2
_TYPICAL_MEAN = 10
_LEAST_ERROR = 1.5  # Real growth can move a mean by less than this factor, so that is only a warning.


class _Cause(NamedTuple):
    miss: float  # In logs, between the factor seen and this one.
    code: str
    text: str


def is_unit_error(finding: Finding) -> bool:
    return finding.code.startswith("mean_off")


class UnitCheck:
    """Of one country's outputs, each with a mean above zero."""

    def __init__(self, conversions: Sequence[Conversion], limits: Plausibility) -> None:
        self._conversions, self._limits = conversions, limits

    def findings(self, subjects: Sequence[Subject]) -> list[Finding]:
        trusted = self._trusted(subjects)
        gaps = {s: self._gap(s, trusted) for s in subjects if s not in trusted}
        return [self._finding(s, gap) for s, gap in gaps.items() if gap and self._is_off(s, gap)]

    def _trusted(self, subjects: Sequence[Subject]) -> list[Subject]:
        """A wrong mean makes its neighbours look wrong too, so the worst is set aside before the rest."""
        trusted = [s for s in subjects if not ((gap := gap_to_accounts(s)) and self._is_off(s, gap))]
        while True:
            gaps = {s: gap_to_neighbours(s, trusted, self._limits.neighbour_years) for s in trusted}
            off = {s: abs(gap.log) + _oddness(s) for s, gap in gaps.items() if gap and self._is_off(s, gap)}
            if not off:
                return trusted
            trusted.remove(max(off, key=off.__getitem__))

    def _gap(self, subject: Subject, trusted: Sequence[Subject]) -> Gap | None:
        return gap_to_neighbours(subject, trusted, self._limits.neighbour_years) or gap_to_accounts(subject)

    def _is_off(self, subject: Subject, gap: Gap) -> bool:
        return abs(gap.log) >= math.log(self._limits.min_unit_factor) or bool(self._currency(subject, gap))

    def _currency(self, subject: Subject, gap: Gap) -> list[_Cause]:
        """A small factor could be real change, so it needs neighbours, a close match and the right years."""
        causes = []
        for year, factor in self._conversions:
            size, is_then = math.log(factor), abs(year - subject.year) <= _CHANGEOVER_YEARS
            miss = abs(abs(gap.log) - size)
            if abs(gap.log) >= math.log(self._limits.min_unit_factor):
                fits = miss <= math.log(self._limits.unit_tolerance)
            else:
                fits = is_then and len(gap.neighbours) > 1 and miss <= min(_CLOSE, size / 3)
            if fits:
                text = (
                    f"a currency conversion of {factor:,.6g} (cur_adj in the CPI table): the amounts and the "
                    "CPI or PPP are in different currencies"
                )
                # A conversion in the survey's own years is likelier than a unit of about the same size.
                causes.append(_Cause(miss + (-0.1 if is_then else 0.1), "mean_off_by_currency", text))
        return sorted(causes)[:1]

    def _finding(self, subject: Subject, gap: Gap) -> Finding:
        causes = self._currency(subject, gap)
        for unit, texts in _UNITS.items():
            if (miss := abs(abs(gap.log) - math.log(unit))) <= math.log(self._limits.unit_tolerance):
                causes.append(
                    _Cause(miss, f"mean_off_by_{unit}", f"a factor of {unit:,}: {texts[gap.log > 0]}")
                )
        causes.sort()
        likely = "No usual unit has this factor"
        if causes:
            # National accounts place a mean less closely than neighbours do.
            reach = causes[0].miss + _RIVAL * (1 if gap.neighbours else 3)
            rivals = [cause.text for cause in causes[1:2] if cause.miss <= reach]
            likely = "; or else ".join([f"The likely cause is {causes[0].text}", *rivals])
        years = ", ".join(map(str, sorted({other.survey.surveyid_year for other in gap.neighbours})))
        witness = f"neighbouring surveys ({years})" if years else "national accounts"
        source = "its mean in gdm.csv, which is monthly" if subject.survey.is_grouped else "welfare's unit"
        code = causes[0].code if causes else "mean_off"
        return subject.warning(
            code if abs(gap.log) >= math.log(_LEAST_ERROR) else "mean_near_currency",
            f"the mean, ${times(subject.mean or 0)} a day, is {times(math.exp(abs(gap.log)))} times "
            f"{'above' if gap.log > 0 else 'below'} what {witness} suggest. {likely}. "
            f"Check {source}, and the factors that `pip-assets explain` shows.",
        )


def _oddness(subject: Subject) -> float:
    """Decides between two surveys that only have each other."""
    gap = gap_to_accounts(subject)
    return abs(gap.log if gap else log_mean(subject) - math.log(_TYPICAL_MEAN)) / 4
