"""The cause that made an output appear, disappear or differ between two snapshots."""

import re
from typing import NamedTuple

from pip_assets.analysis.diff.causes import Causes
from pip_assets.analysis.diff.changes import Cause
from pip_assets.analysis.diff.decided import decision_behind
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.stages.deflators import base_year_of

# By the code of a failure or a skip, or else by the table that its message starts with.
_CAUSE_OF_CODE: dict[str, Cause] = {
    "missing_cpi": "cpi",
    "missing_ppp": "ppp",
    "missing_pop": "population",
    "missing_framework": "framework",
    "not_selected": "framework",
}
_CAUSE_OF_TABLE: dict[str, Cause] = {
    "cpi": "cpi",
    "ppp": "ppp",
    "pop": "population",
    "spop": "population",
    "pfw": "framework",
}
_TABLE_NAMED = re.compile(r"\w\S*: (\w+)\.\w+")


class Why(NamedTuple):
    cause: Cause
    reason: str | None = None  # Where it is on record. For `decision`, it has the author and their reason.


def why_appeared(old: Snapshot, new: Snapshot, output: Provenance, ppp_year: int) -> Why:
    """For an output of `new` that `old` lacks, withholds, or has no figures of in this PPP year."""
    decision = decision_behind(old, new, None, output)
    return Why("decision", decision) if decision else _why_lacking(old, output, ppp_year)


def why_disappeared(old: Snapshot, new: Snapshot, output: Provenance, ppp_year: int) -> Why:
    """For an output of `old` that `new` lacks, withholds, or has no figures of in this PPP year."""
    decision = decision_behind(old, new, output, None)
    return Why("decision", decision) if decision else _why_lacking(new, output, ppp_year)


def causes_between(
    old: Snapshot, new: Snapshot, before: Provenance, after: Provenance, ppp_year: int
) -> Causes:
    """For an output and the one in its place."""
    return Causes(before, after, ppp_year, decision_behind(old, new, before, after) is not None)


def why_no_figures(output: Provenance, ppp_year: int) -> Why | None:
    """For an output that lacks the prices of this PPP year."""
    if not (gap := output.lacks(ppp_year)):
        return None
    has_cpi = any(base_year_of(key) == str(ppp_year) for key in output.values.cpi)
    has_ppp = any(base_year_of(key) == str(ppp_year) for key in output.values.ppp)
    return Why("cpi" if has_ppp and not has_cpi else "ppp", gap)


def _why_lacking(snapshot: Snapshot, output: Provenance, ppp_year: int) -> Why:
    if held := snapshot.withheld.get(output.pip_id):
        return Why("survey" if held.reason == "invalid" else "decision", held.message)
    if (own := snapshot.outputs.get(output.pip_id)) and (why := why_no_figures(own, ppp_year)):
        return why
    reason = snapshot.absent.get(output.pip_id)
    if cause := _CAUSE_OF_CODE.get(snapshot.absence_codes.get(output.pip_id, "")):
        return Why(cause, reason)
    if (named := _TABLE_NAMED.match(reason or "")) and (cause := _CAUSE_OF_TABLE.get(named[1].lower())):
        return Why(cause, reason)
    # The same file is there under the other welfare type only.
    twins = (snapshot.outputs.get(name) for name in output.survey.possible_pip_ids())
    is_retyped = any(twin and twin.raw_sha256 == output.raw_sha256 for twin in twins)
    return Why("framework" if is_retyped else "survey", reason)
