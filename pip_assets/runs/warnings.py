"""Warnings about outputs that were built, and about those that a run retired."""

from collections.abc import Iterable, Iterator, Mapping

from pip_assets.engine.step import WORLD
from pip_assets.model.findings import Finding
from pip_assets.model.fingerprints import framework_in, values_in
from pip_assets.model.outcomes import NodeOutcome
from pip_assets.model.wording import some_of
from pip_assets.stages.metadata import cpi_stand_in
from pip_assets.store.receipts import Tombstone
from pip_assets.store.state import State
from pip_assets.surveys.receipts import CLEANINGS, DEFLATIONS, METADATA, VALIDATIONS

RETIRED = "outputs_retired"
_NO_PPP_YEAR = "missing_ppp_year"


def findings_of_output(state: State, survey_id: str, pip_id: str, ppp_year: int) -> Iterator[Finding]:
    """What cleaning, metadata and deflation found in one output."""
    yield from CLEANINGS.of(state)[survey_id].facts[pip_id].facts.findings
    if metadata := METADATA.of(state).get(pip_id):
        yield from cpi_stand_in(framework_in(metadata.fingerprint), values_in(metadata.fingerprint))
    if deflation := DEFLATIONS.of(state).get(pip_id):
        yield from deflation.facts.findings
        if not any(name.startswith(f"welfare_ppp_{ppp_year}") for name in deflation.facts.welfare_vars):
            message = f"{pip_id} has no welfare in {ppp_year} PPP dollars. Add its CPI and PPP for that year."
            yield Finding("warning", _NO_PPP_YEAR, message)


def notices(
    state: State, nodes: Iterable[NodeOutcome], retired_before: Mapping[str, Tombstone], ppp_year: int
) -> Iterator[Finding]:
    """One warning for each kind of news in a run, however many surveys it concerns."""
    invalid, unpriced, doubted, left_out = set[str](), set[str](), set[str](), set[str]()
    for node in nodes:
        if node.end == "failed" and node.left_out:
            left_out.add(node.survey_id)
        if node.end == "blocked" and node.entity_id == WORLD:  # Its cause need not be a failure of this run.
            yield Finding("warning", node.code, f"The step {node.stage}: {node.message}")
        if node.end != "succeeded":
            continue
        validation, clean = VALIDATIONS.of(state).get(node.survey_id), CLEANINGS.of(state).get(node.survey_id)
        if node.stage == "validate" and validation and validation.facts.status == "invalid":
            invalid.add(node.survey_id)
        if node.stage == "deflate" and clean and node.entity_id in clean.facts:
            for finding in findings_of_output(state, node.survey_id, node.entity_id, ppp_year):
                if finding.severity == "warning":
                    (unpriced if finding.code == _NO_PPP_YEAR else doubted).add(node.entity_id)
    if retired := {gone.pip_id for key, gone in state.retired.items() if gone != retired_before.get(key)}:
        retired -= {pip_id for receipt in CLEANINGS.of(state).values() for pip_id in receipt.facts}
    for code, names, what, advice in (
        (RETIRED, retired, "Retired", "`pip-assets inventory retired` says why. Their files are kept."),
        ("surveys_invalid", invalid, "Invalid", "`pip-assets findings` says why."),
        ("failed_but_left_out", left_out, "Failed, but left out by a decision", "No release needs them."),
        (_NO_PPP_YEAR, unpriced, f"Without {ppp_year} PPP dollars", "Add the CPI and PPP for that year."),
        ("built_with_warnings", doubted, "Built with warnings", "`pip-assets findings` lists them."),
    ):
        if names:
            yield Finding("warning", code, f"{what}: {some_of(sorted(names), 3)}. {advice}", count=len(names))
