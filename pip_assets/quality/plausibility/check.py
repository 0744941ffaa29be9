"""Runs every plausibility check."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pip_assets.auxiliary.prices import Conversion
from pip_assets.config.figures import Plausibility
from pip_assets.model.findings import Finding
from pip_assets.model.wording import some_of
from pip_assets.quality.plausibility.jumps import gini_jumps, mean_jumps
from pip_assets.quality.plausibility.subject import Subject
from pip_assets.quality.plausibility.units import UnitCheck, is_unit_error
from pip_assets.quality.plausibility.weights import weight_findings


def check_plausibility(
    subjects: Sequence[Subject], conversions: Mapping[str, Sequence[Conversion]], limits: Plausibility
) -> list[Finding]:
    """Warnings in the order of their pip_ids. Only the search for repeated data looks at every module."""
    findings = list(_duplicates(subjects))
    by_country = defaultdict(list)
    for subject in subjects:
        if subject.preferred:
            findings += weight_findings(subject, limits)
            if subject.mean:
                by_country[subject.survey.country_code].append(subject)
            elif subject.mean == 0:
                findings.append(subject.warning("mean_off", "everyone's welfare is zero. Check the column."))
    for country, series in by_country.items():
        units = UnitCheck(conversions.get(country, ()), limits).findings(series)
        in_right_units = [subject for subject in series if all(f.key != subject.pip_id for f in units)]
        findings += [*units, *mean_jumps(in_right_units, limits), *gini_jumps(series, limits)]
    return sorted(findings, key=lambda finding: finding.key or "")


def is_gross_error(finding: Finding) -> bool:
    """Whether it blocks a release: real change explains none of these."""
    return is_unit_error(finding) or finding.code in ("household_weights", "duplicate_data")


def _duplicates(subjects: Sequence[Subject]) -> Iterator[Finding]:
    by_signature = defaultdict(list)
    for subject in subjects:
        if subject.clean_summary.signature:
            by_signature[subject.clean_summary.signature].append(subject)
    for alike in by_signature.values():
        for subject in alike:
            # The modules of one survey are meant to share their data.
            if twins := [other.pip_id for other in alike if other.survey.key != subject.survey.key]:
                yield subject.warning(
                    "duplicate_data",
                    f"it has the same welfare data as {some_of(twins, 3)}. The likely "
                    "cause is one file delivered under two ids. Ask for the right file.",
                )
