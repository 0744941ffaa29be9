"""Dagster's own staleness, through random edits that the command and Dagster's runs then work through."""

import random

import pytest

from pip_assets.code_versions import hashing
from pip_assets.code_versions.hashing import code_versions
from pip_assets.definitions import build_definitions
from pip_assets.defs import step_assets
from pip_assets.steps import STEPS
from pip_assets.surveys import project
from pip_assets.surveys.current import CurrentReceipts
from pip_assets_tests.defs.site import LIST, STAGES, A, B, C, failure_of

EVERY = {A, B, C}
_ASSETS = {step.name: step.asset or step.name for step in STEPS}


class Edits:
    """Each makes one edit, and returns the surveys that it touches and the first asset that it bears on."""

    def __init__(self, site, seed, monkeypatch):
        self.builder, self.random, self.code = site.builder, random.Random(seed), dict(code_versions(STEPS))
        for module in (step_assets, project):
            monkeypatch.setattr(module, "code_versions", lambda _: dict(self.code))
        monkeypatch.setattr(hashing, "_loaded_here", lambda _: {})  # Or the engine would refuse to run them.

    def _survey(self):
        return self.random.choice(sorted(EVERY))

    def cpi(self):
        self.builder.set_cpi(survey := self.random.choice([A, C]), self.random.uniform(1, 2))
        return {survey}, "metadata"

    def gdp(self):
        survey = self._survey()
        self.builder.set_gdp(survey[:3], int(survey[4:8]), self.random.uniform(900, 2000))
        return {survey}, "metadata"

    def urban_population(self):
        self.builder.set_pop("XAB", 2016, self.random.uniform(1e6, 5e6), level="urban")
        return {B}, "metadata"

    def vintage(self):
        self.builder.set_vintage(f"v{self.random.random()}")
        return set(), None

    def touch(self):
        self.builder.touch_survey(self._survey())
        return set(), None

    def file(self):
        self.builder.replace_survey(survey := self.random.choice([A, B]), seed=self.random.randrange(10**6))
        return {survey}, "acquired"

    def lines(self):
        self.builder.set_config("estimates.lines", [round(self.random.uniform(1, 9), 4)])
        return EVERY, "estimates"

    def missing_share(self):
        self.builder.set_config("validation.max_missing_share", self.random.uniform(0.1, 0.2))
        return EVERY, "validated"

    def rule(self):
        stage = self.random.choice(["validate", "clean", "metadata", "deflate", "estimates"])
        self.code[stage] = f"{self.random.getrandbits(64):016x}"
        return EVERY, _ASSETS[stage]

    def recodes(self):
        self.code["recode_spec"] = f"{self.random.getrandbits(64):016x}"
        return {A, B}, "clean"  # Grouped data are not recoded.


KINDS = [name for name in vars(Edits) if not name.startswith("_")]


def receipts_now(site):
    current = CurrentReceipts(STEPS, site.project().store.read())
    return {(asset, r.version_id) for stage, asset in _ASSETS.items() for r in current.of(stage).values()}


@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.thorough) for s in range(1, 12))])
def test_it_marks_the_first_asset_of_exactly_the_touched_surveys(built, seed, monkeypatch):
    edits, real = Edits(built, seed, monkeypatch), receipts_now(built)
    for kind in edits.random.sample(KINDS, len(KINDS)):
        surveys, first = getattr(edits, kind)()
        built.observe()
        stale = built.stale(definitions := build_definitions(built.resource))
        marked = {key: min((a for a, k in stale if k == key), key=STAGES.index) for _, key in stale}
        assert marked == dict.fromkeys(surveys, first), kind
        assert stale <= built.planned(), kind

        way = edits.random.choice(["command", "range", "list"])
        if way == "command":
            built.run()
        else:
            result = built.materialize(STAGES, A, C) if way == "range" else built.materialize([LIST])
            assert result.success, (kind, failure_of(result))
        assert (built.stale(definitions), built.observe()) == (set(), 0), (kind, way)
        real |= receipts_now(built)

    named = {
        (asset, version_id)
        for asset in STAGES
        for event in built.materializations(asset)
        for version_id in event.metadata["version_id"].value.split(", ")
    }
    assert len(named) > 40 and named <= real


def test_a_table_cell_marks_only_the_steps_that_read_it(built):
    built.builder.set_gdp("XAA", 2018, 1234.5)
    built.observe()
    assert built.stale() == {("metadata", A)}


def test_undoing_an_edit_ends_its_staleness_without_a_materialization(built):
    old = built.builder.cpi(A)
    for value, stale in ((1.9, {("metadata", A), ("deflated", A)}), (old, set())):
        built.builder.set_cpi(A, value)
        built.observe()
        assert built.stale() == stale
    assert len(built.materializations("deflated", A)) == 1
    assert built.check(LIST, "up_to_date").passed
