"""A side made of JSON and Parquet alone, as a frozen release is."""

import shutil

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from pip_assets.engine.basis import Basis
from pip_assets.engine.estimating import Estimator, estimate_side
from pip_assets.engine.project import Project
from pip_assets.engine.reading import side_by_side
from pip_assets.engine.sides import Side
from pip_assets.estimates.question import ask
from pip_assets.review.diff import diff
from pip_assets.review.versions import stored_side
from pip_assets_tests.review.varied import AREAS, GROUPS, PLAIN_ID, causes, changes

QUESTION = ask(2017, [6.85])


class Copied(Side):
    def __init__(self, built):
        store = Project.open(built.root).store
        side = stored_side(store, "current")
        super().__init__("copy", msgspec.json.decode(msgspec.json.encode(side.bases), type=dict[str, Basis]))
        self.tables = {pip_id: side_by_side(store, output) for pip_id, output in side.outputs.items()}

    def records(self, basis, columns):
        table = self.tables[basis.pip_id].select(columns)
        return table.take(np.random.default_rng(0).permutation(len(table)))


def test_copies_diff_with_the_same_causes_once_the_store_is_gone(built):
    old = Copied(built)
    built.replace_survey(AREAS)
    built.set_pop("XAB", 2016, 2_000_000, level="rural")
    built.set_cpi(AREAS, 1.3, level="urban")
    built.set_cpi(GROUPS, 0.7)
    built.set_grouped_mean(GROUPS, 1500)
    built.run()
    new, expected = Copied(built), built.workspace.diff()
    shutil.rmtree(built.root / "store")
    found = diff(old, new, Estimator(QUESTION))
    assert list(causes(found).values()).count({"survey", "cpi", "population"}) == 1
    for change, other in zip(found.changed, expected.changed, strict=True):
        assert (change.measure, change.causes) == (other.measure, pytest.approx(other.causes))


def test_figures_frozen_by_other_estimating_code_show_as_code(built):
    class Older(Copied):
        estimates_code = "older"

        def frozen_estimates(self, basis, question):
            rows = estimate_side(new, question, pip_ids=[basis.pip_id]).rows
            return [replace(row, gini=row.gini + 0.01) if row.pip_id == PLAIN_ID else row for row in rows]

    new = Copied(built)
    [change] = changes(diff(Older(built), new, Estimator(QUESTION))).values()
    assert (change.measure, change.causes, change.remainder) == (
        "gini",
        pytest.approx({"code": -0.01}),
        "code",
    )
