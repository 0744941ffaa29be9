import datetime

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.formats.deliveries.options import ReadOptions
from pip_assets.formats.deliveries.read import read_delivery, read_header
from pip_assets_tests.support.delivered_survey import FORMATS, deliver, households


def delivered(root, kind, frame, **options):
    keys = deliver(root, f"hh.{kind}", frame)
    layout = {"widths": tuple(keys.get("fwf_widths", ())), "names": tuple(keys.get("fwf_col_names", ()))}
    return root / keys["current_file"], ReadOptions(**layout | options)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_values_and_types(tmp_path, kind):
    path, options = delivered(tmp_path, kind, households())
    table = read_delivery(path, options).table
    assert table.to_pydict() == households().to_dict("list")
    assert [str(kind) for kind in table.schema.types] == "string int64 int64 double double string".split()  # noqa: SIM905
    assert read_header(path, options).columns == list(households())


@pytest.mark.parametrize("kind", FORMATS)
def test_only_the_columns_asked_for_are_read_in_any_letter_case(tmp_path, kind):
    delivery = read_delivery(*delivered(tmp_path, kind, households(), columns=["SPEND", "absent"]))
    assert delivery.table.column_names == ["spend"]
    assert delivery.columns == list(households())


@pytest.mark.parametrize("kind", FORMATS)
def test_missing_codes_and_stated_types_apply_in_every_format(tmp_path, kind):
    options = {"missing_values": ("750", "b"), "types": {"Zone": "text", "code": "integer"}}
    table = read_delivery(*delivered(tmp_path, kind, households(), **options)).table.to_pydict()
    assert table["spend"] == [1200.5, None, 1500, 1234.25]
    assert table["name"] == ["a", None, "c", "d"]
    assert table["zone"] == ["2", "1", "2", "1"]
    assert table["code"] == [7, 12, 100, 100]


@pytest.mark.parametrize("kind", ["dta", "sav", "xlsx", "parquet"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, kind):
    path, options = delivered(tmp_path, kind, pd.concat([households()] * 200, ignore_index=True))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(DeliveryError, match=path.name):
        read_delivery(path, options)


@pytest.mark.parametrize("kind", [*FORMATS, "sas7bdat"])
@pytest.mark.parametrize("content", [b"", b"\x1f\x8b\x08\0\0\0\0\0" * 300])
@pytest.mark.parametrize("read", [read_delivery, read_header])
def test_an_empty_or_foreign_file_is_refused_by_name(tmp_path, kind, content, read):
    (path := tmp_path / f"hh.{kind}").write_bytes(content)
    with pytest.raises(DeliveryError, match=path.name):
        read(path, ReadOptions(widths=(2, 2) if kind == "fwf" else ()))


def test_an_absent_file_and_an_unknown_extension_say_what_to_do(tmp_path):
    with pytest.raises(DeliveryError, match="does not exist") as caught:
        read_delivery(tmp_path / "hh.csv")
    assert caught.value.error_type == "missing_delivery"
    with pytest.raises(DeliveryError, match="Set `format`"):
        read_delivery(tmp_path / "hh.rds")


def test_stata_labels_and_dates_are_read(tmp_path):
    frame = pd.DataFrame({"zone": [1, 2], "visit": pd.to_datetime(["1959-12-31", "2024-03-01"])})
    labels = {"variable_labels": {"zone": "Milieu"}, "value_labels": {"zone": {1: "Rural", 2: "Urbain"}}}
    frame.to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"visit": "td"}, **labels)
    delivery = read_delivery(tmp_path / "a.dta")
    assert delivery.column_labels == {"zone": "Milieu"}
    assert delivery.value_labels == {"zone": {1: "Rural", 2: "Urbain"}}
    assert delivery.table["visit"].to_pylist() == [datetime.date(1959, 12, 31), datetime.date(2024, 3, 1)]
    assert read_delivery(tmp_path / "a.dta", ReadOptions(columns=["visit"])).column_labels == {
        "zone": "Milieu"
    }


@pytest.mark.parametrize("format", ["MOYR8", "QYR8", "SDATE10", "ADATE8"])
def test_every_kind_of_spss_date_is_a_date(tmp_path, format):
    seconds = (datetime.date(2018, 4, 1) - datetime.date(1582, 10, 14)).total_seconds()
    pyreadstat.write_sav(pd.DataFrame({"at": [seconds]}), tmp_path / "a.sav", variable_format={"at": format})
    assert read_delivery(tmp_path / "a.sav").table["at"].to_pylist() == [datetime.date(2018, 4, 1)]


def test_what_spss_declares_missing_is_missing(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"spend": [5, 99]}), tmp_path / "a.sav", missing_ranges={"spend": [99]})
    assert read_delivery(tmp_path / "a.sav").table["spend"].to_pylist() == [5, None]


def test_the_sas_spss_and_csv_samples_agree(shared):
    paths = [shared / "data" / "sas-spss" / f"sample.{kind}" for kind in ("csv", "sav", "sas7bdat")]
    csv, sav, sas = (read_delivery(path).table for path in paths)
    assert csv.equals(sav) and csv.equals(sas)
    assert csv["mynum"].to_pylist() == [1.1, 1.2, -1000.3, -1.4, 1000.3]
    assert csv["mydate"].type == pa.date32() and csv["mytime"][2].as_py() == datetime.time(0)
    assert all(read_header(path).columns == csv.column_names for path in paths)
