"""A workspace's surveys through the real readers and stages, without a store."""

from typing import NamedTuple

import pandas as pd

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.cleaning import CleanFacts
from pip_assets.model.ids import parse_survey_id
from pip_assets.quality.validation.validate import validate
from pip_assets.stages.clean import clean
from pip_assets.stages.deflate import deflate
from pip_assets.stages.deflators import select_deflators
from pip_assets_tests.support.stata import read_stata


class Output(NamedTuple):
    table: pd.DataFrame
    facts: CleanFacts
    complaints: list  # Every finding that is no success, from validation on.


def outputs_of(root):
    auxiliary, outputs = AuxiliaryTables(root / "auxiliary"), {}
    assert auxiliary.findings == []
    for path in sorted((root / "surveys").rglob("*.dta")):
        survey, table = parse_survey_id(path.stem), read_stata(path.read_bytes(), path.name)
        frameworks = auxiliary.frameworks(survey)
        checks = [finding for finding in validate(table, survey) if finding.severity != "success"]
        for framework, (pip_id, cleaned) in zip(
            frameworks, clean(table, survey, frameworks).items(), strict=True
        ):
            deflators = select_deflators(framework, auxiliary.values(survey, framework), cleaned.facts.areas)
            deflated = deflate(cleaned.table, deflators, survey, framework.survey_year)
            complaints = [*checks, *cleaned.facts.findings, *deflated.facts.findings]
            outputs[pip_id] = Output(deflated.table.to_pandas(), cleaned.facts, complaints)
    return outputs


def weighted_mean(table, values):
    return (values * table.weight).sum() / table.weight.sum()
