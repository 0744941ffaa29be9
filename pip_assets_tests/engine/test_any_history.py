"""After any order of edits, damage and runs, the store equals a fresh build and nothing unaffected ran."""

import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test
from hypothesis.strategies import booleans, integers, sampled_from

from pip_assets.store.gc import collect_garbage
from pip_assets.surveys.receipts import ACQUISITIONS, CLEANINGS, DEFLATIONS, METADATA
from pip_assets.surveys.verify import verify
from pip_assets_tests.engine.consumed import inputs_by_node
from pip_assets_tests.support.pipeline import (
    COL,
    COL_17,
    COL_NEXT,
    IDN,
    Pipeline,
    build_afresh,
    built,
    damage,
    ended,
    keys,
    offered,
    project_of,
)
from pip_assets_tests.support.workspace_builder import survey_table

SHAPES = {COL: {}, COL_NEXT: {}, COL_17: {"two_measures": True}, IDN: {"urban_rural": True}}
surveys = sampled_from(list(SHAPES))
levels = sampled_from(["national", "urban", "rural"])
# Few values, so that an input often returns to what it was.
values = sampled_from([1.5, 2.5, None])
PARTS = (
    {"stages": ("acquire",)},
    {"stages": ("acquire", "validate", "clean")},
    {"stages": ("metadata",)},
    {"stages": ("clean", "deflate")},
    {"stages": ("validate", "metadata", "deflate")},
)
sequels = sampled_from([{}, {}, None, None, {"checkpoint_size": 1}, "one survey", "some stages"])


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.pipeline = Pipeline(Path(self.folder.name))
        for survey_id in (COL, COL_17, IDN):
            self.pipeline.add_survey(survey_id, seed=0, **SHAPES[survey_id])
        self.last_built_from = {}
        self.steps = 0
        self.run()
        self.settle()

    def teardown(self):
        self.folder.cleanup()

    @rule(survey_id=surveys, seed=integers(0, 2), invalid=booleans(), then=sequels)
    def deliver(self, survey_id, seed, invalid, then):
        table = survey_table(survey_id, seed, **SHAPES[survey_id])
        if invalid:
            table.loc[:7, "welfare"] = None  # More than any limit that is set here.
        self.pipeline.add_survey(survey_id, table, **SHAPES[survey_id])
        self.go_on(then)

    @rule(survey_id=surveys, how=sampled_from(["remove", "corrupt", "mend", "touch"]), then=sequels)
    def edit_file(self, survey_id, how, then):
        if survey_id in self.pipeline.paths and (how != "remove" or len(self.pipeline.paths) > 1):
            getattr(self.pipeline, f"{how}_survey")(survey_id)
        self.go_on(then)

    @rule(survey_id=surveys, base=sampled_from([2017, 2011]), value=values, level=levels, then=sequels)
    def edit_cpi(self, survey_id, base, value, level, then):
        level = level if survey_id == IDN else "national"
        for given in (1.0, value):  # A cell has to exist to be removed.
            self.pipeline.set_cpi(survey_id, given, base_year=base, level=level)
        self.go_on(then)

    @rule(
        survey_id=surveys, table=sampled_from(["ppp", "pop", "gdp", "pce"]), value=values, level=levels,
        then=sequels,
    )  # fmt: skip
    def edit_table(self, survey_id, table, value, level, then):
        key = (survey_id[:3],) if table == "ppp" else (survey_id[:3], int(survey_id[4:8]))
        for given in (1.0, value and value * 1e6):
            getattr(self.pipeline, f"set_{table}")(*key, given, level=level)
        self.go_on(then)

    @rule(
        survey_id=surveys, name=sampled_from(["inpovcal", "pop_domain", "gdp_domain", "comparability"]),
        then=sequels,
    )  # fmt: skip
    def edit_framework(self, survey_id, name, then):
        country, year, acronym, *_ = survey_id.split("_")
        was = self.pipeline.tables.pfw[country, int(year), acronym][name]
        self.pipeline.set_pfw(survey_id, **{name: (3 if name.endswith("domain") else 1) - was})
        self.go_on(then)

    @rule(survey_id=sampled_from([COL, IDN]), datatype=sampled_from("IC"), then=sequels)
    def edit_welfare_type(self, survey_id, datatype, then):
        self.pipeline.set_pfw(survey_id, datatype=datatype)
        self.go_on(then)

    @rule(setting=sampled_from(["admit_invalid", "validation.max_missing_share", "labels"]), then=sequels)
    def edit_setting(self, setting, then):
        if setting == "labels":
            self.pipeline.set_vintage(f"v{self.steps}")
            self.pipeline.shuffle_rows(self.steps)
        elif setting == "admit_invalid":
            self.pipeline.set_config(setting, not self.pipeline.config.get(setting, True))
        else:
            self.pipeline.set_config(setting, 0.2 + self.steps % 2 / 10)
        self.go_on(then)

    @rule(pick=integers(0, 99), how=sampled_from(["deleted", "resized", "flipped"]), then=sequels)
    def damage_artifact(self, pick, how, then):
        store = self.pipeline.store
        state = store.read()
        makers = {
            **{
                f"acquire:{a.facts.entry.survey_id}": [a.artifact]
                for a in ACQUISITIONS.of(state).values()
                if a.files
            },
            **{f"clean:{name}": r.artifacts() for name, r in CLEANINGS.of(state).items()},
            **{f"metadata:{name}": [receipt.artifact] for name, receipt in METADATA.of(state).items()},
            **{f"deflate:{name}": [receipt.artifact] for name, receipt in DEFLATIONS.of(state).items()},
        }
        node = sorted(makers)[pick % len(makers)]
        damage(store.path(makers[node][pick % len(makers[node])]), how)
        assert verify(project_of(store)).findings
        self.last_built_from.pop(node, None)
        self.go_on(then)

    @rule(then=sequels)
    def collect(self, then):
        collect_garbage(self.pipeline.store, apply=True, keep=1)
        self.go_on(then)

    @rule(survey_id=surveys, days=integers(1, 2), then=sequels)
    def withhold_for_a_while(self, survey_id, days, then):
        until = self.pipeline.today + timedelta(days)
        self.pipeline.decide(f"{survey_id},withhold,Embargo,ana,{until}")
        self.go_on(then)

    @rule(then=sequels)
    def next_day(self, then):
        self.pipeline.today += timedelta(1)
        self.go_on(then)

    @rule(survey_id=surveys, then=sequels)
    def colleague_runs(self, survey_id, then):
        """With a CPI that this workspace never sees."""
        if survey_id in self.pipeline.paths:
            key = self.pipeline._cpi_key(survey_id, "national")
            ours = self.pipeline.tables.cpi.get(key, {}).get(2017)
            with self.pipeline.unsettled():
                self.pipeline.set_cpi(survey_id, 7.5)
                self.run()
            self.pipeline.set_cpi(survey_id, ours)
        self.go_on(then)

    def settle(self):
        """So that the next change meets countries that are passed over."""
        assert not built(self.run())

    def go_on(self, then):
        self.steps += 1
        if then == "one survey":
            present = sorted(self.pipeline.paths)
            self.run(surveys=(present[self.steps % len(present)],))
        elif then == "some stages":
            self.run(**PARTS[self.steps % len(PARTS)])
        elif then is not None:
            self.check_against_fresh(self.run(**then))
            self.settle()

    def run(self, **options):
        inputs = inputs_by_node(self.pipeline)
        if "acquire" not in options.get("stages", ("acquire",)) and self.has_unseen_files(inputs):
            options["stages"] = ("acquire", *options["stages"])  # The model knows only the folder's files.
        affected = {node for node in inputs if self.last_built_from.get(node) != inputs[node]}
        planned, result = keys(self.pipeline.plan_both_ways(**options).nodes), self.pipeline.run(**options)

        assert ended(result, "succeeded", "failed") <= affected
        assert ended(result, "succeeded", "failed") <= planned
        for node in ended(result, "succeeded", "failed"):
            # A validation goes with its file, even if that file comes back before the next is validated.
            validation = node.replace("acquire:", "validate:")
            if node != validation and self.last_built_from.get(validation, [None])[0] != inputs[node]:
                self.last_built_from.pop(validation, None)
        self.last_built_from |= {node: inputs.get(node) for node in built(result)}
        for node in ended(result, "failed", "skipped") | (self.last_built_from.keys() - inputs.keys()):
            self.last_built_from.pop(node, None)
        return result

    def has_unseen_files(self, inputs):
        entries = (
            acquisition.facts.entry for acquisition in ACQUISITIONS.of(self.pipeline.store.read()).values()
        )
        held = {f"acquire:{entry.survey_id}": entry.checksum for entry in entries}
        return held != {node: file for node, file in inputs.items() if node.startswith("acquire:")}

    def check_against_fresh(self, result):
        fresh_result, fresh = build_afresh(self.pipeline.root, self.pipeline.today)
        assert offered(self.pipeline.store) == fresh
        assert result.failures == fresh_result.failures
        assert verify(self.pipeline.project).passed
        assert keys(self.pipeline.plan().nodes) <= ended(result, "failed", "blocked")
        self.pipeline.assert_right_means()


def test_a_file_that_comes_back_before_its_successor_is_validated():
    history = History()
    history.edit_file(COL, "corrupt", None)
    history.run(stages=("acquire",))
    history.edit_file(COL, "mend", {})
    history.teardown()


def test_a_damaged_file_fails_the_run_only_once_its_embargo_has_ended():
    history = History()
    history.edit_file(IDN, "corrupt", None)
    history.withhold_for_a_while(IDN, 1, {})
    assert history.run().failures == []
    history.next_day({})
    assert [failure.survey_id for failure in history.run().failures] == [IDN]
    history.teardown()


@pytest.mark.parametrize(
    "histories", [6, pytest.param(60, marks=[pytest.mark.thorough, pytest.mark.timeout(0)])]
)
def test_the_store_equals_a_fresh_build_and_nothing_unaffected_ran(histories):
    limits = settings(
        max_examples=histories,
        stateful_step_count=20,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],  # Shrinking a history would take many minutes.
    )
    run_state_machine_as_test(History, settings=limits)
