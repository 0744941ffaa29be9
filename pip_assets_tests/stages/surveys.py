"""Small surveys, and short ways through the stages."""

import numpy as np
import pyarrow as pa
import pytest

from pip_assets.model.auxiliary import AuxiliaryValues, Framework
from pip_assets.model.errors import SurveyError
from pip_assets.model.ids import parse_survey_id
from pip_assets.stages.clean import clean
from pip_assets.stages.deflate import deflate, deflation_columns
from pip_assets.stages.deflators import select_deflators

UNIT_PRICES = {"cpi": {"2017_national": 1.0}, "ppp": {"ppp_2017_01_01_national": 1.0}}


def survey(module="GPWG"):
    return parse_survey_id(f"COL_2018_GEIH_V01_M_V02_A_GMD_{module}")


def framework(**fields):
    return Framework(**{"welfare_type": "income", "survey_year": 2018.0, "reporting_year": 2018, **fields})


def households(**columns):
    """Welfare rises with the row unless given, so that cleaning keeps the order. None omits a column."""
    size = next((len(values) for values in columns.values() if values is not None), 2)
    defaults = {"welfare": 365.0 * np.arange(1, size + 1), "weight": np.ones(size)}
    return pa.table({name: values for name, values in (defaults | columns).items() if values is not None})


def groups(gd_type, weight, welfare, **columns):
    return pa.table({"weight": weight, "welfare": welfare, "gd_type": [gd_type] * len(weight), **columns})


def cleaned(table, module="GPWG", **fields):
    (output,) = clean(table, survey(module), [framework(**fields)]).values()
    return output


def deflated(table, values, module="GPWG", **fields):
    output = cleaned(table, module, **fields)
    pfw = framework(**fields)
    deflators = select_deflators(pfw, AuxiliaryValues(**(UNIT_PRICES | values)), output.facts.areas)
    narrow = output.table.select(deflation_columns(output.facts.columns, deflators))
    return deflate(narrow, deflators, survey(module), pfw.survey_year)


def column(output, name):
    return output.table[name].to_pylist()


def findings(output):
    return [(finding.code, finding.key, finding.count) for finding in output.facts.findings]


def refusal(error_type, stage, *arguments, **fields):
    """The message, once it is seen to name the survey and a next step."""
    with pytest.raises(SurveyError) as caught:
        stage(*arguments, **fields)
    message = str(caught.value)
    assert caught.value.error_type == error_type
    assert message.startswith("COL_2018_GEIH_V01_M_V02_A_GMD_")
    assert " again" in message
    return message
