"""A snapshot made of JSON and Parquet alone, as a frozen release is."""

import shutil

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from pip_assets.analysis.diff.compare import diff
from pip_assets.analysis.estimates import estimate_outputs
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.analysis.versions import store_snapshot
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import make_query
from pip_assets.model.columns import Columns
from pip_assets.steps import open_project
from pip_assets_tests.analysis.varied import AREAS, GROUPS, PLAIN_ID, causes, changes

QUERY = make_query(2017, [6.85])


class Copied(Snapshot):
    def __init__(self, built):
        snapshot = store_snapshot(open_project(built.root), "current")
        super().__init__(
            "copy", msgspec.json.decode(msgspec.json.encode(snapshot.outputs), type=dict[str, Provenance]), {}
        )
        self.tables = {pip_id: output.read(snapshot.artifacts) for pip_id, output in snapshot.stored.items()}

    def stored_estimates(self, output, query):
        return None

    def most_rows(self):
        return max(map(len, self.tables.values()))

    def estimates_code(self, output):
        return "today's"

    def records(self, output, columns):
        table = self.tables[output.pip_id].select(columns).to_table()
        return Columns.of(table.take(np.random.default_rng(0).permutation(len(table))))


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
    found = diff(old, new, QUERY)
    assert list(causes(found).values()).count({"survey", "cpi", "population"}) == 1
    for change, other in zip(found.changed, expected.changed, strict=True):
        assert (change.measure, change.causes) == (other.measure, pytest.approx(other.causes))


def test_figures_frozen_by_other_estimating_code_show_as_code(built):
    class Older(Copied):
        def estimates_code(self, output):
            return "older"

        def stored_estimates(self, output, query):
            rows = estimate_outputs(new, query, pip_ids=[output.pip_id]).rows
            return [replace(row, gini=row.gini + 0.01) if row.pip_id == PLAIN_ID else row for row in rows]

    new = Copied(built)
    [change] = changes(diff(Older(built), new, QUERY)).values()
    assert (change.measure, change.causes, change.remainder) == (
        "gini",
        pytest.approx({"code": -0.01}),
        "code",
    )
