"""The output check passes on a sound table, and fails on each kind of unsound one."""

import pyarrow as pa
import pytest
from msgspec.structs import replace

from pip_assets.formats.local_file import LocalFile
from pip_assets.formats.parquet import from_parquet, to_parquet
from pip_assets.store.writer import writing
from pip_assets.surveys.receipts import CLEANINGS
from pip_assets_tests.defs.site import A, B, C

OUTPUT = "XAA_2018_HBS_CON_GPWG"


def problem(site, key):
    check = site.check("clean", "output_check", key)
    return None if check.passed else check.description


def swap_output(site, survey_id, change_table=lambda table: table, **facts):
    """As if cleaning had gone wrong: the checksums are right."""
    store = site.project().store
    with writing(store, "a test") as writer:
        receipt = CLEANINGS.of(writer.state)[survey_id]
        pip_id, output = next(iter(receipt.facts.items()))
        table = change_table(from_parquet(store.artifacts.read(old := receipt.files[pip_id])))
        file = store.artifacts.put(
            "clean", pip_id, LocalFile.of([memoryview(to_parquet(table))]), old.content_hash
        )
        outputs = {**receipt.facts, pip_id: replace(output, facts=replace(output.facts, **facts))}
        swapped = replace(receipt, facts=outputs, files=receipt.files | {pip_id: file})
        writer.commit(CLEANINGS.setting(survey_id, swapped))


def with_first(table, **values):
    for name, value in values.items():
        column = pa.array([value, *table[name].to_pylist()[1:]])
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def test_a_lost_file_fails_it_until_a_run_has_rebuilt_that(built):
    project = built.project()
    project.store.path(CLEANINGS.of(project.store.read())[A].files[OUTPUT]).unlink()
    for key in (A, B):
        built.run_check("clean", "output_check", key)
    assert [problem(built, key) for key in (A, B, C)] == [f"{OUTPUT}: its file is missing.", None, None]
    built.run()
    assert problem(built, A) is None


def test_facts_that_do_not_fit_the_framework_fail_it(built):
    swap_output(built, B, areas=(), rows_read=99)
    built.run_check("clean", "output_check", B)
    assert "it has no areas, and the price framework asks" in problem(built, B)
    assert "do not add up to the rows read" in problem(built, B)


@pytest.mark.parametrize("key", [A, B, C])
def test_on_its_own_it_passes_sound_values(built, key):
    [result] = built.run_check("clean", "output_check", key).get_asset_check_evaluations()
    assert (result.passed, result.metadata["checked_values"].value) == (True, "welfare, weight, area")


def test_on_its_own_it_reads_the_values_and_a_quick_look_does_not_undo_that(built):
    swap_output(built, B, lambda table: with_first(table, welfare=float("inf"), weight=-7.25, area=None))
    built.observe()
    assert problem(built, B) is None
    built.run_check("clean", "output_check", B)
    built.observe()
    for words in ("welfare is missing, negative or infinite in 1 row", "weight is", "area is blank in 1 row"):
        assert words in problem(built, B)
    assert "7.25" not in problem(built, B)


def test_on_its_own_it_finds_a_changed_byte(built):
    project = built.project()
    path = project.store.path(CLEANINGS.of(project.store.read())[A].files[OUTPUT])
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PAR2"))
    built.run_check("clean", "output_check", A)
    assert problem(built, A) == f"{OUTPUT}: its file is damaged."
