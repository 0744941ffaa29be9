"""What each kind of finding is called, and the other words that find it."""

import re
from typing import NamedTuple

from pip_assets.model.findings import Finding
from pip_assets.model.release_check import GateFinding
from pip_assets.quality.plausibility.check import is_gross_error
from pip_assets.quality.plausibility.units import is_unit_error

SOURCES = {
    "plausibility": "Plausibility",
    "gates": "Release gates",
    "validation": "Validation",
    "processing": "Cleaning and prices",
    "estimates": "Estimates",
}
SEVERITIES = {"blocks": "Blocks", "error": "Error", "waived": "Waived", "warning": "Warning", "note": "Note"}

# A validation check's own description says what should hold, in a programmer's words.
_COLUMN_FAULTS = {
    "available": "No {} column",
    "non_empty": "No rows",
    "numeric": "{} is stored as text",
    "text": "{} is stored as a number",
    "positive": "{} is not above zero",
    "complete": "{} has missing values",
    "threshold": "{} has too many missing values",
    "non_negative": "{} is negative",
    "age_range": "{} is out of range",
    "urban": "{} is neither 0 nor 1",
    "gender": "{} is neither 0 nor 1",
    "unique": "{} repeat",
    "allowed": "{} has unknown values",
    "bbox_match": "Geography differs from what was expected",
}
# By gate and code. Any other is named by its code.
_GATE_FAULTS = {
    ("settings", "ignored_key"): "A setting is misspelt or misplaced",
    ("current", "failed"): "Failed to build",
    ("current", "stale"): "Out of date",
    ("complete", "missing"): "Expected, but missing",
    ("complete", "not_built"): "Expected, but not built",
    ("complete", "empty"): "Nothing to release",
    ("complete", "no_totals"): "No line-up and no totals",
    ("admissible", "invalid"): "Withheld as invalid",
    ("admissible", "decision"): "Withheld by decision",
    ("admissible", "not_in_release"): "Withheld by its dataset file",
    ("admissible", "admit"): "Admitted by decision",
    ("admissible", "use"): "Version pinned by decision",
    ("admissible", "other_module"): "Another module is withheld",
    ("admissible", "unsigned_decision"): "A decision has no real reason",
    ("admissible", "embargoed"): "May break an embargo",
    ("admissible", "few_households"): "Too few households",
    ("admissible", "open_blocker"): "Open blocker question",
    ("controls", "below_threshold"): "Control below its threshold",
    ("controls", "below_threshold_outside"): "Control below its threshold, counting surveys left out",
    ("continuity", "gone"): "Gone since the last release",
    ("continuity", "figure_gone"): "Figure gone since the last release",
    ("continuity", "withheld"): "In the last release, and now withheld",
    ("continuity", "replaced"): "Replaced by another output",
    ("continuity", "total_moved"): "A total moved by more than the limit",
    ("continuity", "withheld_total_moved"): "A projection or nowcast moved by more than the limit",
    ("continuity", "total_gone"): "A total is gone since the last release",
    ("continuity", "total_withheld"): "A total now rests on too few surveys",
    ("continuity", "totals_gone"): "All totals are gone since the last release",
    ("continuity", "last_totals_unread"): "The last release's totals cannot be read",
    ("plausibility", "mean_off"): "Likely unit error",
    ("plausibility", "mean_off_by_currency"): "Likely currency error",
    ("plausibility", "mean_off_other_module"): "Likely unit error, against another module",
    ("plausibility", "mean_off_last_release"): "Likely unit error, against the last release",
    ("plausibility", "mean_near_currency"): "Possible currency error",
    ("plausibility", "household_weights"): "Weights look like households'",
    ("plausibility", "weights_miss_population"): "Weights miss the population",
}
# What people search for, by a pattern of a kind's source, gate and code.
_SYNONYMS = {
    "plausibility": "implausible suspicious suspect outlier anomaly wrong",
    "mean_off|currency": "units currency scale factor",
    "jump": "jumps spike break",
    "unique|repeated|duplicate|keys": "duplicates duplicated repeated twice",
    "gone|retire": "dropped removed lost vanished disappeared",
    "missing|available|validation +(complete|threshold)": "missing absent blank",
    "total": "world global region aggregate lineup",
    "stale": "stale outdated",
    "failed": "failure",
    "few_households": "suppressed small sample",
    "admissible decision|continuity withheld$": "embargo excluded",
    "cpi": "inflation prices deflator",
}


class Kind(NamedTuple):
    severity: str
    source: str
    title: str
    code: str
    gate: str = ""
    is_gross_error: bool = False
    is_unit_error: bool = False

    @property
    def synonyms(self) -> str:
        name = f"{self.source} {self.gate} {self.code}"
        words = [words for pattern, words in _SYNONYMS.items() if re.search(pattern, name)]
        return " ".join([*words, self.gate, self.code, "blockers" if self.severity == "blocks" else ""])


def kind_at_gate(finding: GateFinding) -> Kind:
    severity = "blocks" if finding.blocks else "waived" if finding.waiver else finding.severity
    source = "plausibility" if finding.gate == "plausibility" else "gates"
    title = _GATE_FAULTS.get((finding.gate, finding.code))
    if not title and is_unit_error(finding):
        title = f"Likely unit error, by a factor of {finding.code.rpartition('_')[2]}"
    title = title or _in_words(finding.code)
    return Kind(
        severity, source, title, finding.code, finding.gate, is_gross_error(finding), is_unit_error(finding)
    )


def kind_of(source: str, finding: Finding) -> Kind:
    fault = _COLUMN_FAULTS.get(finding.code) if source == "validation" else None
    title = fault.format(finding.key) if fault else _in_words(finding.code)
    return Kind(finding.severity, source, title, finding.code)


def _in_words(code: str) -> str:
    text = re.sub(r"\b(cpi|ppp|pfw|gdp|pce)\b", lambda name: name[0].upper(), code.replace("_", " "))
    return text[:1].upper() + text[1:].replace("lorenz", "Lorenz")
