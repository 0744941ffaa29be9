"""The deflate step: each output's welfare in PPP dollars."""

from typing import Any

from pip_assets.engine.step import Key
from pip_assets.inventories.fields import DEFLATED
from pip_assets.model.cleaning import DeflateFacts
from pip_assets.model.fingerprints import DEFLATOR_TABLES, ONLY_PPP_YEAR, cells, pfw_fields, values_in
from pip_assets.model.nodes import Fingerprint
from pip_assets.stages.deflators import Deflators, only_version_of, select_deflators, usable_versions
from pip_assets.store.receipts import OWN, Changes, Receipt
from pip_assets.surveys.node import Node
from pip_assets.surveys.scope import Scope
from pip_assets.surveys.step import Step

_FIELDS = ("cpi_data_level", "ppp_data_level", "pop_data_level", "imputed")
_PRICES = ("aux_cpi_changed", "aux_ppp_changed")


class Deflate(Step):
    """Welfare in PPP dollars per person per day, in the clean table's row order."""

    name, asset, keyed_by = "deflate", "deflated", Key.PIP_ID
    reads, after = ("clean",), ("metadata",)
    deletes_own_receipts = True
    stores, facts, versions = "deflated", DeflateFacts, ("code", "code.writer")
    fields = DEFLATED

    def inputs(self, node: Node) -> Fingerprint:
        # A table of every PPP version has the release's too, so it serves until one of its inputs changes.
        has_every_version = node.receipt and ONLY_PPP_YEAR not in node.receipt.fingerprint
        return _inputs(node, None if has_every_version else _only_year(node))

    def review(self, node: Node) -> None:
        if (year := _only_year(node)) and ONLY_PPP_YEAR not in node.fingerprint:
            every = _inputs(node, None)
            others = {part: value for part, value in node.fingerprint.items() if part not in every}
            node.fingerprint = others | {k: v for k, v in _inputs(node, year).items() if v is not None}
        (metadata,), (clean,) = (node.scope.nodes_before(node, stage) for stage in ("metadata", "clean"))
        # A PPP falls out of use with its CPI, and the reverse. Only the one that was edited is a reason.
        # Another PPP year brings other prices into use, though none was edited.
        is_other_year = any(reason.reason == "setting_changed" for reason in node.reasons)
        if is_other_year or any(reason.reason in _PRICES for reason in metadata.reasons):
            edited = (r for r in node.reasons if r.reason not in _PRICES or r in metadata.reasons)
            node.reasons = tuple(edited) or node.reasons
        if not clean.may_change:  # A new clean table may have other areas.
            usable_versions(
                _deflators(node, _only_year(node)),
                node.clean_facts.areas,
                node.survey,
                node.framework.survey_year,
            )

    def compute(self, node: Node) -> Receipt[DeflateFacts]:
        from pip_assets.stages.deflate import deflate, deflation_columns

        deflators = _deflators(node, _only_year(node))
        clean = node.columns("clean", deflation_columns(node.clean_facts.columns, deflators))
        table, facts = deflate(clean, deflators, node.survey, node.framework.survey_year)
        dollars = [name for name in facts.welfare_vars if f"_{node.settings.ppp_year}_" in name][:1]
        read_later = ("welfare_lcu", "weight", "area", "pop_fact", "imputation_id", *dollars)
        artifact = node.store(table, hold=read_later)
        return node.receipt_for(facts, artifact.content_hash, {OWN: artifact})

    def changes_before(self, scope: Scope) -> Changes | None:
        """A bootstrap that rebuilds all three files of an output accounts for it again."""
        family, unaccounted = scope.family, scope.state.unaccounted
        if unaccounted and family.may_bootstrap and {"clean", "metadata"} <= set(scope.context.stages):
            return Changes(unaccounted={pip_id: None for pip_id in family.pip_ids if pip_id in unaccounted})
        return None

    def summary(self, receipt: Receipt[DeflateFacts], entity_id: str) -> dict[str, Any]:
        values, facts = values_in(receipt.fingerprint), receipt.facts
        return {
            "rows": facts.rows,
            "welfare_columns": ", ".join(facts.welfare_vars),
            "deflators": {"cpi": values.cpi, "ppp": values.ppp},
            "population_factors": facts.pop_factors,
            "omitted_versions": facts.omitted_versions,
        }


def _only_year(node: Node) -> int | None:
    """The PPP year whose version is stored, or None for every version."""
    return node.settings.ppp_year if node.settings.ppp_versions == "release" else None


def _inputs(node: Node, only_year: int | None) -> Fingerprint:
    deflators = _deflators(node, only_year)
    return {
        **pfw_fields(deflators, _FIELDS),
        # A grouped survey's finding about its mean names the year.
        "pfw.survey_year": node.framework.survey_year if node.survey.is_grouped else None,
        **cells(deflators, DEFLATOR_TABLES),
        ONLY_PPP_YEAR: only_year,
    }


def _deflators(node: Node, only_year: int | None) -> Deflators:
    areas = node.clean_facts.areas
    deflators = select_deflators(node.framework, node.values, areas)
    return only_version_of(deflators, areas, only_year) if only_year else deflators
