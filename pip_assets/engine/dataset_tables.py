"""The auxiliary tables, with the framework and CPI rows that dataset files give where they lack them."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from pip_assets.auxiliary.tables import AuxiliaryTables, Origin
from pip_assets.config.dataset import Dataset
from pip_assets.engine.datasets import DatasetFiles, broken_file
from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.findings import Finding
from pip_assets.model.ids import SurveyId


class TablesWithDatasets(AuxiliaryTables):
    def __init__(self, folder: Path, overrides: Path | None, root: Path, files: DatasetFiles) -> None:
        super().__init__(folder, overrides)
        self._root = root
        self._by_survey = files.by_survey

    def frameworks(self, survey: SurveyId) -> list[Framework]:
        """Never empty for a dataset: that would skip it, and retire what it had."""
        dataset, listed = self._dataset(survey), super().frameworks(survey)
        if listed or dataset is None:
            return listed
        if (own := dataset.framework) is None:
            raise SurveyError(
                f"{survey}: the price framework does not list this survey with inpovcal = 1. Add "
                f"`framework`, with welfare_type and survey_year, to {self._file(survey)}.",
                "missing_framework",
            )
        year = own.decimal_year
        return [Framework(own.welfare_type, year, own.reporting_year or int(year), coverage=own.coverage)]

    def values(self, survey: SurveyId, framework: Framework) -> AuxiliaryValues:
        values = super().values(survey, framework)
        if not (own := self._own_cpi(survey, framework, values)):
            return values
        # Another period's row only stands in while the survey has none of its own.
        listed = values.cpi if values.cpi_stand_in_year is None else {}
        return replace(values, cpi=dict(sorted({**listed, **own}.items())), cpi_stand_in_year=None)

    def origins(self, survey: SurveyId, framework: Framework) -> list[Origin]:
        origins = super().origins(survey, framework)
        if self._dataset(survey) is None:
            return origins
        file, lines = str(self._root / self._file(survey)), self._by_survey[survey.text].document.lines
        values = super().values(survey, framework)
        if own := self._own_cpi(survey, framework, values):
            origins = [o for o in origins if o.measure != "cpi" or values.cpi_stand_in_year is None]
            origins += [Origin("cpi", k, v, file, lines.get(("cpi", k[:4]), 0), None) for k, v in own.items()]
        if not super().frameworks(survey):
            pip_id = survey.pip_id(framework.welfare_type)
            origins.insert(0, Origin("pfw", pip_id, None, file, lines[("framework",)], None))
        return origins

    def overruled(self, survey: SurveyId) -> Iterator[Finding]:
        """Where a dataset file says one thing and a table, which wins, another."""
        if (dataset := self._dataset(survey)) is None:
            return
        document, used = self._by_survey[survey.text].document, self.frameworks(survey)[0]
        if own := dataset.framework:
            stated = (own.welfare_type, own.decimal_year, own.coverage)
            if stated != (used.welfare_type, used.survey_year, used.coverage):
                message = (
                    f"framework has no effect, because PFW lists the survey, with {used.welfare_type}, "
                    f"survey year {used.survey_year:g} and {used.coverage} coverage."
                )
                yield document.finding("warning", "no_effect", ("framework",), message)
        for key, value in self.values(survey, used).cpi.items():
            if dataset.cpi.get(int(key[:4]), value) != value:
                message = (
                    f"cpi.{key[:4]} has no effect, because the CPI table gives {value:g} for the survey."
                )
                yield document.finding("warning", "no_effect", ("cpi", key[:4]), message)

    def _dataset(self, survey: SurveyId) -> Dataset | None:
        checked = self._by_survey.get(survey.text)
        if checked and checked.dataset is None:
            raise broken_file(checked)
        return checked.dataset if checked else None

    def _file(self, survey: SurveyId) -> str:
        return self._by_survey[survey.text].document.name

    def _own_cpi(self, survey: SurveyId, framework: Framework, listed: AuxiliaryValues) -> dict[str, float]:
        if (dataset := self._dataset(survey)) is None:
            return {}
        levels = ("national",) if framework.cpi_data_level == "national" else ("rural", "urban")
        own = {f"{year}_{level}": ratio for year, ratio in dataset.cpi.items() for level in levels}
        return {key: own[key] for key in own if key not in listed.cpi or listed.cpi_stand_in_year is not None}
