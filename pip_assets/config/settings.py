"""The keys of pip-assets.yml."""

import re
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pip_assets.config.figures import Estimates, Lineup, Plausibility
from pip_assets.config.value_types import Lower, PathText, Section

DEFAULT_INVENTORY = "dlw_gmd_inv"
# Keys that a workspace may still have, and what holds in their place.
REMOVED = {
    "compress_deliveries": "Deliveries are always compressed",
    "estimates.mld_zero": "The mean log deviation counts zero welfare as PIP does",
    "estimates.min_group_rows": (
        "If it is above estimates.min_households, set min_households to it, or smaller groups will be shown"
    ),
}
# Our other tables, and the names that Windows keeps for devices.
_RESERVED = r"gmd_valid_inv|validation_report|pip_inventory|pip_retired|con|prn|aux|nul|(com|lpt)\d"


class Releasing(Section):
    folder: str = Field("releases", min_length=1, description="The folder that holds frozen releases.")
    waivers: str = Field("waivers.csv", min_length=1, description="The file of waivers.")
    block_on_plausibility: bool = Field(
        False, description="Whether every plausibility warning blocks a release. Gross errors always do."
    )
    max_world_move: float = Field(
        0.5, ge=0, description="A larger move in the world's poverty rate, in points, needs a waiver."
    )
    max_region_move: float = Field(2, ge=0, description="The same for a region's rate.")
    stata: bool = Field(False, description="Whether a release also holds its records as Stata files.")


def inventory_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise ValueError("should be up to 64 lower-case letters, digits and underscores, a letter first")
    if re.fullmatch(_RESERVED, name):
        raise ValueError(f"cannot be {name}, which is reserved")
    return name


def _release_date(value: object) -> object:
    text = f"{value:%Y%m%d}" if isinstance(value, date) else str(value).strip()
    try:
        if f"{datetime.strptime(text, '%Y%m%d'):%Y%m%d}" == text:
            return text
    except ValueError:
        pass
    raise ValueError("should be a date written as YYYYMMDD, such as 20260401")


_Upper = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
Release = Annotated[str, BeforeValidator(_release_date)]
Identity = Annotated[Literal["PROD", "INT", "TEST"], _Upper]
Share = Annotated[float, Field(ge=0, le=1)]


class SourceSettings(Section):
    type: Annotated[Literal["folder", "datalibweb"], Lower] = Field("folder", description="Kind of source.")
    path: PathText = Field(
        "surveys", min_length=1, description="The folder of .dta files, subfolders included."
    )
    url: str | None = Field(None, pattern=r"^https?://", description="Datalibweb's address, up to /dlw/api.")
    timeout_seconds: float = Field(60, gt=0, le=3600, description="How long Datalibweb may stay silent.")
    retries: int = Field(4, ge=0, le=10, description="Further attempts after an outage.")
    downloads: int = Field(4, ge=1, le=16, description="Files fetched at a time.")

    @model_validator(mode="after")
    def _datalibweb_has_an_address(self) -> Self:
        if self.type == "datalibweb" and not self.url:
            raise ValueError("needs a url when its type is datalibweb")
        return self


class ValidationSettings(Section):
    max_missing_share: Share = Field(0.10, description="The share of a column that may be missing.")


class ControlSettings(Section):
    """The success rate at or above which each control passes."""

    corrupt_files: Share = Field(1.0, description="Of the files read, the share that must be readable.")
    process_files: Share = Field(1.0, description="Of the surveys processed, the share that must succeed.")
    required_inputs: Share = Field(1.0, description="The share that must have every column and price needed.")
    third_party_outage: Share = Field(0.95, description="Of the requests, the share that must be answered.")
    bbox_match: Share = Field(1.0, description="The share whose geography must match what we held.")


class ClusterSettings(Section):
    address: str | None = Field(
        None, description="A Dask scheduler, such as tcp://HOST:8786, to do the work."
    )
    store: PathText | None = Field(
        None, description="The store's path on the workers, if it differs from ours."
    )


class Settings(Section):
    release: Release | None = Field(None, description="The release being prepared, as YYYYMMDD.")
    identity: Identity | None = Field(None, description="What the release is for.")
    ppp_year: int = Field(2017, ge=1985, le=2100, description="The PPP round that figures are reported in.")
    source: SourceSettings = Field(default_factory=SourceSettings, description="Where surveys come from.")
    auxiliary: PathText = Field("auxiliary", min_length=1, description="The folder of auxiliary tables.")
    store: PathText = Field("store", min_length=1, description="The folder that holds everything built.")
    inventory: Annotated[str, AfterValidator(inventory_name)] = Field(
        DEFAULT_INVENTORY, description="The name of the acquisition inventory."
    )
    reader: Annotated[Literal["tuned", "pyreadstat"], Lower] = Field(
        "tuned", description="What reads Stata files. Both give the same values."
    )
    ppp_versions: Annotated[Literal["all", "release"], Lower] = Field(
        "release",
        description="The PPP versions that are stored. Others are computed when you ask for them.",
    )
    admit_invalid: bool = Field(True, description="Whether surveys classified as invalid are cleaned.")
    validation: ValidationSettings = Field(default_factory=ValidationSettings, description="Survey checks.")
    controls: ControlSettings = Field(default_factory=ControlSettings, description="Control thresholds.")
    estimates: Estimates = Field(default_factory=Estimates, description="Poverty figures and their changes.")
    lineup: Lineup = Field(default_factory=Lineup, description="Reference years, regions and the world.")
    plausibility: Plausibility = Field(default_factory=Plausibility, description="Plausibility thresholds.")
    releases: Releasing = Field(default_factory=Releasing, description="Gates and frozen releases.")
    cluster: ClusterSettings = Field(default_factory=ClusterSettings, description="Work beyond one machine.")
    workers: int | None = Field(
        None, ge=0, le=256, description="Worker processes; by default one per core, up to 8. 0 uses none."
    )
    memory_gb: float | None = Field(
        None, gt=0, description="Memory that a command may use; by default 70% of what is free."
    )
    lease_seconds: float = Field(
        120, ge=1, le=86400, description="The gap in a writer's heartbeat after which another may take over."
    )
    dagster_home: PathText | None = Field(
        None,
        min_length=1,
        description="Dagster's own state; by default among the user's local data. DAGSTER_HOME overrides it.",
    )

    _lineup_floor: float = 0.0

    @property
    def lineup_floor(self) -> float:
        """In PPP dollars a day, and 0 without a line-up. That depends on the tables, so `Project` sets it."""
        return self._lineup_floor

    def with_lineup_floor(self, floor: float) -> "Settings":
        settings = self.model_copy()
        settings._lineup_floor = floor
        return settings

    @property
    def release_name(self) -> str:
        return f"{self.release}_{self.identity}"
