"""The gate on the settings: a key that has no effect leaves its default in force."""

from collections.abc import Iterator

from pip_assets.config.document import read_document
from pip_assets.config.key_checks import is_slip
from pip_assets.config.loading import with_location
from pip_assets.model.release_check import GateFinding
from pip_assets.release.gates.candidate import Candidate, found


def slips(candidate: Candidate) -> Iterator[GateFinding]:
    """In pip-assets.yml, and in the file of each dataset that is not left out on purpose."""
    project = candidate.project
    datasets = project.dataset_files.by_survey if project.dataset_files else {}
    # Without `in_release` a dataset is left out, and that may be the very key that is misspelt.
    included = (
        each
        for survey_id, each in datasets.items()
        if survey_id not in candidate.withheld or each.document.at("in_release") is None
    )
    for finding in filter(is_slip, [*project.warnings, *(f for each in included for f in each.findings)]):
        message = f"{with_location(finding)} Correct the key, or delete it."
        value = read_document(project.root / str(finding.file)).at(*str(finding.key).split("."))
        yield found("settings", "ignored_key", f"{finding.file} {finding.key}", message, repr(value))
