from types import SimpleNamespace

import pytest

from pip_assets.model.auxiliary import Framework
from pip_assets.model.ids import parse_survey_id
from pip_assets.model.nodes import Reason
from pip_assets.steps.metadata import Metadata

SURVEY = parse_survey_id("IND_2011_NSS_V01_M_V01_A_GMD_GPWG")
NODE = SimpleNamespace(
    step=Metadata(), survey=SURVEY, survey_id=SURVEY.text, framework=Framework("income", 2011.5, 2011)
)


@pytest.mark.parametrize(
    ("part", "reason", "described"),
    [
        ("cpi.2017_rural", "aux_cpi_changed", "CPI IND NSS 2011.5, 2017 base, rural"),
        ("cpi.stand_in_year", "aux_cpi_changed", "CPI IND NSS 2011.5, year that stands in"),
        ("ppp.ppp_2017_01_02_national", "aux_ppp_changed", "PPP IND, ppp_2017_01_02"),
        ("pop.2011_urban", "aux_pop_changed", "Population IND 2011, urban"),
        ("gdm.urban", "aux_gdm_changed", "Grouped mean IND 2011.5, urban"),
        ("pfw.coverage", "pfw_changed", "PFW IND NSS 2011, coverage"),
        ("recode_spec", "recode_spec_changed", "recode table"),
        ("code", "metadata_code_changed", "metadata rules"),
    ],
)
def test_a_value_that_comes_or_goes_is_named_with_its_row(part, reason, described):
    without = {"clean": "the same"}
    given = {**without, part: 1.5}
    assert NODE.step.differences(NODE, without, given) == [Reason(reason, described, None, 1.5)]
    assert NODE.step.differences(NODE, given, without) == [Reason(reason, described, 1.5, None)]
