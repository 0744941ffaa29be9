"""The metadata and deflate stages of one output."""

import msgspec

from pip_assets.engine.code_versions import require_loaded
from pip_assets.engine.examining import DamageFound, blocked_by
from pip_assets.engine.executor import Steps
from pip_assets.engine.ledger import Ledger
from pip_assets.engine.planner import Node, OutputNodes, Planner
from pip_assets.engine.tasks import DeflateTask, attempt
from pip_assets.model.auxiliary import Framework
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import OUTPUT_STAGES
from pip_assets.model.outcomes import Problem
from pip_assets.stages.metadata import build_metadata
from pip_assets.store.records import Changes, CleanOutput, DeflateReceipt, MetadataReceipt


class Pricer:
    def __init__(self, planner: Planner, ledger: Ledger, store_path: str) -> None:
        self._planner = planner
        self._ledger = ledger
        self._store_path = store_path
        self._stages = [stage for stage in OUTPUT_STAGES if stage in planner.request.stages]

    def price(self, survey: SurveyId, framework: Framework, forced: bool, may_restart: bool) -> Steps[None]:
        """Deflation uses nothing that metadata makes, so it need not wait for that commit."""
        output = self._planner.state.clean[survey.text].outputs[survey.pip_id(framework.welfare_type)]
        nodes = self._planner.outputs(survey, framework, output, forced)
        if "metadata" in self._stages:
            self._describe(survey, framework, output, nodes)
        if "deflate" not in self._stages:
            return
        if nodes.metadata.problem and "metadata" in self._stages:
            self._block(nodes.deflate, "its metadata failed")
        elif problem := nodes.metadata.problem or nodes.deflate.problem:
            self._ledger.fail(nodes.deflate, problem)
        elif not nodes.deflate.reasons:
            self._ledger.end(nodes.deflate, "cached")
        else:
            yield from self._deflate(survey, framework, output, nodes, may_restart)

    def block(self, survey: SurveyId, cause: str) -> None:
        for stage in self._stages:
            for pip_id in self._planner.pip_ids(survey):
                self._block(Node(stage, pip_id, survey.text), cause)

    def _block(self, node: Node, cause: str) -> None:
        self._ledger.end(node, "blocked", None, "upstream_failed", blocked_by(cause))

    def _describe(
        self, survey: SurveyId, framework: Framework, output: CleanOutput, nodes: OutputNodes
    ) -> None:
        node, project = nodes.metadata, self._planner.project
        if node.problem:
            return self._ledger.fail(node, node.problem)
        if not node.reasons:
            return self._ledger.end(node, "cached")
        assert nodes.values is not None
        require_loaded(project.code)
        inputs = survey, framework, output.facts, nodes.values, project.code.recode_spec
        record = attempt(survey, lambda: build_metadata(*inputs))
        if isinstance(record, Problem):
            node.problem = record  # Which blocks deflation.
            return self._ledger.fail(node, record)
        text = msgspec.json.format(msgspec.json.encode(record)) + b"\n"
        artifact = project.store.artifacts.put("metadata", node.entity_id, text)
        self._planner.listing.note_written(artifact)
        receipt = MetadataReceipt(fingerprint=node.fingerprint, reasons=node.reasons, artifact=artifact)
        return self._ledger.end(node, "succeeded", Changes(metadata={node.entity_id: receipt}))

    def _deflate(
        self,
        survey: SurveyId,
        framework: Framework,
        output: CleanOutput,
        nodes: OutputNodes,
        may_restart: bool,
    ) -> Steps[None]:
        node, planner = nodes.deflate, self._planner
        assert nodes.deflators is not None
        result = yield DeflateTask(
            self._store_path,
            survey,
            planner.project.code,
            node.entity_id,
            output.artifact,
            output.facts,
            nodes.deflators,
            framework.survey_year,
        )
        if not isinstance(result, Problem):
            artifact, facts = result
            planner.listing.note_written(artifact)
            receipt = DeflateReceipt(
                fingerprint=node.fingerprint, reasons=node.reasons, artifact=artifact, facts=facts
            )
            self._ledger.end(node, "succeeded", Changes(deflate={node.entity_id: receipt}))
        elif result.damaged_path and may_restart and "clean" in planner.request.stages:
            planner.listing.note_damage(result.damaged_path)
            raise DamageFound
        else:
            self._ledger.fail(node, result)
