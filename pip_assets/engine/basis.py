"""What an output's figures rest on, besides its records."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from pip_assets.engine import fingerprints
from pip_assets.engine.current import Output
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import WELFARE_MODULES, SurveyId, SurveyKey, parse_survey_id
from pip_assets.model.nodes import Fingerprint
from pip_assets.stages.deflators import (
    Deflators,
    base_year_of,
    level_of,
    select_deflators,
    version_gaps,
)

# A survey and a welfare type. Its modules compete for it, and a diff follows it through a switch.
Slot = tuple[SurveyKey, str]


class Basis(Struct, frozen=True, kw_only=True):
    """Plain JSON through msgspec, and the same for the same inputs in any workspace.

    Releases keep it, so it is a stored format: add fields with defaults, and rename none.
    """

    survey_id: str
    raw_sha256: str  # Of the delivered file.
    clean_hash: str  # The content hashes of the two tables.
    deflated_hash: str
    columns: tuple[str, ...]  # Of the clean table.
    areas: tuple[str, ...]
    framework: Framework
    values: AuxiliaryValues
    code: dict[str, str]  # Versions of the rules that made the tables: clean, recode_spec, reader, deflate.

    @property
    def survey(self) -> SurveyId:
        return parse_survey_id(self.survey_id)

    @property
    def pip_id(self) -> str:
        return self.survey.pip_id(self.framework.welfare_type)

    @property
    def slot(self) -> Slot:
        return self.survey.key, self.framework.welfare_type

    @property
    def deflators(self) -> Deflators:
        return select_deflators(self.framework, self.values, self.areas)

    @property
    def populations(self) -> dict[str, float]:
        """By reporting level."""
        return {level_of(key): people for key, people in self.values.pop.items()}

    def usable_versions(self) -> list[str]:
        """Newest first."""
        return [version for version, lacks in version_gaps(self.deflators, self.areas).items() if not lacks]

    def ppp_version(self, year: int) -> str:
        """The newest usable version of a PPP year, such as ppp_2017_01_02. Raises `SurveyError`."""
        if usable := [version for version in self.usable_versions() if base_year_of(version) == str(year)]:
            return usable[0]
        gaps = version_gaps(self.deflators, self.areas)
        gaps = {version: lacks for version, lacks in gaps.items() if base_year_of(version) == str(year)}
        has_ppp = any(base_year_of(key) == str(year) for key in self.values.ppp)
        cause = next(iter(gaps.values()), f"no CPI for base year {year}" if has_ppp else f"no {year} PPP")
        raise SurveyError(
            f"{self.pip_id} has no figures in {year} PPPs, as it has {cause}. "
            "Add the value and run again, or ask for another PPP year.",
            "missing_ppp_year",
        )


def basis_of(output: Output) -> Basis | None:
    """None until both its metadata and its deflated table are built."""
    if output.metadata is None or output.deflate is None:
        return None
    return Basis(
        survey_id=output.survey.text,
        raw_sha256=output.validation.raw.sha256,
        clean_hash=output.clean.artifact.content_hash,
        deflated_hash=output.deflate.artifact.content_hash,
        columns=output.clean.facts.columns,
        areas=output.clean.facts.areas,
        framework=fingerprints.framework_in(output.metadata.fingerprint),
        values=fingerprints.values_in(output.metadata.fingerprint),
        code=code_in(output.receipt.fingerprint, output.deflate.fingerprint),
    )


def code_in(clean: Fingerprint, deflation: Fingerprint) -> dict[str, str]:
    versions = {
        "clean": clean["code"],
        "recode_spec": clean.get("recode_spec"),
        "reader": clean["code.reader"],
        "deflate": deflation["code"],
    }
    return {name: str(version) for name, version in versions.items() if version is not None}


def preferred(bases: Iterable[Basis]) -> Mapping[Slot, Basis]:
    """Of each slot's outputs, the first in the order GPWG, HIST, BIN, GROUP, ALL."""
    last_first = sorted(bases, key=lambda basis: -WELFARE_MODULES.index(basis.survey.module))
    return {basis.slot: basis for basis in last_first}
