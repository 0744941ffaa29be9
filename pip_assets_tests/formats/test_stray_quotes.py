"""Two stray quotes make valid CSV, in which one cell holds the rows between them."""

import pytest

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.read import read_delivery
from pip_assets.ingest.questions.question_file import read_questions
from pip_assets.model.errors import TableError
from pip_assets.release.gates.waivers import read_waivers
from pip_assets.surveys.decisions.file import read_decisions
from pip_assets_tests.auxiliary.sample import TEXTS


def delivery(tmp_path, opens, closes, separator=",", end="\n"):
    rows = [["hhid", "village", "income", "note"], *([f"{n}", "Bo", f"{n}0", "ok"] for n in range(1, 101))]
    rows[opens[0]][opens[1]] = '"' + rows[opens[0]][opens[1]]
    rows[closes[0]][closes[1]] += '"'
    (path := tmp_path / "a.csv").write_bytes("".join(separator.join(row) + end for row in rows).encode())
    return path


@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ((10, 1), (60, 1)),
        ((10, 0), (60, 3)),
        ((10, 3), (60, 1)),
        ((10, 3), (11, 3)),
        ((1, 1), (100, 1)),
        ((0, 3), (5, 3)),
    ],
)
def test_a_delivery_is_refused_by_line(tmp_path, opens, closes, separator, end):
    with pytest.raises(DeliveryError, match=f"lines {opens[0] + 1} and {closes[0] + 1} join"):
        read_delivery(delivery(tmp_path, opens, closes, separator, end))


def test_a_file_of_one_column_is_refused_too(tmp_path):
    (path := tmp_path / "a.csv").write_text('income\n10\n"20\n30\n40"\n50\n')
    with pytest.raises(DeliveryError, match="lines 3 and 5"):
        read_delivery(path)


def test_a_remark_of_several_lines_and_an_inch_mark_are_read(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        'hhid,note,income,size\n1,"Moved, twice.\nCall again,\n\nlater",10,2\n'
        '2,a 5" pipe,20,3\n3,14" set,30,4\n',
        newline="",
    )
    notes = ["Moved, twice.\nCall again,\n\nlater", 'a 5" pipe', '14" set']
    assert read_delivery(path).table["note"].to_pylist() == notes


def test_an_auxiliary_table_is_refused(tmp_path):
    for name, text in TEXTS.items():
        if name == "ppp":
            text = text.replace("Bravo", '"Bravo').replace("Charlie,CCC,15", 'Charlie",CCC,15')
        (tmp_path / f"{name}.csv").write_text(text, "utf-8")
    with pytest.raises(TableError, match=r"ppp.csv, row 3: .* lines 3 and 4"):
        AuxiliaryTables(tmp_path)


@pytest.mark.parametrize(
    ("read", "header", "row"),
    [
        (
            read_decisions,
            "survey_id,decision,reason,author,until",
            "XAA_201{}_HBS_V01_M_V01_A_GMD_GPWG,withhold,{},Ana,",
        ),
        (read_waivers, "gate,code,subject,evidence,reason,who,expires", "plausibility,jump,a{},x1,{},Ana,"),
        (lambda path: read_questions(path.parents[2], "a"), "id,label,status,priority", "q{},{},open,high"),
    ],
)
def test_a_file_that_people_edit_is_refused(tmp_path, read, header, row):
    (path := tmp_path / "datasets" / "a" / "questions.csv").parent.mkdir(parents=True)
    rows = (row.format(n, text) for n, text in enumerate(['"Late', "Late", 'Late"']))
    path.write_text("\n".join([header, *rows, ""]))
    with pytest.raises(TableError, match="lines 2 and 4"):
        read(path)
