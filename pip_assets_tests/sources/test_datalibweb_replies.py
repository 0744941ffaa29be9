import pytest

from pip_assets.model.errors import CatalogError
from pip_assets_tests.sources.conftest import SERVED
from pip_assets_tests.support.datalibweb_server import CATALOG, COLUMNS, as_csv

FIRST, SECOND, THIRD = SERVED
HEADER = ",".join(COLUMNS)
ROW = f"GMD,XAA,2018,HBS,XAA/{FIRST}.dta,dta,10,2024-03-01,abc"


@pytest.fixture
def discover(server, connect):
    def discover(*lines, known=()):
        server.misbehave(CATALOG, "reply", body="\r\n".join(lines).encode())
        return connect().discover(dict.fromkeys(known))

    return discover


def row_for(path, country="XAA", extension="dta"):
    return as_csv([["GMD", country, 2018, "HBS", path, extension, 1, "", "abc"]]).decode()


def test_the_servers_own_columns_are_kept_as_text(server, connect):
    server.extra_columns = {"Access": 'Public, "open"', "Serial": "007", "Region": "NA"}
    columns = connect().discover({}).entries[FIRST].columns
    assert columns == {name: str(value) for name, value in server.catalog_rows()[0].items()}
    assert columns.items() >= server.extra_columns.items()


def test_a_changed_checksum_changes_one_entry(server, connect):
    before = connect().discover({}).entries
    server.change_checksum(SECOND)
    after = connect().discover(before).entries
    assert [name for name in SERVED if after[name].checksum != before[name].checksum] == [SECOND]


@pytest.mark.parametrize(
    "lines",
    [
        ["\ufeff" + HEADER, ROW, ""],
        [HEADER.upper(), "", "  ", ROW, ",,,,,,,,"],
        [HEADER.replace(",", ", "), ROW.replace(",", ", ")],
        [HEADER + ",", ROW + ","],
        [f"{HEADER}\n{ROW}\n"],
        [HEADER, ROW, ROW],
    ],
)
def test_ordinary_forms_give_the_same_catalog(discover, lines):
    assert discover(*lines) == discover(HEADER, ROW)


@pytest.mark.parametrize(
    "path", [f"..\\..\\{FIRST}.dta", f"/etc/../{FIRST}.dta", f"C:\\GMD/{FIRST}.DTA", f"{FIRST}.dta"]
)
def test_only_the_last_part_of_a_path_is_a_name(discover, path):
    entry = discover(HEADER, row_for(path, extension="DTA")).entries[FIRST]
    assert (entry.file_name.upper(), entry.location) == (f"{FIRST}.DTA", "")


@pytest.mark.parametrize(
    "name",
    [
        "...dta", "CON.dta", "", f"C:{FIRST}.dta", f"{FIRST}.dta:stream.dta", f"..%2F{FIRST}.dta",
        f"{FIRST}\n.dta", f"{FIRST}\0.dta", "\x1b[2J.dta", FIRST.replace("HBS", ".."),
        FIRST.replace("HBS", "H" * 5000) + ".dta", FIRST.replace("S", "\u017f") + ".dta",
    ],
    ids=range(12),
)  # fmt: skip
def test_a_hostile_name_is_only_a_finding(discover, name):
    catalog = discover(HEADER, ROW, row_for(f"XAA/{name}"))
    [finding] = catalog.findings
    assert list(catalog.entries) == [FIRST]
    assert finding.message.isprintable() and len(finding.message) < 500


def test_files_that_are_no_surveys_are_passed_over(discover):
    others = [
        row_for("Support/cpi.dta", country="Support"),
        row_for("XAA/questionnaire.pdf", extension="pdf"),
        row_for(FIRST.replace("GPWG", "GEO") + ".dta"),
    ]
    catalog = discover(HEADER, ROW, *others, row_for(FIRST.replace("GPWG", "L") + ".dta"))
    assert (list(catalog.entries), catalog.findings) == ([FIRST, FIRST.replace("GPWG", "L")], ())


def test_many_misnamed_files_are_counted(discover):
    findings = discover(HEADER, ROW, *(row_for(f"wave{number}.dta") for number in range(130))).findings
    assert (len(findings), findings[-1].count) == (101, 30)


def test_a_second_spelling_does_not_rename_a_survey(discover):
    lower = FIRST.replace("V01", "v01")
    rows = [ROW, ROW.replace(FIRST, lower)]
    assert discover(HEADER, *rows) == discover(HEADER, *reversed(rows))
    assert list(discover(HEADER, *rows, known=[lower]).entries) == [lower]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "is empty"),
        ([HEADER], "lists no survey"),
        ([HEADER, row_for("Support/cpi.dta", country="Support")], "lists no survey"),
        ([HEADER, ROW, ROW.lower().replace("abc", "def")], "twice with different checksums"),
        ([HEADER, ROW.removesuffix("abc")], "no checksum"),
        ([HEADER, ROW, ROW[:30]], "5 fields in line 3, not 9"),
        ([HEADER, ROW, 'GMD,"XA'], "not CSV in line 3"),
        ([HEADER.replace("Checksum", "Hash"), ROW], "no column Checksum"),
        ([HEADER + ",checksum", ROW + ",def"], "Checksum twice"),
        ([HEADER + ",x" * 200], "200 columns"),
        ([HEADER + ",ERROR", ROW + ",Partial list"], "ERROR: Partial list"),
    ],
)
def test_a_catalog_in_doubt_is_refused_whole(discover, lines, cause):
    with pytest.raises(CatalogError, match=f"{cause}.*no survey was retired"):
        discover(*lines)
