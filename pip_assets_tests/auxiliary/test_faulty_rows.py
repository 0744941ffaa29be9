import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.errors import SurveyError
from pip_assets_tests.auxiliary.sample import (
    BY_AREA,
    LAGGED,
    PLAIN,
    SURVEYS,
    TWO_MEASURES,
    append,
    found,
    replace,
    rows_of,
    slices,
    values_of,
    write_workbook,
)


def assert_only_victim_fails(folder, edit, victim, file, row, cause):
    others = [survey for survey in SURVEYS if survey != victim]
    before = slices(AuxiliaryTables(folder), others)
    edit()
    with pytest.raises(SurveyError) as raised:
        values_of(folder, victim)
    assert raised.value.error_type == "bad_auxiliary_row"
    assert str(raised.value).startswith(f"{victim}: {file}, row {row}: ")
    assert cause in str(raised.value)
    assert slices(AuxiliaryTables(folder), others) == before
    assert found(folder) == [("error", "bad_auxiliary_row", file, row)]


@pytest.mark.parametrize(
    ("name", "old", "new", "victim", "row", "cause"),
    [
        ("cpi", "1.039", "0", PLAIN, 2, "cpi2017 is '0', which must be above zero"),
        ("cpi", "1.039", "-1.04", PLAIN, 2, "cpi2017 is '-1.04', which is negative"),
        ("cpi", "1.039", "103.9%", PLAIN, 2, "not a number"),
        ("cpi", "1.039", "1e999", PLAIN, 2, "too large"),
        ("cpi", "1.039", '"1,039"', PLAIN, 2, "could be 1039 or 1.0390"),
        ("cpi", "1.08", "1.080.125", LAGGED, 3, "not a number"),
        ("cpi", "1.039", "1,039", PLAIN, 2, "11 cells are expected, and the row has 12"),
        ("cpi", "1.25,", "", PLAIN, 2, "11 cells are expected, and the row has 10"),
        ("cpi", "2018.25", "2018q1", PLAIN, 2, "ref_year is '2018q1'"),
        ("cpi", "National,2,1.25", "National,1,1.25", PLAIN, 2, "contradicts cpi_domain"),
        ("cpi", "1.06,7.5,v07\n", "1.0", BY_AREA, 7, "Complete the row"),
        ("ppp", "2.983", "0", TWO_MEASURES, 3, "must be above zero"),
        # The extra cell is blank, and the shifted key still reads as a national row.
        ("ppp", ",2.983,2,,", ",2,2,2,,", TWO_MEASURES, 3, "the row has 8"),
        ("pop", "54208", "0", TWO_MEASURES, 5, "2018 is '0'"),
        ("pop", "54208", "54.208", TWO_MEASURES, 5, "could be 54208"),
        ("pop", "0,54208", "3,54", TWO_MEASURES, 5, "SCALE"),
        ("pop", "0,1000000", "0,-1000000", BY_AREA, 8, "negative"),
        ("spop", "50400000", "50.4m", LAGGED, 4, "not a number"),
        ("gdm", "890.25", "-890.25", BY_AREA, 3, "negative"),
        ("gdm", "890.25", "890,25", BY_AREA, 3, "the row has 7"),
        ("pfw", "BBB,Bravo", "BBB,Bravo, Rep.", TWO_MEASURES, 4, "Quote any cell"),
    ],
)
def test_a_faulty_cell(folder, name, old, new, victim, row, cause):
    assert_only_victim_fails(
        folder, lambda: replace(folder, name, old, new), victim, f"{name}.csv", row, cause
    )


@pytest.mark.parametrize(
    ("name", "line", "victim", "row", "cause"),
    [
        ("cpi", "A,aaa,2018,hbs,2018.25,1,,1.25,1.1,7.5,v08", PLAIN, 8, "row 2, with a different cpi2017"),
        ("cpi", "A,AAA,2018,HBS,2018.25,1,,,1.039,7.5,v08", PLAIN, 8, "(1.25 there, blank here)"),
        ("ppp", "Charlie,CCC,13.5,19,0,2,", BY_AREA, 7, "CCC, rural is also in row 6"),
        ("pop", "BBB,Bravo,SP.POP.TOTL,Total,0,54209,,", TWO_MEASURES, 10, "row 5, with a different 2018"),
        ("gdm", "Rural,CCC,2018.50,x,891,other.T01", BY_AREA, 6, "also in row 3"),
    ],
)
def test_a_duplicate_key_with_different_values(folder, name, line, victim, row, cause):
    assert_only_victim_fails(folder, lambda: append(folder, name, line), victim, f"{name}.csv", row, cause)


@pytest.mark.parametrize(("cell", "cause"), [("#DIV/0!", "#DIV/0!"), ("=1+2", "without a saved result")])
def test_a_failed_formula_does_not_pass_for_a_blank(folder, cell, cause):
    def edit():
        rows = rows_of("ppp")
        rows[2][3] = cell
        (folder / "ppp.csv").unlink()
        write_workbook(folder / "ppp.xlsx", Sheet1=rows)

    assert_only_victim_fails(folder, edit, TWO_MEASURES, "ppp.xlsx", 3, cause)


def test_a_duplicate_with_the_same_values_is_a_note(folder):
    append(folder, "cpi", "A,AAA,2018,HBS,2018.25,1,,1.250,1.0390,9,v08")
    assert values_of(folder, PLAIN).cpi == {"2011_national": 1.25, "2017_national": 1.039}
    assert found(folder) == [("note", "auxiliary_row_repeated", "cpi.csv", 8)]


def test_a_fault_in_a_row_that_the_survey_does_not_need_is_only_a_finding(folder):
    replace(folder, "gdp", "6271.88", "-1")
    replace(folder, "pop", "Rural population,0,0", "Rural population,0,x")
    assert values_of(folder, PLAIN).gdp == {}
    assert values_of(folder, LAGGED).gdp == {"2019_national": 6384.5}
    assert values_of(folder, TWO_MEASURES).pop == {"2018_national": 54208}
    assert [(file, row) for _, _, file, row in found(folder)] == [("pop.csv", 6), ("gdp.csv", 2)]


def test_a_cpi_that_is_an_index_of_100_is_flagged(folder):
    append(folder, "cpi", "A,AAA,2017,HBS,2017.5,1,,1.2,101.5,9,v08")
    assert found(folder) == [("warning", "cpi_index_of_100", "cpi.csv", 8)]


def test_what_is_passed_over_is_reported(folder):
    replace(folder, "gdp", "2019", "2019*")
    append(folder, "pop", "AAA,A,SP.POP.GROW,Growth,0,1.5,1.4,1.1")
    append(folder, "ppp", "Source: ICP")
    assert found(folder) == [
        ("note", "auxiliary_row_skipped", "ppp.csv", 7),
        ("note", "auxiliary_row_skipped", "pop.csv", 10),
        ("error", "auxiliary_column_unread", "gdp.csv", 1),
    ]
