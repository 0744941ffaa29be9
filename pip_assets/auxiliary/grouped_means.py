"""The monthly means of grouped surveys, whose files hold only shares."""

from collections.abc import Iterator
from pathlib import Path

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Index, Source
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import Table
from pip_assets.model.auxiliary import LEVELS
from pip_assets.model.findings import Finding

_LAYOUT = Layout(
    required=("CountryCode", "SurveyTime", "DataType", "Coverage", "SurveyMean_LCU", "DistributionFileName"),
    numeric=("SurveyTime", "SurveyMean_LCU"),
)
_WELFARE_TYPES = {"x": "consumption", "y": "income", "consumption": "consumption", "income": "income"}
_COVERAGES = {name: name for name in (*LEVELS, "aggregated")}
_GROUPED_FILES = (".t01", ".t02", ".t05")


class GroupedMeans:
    def __init__(self, path: Path) -> None:
        table = self._table = Table(path, _LAYOUT)
        self._columns = {"mean": table.columns["SurveyMean_LCU"]}
        self._index = Index(
            table,
            [
                table.country,
                lambda row: table.survey_year(row, "SurveyTime"),
                lambda row: table.choice(row, "DataType", _WELFARE_TYPES),
                lambda row: table.choice(row, "Coverage", _COVERAGES),
            ],
            [row for row in table.rows if self._is_grouped(row)],
        )

    def sources(self, country: str, survey_year: float, welfare_type: str, level: str) -> dict[str, Source]:
        """The mean, under the label "mean", or nothing."""
        return self._index.sources((country, survey_year, welfare_type, level), self._columns)

    def findings(self) -> Iterator[Finding]:
        return self._index.findings(self._columns)

    def _is_grouped(self, row: Row) -> bool:
        """Most rows are means of microdata."""
        file_name = self._table.text(row, "DistributionFileName")
        # A misfit row may have lost its file name, or have it in another column.
        if row.misfit and not file_name:
            return True
        cells = row.cells if row.misfit else [file_name]
        return any(str(cell).strip().lower().endswith(_GROUPED_FILES) for cell in cells)
