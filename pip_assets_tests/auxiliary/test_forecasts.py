import pytest
from openpyxl import Workbook

from pip_assets.auxiliary.forecasts import read_growth, read_population
from pip_assets.model.errors import TableError

CODES, YEARS = {"XAA", "XAB"}, range(2025, 2027)
GROWTH = {"XAA": {2025: 2.5, 2026: -1}, "XAB": {2025: 0, 2026: 0.1}}


@pytest.fixture
def read(tmp_path):
    def read(text, reader=read_growth):
        (path := tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return reader(path, CODES, YEARS)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "country_code,2024,2025,2026\nXAA,,2.5,-1\nXAB,x,0,0.1\nWLD,1,,\n",
        "Forecasts\n\nCountry Code;2025;2026\nxaa;2,5 %;\u22121%\nXAB;0;0,1%\n",
        "country_code,year,growth\nXAA,2025,+2.5%\nXAA,2026,-1\nXAB,2025,0\nXAB,2026,.1\nXAB,2026,.1\n",
    ],
)
def test_years_go_across_or_down(read, text):
    assert read(text) == (GROWTH, [])


def test_a_cell_formatted_as_a_percentage_is_read_as_it_is_shown(tmp_path):
    sheet = (book := Workbook()).active
    for row in ([], ["country_code", 2025, 2026], ["XAA", 0.025, -1], ["XAB", 0, 0.001]):
        sheet.append(row)
    sheet["B3"].number_format, sheet["C3"].number_format, sheet["C4"].number_format = "0.0%", '0"%"', "0%"
    book.save(tmp_path / "file.xlsx")

    assert read_growth(tmp_path / "file.xlsx", CODES, YEARS).values == GROWTH


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("XAA,2,2", "no growth for XAB in 2025-2026"),
        ("XAA,2,2\nXAB,2,", "no growth for XAB in 2026"),
        ("XAA,2,\nXAB,2,", "no growth for any economy in 2026"),
        ("XAA,0.02,0.43\nXAB,-0.01,0.03", "shares where percentages are needed: row 2 has 0.02"),
        ("XAA,2,102\nXAB,2,2", "row 2: 2026 is '102', which is not a yearly growth"),
        ("XAA,2,two\nXAB,2,2", "row 2: 2026 is 'two', which is not a number"),
        ("XAA,2,2\nXAB,2,2\nXAA,2,3", "row 4: XAA has another growth for 2026 in row 2"),
    ],
)
def test_a_faulty_file_gets_its_cause(read, rows, said):
    with pytest.raises(TableError, match=said):
        read(f"country_code,2025,2026\n{rows}\n")


def test_one_country_in_shares_is_doubted(read):
    (finding,) = read("country_code,2025,2026\nXAA,2,3\nXAB,0.02,0.03\n").findings
    assert "XAB growth of under 0.1%" in finding.message


def test_populations_are_the_national_rows(read):
    text = 'country_code,data_level,2025,2026\nXAA,urban,1,2\nXAA,national,"1,200,000",1300000\n'
    assert read(text, read_population).values == {"XAA": {2025: 1_200_000, 2026: 1_300_000}}
