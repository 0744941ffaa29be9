from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pip_assets.ingest.registry import Registry
from pip_assets.ingest.tracker import TRACKER_FILE, read_tracker, record_stage
from pip_assets.model.errors import NewerFormatError, StoreError, TableError
from pip_assets_tests.support.own_survey import read_rows

NOTES = Registry(("id", "text", "status"), ("id", "text"))


@given(st.text("'=+-@NA1 \"é,;\n", max_size=6).map(str.strip))
def test_any_text_comes_back_as_written(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "notes.csv"
    NOTES.write(path, [{"id": "a", "text": text}])
    assert NOTES.read(path) == [{"id": "a", "text": text, "status": ""}]


def test_a_formula_is_written_as_text_and_a_missing_value_as_empty(tmp_path):
    NOTES.write(
        tmp_path / "n.csv", [{"id": "-99", "text": "=1+1"}, {"id": "b", "text": "@x", "status": "NA"}]
    )
    assert (tmp_path / "n.csv").read_bytes() == (
        b"\xef\xbb\xbfid,text,status,file_version\r\n-99,'=1+1,,1\r\nb,'@x,'NA,1\r\n"
    )


@pytest.mark.parametrize(
    "saved",
    [
        "ID;Text;Status\r\na;é, b;\r\n;;\r\n".encode("utf-8-sig"),
        "id\ttext\tstatus\na\té, b\t\n".encode("utf-16"),
        'Our notes,,\n\nstatus, id ,text\nNA,a,"é, b"\nstatus,id,text\n'.encode(),
    ],
)
def test_a_file_saved_again_reads_the_same(tmp_path, saved):
    (tmp_path / "n.csv").write_bytes(saved)
    assert NOTES.read(tmp_path / "n.csv") == [{"id": "a", "text": "é, b", "status": ""}]


def test_added_columns_and_notes_beside_the_table_are_kept(tmp_path):
    path = tmp_path / "n.csv"
    path.write_text("id,text,Owner\na,b,the unit,ask again\n", "utf-8")
    NOTES.write(path, NOTES.read(path))
    assert [(row["Owner"], row["column_4"]) for row in read_rows(path)] == [("the unit", "ask again")]


@pytest.mark.parametrize(
    ("saved", "error", "words"),
    [
        (b"id,text,file_version\na,b,2\n", NewerFormatError, "Upgrade"),
        ("id,text\na,é\n".encode("cp1252"), TableError, "row 2 has letters that are not in UTF-8"),
        (b"", TableError, "is empty"),
        (b"id,status\na,b\n", TableError, "no column text"),
        (b"id,text,Text\na,b,c\n", TableError, "two columns named text"),
    ],
)
def test_a_file_that_cannot_be_kept_whole_is_refused(tmp_path, saved, error, words):
    (tmp_path / "n.csv").write_bytes(saved)
    with pytest.raises(error, match=words):
        NOTES.read(tmp_path / "n.csv")


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "n.csv"
    NOTES.write(path, [{"id": "a"}])

    def in_use(*_):
        raise PermissionError(13, "The file is being used by another process")

    monkeypatch.setattr("os.replace", in_use)
    with pytest.raises(StoreError, match="Close it in other programs"):
        NOTES.write(path, [{"id": "b"}])
    assert [row["id"] for row in NOTES.read(path)] == ["a"]
    assert list(tmp_path.iterdir()) == [path]


def test_the_tracker_keeps_the_furthest_step_that_stands(tmp_path):
    def after(stage, **more):
        record_stage(tmp_path, "budget", stage, **more)
        (row,) = read_tracker(tmp_path)
        return row["stage"], row["outcome"], bool(row["validate_at"])

    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets" / "budget.yml").touch()
    assert after("ingest") == ("ingest", "ok", False)
    assert after("validate", failed=True) == ("validate", "failed", False)
    assert after("validate") == ("validate", "ok", True)
    assert after("explore") == ("validate", "ok", True)
    assert after("ingest") == ("ingest", "ok", True)
    assert "NA" not in (tmp_path / TRACKER_FILE).read_text("utf-8")


def test_people_working_at_once_lose_no_row(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: record_stage(tmp_path, f"d{n}", "explore"), range(12)))
    assert len(read_tracker(tmp_path)) == 12
