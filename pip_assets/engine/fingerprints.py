"""What each node consumes, as named parts. The parts that differ are the reasons to rebuild."""

import hashlib
from collections.abc import Sequence

import msgspec

from pip_assets.config.settings import Settings
from pip_assets.engine.code_versions import CodeVersions
from pip_assets.formats.versions import READER_VERSION, WRITER_VERSION
from pip_assets.model.auxiliary import MEASURES, AuxiliaryValues, Framework
from pip_assets.model.ids import SurveyId
from pip_assets.model.nodes import Fingerprint
from pip_assets.stages.deflators import Deflators, select_deflators
from pip_assets.stages.framework_fields import CLEAN_FRAMEWORK_FIELDS
from pip_assets.store.records import CleanOutput

_PRICE_TABLES = ("cpi", "ppp", "pop", "gdm")
_DEFLATION_FIELDS = ("cpi_data_level", "ppp_data_level", "pop_data_level", "imputed")


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]


def of_validation(checksum: str, raw_sha256: str, settings: Settings, code: CodeVersions) -> Fingerprint:
    return {
        "checksum": checksum,
        "raw": raw_sha256,
        "setting.max_missing_share": settings.validation.max_missing_share,
        "code": code.validate,
        "code.reader": READER_VERSION,
    }


def of_clean(
    survey: SurveyId, raw_sha256: str, frameworks: Sequence[Framework], code: CodeVersions
) -> Fingerprint:
    return {
        "raw": raw_sha256,
        **{
            f"pfw.{framework.welfare_type}.{name}": getattr(framework, name)
            for framework in frameworks
            for name in CLEAN_FRAMEWORK_FIELDS
        },
        **_recodes(survey, code),
        "code": code.clean,
        "code.reader": READER_VERSION,
        "code.writer": WRITER_VERSION,
    }


def of_metadata(
    survey: SurveyId, output: CleanOutput, framework: Framework, values: AuxiliaryValues, code: CodeVersions
) -> Fingerprint:
    stand_in = values.cpi_stand_in_year
    return {
        "survey_id": survey.text,
        "clean": output.artifact.content_hash,
        "clean.facts": digest(output.facts),
        **{f"pfw.{name}": getattr(framework, name) for name in framework.__struct_fields__},
        **_cells(values, (*MEASURES, "gdm")),
        **({} if stand_in is None else {"cpi.stand_in_year": stand_in}),
        **_recodes(survey, code),
        "code": code.metadata,
    }


def of_deflation(
    survey: SurveyId, output: CleanOutput, framework: Framework, deflators: Deflators, code: CodeVersions
) -> Fingerprint:
    return {
        "clean": output.artifact.content_hash,
        **{f"pfw.{name}": getattr(deflators, name) for name in _DEFLATION_FIELDS},
        # A grouped survey's finding about its mean names the year.
        **({"pfw.survey_year": framework.survey_year} if survey.is_grouped else {}),
        **_cells(deflators, _PRICE_TABLES),
        "code": code.deflate,
        "code.writer": WRITER_VERSION,
    }


def framework_in(metadata: Fingerprint) -> Framework:
    """The framework that a metadata node consumed."""
    return msgspec.convert(_part(metadata, "pfw"), Framework)


def values_in(fingerprint: Fingerprint) -> AuxiliaryValues:
    """The auxiliary values that a metadata or deflate node consumed."""
    tables = {table: _part(fingerprint, table) for table in (*MEASURES, "gdm")}
    stand_in = tables["cpi"].pop("stand_in_year", None)
    return msgspec.convert({**tables, "cpi_stand_in_year": stand_in}, AuxiliaryValues)


def agree(metadata: Fingerprint, deflation: Fingerprint) -> bool:
    """Whether the two were built from the same inputs, as far as they share any."""
    return all(
        metadata.get(part) == value for part, value in deflation.items() if not part.startswith("code")
    )


def lacks_values(metadata: Fingerprint, deflation: Fingerprint, areas: tuple[str, ...]) -> bool:
    """Whether the metadata has values, such as a new PPP version, that deflation would now use."""
    deflators = select_deflators(framework_in(metadata), values_in(metadata), areas)
    return not _cells(deflators, _PRICE_TABLES).keys() <= deflation.keys()


def _recodes(survey: SurveyId, code: CodeVersions) -> Fingerprint:
    return {} if survey.is_grouped else {"recode_spec": code.recode_spec}


def _cells(holder: AuxiliaryValues | Deflators, tables: Sequence[str]) -> Fingerprint:
    return {f"{table}.{key}": value for table in tables for key, value in getattr(holder, table).items()}


def _part(fingerprint: Fingerprint, name: str) -> Fingerprint:
    prefix = f"{name}."
    return {key.removeprefix(prefix): value for key, value in fingerprint.items() if key.startswith(prefix)}
