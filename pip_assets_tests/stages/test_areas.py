import pyarrow as pa
import pytest

from pip_assets_tests.stages.surveys import cleaned, column, findings, households, refusal


@pytest.mark.parametrize(
    "columns",
    [
        {"urban": pa.array([1, 0], pa.int8())},
        {"urban": [1.0, 0.0]},
        {"urban": [True, False]},
        {"urban": [" 1", "0 "]},
        {"urban": ["1 - Urban", "2 - Rural"]},
        {"area": ["URBAN", " rural"]},
        {"urban": [None, None], "area": pa.array(["urban", "rural"]).dictionary_encode()},
    ],
)
def test_areas_are_read_from_codes_or_words(columns):
    output = cleaned(households(**columns), ppp_data_level="area")
    assert (column(output, "area"), output.facts.areas) == (["urban", "rural"], ("rural", "urban"))
    assert findings(output) == []


def test_a_surveys_own_numbers_in_area_are_not_guessed_at():
    output = cleaned(households(area=[1, 0]))
    assert column(output, "area") == [None, None]
    assert findings(output) == [("unlisted_code", "area", 2)]


def test_a_survey_of_one_area_takes_it_from_the_framework():
    output = cleaned(households(), coverage="urban", pop_data_level="area")
    assert column(output, "area") == ["urban", "urban"]


def test_rows_outside_the_coverage_are_reported():
    assert findings(cleaned(households(urban=[1, 0]), coverage="urban")) == [("outside_coverage", "urban", 1)]


@pytest.mark.parametrize("measure", ["cpi", "ppp", "pop"])
def test_a_row_without_an_area_fails_when_a_measure_needs_it(measure):
    table = households(urban=[1, 2, None])
    message = refusal("missing_area", cleaned, table, **{f"{measure}_data_level": "area"})
    assert "unknown in 2 rows" in message
    assert f"({measure}_domain)" in message
    assert column(cleaned(table), "area") == ["urban", None, None]


def test_a_dropped_row_needs_no_area():
    assert cleaned(households(welfare=[1, None], urban=[1, None]), cpi_data_level="area").facts.rows == 1
