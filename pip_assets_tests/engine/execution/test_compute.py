import gc
import weakref

import pytest

from pip_assets.formats.stata import read as stata
from pip_assets.stages import clean, deflate
from pip_assets.steps import metadata
from pip_assets_tests.support.pipeline import (
    COL,
    COL_17_ID,
    COL_ID,
    IDN_ID,
    built,
    chain,
    deflated,
    ended,
    offered,
    priced,
)

RULES = {
    "clean": (clean, "clean", chain(COL, COL_ID)),
    "metadata": (metadata, "build_metadata", priced(COL_ID)),
    "deflate": (deflate, "deflate", deflated(COL_ID)),
}


@pytest.mark.parametrize(("module", "name", "lost"), RULES.values(), ids=RULES)
def test_a_bug_in_a_rule_costs_one_survey_and_quotes_no_value(unbuilt, monkeypatch, module, name, lost):
    real = getattr(module, name)

    def faulty(*arguments):
        if any(getattr(argument, "text", None) == COL for argument in arguments):
            raise ValueError("could not convert 31415.92")
        return real(*arguments)

    monkeypatch.setattr(module, name, faulty)
    result = unbuilt.run()
    monkeypatch.undo()

    (failure,) = result.failures
    assert failure.condition_msg.startswith(f"{COL}: unexpected ValueError in ")
    assert "31415" not in failure.condition_msg
    assert ended(result, "failed", "blocked") == lost
    assert {pip_id for pip_id, files in offered(unbuilt.store).items() if all(files)} == {COL_17_ID, IDN_ID}
    assert built(unbuilt.run()) == lost


def test_no_table_outlives_its_task_even_when_the_survey_fails(unbuilt, monkeypatch):
    unbuilt.replace_survey(COL, unbuilt.surveys[COL].assign(year=1900))
    tables, alive, real = [], [], stata.open_stata

    def read(*arguments):
        alive.append(sum(table() is not None for table in tables))
        tables.append(weakref.ref(table := real(*arguments)))
        return table

    monkeypatch.setattr(stata, "open_stata", read)
    gc.disable()  # Or else it might hide a cycle, which holds a table for longer.
    try:
        result = unbuilt.run()
    finally:
        gc.enable()

    assert [failure.error_type for failure in result.failures] == ["yr_wrng"]
    assert (alive, [table() for table in tables]) == ([0, 0, 0], [None] * 3)
