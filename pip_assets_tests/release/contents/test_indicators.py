import pytest


@pytest.fixture(scope="module")
def indicators(public):
    return public("indicators").set_index(["country_code", "indicator_code", "reporting_year"]).sort_index()


def test_the_levels_of_welfare_that_is_even_from_0_to_20(indicators):
    found = indicators.xs(("XAA", 2017), level=(0, 2))
    expected = {
        "SI.POV.DDAY": 10.75,
        "SI.POV.LMIC": 18.25,
        "SI.POV.GAPS": 10.75 / 2,
        "SI.POV.LMIC.GP": 18.25 / 2,
        "SI.POV.SOPO": 30.75,
        "SI.POV.GINI": 100 / 3,
        "SI.DST.50MD": 25,
        "SI.DST.FRST.10": 1,
        "SI.DST.10TH.10": 19,
        **{
            f"SI.DST.{n}.20": share
            for n, share in {"FRST": 4, "02ND": 12, "03RD": 20, "04TH": 28, "05TH": 36}.items()
        },
        "SI.SPR.PCAP": 10,
        "SI.SPR.PC40": 4,
    }
    assert found.value[list(expected)].to_dict() == pytest.approx(expected, rel=1e-3)
    assert "SI.POV.UMIC" not in found.index  # The release does not have that line.
    assert found.sdg.dropna().to_dict() == {
        "SI.POV.DDAY": "1.1.1",
        "SI.DST.50MD": "10.2.1",
        "SI.SPR.PC40.ZG": "10.1.1",
        "SI.SPR.PCAP.ZG": "10.1.1",
    }


def test_growth_is_from_the_comparable_survey_nearest_to_five_years_before(indicators):
    found = indicators.loc["XAA", "SI.SPR.PC40.ZG"]
    assert found.from_year.to_dict() == {2013: 2009, 2017: 2013}
    assert found.value.tolist() == pytest.approx(
        [100 * ((10 / 6) ** 0.25 - 1), 100 * (2**0.25 - 1)], abs=0.02
    )


def test_the_poorest_can_gain_more_than_everyone(indicators):
    """Everyone gains $1 in six years. The mean was 3, and the poorest 40% were even from 0 to 1.92."""
    found = indicators.xs(("XAB", 2016), level=(0, 2))
    growth = [100 * (((mean + 1) / mean) ** (1 / 6) - 1) for mean in (0.96, 3)]
    assert found.value[["SI.SPR.PC40.ZG", "SI.SPR.PCAP.ZG"]].tolist() == pytest.approx(growth, abs=0.02)
    assert set(found.reporting_level) == {"national"}


def test_what_the_estimates_leave_blank_is_absent(indicators):
    found = indicators.loc["XAC"].reset_index()
    assert set(found.reporting_year) == {2015}
    assert not found.indicator_code.str.contains(r"PC40|ZG|\.[12]0$").any()
