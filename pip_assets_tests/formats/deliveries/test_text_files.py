import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import ReadOptions
from pip_assets.formats.deliveries.read import read_delivery, read_header

CLEAN = "code,zone,spend\n007,Côte,1200.5\n012,Est,1234\n100,Est,\n"
VALUES = {"code": ["007", "012", "100"], "zone": ["Côte", "Est", "Est"], "spend": [1200.5, 1234, None]}
ROWS = CLEAN.partition("\n")[2]

SAVED_FORMS = {
    "bom and crlf": ("\ufeff" + CLEAN).replace("\n", "\r\n").encode(),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "european thousands": "code;zone;spend\n007;Côte;1.200,5\n012;Est;1.234\n100;Est;-\n".encode(),
    "quoted thousands": 'code,zone,spend\n007,Côte,"1,200.50"\n012,Est,"1,234"\n100,Est,NA\n'.encode(),
    "spaced thousands": "code|zone|spend\n007|Côte|1\u202f200,5\n012|Est|1 234\n100|Est|.\n".encode(),
    "excel's hint": f"sep=,\n{CLEAN}".encode(),
    "titles": f'"Survey, 2024"\n\nSource: office,,\n{CLEAN}'.encode(),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "padding": CLEAN.replace(",", " , ").encode(),
    "units": f"code,zone,spend\n,,francs\n{ROWS}".encode(),
    "totals and a note": f"{CLEAN}Total,,2434.5\n\nSource: the office\n".encode(),
    "two files pasted": CLEAN.replace("012", "code,zone,spend\n012").encode(),
    "empty cells left off": f"{CLEAN}".replace("Est,\n", "Est\n\n").encode(),
    "dos ending": f"{CLEAN}\x1a".encode(),
}


def read(tmp_path, content, name="a.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_delivery(tmp_path / name, ReadOptions(**options))


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("expected", [(), ("spend",)])
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, form, expected):
    assert read(tmp_path, SAVED_FORMS[form], expected=expected).table.to_pydict() == VALUES
    assert read_header(tmp_path / "a.csv", ReadOptions(expected=expected)).columns == list(VALUES)


def test_rows_passed_over_are_told(tmp_path):
    assert read(tmp_path, SAVED_FORMS["totals and a note"]).notes == [
        "Row 5 is a row of totals and was passed over.",
        "Row 7 is a note and was passed over.",
    ]


def test_total_as_an_answer_is_a_record(tmp_path):
    assert read(tmp_path, "loss,spend\nTotal,1\nPartial,2\nTotal,3\n").table["spend"].to_pylist() == [1, 2, 3]


def test_a_stated_encoding_is_used(tmp_path):
    assert read(tmp_path, CLEAN.encode("cp1252"), encoding="cp1252").table.to_pydict() == VALUES


def test_a_mark_that_could_mean_either_is_refused_until_stated(tmp_path):
    content, types = "code;spend\n1;17\n2;1.234\n", {"spend": "number"}
    with pytest.raises(DeliveryError, match=r"record 2 could have a decimal or a thousands mark") as caught:
        read(tmp_path, content, types=types)
    assert "234" not in str(caught.value)
    assert read(tmp_path, content, decimal=",").table["spend"].to_pylist() == [17, 1234]
    assert read(tmp_path, content, decimal=".").table["spend"].to_pylist() == [17, 1.234]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('1,a,"2\n2,b,3\n3,c,4\n', "row 2: a quotation mark"),
        ("1,a,2\n" * 150 + "2,b,3,5\n", "row 152 has 4 cells"),
        ("1,a,2\n2,b,3,5\n3,c,4\n", "row 3 has 4 cells"),
        ("1,a,2\n2,b", "row 3 has 2 cells"),
        ("1,a,\n2,7\n3,c,4\n", "row 3 has 2 cells"),
    ],
)
def test_rows_that_do_not_fit_are_refused(tmp_path, rows, cause):
    with pytest.raises(DeliveryError, match=cause):
        read(tmp_path, f"code,zone,spend\n{rows}")


