"""A workspace's dataset files, by the survey that each describes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pip_assets.auxiliary.index import Value
from pip_assets.auxiliary.tables import OwnRows
from pip_assets.config.dataset import MAIN
from pip_assets.config.dataset_checks import OWN_KEYS, word
from pip_assets.config.dataset_parts import Metadata
from pip_assets.ingest.dataset_file.checks import CheckedDataset, check_datasets
from pip_assets.ingest.fields import OWN_WELFARE_FIELDS, STACKED_FILE_FIELD, Field
from pip_assets.model.auxiliary import Framework
from pip_assets.model.catalog import CatalogEntry
from pip_assets.model.errors import SurveyError


@dataclass(frozen=True)
class DatasetSurvey:
    """What a release needs to know of a dataset."""

    name: str
    survey_id: str
    in_release: bool  # True for a file that cannot be read, so that no release omits it unnoticed.
    provider: str | None = None
    metadata: Metadata = field(default_factory=Metadata)
    fields: Mapping[str, Field] = field(default_factory=dict)  # The standard fields that it fills.
    problem: str | None = None  # Its file's mistakes. With one, the three above are empty.


class DatasetFiles:
    """The checked files. `held` gives the catalog entries on record, and is called only if one is broken."""

    def __init__(self, root: Path, held: Callable[[], Mapping[str, CatalogEntry]]) -> None:
        self.root = root
        self.checked = check_datasets(root)
        self.by_survey = {each.survey_id: each for each in self.checked if each.survey_id}
        broken = {each.name: each for each in self.checked if each.dataset is None}
        # A file too broken to name its survey must not make that survey look deleted.
        for survey_id, entry in held().items() if broken else ():
            if entry.is_dataset and (name := PurePosixPath(entry.location).stem) in broken:
                self.by_survey.setdefault(survey_id, broken[name])

    @property
    def nameless(self) -> list[CheckedDataset]:
        """The broken files whose survey is not known, so that none can be marked as failed."""
        named = {each.name for each in self.by_survey.values()}
        return [each for each in self.checked if each.name not in named]

    def surveys(self) -> dict[str, DatasetSurvey]:
        return {survey_id: _described(survey_id, each) for survey_id, each in self.by_survey.items()}

    def own_rows(self) -> dict[str, OwnRows]:
        """The framework and CPI rows that the files give, for `AuxiliaryTables`."""
        return {survey_id: _own_rows(self.root, each) for survey_id, each in self.by_survey.items()}


def broken_file(checked: CheckedDataset) -> SurveyError:
    return SurveyError(
        f"Dataset {checked.name} was not ingested. {checked.errors}\n"
        f"Correct its file, then run again; other surveys were not affected.",
        "bad_dataset_file",
    )


def _described(survey_id: str, checked: CheckedDataset) -> DatasetSurvey:
    if (dataset := checked.dataset) is None:
        stated = checked.document.at("in_release") if checked.document.values else True
        in_release = word(stated) not in ("none", "false", "no", "off", "0")
        return DatasetSurvey(checked.name, survey_id, in_release, problem=checked.errors)
    has_size = dataset.household_size or dataset.tables or dataset.rows_are_persons
    names = [*(name for name in OWN_KEYS if name != "hsize" or has_size), *sorted(dataset.columns)]
    fields = {name: checked.dictionary[name] for name in (*names, *dataset.design.columns)}
    fields |= {name: OWN_WELFARE_FIELDS[name] for name in dataset.welfare.own_columns}
    if dataset.is_keyed_by_file(MAIN):
        fields[STACKED_FILE_FIELD.name] = STACKED_FILE_FIELD
    return DatasetSurvey(
        checked.name, survey_id, dataset.in_release, dataset.provider, dataset.metadata, fields
    )


def _own_rows(root: Path, checked: CheckedDataset) -> OwnRows:
    file, lines = checked.document.name, checked.document.lines
    if (dataset := checked.dataset) is None:
        return OwnRows(file, root / file, problem=str(broken_file(checked)))
    framework = None
    if own := dataset.framework:
        year = own.decimal_year
        framework = Framework(own.welfare_type, year, own.reporting_year or int(year), coverage=own.coverage)
    cpi = {
        y: Value(ratio, root / file, lines.get(("cpi", str(y)), 0), None) for y, ratio in dataset.cpi.items()
    }
    is_imputed = "imputation_id" in dataset.columns
    return OwnRows(file, root / file, framework, lines.get(("framework",), 0), cpi, imputed=is_imputed)
