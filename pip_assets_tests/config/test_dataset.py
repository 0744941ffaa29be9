import pytest

from pip_assets.config.dataset_parts import Period
from pip_assets.model.errors import ConfigError
from pip_assets_tests.support.delivered_survey import describe, load_dataset


def test_short_forms_mean_the_long_ones(tmp_path):
    describe(
        tmp_path, key_columns="code", columns={"age": "q12"}, format="CSV", delimiter="tab", dataset_name=None
    )
    dataset = load_dataset(tmp_path, "lcs")
    assert (dataset.key_columns, dataset.columns["age"].source) == (["code"], "q12")
    assert (dataset.format, dataset.delimiter, dataset.dataset_name) == ("csv", "\t", "lcs")


def test_a_placeholder_in_the_description_stops_nothing(tmp_path):
    describe(tmp_path, provider="TODO", metadata={"abstract": "TODO: write it", "creators": ["TODO"]})
    dataset = load_dataset(tmp_path, "lcs")
    assert (dataset.provider, dataset.metadata.abstract, dataset.metadata.creators) == (None, "", [])


def test_a_bound_can_be_declared_absent(tmp_path):
    describe(tmp_path, column_rules={"a": {"min": "Unbounded", "max": float("inf")}, "b": {"max": "1e3"}})
    rules = load_dataset(tmp_path, "lcs").column_rules.values()
    assert [(rule.min, rule.max) for rule in rules] == [(float("-inf"), float("inf")), (None, 1000)]


def test_loading_lists_every_mistake(tmp_path):
    describe(tmp_path, survey_id="XAA_2023", in_release="perhaps")
    with pytest.raises(
        ConfigError, match=r"(?s)lcs.yml, line 2: survey_id.*in_release should be true or false"
    ):
        load_dataset(tmp_path, "lcs")
    with pytest.raises(ConfigError, match="Did you mean lcs"):
        load_dataset(tmp_path, "lsc")


@pytest.mark.parametrize(
    ("start", "end", "year"),
    [("2024-01", "2024-12", 2024), ("2024-07", "2025-06", 2024.5), ("2011/11", "2012/10", 2011.83)],
)
def test_a_period_is_the_mean_year_of_its_months(start, end, year):
    assert Period(start=start, end=end).decimal_year == year
