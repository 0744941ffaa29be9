"""The keys of datasets/NAME.yml, which describes a survey that is not in GMD form."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pip_assets.config.dataset_checks import ID_FIELDS, check_across_keys
from pip_assets.config.dataset_design import Design
from pip_assets.config.dataset_parts import (
    STACKED_FILE,
    Amount,
    ColumnRule,
    Crosswalk,
    Files,
    KeptValues,
    Metadata,
    NameOrAmount,
    NewField,
    OwnFramework,
    PovertyLine,
    Reading,
    Rules,
    Table,
    Weight,
    Welfare,
    as_amount,
    listed,
)
from pip_assets.config.document import Document, read_document
from pip_assets.config.key_checks import by_line, check_document, has_errors
from pip_assets.config.loading import DATASETS_FOLDER
from pip_assets.config.value_types import FieldName, Lower, Name, Several, Text, Unit
from pip_assets.formats.deliveries.options import find_column, name_key
from pip_assets.formats.file_errors import why
from pip_assets.model.errors import ConfigError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import ID_EXAMPLE, WELFARE_MODULES, is_survey_id, parse_survey_id
from pip_assets.model.wording import did_you_mean

MAIN = "current_file"
Confirmable = Literal["weight", "columns.hhid", "columns.imputation_id", "design.psu", "welfare.per"]
MICRODATA_MODULES = tuple(module for module in WELFARE_MODULES if module != "GROUP")


def _survey_id(text: str) -> str:
    if not is_survey_id(text := text.strip()):
        raise ValueError(f"should be a survey id such as {ID_EXAMPLE}")
    if parse_survey_id(text).module not in MICRODATA_MODULES:
        raise ValueError(f"should end in a module of microdata: {', '.join(MICRODATA_MODULES)}")
    return text


class Dataset(Reading):
    """A column's name is matched in any letter case, in `current_file` first and then in `tables`."""

    dataset_name: Text = Field("", description="The dataset's name, which must be its file's.")
    survey_id: Annotated[str, AfterValidator(_survey_id)] = Field(description="The survey that it becomes.")
    provider: Name | None = Field(None, description="Whose workbook gets the questions.")
    current_file: Files = Field(description="The delivery's main file. Several are stacked.")
    row_unit: Unit | None = Field(
        None, description="What a row of `current_file` is; by default a household, unless it has `pid`."
    )
    tables: dict[FieldName, Table] = Field({}, description="Further files, each joined to `current_file`.")
    keep_rows: dict[Name, KeptValues] = Field(
        {},
        description="By delivered column, the codes, labels or range of the rows that belong to the survey.",
    )
    same_households: bool | None = Field(
        None, description="Whether an id that recurs, as in another stacked file, is the same household."
    )
    welfare: Welfare = Field(description="The welfare measure.")
    weight: Weight | None = Field(None, description="The weights; without them every person counts once.")
    household_size: NameOrAmount | None = Field(
        None, description="The column of household sizes; by default a roster's members are counted."
    )
    design: Design = Field(default_factory=Design, description="The sample's design, for standard errors.")
    poverty_line: Several[PovertyLine] = Field([], description="The units of the columns of poverty lines.")
    confirmed: Several[Annotated[Confirmable, Lower]] = Field(
        [], description="Keys that are right as they stand, though the data look otherwise."
    )
    columns: dict[FieldName, Crosswalk] = Field({}, description="The source of each standard field.")
    identifiers: Several[Name] = Field([], description="The provider's identifiers, kept as they are.")
    fields: dict[FieldName, NewField] = Field({}, description="Fields that this adds to the dictionary.")
    key_columns: Several[Name] = Field([], description="The columns that tell `current_file`'s rows apart.")
    expected_columns: Several[Name] = Field([], description="Columns that every delivery should have.")
    column_rules: dict[Name, ColumnRule] = Field(
        {}, description="Checks of a standard field or of a delivered column."
    )
    rules: Rules = Field(default_factory=Rules, description="Checks of the whole dataset.")
    framework: OwnFramework | None = Field(None, description="The survey's framework row, when PFW lacks it.")
    cpi: dict[Annotated[int, Field(ge=1985, le=2100)], Annotated[float, Field(gt=0)]] = Field(
        {}, description="By base year, the survey period's prices over that year's, when the table lacks it."
    )
    in_release: bool = Field(False, description="Whether releases include it. It runs in full either way.")
    metadata: Metadata = Field(default_factory=Metadata, description="Describes it to a release's users.")

    @property
    def files(self) -> dict[str, tuple[list[str], Reading]]:
        """The paths of the files that are stacked, and how to read them, by MAIN or the name in `tables`."""
        tables = {name: (listed(table.file), table) for name, table in self.tables.items()}
        return {MAIN: (listed(self.current_file), self), **tables}

    @property
    def paths(self) -> list[str]:
        """The path of every delivered file."""
        return [path for paths, _ in self.files.values() for path in paths]

    def is_keyed_by_file(self, file: str) -> bool:
        """Whether the keys of MAIN or a table hold only within one of its files.

        That is so for stacked main files, and for a table that has a file for each of them.
        """
        return len(self.files[file][0]) == len(self.files[MAIN][0]) > 1

    @property
    def sources(self) -> dict[str, str]:
        """What each standard field is made from, as text. It is empty for a weight or size without column."""
        weight, size = self.weight.column if self.weight else "", self.size.column if self.size else ""
        fields = {name: step.source for name, step in self.columns.items()}
        fields |= {name: ", ".join(parts) for name, parts in self.design.columns.items()}
        return {"welfare": " + ".join(self.welfare.parts), "weight": weight, "hsize": size, **fields}

    @property
    def size(self) -> Amount | None:
        return as_amount(self.household_size) if self.household_size else None

    @property
    def amount_columns(self) -> list[str]:
        """Every delivered column that welfare and the weights are worked out from."""
        welfare = self.welfare
        children = as_amount(welfare.children) if welfare.children else None
        others = (self.weight, self.size, *welfare.divide_by, welfare.scale, children)
        return [*welfare.parts, *(each.column for each in others if isinstance(each, Amount | Weight))]

    @property
    def cluster_columns(self) -> list[str]:
        """The delivered columns within which household numbers may restart."""
        return [*self.design.strata, *(self.design.psu or self.sources_of("psu"))]

    def sources_of(self, field: str) -> list[str]:
        """The delivered columns that a field is made from. An identifier of its name stands for it."""
        if field in self.columns:
            return self.columns[field].sources
        return [name for name in self.all_identifiers if name_key(name) == field and field in ("hhid", "pid")]

    @property
    def ids_are_lasting(self) -> bool | None:
        """`same_households`. Naming the household as the sampling unit says so too."""
        unit, hhid = (set(map(name_key, names)) for names in (self.design.psu, self.sources_of("hhid")))
        if self.same_households is None and unit and unit == hhid and STACKED_FILE not in unit:
            return True if self.is_keyed_by_file(MAIN) else None
        return self.same_households

    @property
    def household_columns(self) -> list[str]:
        """The delivered columns that tell the households of one file and draw apart. Empty if none does."""
        hhid = self.sources_of("hhid")
        person = set(map(name_key, self.sources_of("pid"))) - set(map(name_key, hhid))
        draw = set(map(name_key, self.sources_of("imputation_id")))
        key = [name for name in self.key_columns if name_key(name) not in draw]
        shared = [name for name in key if name_key(name) not in person]
        if shared and (shared != key or not self.rows_are_persons):
            return list({name_key(name): name for name in (*shared, *hhid)}.values())
        if hhid:
            return [*self.cluster_columns, *hhid]
        # Persons who take values from a table by all but the last part of their key share a household.
        return key[:-1] if any(table.joins == key[:-1] for table in self.tables.values()) else []

    @property
    def all_identifiers(self) -> list[str]:
        """The identifiers, and the columns of every key."""
        keys = (name for table in self.tables.values() for name in (*table.key, *table.joins))
        return list(dict.fromkeys((*self.identifiers, *self.key_columns, *keys)))

    @property
    def id_columns(self) -> list[str]:
        """The delivered columns that are read as identifiers, and so keep their leading zeros."""
        steps = (self.columns[name] for name in ID_FIELDS if name in self.columns)
        return [*self.all_identifiers, *(name for step in steps for name in step.sources)]

    @property
    def used_columns(self) -> list[str]:
        """The delivered columns of amounts, fields and the row filter."""
        of_fields = (name for step in self.columns.values() for name in step.sources)
        return [*self.amount_columns, *of_fields, *self.keep_rows]

    @property
    def rows_are_persons(self) -> bool:
        """Whether the rows of `current_file` are persons."""
        if self.row_unit:
            return self.row_unit == "person"
        person, key = set(map(name_key, self.sources_of("pid"))), set(map(name_key, self.key_columns))
        return bool(person and person <= key) or ("pid" in self.columns and not self.tables)


