"""The monthly means of grouped surveys, whose files hold only shares."""

from pathlib import Path

from pip_assets.auxiliary.header import Layout
from pip_assets.auxiliary.index import Index, KeyPart
from pip_assets.auxiliary.rows import Row
from pip_assets.auxiliary.table import Table
from pip_assets.model.auxiliary import LEVELS

_LAYOUT = Layout(
    required=("CountryCode", "SurveyTime", "DataType", "Coverage", "SurveyMean_LCU", "DistributionFileName"),
    numeric=("SurveyTime", "SurveyMean_LCU"),
)
_WELFARE_TYPES = {"x": "consumption", "y": "income", "consumption": "consumption", "income": "income"}
_COVERAGES = {name: name for name in (*LEVELS, "aggregated")}
_GROUPED_FILES = (".t01", ".t02", ".t05")


def read_grouped_means(path: Path) -> Index:
    """By country, survey year, welfare type and level, under the label "mean"."""
    table = Table(path, _LAYOUT)
    key_parts: list[KeyPart] = [
        table.country,
        lambda row: table.survey_year(row, "SurveyTime"),
        lambda row: table.choice(row, "DataType", _WELFARE_TYPES),
        lambda row: table.choice(row, "Coverage", _COVERAGES),
    ]
    rows = [row for row in table.rows if _is_grouped(table, row)]
    return Index(table, key_parts, {"mean": table.columns["SurveyMean_LCU"]}, rows)


def _is_grouped(table: Table, row: Row) -> bool:
    """Whether a row is about grouped data. Most are means of microdata."""
    file_name = table.text(row, "DistributionFileName")
    # A misfit row may have lost its file name, or have it in another column.
    if row.misfit and not file_name:
        return True
    cells = row.cells if row.misfit else [file_name]
    return any(str(cell).strip().lower().endswith(_GROUPED_FILES) for cell in cells)
