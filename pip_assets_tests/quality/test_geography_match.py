"""The bbox-match control, on a file that follows another."""

import numpy as np
import pytest

from pip_assets_tests.support.intake import A, in_folder
from pip_assets_tests.support.pipeline import files_in
from pip_assets_tests.support.workspace_builder import survey_table

site = pytest.fixture(in_folder)
NEXT = A.replace("M_V01", "M_V02")
UNITS = [f"Province {number}" for number in range(10)] * 2
LATITUDE, LONGITUDE = np.linspace(4.612345, 6.2, 20), np.linspace(-75.5, -74.087654, 20)
EARLIER = survey_table(A).assign(subnatid1=UNITS, latitude=LATITUDE, longitude=LONGITUDE)


def verdict(site, survey_id):
    site.take_in()
    (control,) = (control for control in site.workspace.controls() if control.control_id == "bbox-match")
    dimension = "failure" if control.failure else "warning" if control.warning else "success"
    assert control.total and set(control.concerns) <= {survey_id}
    return dimension, control.concerns.get(survey_id, "")


@pytest.mark.parametrize(
    ("changes", "expected", "told"),
    [
        ({"welfare": 5.0, "countrycode": "xaa", "latitude": LATITUDE + 0.9}, "success", ""),
        ({"countrycode": "XAB"}, "failure", "country code is XAB, not XAA"),
        ({"urban": 1}, "failure", "covers urban areas, where the previous file covered rural and urban"),
        ({"subnatid1": [*UNITS[:19], "Capital"]}, "warning", "0 are gone, and 1 are new"),
        ({"subnatid1": "Elsewhere"}, "failure", "10 are gone, and 1 are new"),
        ({"subnatid1": ""}, "failure", "subnatid1 is absent, empty"),
        ({"latitude": LONGITUDE, "longitude": LATITUDE}, "failure", "swapped columns"),
        ({"longitude": -LONGITUDE}, "failure", "a lost sign"),
    ],
)
def test_a_new_version_is_compared_with_the_previous_one(site, changes, expected, told):
    site.replace_survey(A, EARLIER)
    site.take_in()
    site.add_survey(NEXT, EARLIER.assign(**changes))
    dimension, message = verdict(site, NEXT)
    assert dimension == expected and told in message
    assert site.validated()[NEXT] == "valid"


def test_two_versions_that_arrive_together_are_compared(site):
    site.add_survey(NEXT, survey_table(A).assign(urban=1))
    assert verdict(site, NEXT)[0] == "failure"


def test_new_bytes_under_one_name_are_compared_and_validating_again_does_not_clear_them(site):
    site.take_in()
    site.replace_survey(A, survey_table(A).assign(urban=1))
    assert verdict(site, A)[0] == "failure"
    site.set_config("validation.max_missing_share", 0.2)
    assert verdict(site, A)[0] == "failure"


def test_no_coordinate_or_place_name_is_kept_outside_the_artifacts(site):
    site.replace_survey(A, EARLIER)
    site.add_survey(NEXT, EARLIER.assign(longitude=-LONGITUDE))
    site.take_in()
    kept = b"".join(p.read_bytes() for p in files_in(site.root / "store") if "artifacts" not in p.parts)
    assert b"bounding box" in kept
    assert not any(secret in kept.lower() for secret in (b"4.612345", b"74.087654", b"province"))
