"""The columns of the inventories and the estimates. Every schema and reference of them is made from this."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from pip_assets.estimates.query import WITH_ERRORS
from pip_assets.formats.stata.variable import Variable
from pip_assets.model.auxiliary import LEVELS

TYPE_NAMES = {str: "string", int: "int64", float: "float64", bool: "bool", datetime: "timestamp"}


class Field(NamedTuple):
    name: str
    type: type
    description: str
    nullable: bool = False
    key: bool = False  # The key columns together identify a row.
    allowed: tuple[str, ...] = ()  # Empty if it can hold any value.


Fields = tuple[Field, ...]

_SURVEY_ID = Field("survey_id", str, "The survey's id, which is its file's name without .dta.")
_PIP_ID = Field("pip_id", str, "The output's id: country, year, survey, INC or CON, and module.")
_COUNTRY = Field("country_code", str, "The country's ISO3 code.")
_YEAR = Field("surveyid_year", int, "The year in the survey's id.")
_ACRONYM = Field("survey_acronym", str, "The survey's short name, such as HBS.")
_VERMAST = Field("vermast", str, "The version of the provider's master file, such as V01.")
_VERALT = Field("veralt", str, "The version of the harmonized file made from it, such as V03.")
_COLLECTION = Field("collection", str, "The harmonized collection, such as GMD.")
_MODULE = Field("module", str, "The kind of file, such as GPWG for microdata or GROUP for grouped data.")
_TOOL = Field("tool", str, "TB (Table Maker) for module ALL, otherwise PC.", allowed=("PC", "TB"))
_STATUS = Field("status", str, "Whether the file passed validation.", allowed=("valid", "invalid"))
_AVAILABLE = Field("data_available", str, "Whether the store holds the file.", allowed=("Yes", "No"))
_VALIDATED = Field("date_validated", datetime, "When the file was validated, in UTC.")
_CHECKSUM = Field("Checksum", str, "The file's checksum, as the source lists it.")
_TIMES_VALIDATED = Field("pipeline_version", int, "How many times this survey_id has been validated.")
_RAW_VERSION = Field("latest_version_id", str, "The id of the acquisition that brought the file in.")
_RAW_HASH = Field("content_hash", str, "The SHA-256 of the file as it was delivered.")
_RAW_PATH = Field(
    "file_path",
    str,
    "The store's copy of the delivered file. If it ends in .zst, `zstd -d` gives the same bytes.",
)


def stored_file(suffix: str, what: str = "", nullable: bool = False) -> Iterator[Field]:
    """The five columns that describe one of an output's files."""
    for name, kind, description in (
        ("path", str, f"Where {what} is in the store."),
        ("version_id", str, f"The id of the build that made {what}."),
        ("content_hash", str, f"A hash of the values in {what}."),
        ("size_bytes", int, f"The size of {what}, in bytes."),
        ("created_at", datetime, f"When {what} was built, in UTC."),
    ):
        yield Field(f"{name}_{suffix}", kind, description, nullable)


def _figure(name: str, description: str) -> Field:
    return Field(name, float, description, nullable=True)


