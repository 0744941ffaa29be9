"""The labels and date formats of an output's columns, read on request from the file that was cleaned."""

from collections.abc import Iterable
from typing import Any

from pip_assets.formats.stata.value_labels import read_variables
from pip_assets.formats.stata.variable import Variable
from pip_assets.stages.kept_columns import shift_subnational
from pip_assets.stages.recode_spec import FLAGS, GROUPS, LABELS, QUANTILES
from pip_assets.store.artifacts import Artifacts
from pip_assets.surveys.outputs import Output
from pip_assets.surveys.project import Project

# Cleaning makes these, so what the file says of a column of the same name is not true of them.
_MADE = frozenset({"welfare", "weight", "imputation_id", *LABELS, *GROUPS, *FLAGS, *QUANTILES})


def source_variables(
    project: Project, artifacts: Artifacts, output: Output, names: Iterable[str]
) -> dict[str, Variable]:
    """Of those clean columns that hold the file's own values. Raises `DamagedArtifactError`."""
    wanted = [name for name in names if name in output.clean.facts.columns and name not in _MADE]
    if not wanted or output.survey.is_grouped:
        return {}
    dataset = project.datasets.get(output.survey.text)
    found = read_variables(
        artifacts.copy(output.validation.facts.raw), output.survey.text, of_text=bool(dataset)
    )
    # Of several spellings cleaning takes the one in lower case, or else the first.
    spellings = sorted(found, key=lambda name: (name != name.lower(), name), reverse=True)
    lowered: dict[str, Any] = {name.lower(): found[name] for name in spellings}
    by_name: dict[str, Any] = shift_subnational(lowered)
    variables: dict[str, Variable] = {name: by_name[name] for name in wanted if name in by_name}
    for name, field in dataset.fields.items() if dataset else ():
        if name in wanted and field.origin != "standard" and field.description:
            variables[name] = variables.get(name, Variable())._replace(label=field.description)
    return variables
