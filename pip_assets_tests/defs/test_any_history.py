"""After any changes, and any run through the command or Dagster, GraphQL shows what the store holds."""

import random

import pytest

from pip_assets import Workspace
from pip_assets.defs.sensors import catalog_sensor, stale_sensor
from pip_assets_tests.defs.agreement import assert_agreement
from pip_assets_tests.defs.in_process import local_api
from pip_assets_tests.defs.site import LIST, STAGES
from pip_assets_tests.defs.test_sensors import Ticker
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import even_records

CHANGES = ("cell", "file", "setting", "decision", "failure")
RUNS = ("command", "partition", "part_of_command", "stale_list", "stages", "sensor", "look", "typo", "world")


class History:
    """Each change picks from few values, so that an input often returns to what it was."""

    def __init__(self, site, seed):
        self.site, self.builder, self.pick = site, site.builder, random.Random(seed).choice
        self.builder.set_config("estimates.min_households", 1)
        self.told, self.mistyped = [], set()

    def survey(self):
        return self.pick(sorted(self.builder.paths))

    def tell(self, *words):
        self.told.append(" ".join(map(str, words)))

    def command(self, *arguments):
        ended = command(self.builder.root, *arguments)
        self.tell("pip-assets", *arguments, "->", ended.status)
        assert "could not be updated" not in " ".join((ended.out + ended.err).split())

    def change_cell(self):
        name, table, value = self.survey(), self.pick(["cpi", "gdp", "pop", "pfw"]), self.pick([1.0, 2.0])
        self.tell(table, name, value)
        if table == "cpi":
            self.builder.set_cpi(name, value)
        elif table == "pfw":
            self.builder.set_pfw(name, inpovcal=int(value - 1))
        else:
            getattr(self.builder, f"set_{table}")(name[:3], 2016, value * {"gdp": 1e3, "pop": 1e6}[table])

    def change_file(self):
        name, how = self.survey(), self.pick(["replace", "invalid", "remove", "new", "version"])
        self.tell(how, name)
        if how == "remove" and len(self.builder.paths) > 2:
            self.builder.remove_survey(name)
        elif how in ("new", "version"):
            year = int(name[4:8]) if how == "version" else self.pick([2012, 2014])
            self.builder.add_even_survey(name[:3], year, 6, version=self.pick([1, 2]))
        else:
            table = even_records(name, self.pick([4, 8, 400]))
            table.loc[: 60 if how == "invalid" else -1, "welfare"] = None
            self.builder.replace_survey(name, table)

    def change_setting(self):
        values = {"estimates.lines": ([2.0], [4.0]), "admit_invalid": (True, False)}
        values["lineup.coverage_threshold"] = (50, 99)
        value = self.pick(values[key := self.pick(sorted(values))])
        self.tell(key, value)
        self.builder.set_config(key, value)

    def change_decision(self):
        if (made := Workspace(self.builder.root).decisions()) and self.pick([True, False]):
            self.tell("undo", Workspace(self.builder.root).undo_decision(self.pick(made).survey_id))
        else:  # Some are refused, such as admitting a valid survey.
            self.command(
                "decide", self.survey(), self.pick(["withhold", "use", "admit"]), "--reason", "A test"
            )

    def change_failure(self):
        name, how = self.survey(), self.pick(["corrupt", "no_cpi", "bad_gdp", "lose", "mend", "mend"])
        self.tell(how, name)
        store = self.site.project().store
        if how == "corrupt":
            self.builder.corrupt_survey(name)
        elif how == "no_cpi":
            self.builder.set_cpi(name, 1.0)
            self.builder.remove_cpi(name)
        elif how == "bad_gdp":
            self.builder.set_gdp(name[:3], 2016, "n/k")
        elif how == "lose" and (files := sorted(each.path for each in store.read().artifacts())):
            self.tell(path := self.pick(files))
            (store.root / path).unlink(missing_ok=True)
        else:
            for each in self.builder.paths:
                self.builder.mend_survey(each)
                self.builder.set_cpi(each, 1.0)
                self.builder.set_gdp(each[:3], 2016, 1000)

    def run(self, how):
        """Returns the partitions that a failed run was asked for."""
        site, name = self.site, self.survey()
        self.tell("run:", how, name)
        if how == "command":
            self.command("run")
        elif how == "part_of_command":
            part = self.pick([("--surveys", name), ("--countries", name[:3]), ("--only", "acquire,validate")])
            self.command("run", *part)
        elif how == "stale_list":
            site.materialize([LIST])
        elif how == "sensor":
            Ticker(site, self.pick([catalog_sensor, stale_sensor])).launch()
        elif how == "look":
            assert site.materialize(["catalog"]).success
        elif how == "typo":  # It fails before it has said anything of its partitions.
            self.mistyped.add(name)
            site.observe()
            assert not site.materialize(STAGES, name, tags={"pip_assets/force": "ture"}).success
            site.observe()
        else:
            site.instance.add_dynamic_partitions("survey_id", [name])
            assets, key = STAGES[self.pick(range(6)) :] if how == "stages" else STAGES, name
            if how == "world":
                assets, key = self.pick([(["lineup"], name[:3]), (["totals"], None)])
            self.tell(*assets)
            if not site.materialize(assets, key).success:
                return {(asset, key) for asset in assets}
        return set()


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(0, 5), *(pytest.param(seed, 45, marks=pytest.mark.thorough) for seed in range(1, 7))],
)
@pytest.mark.timeout(1800)
def test_every_partition_and_check_agrees_with_the_store(world, seed, steps):
    history = History(world, seed)
    history.command("run")
    with local_api(world) as api:
        for step in range(steps):
            # In turn at first, so that even a short history has each kind of change.
            change = CHANGES[step] if step < len(CHANGES) else history.pick(CHANGES)
            getattr(history, f"change_{change}")()
            how = RUNS[step] if step < len(RUNS) else history.pick(RUNS)
            try:
                refused = history.run(how)
                has_looked = how in ("look", "sensor", "typo")
                assert_agreement(
                    world, api, refused=refused, mistyped=history.mistyped, after_a_look=has_looked
                )
            except AssertionError as error:
                error.add_note("\n".join(history.told))
                raise
