from math import inf, nan

import pyarrow as pa
import pytest

from pip_assets.model.geography import Geography
from pip_assets.quality.geography import MAX_UNITS, geography_of


def of(**columns):
    return geography_of(pa.table(columns))


@pytest.mark.parametrize(
    "column",
    [
        {"urban": [1, 0, None]},
        {"urban": [1.0, 0.0, nan]},
        {"URBAN": ["1", " 0", ""]},
        {"urban": ["Urban", "Rural", "."]},
        {"area": ["urban", "rural", ""]},
        {"urban": [nan] * 2, "area": ["urban", "rural"]},
    ],
)
def test_areas_are_read_as_cleaning_reads_them(column):
    assert of(**column).areas == ("rural", "urban")


def test_units_do_not_depend_on_storage_type_case_spacing_or_order():
    assert of(subnatid1=[2, 1, None]) == of(subnatid1=[1.0, 2.0, nan]) == of(Subnatid1=["1", " 2", "."])
    assert of(subnatid1=["1 - North"]) == of(subnatid1=["1-NORTH"]) != of(subnatid1=["1 - South"])
    assert of(subnatid1=["Bogot\u00e1"]) == of(subnatid1=["Bogota\u0301"])


def test_columns_that_say_nothing_are_left_out():
    assert of(countrycode=[170], area=[1], subnatid1=[""], lat=[4.5], welfare=[1.0]) == Geography()
    assert of(subnatid2=list(range(MAX_UNITS + 1))) == Geography()
    assert of(lat=[nan, 0.0], lon=[nan, 0.0]) == Geography()


def test_a_box_is_in_whole_degrees_and_ignores_codes_for_no_position():
    found = of(latitude=[4.61, -1.2, 0, 999, inf], longitude=[-74.08, -70.5, 0, 999, 1])
    assert found.box == (-2, 5, -75, -70)
