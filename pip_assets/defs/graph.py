"""The names and edges of the asset graph. Recording shares them, so Dagster is not imported here."""

from pip_assets.engine import fingerprints
from pip_assets.engine.planning.code_versions import CodeVersions
from pip_assets.engine.results.invariants import TableName
from pip_assets.formats.versions import READER_VERSION, WRITER_VERSION
from pip_assets.model.nodes import Fingerprint, Stage

PARTITIONS = "survey_id"
CATALOG, FRAMEWORK, AUXILIARY = "catalog", "survey_framework", "survey_auxiliary"
# Every partition depends on the catalog, so a version that changed would make them all look stale.
CATALOG_VERSION = "registered"

STAGE_OF: dict[str, Stage] = {
    "acquired": "acquire",
    "validated": "validate",
    "clean": "clean",
    "metadata": "metadata",
    "deflated": "deflate",
}
# The partitioned assets, parents first. Dagster's staleness is not transitive, so each names all it reads.
DEPENDENCIES: dict[str, tuple[str, ...]] = {
    FRAMEWORK: (),
    AUXILIARY: (),
    "acquired": (CATALOG,),
    "validated": ("acquired",),
    "clean": ("validated", FRAMEWORK),
    "metadata": ("clean", FRAMEWORK, AUXILIARY),
    "deflated": ("clean", "metadata", AUXILIARY),
}
TABLE_DEPENDENCIES: dict[TableName, tuple[str, ...]] = {
    "acquisition_inventory": ("acquired",),
    "validation_report": ("validated",),
    "validation_inventory": ("validated",),
    "pip_inventory": ("deflated",),
}
ESTIMATES, PLAUSIBILITY_CHECK = "estimates", "is_plausible"
SURVEY_CHECKS = {"validated": "is_valid", "clean": "output_check"}
CONTROL_TABLES: dict[str, TableName] = {
    "third-party-outage": "acquisition_inventory",
    "corrupt-files": "validation_inventory",
    "bbox-match": "validation_inventory",
    "process-files": "pip_inventory",
    "required-inputs": "pip_inventory",
}
UNVERSIONED = "1"


def control_check_name(control_id: str) -> str:
    return control_id.replace("-", "_")


def code_version(asset: str, code: CodeVersions, *consumed: Fingerprint) -> str:
    """That of the code now, or of the code that made receipts with these fingerprints.

    A part that a receipt lacks counts as current: grouped data is not recoded, and so is not made stale
    by the recode table.
    """
    reader, writer = {"code.reader": READER_VERSION}, {"code.writer": WRITER_VERSION}
    by_asset: dict[str, Fingerprint] = {
        "validated": {"code": code.validate, **reader},
        "clean": {"code": code.clean, "recode_spec": code.recode_spec, **reader, **writer},
        "metadata": {"code": code.metadata, "recode_spec": code.recode_spec},
        "deflated": {"code": code.deflate, **writer},
    }
    if (current := by_asset.get(asset)) is None:
        return UNVERSIONED
    older = {
        part: fingerprint[part]
        for fingerprint in consumed
        for part, value in current.items()
        if fingerprint.get(part, value) != value
    }
    return fingerprints.digest(current | older)