def test_two_columns_of_one_name_are_refused_only_when_wanted(tmp_path):
    with pytest.raises(DeliveryError, match="2 columns named a"):
        read(tmp_path, "a,a,b\n1,2,3\n")
    assert read(tmp_path, "a,a,b\n1,2,3\n", columns=["b"]).table.to_pydict() == {"b": [3]}


@pytest.mark.parametrize("content", [ROWS, f"v1,v2,v3\n{ROWS}"])
def test_col_names_name_a_file_with_or_without_a_header(tmp_path, content):
    assert read(tmp_path, content, names=tuple(VALUES)).table.to_pydict() == VALUES
    with pytest.raises(DeliveryError, match="has 3 columns, but the dataset file names 2"):
        read(tmp_path, content, names=("a", "b"))


def test_a_record_is_never_taken_for_the_names(tmp_path):
    delivery = read(tmp_path, ROWS)
    assert delivery.columns == ["column_1", "column_2", "column_3"] and delivery.table.num_rows == 3


def test_identifiers_keep_every_character(tmp_path):
    content = "a,b,c\n1.10,1234567890123456789012,9007199254740993\n1.1,1e5,2\n"
    assert read(tmp_path, content, identifiers=["a", "b", "c"]).table.to_pydict() == {
        "a": ["1.10", "1.1"],
        "b": ["1234567890123456789012", "1e5"],
        "c": [9007199254740993, 2],
    }


FWF = {"name": "a.fwf", "widths": (3, 4, 6), "names": tuple(VALUES)}
RECORDS = "007Côte1200.5\n012Est   1234\n100Est\n"


@pytest.mark.parametrize(
    ("content", "skip_rows"),
    [
        (RECORDS, None),
        (RECORDS.replace("\n", "\r\n"), None),
        (f"id zone spend\n{RECORDS}", None),
        (f"Run 12 of 2024\n{RECORDS}", 1),
    ],
)
def test_fixed_widths_are_read(tmp_path, content, skip_rows):
    assert read(tmp_path, content, skip_rows=skip_rows, **FWF).table.to_pydict() == VALUES


@pytest.mark.parametrize(
    ("content", "cause"),
    [("007Côte11200.5\n", "line 1 has 14 characters"), ("007Côte1200.5\n012Est   12", "cut off")],
)
def test_records_that_do_not_fit_the_widths_are_refused(tmp_path, content, cause):
    with pytest.raises(DeliveryError, match=cause):
        read(tmp_path, content, **FWF)


@pytest.mark.parametrize(
    "content",
    ["lat;wt;spend\n12.3456;2;12.500\n13.4567;3;1.250\n", "lat,wt,spend\n1.5,2,12.500\n1.6,3,850\n"],
)
def test_thousands_are_not_taken_for_decimals_on_another_columns_word(tmp_path, content):
    options = {"columns": ["wt", "spend"], "types": {"spend": "number"}}
    with pytest.raises(DeliveryError, match="a decimal or a thousands mark"):
        read(tmp_path, content, **options)
    assert read(tmp_path, content, decimal=",", **options).table["spend"][0].as_py() == 12_500


@pytest.mark.parametrize(
    "closing", ["Ensemble,21,2100\n", ",,2100\n", "Jumlah,21,2100\nRata-rata,3.5,\n", ""]
)
def test_closing_sums_and_means_are_known_by_their_numbers(tmp_path, closing):
    records = "".join(f"Somme,{n},{100 * n}\n" for n in range(1, 7))
    delivery = read(tmp_path, f"region,wt,spend\n{records}{closing}")
    assert (delivery.table["wt"].to_pylist(), len(delivery.notes)) == (
        [1, 2, 3, 4, 5, 6],
        closing.count("\n"),
    )


def test_numbered_districts_stay_apart(tmp_path):
    assert read(tmp_path, "a,b\n1.1,1\n1.10,2\n1.2,3\n").table["a"].to_pylist() == ["1.1", "1.10", "1.2"]


def test_a_first_record_without_a_bare_number_is_not_taken_for_the_names(tmp_path):
    delivery = read(tmp_path, "H0001,Ada,$636.91\nH0002,Bo,$12.50\nH0003,Cy,$7.25\n")
    assert (delivery.columns[0], delivery.table.num_rows) == ("column_1", 3)
