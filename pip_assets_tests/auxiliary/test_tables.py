import subprocess
import sys

import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.auxiliary import AuxiliaryValues
from pip_assets.model.errors import TableError
from pip_assets.model.ids import parse_survey_id
from pip_assets_tests.auxiliary.sample import (
    BY_AREA,
    LAGGED,
    PLAIN,
    TEXTS,
    TWO_MEASURES,
    append,
    found,
    replace,
    rows_of,
    slices,
    values_of,
    write_workbook,
)


def test_a_national_survey_gets_its_own_values(folder):
    assert values_of(folder, PLAIN) == AuxiliaryValues(
        cpi={"2011_national": 1.25, "2017_national": 1.039},
        ppp={"ppp_2011_02_02_national": 1196.955, "ppp_2017_01_02_national": 1419.37},
        pop={"2018_national": 49661056},
        gdp={"2018_national": 6271.88},
        pce={"2018_national": 4310.5},
    )
    assert found(folder) == []


def test_a_survey_of_last_years_income_takes_that_years_values(folder):
    values = values_of(folder, LAGGED)
    assert values.cpi["2017_national"] == 1.08
    assert (values.gdp, values.pce) == ({"2019_national": 6384.5}, {"2019_national": 4420.75})


def test_spop_overrides_only_the_cells_it_fills(folder):
    assert values_of(folder, LAGGED).pop == {"2019_national": 50400000}
    assert values_of(folder, PLAIN).pop == {"2018_national": 49661056}


def test_blanks_are_absent_and_a_rural_population_may_be_zero(folder):
    assert values_of(folder, TWO_MEASURES) == AuxiliaryValues(
        cpi={"2017_national": 0.98},
        ppp={"ppp_2017_01_02_national": 2.983},
        pop={"2018_national": 54208, "2018_rural": 0},
    )


def test_urban_and_rural_values(folder):
    values = values_of(folder, BY_AREA)
    assert values.cpi == {"2011_rural": 1.43, "2011_urban": 1.41, "2017_rural": 1.06, "2017_urban": 1.05}
    assert (values.ppp["ppp_2017_01_02_urban"], values.ppp["ppp_2017_01_02_rural"]) == (22.5, 18.5)
    assert values.pop == {"2018_national": 3e6, "2018_rural": 2e6, "2018_urban": 1e6}
    assert values.gdm == {"rural": 890.25, "urban": 1650.4}


def test_only_grouped_data_get_grouped_means(folder):
    assert values_of(folder, parse_survey_id(BY_AREA.text.replace("GROUP", "GPWG"))).gdm == {}


def test_the_only_cpi_row_of_the_calendar_year_stands_in(folder):
    replace(folder, "cpi", "2018.25", "2018.75")
    values = values_of(folder, PLAIN)
    assert (values.cpi["2017_national"], values.cpi_stand_in_year) == (1.039, 2018.75)
    append(folder, "cpi", "A,AAA,2018,HBS,2018.5,National,2,1.2,1.01,7.5,v07")
    values = values_of(folder, PLAIN)
    assert (values.cpi, values.cpi_stand_in_year) == ({}, None)


def test_no_row_of_another_year_stands_in(folder):
    replace(folder, "cpi", "2018.25", "2017.9")
    assert values_of(folder, PLAIN).cpi == {}


def test_years_match_to_two_decimals(folder):
    replace(folder, "cpi", "2018.25", "2018.2501221")
    values = values_of(folder, PLAIN)
    assert (values.cpi["2017_national"], values.cpi_stand_in_year) == (1.039, None)


def test_an_edit_reaches_only_its_own_survey(folder):
    before = slices(AuxiliaryTables(folder))
    replace(folder, "cpi", "1.039", "1.1429")
    after = slices(AuxiliaryTables(folder))
    assert [pip_id for pip_id in before if before[pip_id] != after[pip_id]] == ["AAA_2018_HBS_CON_GPWG"]


def test_origins_name_the_cell_of_every_value(folder):
    tables = AuxiliaryTables(folder)
    origins = tables.origins(LAGGED, tables.frameworks(LAGGED)[0])
    assert [(each.measure, each.key, each.value, each.file, each.row, each.column) for each in origins] == [
        ("pfw", "AAA_2020_EU-SILC_INC_GPWG", None, str(folder / "pfw.csv"), 3, None),
        ("cpi", "2011_national", 1.31, str(folder / "cpi.csv"), 3, "cpi2011"),
        ("cpi", "2017_national", 1.08, str(folder / "cpi.csv"), 3, "cpi2017"),
        ("ppp", "ppp_2011_02_02_national", 1196.955, str(folder / "ppp.csv"), 2, "ppp_2011_v2_v2"),
        ("ppp", "ppp_2017_01_02_national", 1419.37, str(folder / "ppp.csv"), 2, "ppp_2017_v1_v2"),
        ("pop", "2019_national", 50400000, str(folder / "spop.csv"), 4, "2019"),
        ("gdp", "2019_national", 6384.5, str(folder / "gdp.csv"), 2, "2019"),
        ("pce", "2019_national", 4420.75, str(folder / "pce.csv"), 3, "pce"),
    ]


def test_overrides_replace_whole_tables_of_either_format(folder, tmp_path):
    candidates = tmp_path / "candidates"
    candidates.mkdir()
    rows = rows_of("cpi")[:2]
    rows[1][8] = 2.5
    write_workbook(candidates / "CPI.XLSX", Sheet1=rows)
    values = values_of(folder, PLAIN, candidates)
    assert (values.cpi["2017_national"], values.ppp["ppp_2017_01_02_national"]) == (2.5, 1419.37)
    assert values_of(folder, LAGGED, candidates).cpi == {}


def test_overrides_without_a_table_are_refused(folder, tmp_path):
    (tmp_path / "cpi_new.csv").write_text(TEXTS["cpi"], encoding="utf-8")
    with pytest.raises(TableError, match="holds no auxiliary table"):
        AuxiliaryTables(folder, tmp_path)


def test_optional_tables_may_be_absent(folder):
    for name in ("spop", "gdp", "pce", "gdm"):
        (folder / f"{name}.csv").unlink()
    values = values_of(folder, LAGGED)
    assert (values.pop, values.gdp, values.pce) == ({"2019_national": 50339443}, {}, {})
    assert values_of(folder, BY_AREA).gdm == {}


def test_reading_imports_no_heavy_library(folder):
    script = (
        "import sys, pathlib; from pip_assets.auxiliary.tables import AuxiliaryTables;"
        "AuxiliaryTables(pathlib.Path(sys.argv[1])).findings;"
        "print(sorted({'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True).strip() == "[]"
