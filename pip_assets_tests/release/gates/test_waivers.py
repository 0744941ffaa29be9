from datetime import date

import pytest

from pip_assets import Workspace
from pip_assets.model.errors import TableError
from pip_assets.release.gates.waivers import read_waivers
from pip_assets_tests.support.platforms import needs_symlinks
from pip_assets_tests.support.two_surveys import two_surveys

HEADER = "gate,code,subject,evidence,reason,who,given,expires"
ROW = "complete,missing,XAC_2019_HBS,x0123456789ab,Embargoed,Release manager"


def waivers(tmp_path, text):
    (path := tmp_path / "waivers.csv").write_text(text, encoding="utf-8")
    return read_waivers(path)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{ROW},2026-01-20,2026-03-04\n",
        f"\ufeff{HEADER.upper()}\r\n\r\n{ROW},20260120,20260304\r\n,,,,,,,\r\n",
        f"{HEADER}\n{ROW},20/01/2026,04/03/2026\n".replace(",", ";"),
        f"{HEADER}\n{ROW},1/20/2026,3/4/2026\n",
        f"Our waivers\n\n{HEADER}\n{ROW},20 Jan 2026,4-Mar-26\n",
    ],
)
def test_the_file_reads_the_same_as_spreadsheets_save_it(tmp_path, text):
    [waiver] = waivers(tmp_path, text)
    assert (waiver.subject, waiver.given, waiver.expires) == (
        "XAC_2019_HBS",
        date(2026, 1, 20),
        date(2026, 3, 4),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}\n{ROW},,04/03/2026\n", "row 2: expires, '04/03/2026', could be day first or month first"),
        (f"{HEADER}\n{ROW},,soon\n", "is not a date"),
        (f"{HEADER}\n{ROW.replace('Embargoed', '')},,\n", "row 2 has no reason"),
        (f"{HEADER.replace('expires', 'expiry')}\n{ROW},,2026-03-04\n", "no column expires"),
    ],
)
def test_a_row_in_doubt_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(TableError, match=cause):
        waivers(tmp_path, text)


@pytest.fixture
def linked(tmp_path):
    """A workspace that lacks a survey, and whose waivers.csv is a link to the team's."""
    builder = two_surveys(tmp_path / "workspace")
    builder.set_pfw("XAD_2019_HBS_V01_M_V01_A_GMD_GPWG")
    (builder.root / "waivers.csv").symlink_to("../team/waivers.csv")
    Workspace(builder.root).run()
    return Workspace(builder.root)


@needs_symlinks
def test_waive_writes_through_a_link_and_keeps_the_permissions(linked, tmp_path):
    (tmp_path / "team").mkdir()
    (shared := tmp_path / "team/waivers.csv").write_text(f"{HEADER}\n{ROW},,\n")
    shared.chmod(0o660)
    linked.waive("complete", reason="Late", who="Release manager")
    assert (linked.root / "waivers.csv").is_symlink()
    assert [waiver.subject for waiver in read_waivers(shared)] == ["XAC_2019_HBS", "XAD_2019_HBS"]
    assert shared.stat().st_mode & 0o777 == 0o660


@needs_symlinks
def test_a_link_to_a_missing_drive_is_not_read_as_no_waivers(linked):
    with pytest.raises(TableError, match=r"waivers\.csv is a link to .*team.*whose folder is missing"):
        linked.check_release()
