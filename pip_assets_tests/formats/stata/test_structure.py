import gzip

import pytest

from pip_assets.formats.stata.structure import check_structure
from pip_assets.model.errors import CorruptFileError
from pip_assets_tests.formats.stata.dta_bytes import READERS, Variable, dta_bytes, survey
from pip_assets_tests.support.stata import read_stata

REFUSED = {
    "empty": (b"", "the file is empty"),
    "login page": (b"\xef\xbb\xbf\r\n<!DOCTYPE html><html>SECRET</html>", "an HTML or XML page"),
    "error reply": (b'{"error": "SECRET"}', "JSON text"),
    "csv": (b"hhid,welfare\nSECRET,987654\n", "not a Stata file"),
    "zeros": (bytes(4096), "not a Stata file"),
    "zip": (b"PK\x03\x04SECRET", "a zip archive"),
    "gzip": (gzip.compress(survey()), "a gzip archive"),
    "spss": (b"$FL2@(#) SPSS DATA FILE", "an SPSS file"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
    "newer format": (survey().replace(b"<release>118", b"<release>121"), "format 121 .*saveold"),
    "cut in labels": (survey()[:-40], "cut off"),
    "old, cut in labels": (survey(114)[:-3], "cut off inside its value labels"),
    "text-mode copy": (survey().replace(b"SECRET001", b"SECRET\r\n01"), "damaged"),
    "fewer rows": (survey(claimed_rows=2), "not the 2 rows it claims"),
    "old, fewer rows": (survey(114, claimed_rows=2), "value labels"),
    "more rows": (survey(claimed_rows=10**9), "claims 1,000,000,000 rows"),
    "repeated name": (dta_bytes([Variable("x", "byte", [1])] * 2), "two columns have the same name"),
}


@pytest.mark.parametrize(("data", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_gets_one_message_with_its_name_and_cause_and_no_record(data, cause, tmp_path):
    (tmp_path / "download.tmp").write_bytes(data)
    with pytest.raises(CorruptFileError, match=rf"^COL_2019\.dta: .*{cause}") as refusal:
        check_structure(tmp_path / "download.tmp", "COL_2019.dta")
    assert "SECRET" not in str(refusal.value) and "987654" not in str(refusal.value)
    for reader in READERS:
        with pytest.raises(CorruptFileError) as error:
            read_stata(data, "COL_2019.dta", reader=reader)
        assert str(error.value) == str(refusal.value)


@pytest.mark.parametrize("release", [114, 117, 118])
def test_a_cut_at_any_byte_is_noticed(release):
    data = survey(release)
    # An old file that stops just before a table of labels is a whole file without that table.
    labels_start = data.rindex(b"codes") - 4
    for length in range(len(data)):
        if release == 114 and length == labels_start:
            assert read_stata(data[:length], "a.dta") == read_stata(data, "a.dta")
            continue
        with pytest.raises(CorruptFileError):
            read_stata(data[:length], "a.dta")
