"""The monthly means of grouped surveys, whose files hold only shares."""

from collections.abc import Iterator
from pathlib import Path

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Index, Source, require_values
from pip_assets.auxiliary.table import Row, Table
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
        require_values(table, self._columns, "SurveyMean_LCU")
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

    def source(self, country: str, survey_year: float, welfare_type: str, level: str) -> Source | None:
        return self._index.sources((country, survey_year, welfare_type, level), self._columns).get("mean")

    def findings(self) -> Iterator[Finding]:
        return self._index.findings(self._columns)

    def _is_grouped(self, row: Row) -> bool:
        """Most rows are means of microdata. In a misfit row the file name may have moved, so it is kept."""
        return bool(row.misfit) or self._table.text(row, "DistributionFileName").lower().endswith(
            _GROUPED_FILES
        )
