import errno
import hashlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from functools import cache
from pathlib import Path

import pytest

from pip_assets.model.errors import CatalogError, StillCopyingError, StoreError, SurveyError
from pip_assets.sources import settling
from pip_assets.sources.folder import FolderSource
from pip_assets_tests.support.held_file import held
from pip_assets_tests.support.platforms import needs_symlinks

FIRST = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG"
SECOND = "XAB_2015_EU-SILC_v01_M_v02_A_GMD_ALL"


@pytest.fixture
def source(builder):
    builder.add_survey(FIRST)
    builder.add_survey(SECOND, folder="XAB/2015")
    return FolderSource(builder.root / "surveys")


@pytest.fixture
def known(source, new_sink):
    return {name: source.fetch(entry, new_sink()) for name, entry in source.discover({}).entries.items()}


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are opened from here on."""
    names, real_open = [], Path.open

    def recording_open(path, *arguments, **options):
        names.append(path.name)
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", recording_open)
    return names


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def refuse_to_open(monkeypatch, refused, error):
    real_open = Path.open

    def guarded_open(path, *arguments, **options):
        if path == refused:
            raise error
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", guarded_open)


def overwrite_keeping_stamp(path):
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"North", b"Norte"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_new_files_are_listed_unread_and_hashed_while_copied(source, builder, new_sink, opened):
    entries = source.discover({}).entries
    assert opened == []
    assert [(entry.checksum, entry.location) for entry in entries.values()] == [
        ("", f"{FIRST}.dta"),
        ("", f"XAB/2015/{SECOND}.dta"),
    ]
    sink = new_sink()
    delivered = source.fetch(entries[SECOND], sink)
    assert sink.path.read_bytes() == builder.paths[SECOND].read_bytes()
    assert delivered.checksum == sha256(builder.paths[SECOND])
    assert source.delivers("ASPIRE") and source.delivers("ANYTHING")


def test_an_unchanged_folder_opens_no_file(source, known, opened):
    assert source.discover(known).entries == known
    assert opened == []


def test_a_touched_file_keeps_its_checksum_and_new_bytes_change_it(source, known, builder):
    builder.touch_survey(FIRST)
    builder.replace_survey(SECOND)
    entries = source.discover(known).entries
    assert entries[FIRST].checksum == known[FIRST].checksum
    assert entries[FIRST].stamp not in ("", known[FIRST].stamp)
    assert entries[SECOND].checksum == sha256(builder.paths[SECOND]) != known[SECOND].checksum


def test_rehash_finds_a_change_that_kept_size_and_time(source, known, builder):
    overwrite_keeping_stamp(builder.paths[FIRST])
    assert source.discover(known).entries == known
    assert source.discover(known, rehash=True).entries[FIRST].checksum == sha256(builder.paths[FIRST])


def test_a_stamp_does_not_vouch_for_a_file_in_another_place(source, known, builder):
    overwrite_keeping_stamp(builder.paths[FIRST])
    moved = builder.paths[FIRST].rename(source.root / "XAB" / f"{FIRST}.DTA")
    entry = source.discover(known).entries[FIRST]
    assert (entry.location, entry.checksum) == (f"XAB/{FIRST}.DTA", sha256(moved))


@pytest.mark.parametrize("seconds_ahead", [0, 3600])
def test_the_time_of_a_fresh_file_is_not_trusted(source, builder, new_sink, monkeypatch, seconds_ahead):
    monkeypatch.setattr(settling, "SETTLE_SECONDS", 3000)
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0)
    os.utime(builder.paths[FIRST], (time.time() + seconds_ahead,) * 2)
    delivered = source.fetch(source.discover({}).entries[FIRST], new_sink())
    assert delivered.stamp == ""
    overwrite_keeping_stamp(builder.paths[FIRST])
    catalog = source.discover({FIRST: delivered})
    assert catalog.entries[FIRST].checksum == sha256(builder.paths[FIRST]) != delivered.checksum
    assert not catalog.waiting


def append_to(path):
    with path.open("ab") as file:
        file.write(b"more")


def test_a_file_that_changes_during_the_copy_waits(source, builder, new_sink):
    sink = new_sink(on_write=lambda: append_to(builder.paths[FIRST]))
    with pytest.raises(StillCopyingError, match="changed while it was read"):
        source.fetch(source.discover({}).entries[FIRST], sink)


def test_a_file_that_changes_while_hashed_keeps_its_old_checksum(source, known, builder, monkeypatch):
    class InterruptedDigest:
        def update(self, chunk):
            append_to(builder.paths[FIRST])

    builder.replace_survey(FIRST)
    monkeypatch.setattr(hashlib, "sha256", InterruptedDigest)
    catalog = source.discover(known)
    assert catalog.waiting == {FIRST}
    assert (catalog.entries[FIRST].checksum, catalog.entries[FIRST].stamp) == (known[FIRST].checksum, "")


@pytest.mark.parametrize("in_place", [False, True])
def test_a_copy_that_is_between_two_writes_waits(source, builder, new_sink, monkeypatch, in_place):
    """Overwritten in place, it is a whole Stata file all along, of half old and half new records."""
    monkeypatch.setattr(settling, "QUIET_SECONDS", 60)
    path = builder.paths[FIRST]
    with path.open("r+b" if in_place else "wb", buffering=0) as file:
        file.write(b"<stata_dta>")
        next_write = threading.Timer(0.2, file.write, [b"<header>"])
        next_write.start()
        with pytest.raises(StillCopyingError, match="still being written"):
            source.fetch(source.discover({}).entries[FIRST], new_sink())
        next_write.join()


def test_a_write_that_has_set_the_time_but_not_the_bytes_is_waited_for(
    source, builder, new_sink, monkeypatch
):
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0.5)
    path = builder.paths[FIRST]
    path.touch()
    real_wait = source._stopped.wait
    monkeypatch.setattr(source._stopped, "wait", lambda seconds: finish() or real_wait(seconds))
    finish, before = cache(lambda: overwrite_keeping_stamp(path)), sha256(path)
    assert source.fetch(source.discover({}).entries[FIRST], new_sink()).checksum == sha256(path) != before


def test_files_dated_ahead_of_our_clock_share_one_wait(source, builder, new_sink, monkeypatch):
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0.1)
    for path in builder.paths.values():
        os.utime(path, (time.time() + 3600,) * 2)
    entries = source.discover({}).entries
    source.fetch(entries[FIRST], new_sink())
    in_a_worker = pickle.loads(pickle.dumps(source))
    monkeypatch.setattr(in_a_worker._stopped, "wait", None)
    assert in_a_worker.fetch(entries[SECOND], new_sink()).checksum == sha256(builder.paths[SECOND])


@pytest.mark.parametrize("how", ["cut_off", "empty", "not_stata"])
@pytest.mark.parametrize("fresh", [False, True])
def test_a_corrupt_file_is_delivered_as_it_is(source, builder, new_sink, monkeypatch, how, fresh):
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0.1)
    builder.corrupt_survey(FIRST, how)
    if fresh:
        builder.paths[FIRST].touch()
    assert source.fetch(source.discover({}).entries[FIRST], new_sink()).checksum == sha256(
        builder.paths[FIRST]
    )


def test_a_sharing_violation_waits(source, known, builder, new_sink, monkeypatch):
    monkeypatch.setattr("pip_assets.formats.atomic.PAUSES", (0,))
    with held(builder.paths[FIRST], readable=False):
        assert source.discover(known, rehash=True).waiting == {FIRST}
        with pytest.raises(StillCopyingError, match="held open"):
            source.fetch(known[FIRST], new_sink())


def test_an_unreadable_file_fails_only_its_own_fetch(source, known, builder, new_sink, monkeypatch):
    builder.replace_survey(FIRST)
    refuse_to_open(monkeypatch, builder.paths[FIRST], OSError(errno.EIO, "Input/output error"))
    entries = source.discover(known).entries
    assert entries[FIRST].checksum == "", "the old checksum would pass the changed file off as current"
    assert entries[SECOND] == known[SECOND]
    with pytest.raises(SurveyError, match=f"{FIRST}.*Input/output error") as raised:
        source.fetch(entries[FIRST], new_sink())
    assert raised.value.error_type == "unreadable_file"


def test_a_failing_store_is_not_blamed_on_the_file(source, known, new_sink):
    def fill_disk():
        raise StoreError("The disk is full.")

    with pytest.raises(StoreError):
        source.fetch(known[FIRST], new_sink(on_write=fill_disk))


def test_stop_ends_a_copy_and_the_next_run_starts_afresh(source, known, new_sink):
    source.stop()
    with pytest.raises(SurveyError, match="stopped"):
        source.fetch(known[FIRST], new_sink())
    assert source.fetch(source.discover(known).entries[FIRST], new_sink()) == known[FIRST]


def test_a_missing_or_surveyless_folder_is_no_catalog(tmp_path):
    with pytest.raises(CatalogError, match=r"absent.*cannot be listed"):
        FolderSource(tmp_path / "absent").discover({})
    (tmp_path / "wave 3.dta").touch()
    with pytest.raises(CatalogError, match=r"holds no file named like.*wave 3\.dta"):
        FolderSource(tmp_path).discover({})


def test_an_unreadable_subfolder_fails_discovery(source, monkeypatch):
    real_scandir = os.scandir

    def guarded_scandir(path):
        if Path(path).name == "2015":
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_scandir(path)

    with monkeypatch.context() as patch, pytest.raises(CatalogError, match=r"2015.*Permission denied"):
        patch.setattr(os, "scandir", guarded_scandir)
        source.discover({})


def test_identical_copies_are_one_entry_and_are_compared_once(source, known, builder, new_sink, opened):
    (source.root / "Backup").mkdir()
    shutil.copy2(builder.paths[FIRST], source.root / "Backup" / f"{FIRST.lower()}.dta")
    entries = source.discover(known).entries
    assert list(entries) == [FIRST, SECOND]
    assert entries[FIRST].checksum == known[FIRST].checksum
    assert source.fetch(entries[FIRST], new_sink()) == entries[FIRST]
    opened.clear()
    assert source.discover(entries).entries == entries
    assert opened == []

    builder.replace_survey(FIRST)
    with pytest.raises(CatalogError, match=f"different contents: {FIRST}.dta and Backup/{FIRST.lower()}"):
        source.discover(entries)


def test_other_stata_files_are_findings_and_the_rest_is_ignored(source):
    for name in ("notes.txt", f"~${FIRST}.dta", f"._{FIRST}.dta", f"{FIRST} - Copy.dta", f"{FIRST}.dta.zip"):
        (source.root / name).touch()
    (source.root / ".snapshot").mkdir()
    (source.root / ".snapshot" / f"{FIRST}.dta").touch()
    catalog = source.discover({})
    assert list(catalog.entries) == [FIRST, SECOND]
    assert [finding.file for finding in catalog.findings] == [f"{FIRST} - Copy.dta", f"{FIRST}.dta.zip"]


@needs_symlinks
def test_link_loops_end(source):
    (source.root / "XAB" / "up").symlink_to(source.root)
    (source.root / "itself").symlink_to(source.root / "itself")
    assert [entry.location for entry in source.discover({}).entries.values()] == [
        f"{FIRST}.dta",
        f"XAB/2015/{SECOND}.dta",
    ]


@needs_symlinks
def test_a_linked_folder_is_followed_and_its_loss_retires_nothing(source, known, tmp_path):
    share = (source.root / "XAB").rename(tmp_path / "share")
    (source.root / "XAB").symlink_to(share)
    assert source.discover(known).entries == known
    shutil.rmtree(share)
    with pytest.raises(CatalogError, match="target is missing"):
        source.discover(known)


def test_a_folder_source_does_not_load_the_http_client():
    program = "import sys, pip_assets.sources.folder; print('requests' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