def dataset_files(root: Path) -> dict[str, Path]:
    """Each dataset file by its name. Editors' lock and backup files are passed over."""
    folder = root / DATASETS_FOLDER
    try:
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise ConfigError(f"Cannot list {folder}: {why(error)}.", "missing_file") from error
    return {
        path.stem: path
        for path in paths
        if path.suffix.lower() in (".yml", ".yaml") and not path.name.startswith((".", "~"))
    }


def dataset_file(root: Path, name: str) -> Path:
    files = dataset_files(root)
    if name not in files:
        raise ConfigError(
            f"{root / DATASETS_FOLDER} has no {name}.yml.{did_you_mean(name, files)} "
            "`pip-assets dataset scaffold` writes one.",
            "missing_file",
        )
    return files[name]


def read_dataset_file(path: Path) -> Document:
    """Reads a dataset file without checking it. Raises `ConfigError` if it is unreadable or empty."""
    document = read_document(path, f"{DATASETS_FOLDER}/{path.name}")
    if not document.values:
        raise ConfigError(f"{path} is empty. Describe the dataset in it, or delete it.", "empty_config")
    return document


def check_dataset(document: Document) -> tuple[Dataset | None, list[Finding]]:
    """Checks a dataset file by itself. The dataset is None when any finding is an error."""
    dataset, findings = check_document(document, Dataset)
    findings += check_across_keys(document)
    name, stated = Path(document.name).stem, document.at("dataset_name")
    if stated is not None and str(stated) != name:
        message = f"dataset_name is {stated}, but the file's name makes it {name}. Make the two agree."
        findings.append(document.finding("warning", "name_mismatch", ("dataset_name",), message))
    if dataset is None or has_errors(findings):
        return None, by_line(findings)
    return dataset.model_copy(update={"dataset_name": name}), by_line(findings)


def delivery_path(root: Path, setting: str) -> Path:
    """The path of a delivered file. Backslashes work on every system."""
    return root / Path(setting.replace("\\", "/")).expanduser()


def locate(name: str, files: Mapping[str, Collection[str]]) -> tuple[str, str] | None:
    """The first of the files that has the column, and its spelling there. TABLE.COLUMN picks a file."""
    table, _, rest = name.partition(".")
    places = [*((file, name) for file in files), *([(table, rest)] if table in files else ())]
    return next(
        ((file, found) for file, wanted in places if (found := find_column(wanted, files[file]))), None
    )
