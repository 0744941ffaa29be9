"""Which outputs the store offers. One whose inputs have moved on, or whose rebuild failed, is not."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from pip_assets.estimates.provenance import Provenance
from pip_assets.model.auxiliary import AuxiliaryValues
from pip_assets.model.cleaning import DeflateFacts
from pip_assets.model.errors import DamagedArtifactError, NotBuiltError
from pip_assets.model.fingerprints import DEFLATOR_TABLES, ONLY_PPP_YEAR, cells, framework_in, values_in
from pip_assets.model.ids import SurveyId, parse_survey_id
from pip_assets.model.nodes import Fingerprint, node_key
from pip_assets.model.wording import did_you_mean
from pip_assets.stages.deflators import only_version_of, select_deflators
from pip_assets.store.artifacts import Artifacts, Listing
from pip_assets.store.manifest import file_name
from pip_assets.store.receipts import Artifact, Receipt
from pip_assets.store.state import State
from pip_assets.surveys.receipts import (
    CLEANINGS,
    DEFLATIONS,
    METADATA,
    VALIDATIONS,
    Cleaning,
    CleanOutput,
    Validation,
)

if TYPE_CHECKING:
    from pip_assets.model.columns import Columns

_SURVEY_STAGES = ("acquire", "validate", "clean")


class Output(Struct, frozen=True):
    """A clean table, with whichever later receipts still describe it."""

    survey: SurveyId
    pip_id: str
    validation: Validation
    receipt: Cleaning
    metadata: Receipt[None] | None
    deflate: Receipt[DeflateFacts] | None

    @property
    def clean(self) -> CleanOutput:
        return self.receipt.facts[self.pip_id]

    @property
    def clean_file(self) -> Artifact:
        return self.receipt.files[self.pip_id]

    def provenance(self) -> Provenance | None:
        """None until both its metadata and its deflated table are built."""
        if self.metadata is None or self.deflate is None:
            return None
        cleaning = self.receipt.fingerprint
        code = {
            "clean": cleaning["code"],
            "recode_spec": cleaning.get("recode_spec"),
            "reader": cleaning["code.reader"],
        }
        code["deflate"] = self.deflate.fingerprint["code"]
        return Provenance(
            survey_id=self.survey.text,
            raw_sha256=self.validation.facts.raw.content_hash,
            clean_hash=self.clean_file.content_hash,
            deflated_hash=self.deflate.artifact.content_hash,
            columns=self.clean.facts.columns,
            areas=self.clean.facts.areas,
            framework=framework_in(self.metadata.fingerprint),
            values=values_in(self.metadata.fingerprint),
            code={name: str(version) for name, version in code.items() if version is not None},
        )

    def undeflated(self) -> Provenance | None:
        """For figures in local currency from the clean table alone. Grouped data need their tables."""
        if self.survey.is_grouped:
            return None
        frameworks = (
            framework_in(self.receipt.fingerprint, f"pfw.{kind}") for kind in _welfare_types(self.receipt)
        )
        own = next(each for each in frameworks if self.survey.pip_id(each.welfare_type) == self.pip_id)
        return Provenance(
            survey_id=self.survey.text,
            raw_sha256=self.validation.facts.raw.content_hash,
            clean_hash=self.clean_file.content_hash,
            columns=self.clean.facts.columns,
            areas=self.clean.facts.areas,
            framework=replace(own, pop_data_level="national"),  # Its weights are the survey's own.
            values=AuxiliaryValues(),
        )

    def read_undeflated(self, artifacts: Artifacts, columns: Sequence[str]) -> "Columns":
        from pip_assets.formats.parquet import open_parquet

        table = open_parquet(artifacts.copy(self.clean_file), ["welfare", *columns])
        return table.adding({"welfare_lcu": table.makers["welfare"]}).select(columns)

    def read(self, artifacts: Artifacts, columns: Sequence[str] | None = None) -> "Columns":
        """The deflated columns, then the clean ones. `weight` is the deflated one, perhaps re-weighted.

        PPP versions that are not stored are computed.
        """
        from pip_assets.formats.parquet import open_parquet

        assert self.deflate is not None
        table = open_parquet(artifacts.copy(self.deflate.artifact))
        is_enough = columns is not None and set(columns) <= {*table.makers, *self.clean.facts.columns}
        if ONLY_PPP_YEAR in self.deflate.fingerprint and not is_enough and (output := self.provenance()):
            from pip_assets.stages.deflate import with_prices

            table = with_prices(table, output.deflators, output.usable_versions())
        wanted = dict.fromkeys([*table.makers, *self.clean.facts.columns] if columns is None else columns)
        if further := [name for name in wanted if name not in table.makers]:
            table = table.adding(open_parquet(artifacts.copy(self.clean_file), further).makers)
        return table.select(wanted)

    def load(self, artifacts: Artifacts) -> "Columns":
        """Every column, for a user who asked for this output."""
        try:
            return self.read(artifacts)
        except DamagedArtifactError as error:
            raise NotBuiltError(f"{self.pip_id} cannot be read. {error}", error.error_type) from error


def _welfare_types(receipt: Cleaning) -> list[object]:
    return [value for part, value in receipt.fingerprint.items() if part.endswith(".welfare_type")]


def current_outputs(state: State, listing: Listing | None = None) -> dict[str, Output]:
    """By pip_id, as of the last run. With a listing, missing and damaged files are left out too."""
    outputs = {}
    for survey_id in CLEANINGS.of(state):
        outputs.update(outputs_of(state, survey_id, listing))
    return dict(sorted(outputs.items()))


def outputs_of(state: State, survey_id: str, listing: Listing | None = None) -> dict[str, Output]:
    receipt, validation = CLEANINGS.of(state).get(survey_id), VALIDATIONS.of(state).get(survey_id)
    if not receipt or not validation or validation.facts.raw.content_hash != receipt.fingerprint["raw"]:
        return {}
    if any(node_key(stage, survey_id) in state.failures for stage in _SURVEY_STAGES):
        return {}
    survey = parse_survey_id(survey_id)
    return {
        pip_id: Output(
            survey, pip_id, validation, receipt, *_later(state, survey_id, pip_id, receipt, listing)
        )
        for pip_id in receipt.facts
        if not (listing and listing.damage(receipt.files[pip_id]))
    }


def _later(
    state: State, survey_id: str, pip_id: str, cleaning: Cleaning, listing: Listing | None
) -> tuple[Receipt[None] | None, Receipt[DeflateFacts] | None]:
    if node_key("metadata", pip_id) in state.failures:
        return None, None
    metadata, deflate = METADATA.of(state).get(pip_id), DEFLATIONS.of(state).get(pip_id)
    table, output = cleaning.output_hash(pip_id), cleaning.facts[pip_id]
    if metadata and (metadata.fingerprint["clean"], metadata.fingerprint["survey_id"]) != (table, survey_id):
        metadata = None
    if deflate and (deflate.fingerprint["clean"] != table or node_key("deflate", pip_id) in state.failures):
        deflate = None
    if metadata and deflate and not _agree(metadata.fingerprint, deflate.fingerprint):
        metadata, deflate = (metadata, None) if metadata.is_later_than(deflate) else (None, deflate)
    if metadata and deflate and metadata.is_later_than(deflate):
        is_behind = _lacks_values(metadata.fingerprint, deflate.fingerprint, output.facts.areas)
        deflate = None if is_behind else deflate
    if listing:
        metadata = None if metadata and listing.damage(metadata.artifact) else metadata
        deflate = None if deflate and listing.damage(deflate.artifact) else deflate
    return metadata, deflate


def _agree(metadata: Fingerprint, deflation: Fingerprint) -> bool:
    """Whether the two were built from the same inputs, as far as they share any."""
    return all(
        metadata.get(part) == value
        for part, value in deflation.items()
        if not part.startswith(("code", "setting."))
    )


def _lacks_values(metadata: Fingerprint, deflation: Fingerprint, areas: tuple[str, ...]) -> bool:
    """Whether the metadata has values, such as a new PPP version, that deflation would now use."""
    deflators = select_deflators(framework_in(metadata), values_in(metadata), areas)
    if isinstance(year := deflation.get(ONLY_PPP_YEAR), int):
        deflators = only_version_of(deflators, areas, year)
    return not cells(deflators, DEFLATOR_TABLES).keys() <= deflation.keys()


def deflated_output(state: State, pip_id: str) -> Output:
    """The current output that a pip_id, or the survey_id of a survey with one output, names."""
    if state.newly_lost:  # An earlier receipt may be standing in for one that was lost.
        raise NotBuiltError(
            f"{pip_id} is not known to be current: {file_name(min(state.newly_lost))} in the store is "
            "missing or damaged. `pip-assets run` redoes the work that it recorded.",
            "manifest_damaged",
        )
    name, outputs = pip_id.strip().upper(), current_outputs(state)
    matches = [o for o in outputs.values() if name in (o.pip_id, o.survey.text.upper())]
    if len(matches) > 1:
        raise NotBuiltError(f"{pip_id} has two outputs. Name one: {' or '.join(o.pip_id for o in matches)}.")
    if matches and matches[0].deflate:
        return matches[0]
    if cause := _why_absent(state, name):
        raise NotBuiltError(f"{pip_id} has no current output. {cause}")
    if matches or name in DEFLATIONS.of(state):
        raise NotBuiltError(f"{pip_id} is not up to date. `pip-assets run` builds it.")
    hint = did_you_mean(name, outputs) or " `pip-assets inventory pip` lists them."
    raise NotBuiltError(f"There is no output named {pip_id}.{hint}")


def _why_absent(state: State, name: str) -> str | None:
    def is_meant(survey_id: str) -> bool:
        return name in (survey_id.upper(), *parse_survey_id(survey_id).possible_pip_ids())

    causes = [
        *(failure.message for failure in state.survey_failures().values() if is_meant(failure.survey_id)),
        *(
            f"{survey_id} was skipped: {skip.message}"
            for survey_id, skip in state.skips.items()
            if is_meant(survey_id)
        ),
        *(f"It was retired on {t.retired_at:%Y-%m-%d}." for t in state.retired.values() if t.pip_id == name),
    ]
    return causes[0] if causes else None