ACQUISITION: Fields = (
    _COUNTRY._replace(name="Country", key=True),
    _YEAR._replace(name="Year", key=True),
    _ACRONYM._replace(name="Survey_acronym", key=True),
    _VERMAST._replace(name="Vermast", key=True),
    _VERALT._replace(name="Veralt", key=True),
    _COLLECTION._replace(name="Collection", key=True),
    _MODULE._replace(name="Module", key=True),
    Field("FileName", str, "The file's name at the source."),
    _CHECKSUM,
    Field("Ext", str, "The file's format.", allowed=("dta",)),
    _AVAILABLE,
)
VALIDATION: Fields = (
    _SURVEY_ID._replace(key=True),
    *(_TIMES_VALIDATED, _RAW_VERSION, _RAW_HASH, _RAW_PATH, _CHECKSUM, _STATUS, _AVAILABLE, _VALIDATED),
    *(_COUNTRY, _ACRONYM, _VERMAST, _VERALT, _YEAR, _COLLECTION, _MODULE, _TOOL),
)
REPORT: Fields = (
    Field("table_name", str, "The survey_id of the file that was checked."),
    Field("message", str, "What the check found."),
    Field("type", str, "The check's result.", allowed=("success", "note", "warning", "error")),
    Field("description", str, "What was checked."),
    Field("module_type", str, "The module whose rules were applied, or OTHER."),
    _VERMAST,
    _VERALT,
    Field("country_code", str, "The country's ISO3 code; blank for module OTHER.", nullable=True),
    Field("rf_year", str, "The year in the survey's id, as text; blank for module OTHER.", nullable=True),
    Field("column", str, "The variable that was checked, if the check is of one.", nullable=True),
    Field("num.violations", int, "How many rows break the rule, if it is about rows.", nullable=True),
)
PIP: Fields = (
    _SURVEY_ID,
    _PIP_ID._replace(key=True),
    *(_COUNTRY, _YEAR, _ACRONYM, _VERMAST, _VERALT, _COLLECTION, _MODULE, _TOOL),
    Field("welfare_type", str, "INC for income, CON for consumption.", allowed=("INC", "CON")),
    *stored_file("data", "the clean table"),
    *stored_file("metadata", "the metadata record", nullable=True),
    Field("deflated", bool, "Whether it has a current table in PPP dollars."),
    *stored_file("deflated", "the deflated table", nullable=True),
    _TIMES_VALIDATED._replace(name="pipeline_version_dlw"),
    _RAW_VERSION._replace(name="latest_version_id_dlw"),
    _RAW_HASH._replace(name="content_hash_dlw"),
    _RAW_PATH._replace(name="path_dlw"),
    _CHECKSUM._replace(name="Checksum_dlw"),
    *(_STATUS, _AVAILABLE, _VALIDATED),
    Field("first_release_version_id", str, "The release being prepared when the output was first built."),
    Field("latest_release_version_id", str, "The release being prepared now."),
    Field("version_id_recode_spec", str, "The recode table's version; blank if grouped.", nullable=True),
)
RETIRED: Fields = (
    _SURVEY_ID._replace(key=True),
    _PIP_ID._replace(key=True),
    Field(
        "reason",
        str,
        "superseded by a later version, or output_removed with its file, framework row or welfare type.",
        allowed=("superseded", "output_removed"),
    ),
    Field("retired_at", datetime, "When it was retired, in UTC."),
    Field("version_id_data", str, "The id of the build that made its last clean table."),
    Field("content_hash_data", str, "A hash of the values in that table."),
    Field("path_data", str, "Where that table is in the store, until `store gc` deletes it."),
)
ESTIMATES: Fields = (
    _PIP_ID._replace(key=True),
    _SURVEY_ID,
    _COUNTRY,
    Field("reporting_year", int, "The year that the figures are published under."),
    Field("survey_year", float, "The year that welfare refers to, with decimals if it spans two."),
    Field("welfare_type", str, "What welfare measures.", allowed=("income", "consumption")),
    Field("reporting_level", str, "The population that the row describes.", key=True, allowed=LEVELS),
    Field("preferred", bool, "Whether it is the survey's first module of GPWG, HIST, BIN, GROUP and ALL."),
    Field("by", str, "The column that figures are broken down by, if any.", nullable=True),
    Field(
        "group",
        str,
        "That column's value; blank for records without one; Total for all. Rare values share a row.",
        nullable=True,
        key=True,
    ),
    Field("ppp_version", str, "The newest version of the PPP year that covers the survey's areas."),
    Field("observations", int, "The number of records or groups; those of one draw if imputed."),
    _figure("population", "The population table's value for the level and year, not the sum of weights."),
    _figure("mean_lcu", "Mean welfare, in local currency per person per day."),
    _figure("mean_ppp", "Mean welfare, in PPP dollars per person per day."),
    _figure("median_ppp", "Median welfare, in PPP dollars per person per day."),
    _figure("gini", "The Gini index, from 0 to 1."),
    _figure("mld", "The mean log deviation. Zero welfare counts as 1."),
    _figure("theil", "Theil's T index."),
    Field("poverty_line", float, "The poverty line. With a `line_rule`, its mean.", key=True),
    Field(
        "line_unit", str, "The line's unit, per person.", key=True, allowed=("ppp_per_day", "lcu_per_year")
    ),
    _figure("headcount", "The share of people below the line, from 0 to 1."),
    _figure("poverty_gap", "The mean shortfall as a share of the line, counting zero for the non-poor."),
    _figure("poverty_severity", "The mean of that shortfall squared."),
    *(_figure(f"decile{k}", f"The share of all welfare in tenth {k}, poorest first.") for k in range(1, 11)),
    Field("note", str, "Why figures are blank or need care.", nullable=True),
    Field(
        "households",
        int,
        "The number of households; blank for grouped and binned data. Without hhid it is the fewest that "
        "there can be, as records of equal welfare and weight count once.",
        nullable=True,
    ),
    Field("poor", int, "The number of people below the line: headcount times population.", nullable=True),
    Field("withheld", bool, "Whether releases and totals leave it out, as invalid or by decision."),
    Field("series", bool, "True for the one row to quote for a country, year and level, at each line."),
    Field("country_name", str, "The country's name, from the auxiliary tables.", nullable=True),
    Field("region_code", str, "The country's region, from the auxiliary tables.", nullable=True),
    Field("survey_comparability", str, "Equal for a country's surveys that can be compared.", nullable=True),
    Field(
        "comparable_spell",
        str,
        "The first and last year of those surveys, such as 2002 - 2018.",
        nullable=True,
    ),
    _figure("weighted_poor", "The number of people below the line, by the survey's own weights."),
    Field("is_total", bool, "Whether it is a breakdown's row for everyone."),
    _figure("share_of_poor", "In a breakdown, the group's share of all the poor."),
    Field(
        "line_rule", str, "The column or the share that gave the line, if one did.", nullable=True, key=True
    ),
    Field("negative_rows", int, "The number of the survey's records whose welfare was below zero."),
    Field("negative_share", float, "Their share of the survey's weight."),
    Field("negative_treatment", str, "Whether they were dropped, set to zero or kept.", nullable=True),
    Field("ppp_year", int, "The PPP round of its dollars; blank if it has no prices.", nullable=True),
)
SAMPLING_ERRORS: Fields = (
    *(
        _figure(f"{measure}_{part}", f"The {what} of `{measure}`.")
        for measure in WITH_ERRORS
        for part, what in (
            ("se", "standard error"),
            ("low", "lower end of the 95% interval"),
            ("high", "upper end of the 95% interval"),
            ("df", "degrees of freedom"),
        )
    ),
    _figure("degrees_of_freedom", "Those of the row's headcount, which the others share unless imputed."),
    Field("design", str, "The sample design that the errors assume.", nullable=True),
)
_WEIGHT = Field("weight", float, "The persons that the row stands for.")
_AREA = Field("area", str, "Urban or rural, where the survey tells.", nullable=True)
# The columns that every clean and every deflated table has. A survey adds its own.
CLEAN: Fields = (
    Field("welfare", float, "Local currency per person per day. Grouped data keeps its own form."),
    *(_WEIGHT, _AREA),
)
DEFLATED: Fields = (
    Field("welfare_lcu", float, "Local currency per person per day."),
    Field("weight", float, "The clean weight, rescaled to each area's population if that goes by area."),
    _AREA,
    Field("welfare_ppp_YYYY_RR_AA", float, "PPP dollars per person per day; one for each PPP version."),
)

TABLES: dict[str, Fields] = {
    "acquisition_inventory": ACQUISITION,
    "validation_report": REPORT,
    "validation_inventory": VALIDATION,
    "pip_inventory": PIP,
    "retired_inventory": RETIRED,
    "estimates": ESTIMATES,
}


def types_of(fields: Fields) -> dict[str, type]:
    return {field.name: field.type for field in fields}


def stata_variables(fields: Fields) -> dict[str, Variable]:
    """Each description's first sentence is its label."""
    return {field.name: Variable(field.description.partition(". ")[0].rstrip(".")) for field in fields}


def key_of(fields: Fields) -> tuple[str, ...]:
    return tuple(field.name for field in fields if field.key)
