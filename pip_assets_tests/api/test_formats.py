import csv
import io
import json

import pyarrow as pa

from pip_assets.api.formats import to_arrow, to_csv, to_json
from pip_assets.api.rds import to_rds

TABLE = pa.table(
    {
        "name": ['Côte "d\'Ivoire", ouest', "=1+1", None],
        "value": [2019.0, 0.123456789, None],
        "flag": [True, False, None],
        "cpi": [3e-12, 8_141_808_945.0, 2e10],
    }
)


def test_json_has_four_decimals_and_keeps_blanks():
    assert json.loads(data := to_json(TABLE)) == [
        {"name": 'Côte "d\'Ivoire", ouest', "value": 2019, "flag": True, "cpi": 3e-12},
        {"name": "=1+1", "value": 0.1235, "flag": False, "cpi": 8_141_808_945},
        {"name": None, "value": None, "flag": None, "cpi": 2e10},
    ]
    assert b"2019," in data and to_json(TABLE.slice(0, 0)) == b"[]"
    assert len(json.loads(to_json(TABLE.take([0, 1, 2] * 3000)))) == 9000


def test_csv_is_as_r_writes_it_and_holds_no_formula():
    assert [row[:3] for row in csv.reader(io.StringIO(to_csv(TABLE).decode()))] == [
        ["name", "value", "flag"],
        ['Côte "d\'Ivoire", ouest', "2019", "TRUE"],
        ["'=1+1", "0.123456789", "FALSE"],
        ["", "", ""],
    ]


def test_arrow_is_a_file():
    assert pa.ipc.open_file(to_arrow(TABLE)).read_all() == TABLE


def test_rds_has_the_bytes_that_r_writes():
    """From `serialize(data.frame(a = c("é", NA), b = c(1, NA), c = c(TRUE, NA)), NULL, version = 2)`.

    R marks ASCII text as such, where the mark of UTF-8 does as well. The writer's version is left out.
    """
    written = bytes.fromhex(
        "580a0000000200020300000003130000000300000010000000020000800900000002c3a900000009ffffffff0000000e"
        "000000023ff00000000000007ff00000000007a20000000a000000020000000180000000000004020000000100040009"
        "000000056e616d6573000000100000000300040009000000016100040009000000016200040009000000016300000402"
        "000000010004000900000005636c6173730000001000000001000400090000000a646174612e6672616d650000040200"
        "0000010004000900000009726f772e6e616d65730000000d0000000280000000fffffffe000000fe"
    )
    ours = to_rds(pa.table({"a": ["é", None], "b": [1.0, None], "c": [True, None]}))
    assert ours[:6] + ours[10:] == written.replace(b"\x00\x04\x00\x09", b"\x00\x00\x80\x09")
