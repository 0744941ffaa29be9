import pytest

from pip_assets.model.errors import CatalogError
from pip_assets.sources.combined import CombinedSource, RecordedSource
from pip_assets.sources.folder import FolderSource
from pip_assets_tests.sources.conftest import SERVED

FIRST, SECOND, _ = SERVED


def folder_with(root, survey_id):
    root.mkdir()
    (root / f"{survey_id}.dta").write_text(survey_id)
    return FolderSource(root)


def is_second(entry):
    return entry.survey_id == SECOND


def test_each_survey_is_fetched_from_the_source_that_lists_it(tmp_path, new_sink, monkeypatch):
    monkeypatch.setattr("pip_assets.sources.settling.SETTLE_SECONDS", 0)
    source = CombinedSource(
        folder_with(tmp_path / "a", FIRST), folder_with(tmp_path / "b", SECOND), is_second
    )
    entries = source.discover({}).entries
    assert list(entries) == [FIRST, SECOND]
    for survey_id, entry in entries.items():
        source.fetch(entry, sink := new_sink())
        assert sink.path.read_text() == survey_id


def test_a_source_that_is_not_contacted_keeps_its_surveys_on_record(tmp_path):
    known = folder_with(tmp_path / "a", FIRST).discover({}).entries
    source = CombinedSource(RecordedSource(), folder_with(tmp_path / "b", SECOND), is_second)
    entries = source.discover(known).entries
    assert (list(entries), entries[FIRST]) == ([FIRST, SECOND], known[FIRST])


def test_a_folder_may_be_empty_only_while_it_has_never_held_a_survey(tmp_path):
    known = folder_with(tmp_path / "a", FIRST).discover({}).entries
    (tmp_path / "empty").mkdir()
    for name in ("empty", "absent"):
        source = FolderSource(tmp_path / name, may_be_empty=True)
        assert source.discover({}).entries == {}
        with pytest.raises(CatalogError):
            source.discover(known)
