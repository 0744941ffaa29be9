"""The metadata step: one JSON record for each output."""

from typing import Any

import msgspec

from pip_assets.auxiliary.tables import NO_PPP_TABLE
from pip_assets.engine.step import Key, Place, Skipped
from pip_assets.model.errors import SurveyError
from pip_assets.model.fingerprints import TABLES, cells, pfw_fields
from pip_assets.model.nodes import Fingerprint, digest
from pip_assets.stages.metadata import build_metadata
from pip_assets.steps.clean import without_recodes_if_grouped
from pip_assets.store.receipts import OWN, Receipt
from pip_assets.surveys.node import Node
from pip_assets.surveys.step import Step


class Metadata(Step):
    """One JSON record for each pip_id: identity, data levels, rows dropped and its auxiliary values."""

    name, keyed_by = "metadata", Key.PIP_ID
    reads = ("clean",)
    deletes_own_receipts = True
    stores, facts, versions = "metadata", type(None), ("recode_spec", "code")
    runs_in, holds_records = Place.ANYWHERE, False

    def admit(self, node: Node) -> None:
        if node.receipt is None:  # One that had prices has lost a table, and so fails in `inputs`.
            try:
                node.scope.tables.values(node.survey, node.framework)
            except SurveyError as error:
                if error.error_type == NO_PPP_TABLE:
                    raise Skipped(NO_PPP_TABLE, str(error)) from None

    def inputs(self, node: Node) -> Fingerprint:
        framework, values = node.framework, node.values
        return {
            "survey_id": node.survey_id,
            "clean.facts": _facts_digest(node),
            **pfw_fields(framework, framework.__struct_fields__),
            **cells(values, TABLES),
            "cpi.stand_in_year": values.cpi_stand_in_year,
            **without_recodes_if_grouped(node),
        }

    def compute(self, node: Node) -> Receipt[None]:
        recodes = str(node.scope.context.code["recode_spec"])
        record = build_metadata(node.survey, node.framework, node.clean_facts, node.values, recodes)
        artifact = node.store_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")
        return node.receipt_for(None, artifact.content_hash, {OWN: artifact})

    def summary(self, receipt: Receipt[None], entity_id: str) -> dict[str, Any]:
        return {}


def _facts_digest(node: Node) -> str:
    """A default `weight_source` is written out once the facts have crossed a process, and not before."""
    recorded = node.receipt and node.receipt.fingerprint["clean.facts"]
    if recorded == (as_held := digest(node.clean_facts)):
        return as_held
    facts = msgspec.to_builtins(node.clean_facts) | {"weight_source": node.clean_facts.weight_source}
    without = {name: value for name, value in facts.items() if (name, value) != ("weight_source", "weight")}
    return recorded if recorded == digest(without) else digest(facts)
