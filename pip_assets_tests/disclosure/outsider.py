"""Reads all that is made to be passed on, and nothing else, and says what it gives away."""

import html
import json
import re
import sqlite3
import warnings
from collections import defaultdict
from contextlib import closing
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd

from pip_assets import Workspace
from pip_assets.defs.serving import catch_up_home
from pip_assets.model.errors import UsageError
from pip_assets_tests.disclosure.lopsided import ENOUGH, FLOOR, LINES, RARE_LABEL, VERY_FEW
from pip_assets_tests.disclosure.subtractions import AMONG_FEW, Equations, People, last_digit

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+(?:e[-+]\d+)?|e\+\d+)?(?!\w)")
_READERS = {".parquet": pd.read_parquet, ".dta": pd.read_stata, ".csv": pd.read_csv}
_SUMS = "mean_ppp mean_lcu gini mld theil decile1 decile10 poverty_gap poverty_severity watts prosperity_gap"
_OF_RELEASE = ["watts", "prosperity_gap", "polarization", "societal_line"]
_BREAKDOWNS = (
    {"by": "area"},
    {"by": "subnatid1"},
    {"by": "subnatid1", "lines": LINES[::-1]},
    {"by": "subnatid1", "lines": LINES[0], "floor": True},
    {"by": "gender"},
    {"by": "subnatid1", "lines_relative": 0.6, "floor": False},
    {"by": "area", "lines_relative": 0.6, "of": "mean", "floor": False},
)


class Leak(NamedTuple):
    where: str
    kind: str  # Of survey.
    what: str


def text_of(path):
    """With one cell on each line, so that no comma joins two numbers."""
    if path.suffix in _READERS:
        table = _READERS[path.suffix](path)
        return "\n".join([*table.columns, *map(str, table.to_numpy().ravel())]).replace(",", ", ")
    if path.suffix == ".xlsx":
        sheets = openpyxl.load_workbook(path)
        return "\n".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)
    text = html.unescape(path.read_text(encoding="utf-8"))
    return re.sub(r",(?!\d{3}(?!\d))", ", ", text)


class Outsider:
    """Each public method yields the leaks of one way in which figures leave the team."""

    def __init__(self, world):
        self._world, self.workspace = world, Workspace(world.root)
        self._floor = FLOOR if world.config["estimates"]["floor"] else 0.0
        self._countries = defaultdict(list)
        for survey in (*world.before, *world.after):
            self._countries[survey.country].append(survey)
        self._events_read = 0
        # Only a breakdown with errors stands alone. All else lies side by side, so its equations are kept.
        self._kept = self._new_equations()
        self.fitting, self.unfitting = set(), set()
        self._run(world.before)

    def revise(self):
        self._world.revise()
        self._world.set_config("release", "20230101")
        self._run(self._world.after)

    def _run(self, surveys):
        self._surveys, self._people = {each.pip_id: each for each in surveys}, {}
        self._secrets = {each.pip_id: _own_values(each.records) for each in surveys}
        assert self.workspace.run().outcome == "success"

    def breakdowns(self):
        for options in _BREAKDOWNS:
            where, equations = f"estimates {options}", self._new_equations()
            table = self._estimates(**options, se=True)
            self._add_estimates(equations, table, FLOOR * options.get("floor", bool(self._floor)))
            yield from self._solved(where, equations)
            yield from self._scanned(where, table.to_csv(sep="\t"))

    def plain_breakdowns(self):
        for options in _BREAKDOWNS[:2]:
            self._add_estimates(self._kept, self._estimates(**options), self._floor)
            yield from self._solved(f"estimates {options}", self._kept)

    def profiles(self):
        for pip_id, survey in self._surveys.items():
            is_relative = survey.kind in ("poor group", "most of the welfare") and not self._floor
            for options in [
                {},
                *({"line_relative": 0.6, "of": of} for of in ("median", "mean") if is_relative),
            ]:
                where, equations = f"profile {options}", {survey.country: self._kept[survey.country]}
                try:
                    profile = self.workspace.profile(pip_id, out=f"{self._world.root}/profiles/", **options)
                except UsageError as refusal:
                    assert survey.kind in (*VERY_FEW, "most of the welfare"), refusal
                    continue
                self._add_profile(equations[survey.country], profile)
                yield from self._solved(where, equations)
                yield from self._scanned(where, text_of(profile.workbook) + text_of(profile.page), [survey])

    def deliveries(self):
        """Only of the surveys whose quartiles, totals or labels are most nearly one household's."""
        kinds = (*VERY_FEW, "group of one", "most of the welfare", "one not poor")
        for survey in (each for each in self._surveys.values() if each.kind in kinds):
            survey.delivered().to_csv(path := self._world.root / f"{survey.country}.csv", index=False)
            found = self.workspace.explore_dataset(path, name=(name := survey.country.lower()))
            text = "\n".join([text_of(found.page), str(found.profile), str(self.workspace.questions(name))])
            yield from self._scanned("delivery", text, [survey])

    def release(self):
        """Freezes and promotes one, over any finding."""
        workspace = self.workspace
        for gate in {finding.gate for finding in workspace.check_release().blocking}:
            workspace.waive(gate, reason="The surveys are lopsided on purpose", who="A tester")
        report = text_of(workspace.report())
        frozen = workspace.freeze_release()
        workspace.promote_release()
        public, equations = frozen.path / "public", self._kept
        for suffix, read in _READERS.items():
            self._add_estimates(equations, read(public / f"estimates{suffix}"), self._floor)
        self._add_bins(equations, pd.read_parquet(public / "distributions.parquet"))
        self._add_percentiles(equations, pd.read_parquet(public / "percentiles.parquet"))
        self._add_lineup(equations, pd.read_parquet(public / "lineup.parquet").to_dict("records"))
        self._add_lineup(equations, _lineup_in(json.loads((public / "world.json").read_bytes())))
        yield from self._solved("public/", equations)
        sums = self._exact_sums(
            pd.read_parquet(frozen.path / "microdata/_internal/estimates.pq")[_OF_RELEASE]
        )
        for path in sorted(public.iterdir()):
            yield from self._scanned(f"public/{path.name}", text_of(path), sums=sums)
        yield from self._scanned("report", report, sums=sums)
        for options in ({}, {"lines": 2.2, "se": True}, {"lines_relative": 0.6, "floor": False}):
            where, table = f"estimates --release {options}", self._estimates(release=frozen.name, **options)
            self._add_estimates(self._kept, table, self._floor * ("floor" not in options))
            yield from self._solved(where, self._kept)
            yield from self._scanned(where, table.to_csv(sep="\t"))

    def dagster(self):
        """What its database has gained since the last look."""
        catch_up_home(self.workspace.project())
        [path] = self.workspace.project().dagster_home.rglob("event_log.db")
        with closing(sqlite3.connect(path)) as database:
            query = "select id, asset_key, event from event_logs where id > ? order by id"
            events = database.execute(query, [self._events_read]).fetchall()
        self._events_read, equations = events[-1][0], self._kept
        for _, asset, event in events:
            is_estimate = asset == '["estimates"]' and '"materialization"' in event
            if is_estimate and "pip_id" in (shown := _metadata_in(event)):
                rows = pd.DataFrame(shown.get("all_rows") or [shown]).assign(pip_id=shown["pip_id"])
                self._add_estimates(equations, rows, self._floor)
        yield from self._solved("Dagster", equations)
        text = "\n".join(event for *_, event in events).replace(",", ", ")
        yield from self._scanned("Dagster", text, sums=self._exact_sums())

    # From figures to equations

    def _new_equations(self):
        return {code: Equations(surveys) for code, surveys in self._countries.items()}

    def _estimates(self, **options):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self.workspace.estimates(**options)

    def _among(self, pip_id, level="national", by=None, group=None, floor=0.0):
        if (key := (pip_id, level, by, group, floor)) not in self._people:
            records = self._surveys[pip_id].records
            records = records if level == "national" else records[records.area == level]
            self._people[key] = People.of(records[records[by] == group] if by else records, floor)
        return self._people[key]

    def _add_estimates(self, equations, table, floor):
        for row in table.astype(object).where(table.notna() & table.ne(""), None).to_dict("records"):
            pip_id, by = row["pip_id"], None if row.get("is_total") else row.get("by")
            if by and row["group"].startswith("("):  # Rare values, which share a row.
                continue
            cell = pip_id, row["reporting_level"], by, by and row["group"]
            people, everyone = self._among(*cell, floor), self._among(pip_id, floor=floor)
            equations[pip_id[:3]].add_estimate(row, people, everyone)

    def _add_bins(self, equations, table):
        for (pip_id, level), bins in table.groupby(["pip_id", "reporting_level"]):
            people = self._among(pip_id, level, floor=self._floor)
            for top, share, mean in zip(bins.share.cumsum(), bins.share, bins.mean_ppp, strict=True):
                inside = people.between(top - share, top) / share
                equations[pip_id[:3]].add_sum("bin", people, inside * (inside > 1e-12), mean, 1.0, (1, 2, 5))

    def _add_percentiles(self, equations, table):
        """They come from the bins, so few are true of the records. Those that are count as equations."""
        for (pip_id, level), own in table.groupby(["pip_id", "reporting_level"]):
            people = self._among(pip_id, level, floor=self._floor)
            for top, mean in zip(own.percentile, own.avg_welfare, strict=True):
                inside = 100 * people.between((top - 1) / 100, top / 100)
                equations[pip_id[:3]].add_sum("percentile", people, inside * (inside > 1e-12), mean)

    def _add_lineup(self, equations, rows):
        for row in rows:
            surveys = json.loads(row["surveys"]) if isinstance(row["surveys"], str) else row["surveys"]
            if not surveys:  # It has its region's rate.
                continue
            own, parts = equations[surveys[0]["pip_id"][:3]], []
            for each in surveys:
                people = self._among(each["pip_id"], row["reporting_level"], floor=self._floor)
                parts.append((people, each["weight"], each["predicted_mean_ppp"] / each["survey_mean_ppp"]))
                own.add_sum("line-up's mean", people, people.share, each["survey_mean_ppp"])
            own.add_poverty(row, parts, FLOOR, "line-up's ")

    def _add_profile(self, equations, profile):
        book, people = (
            openpyxl.load_workbook(profile.workbook),
            self._among(profile.pip_id, floor=self._floor),
        )
        shown = {label: value for label, value, *_ in book["Headline"].values if not isinstance(value, str)}
        names = ("poverty_line", "poverty_gap", "poverty_severity")
        row = {name: shown.get(name.replace("_", " ").capitalize()) for name in names}
        row |= {
            "gini": shown.get("Gini index"),
            "line_rule": profile.line_rule,
            "line_unit": profile.line_unit,
        }
        equations.add_estimate(row, people, people)
        unit = 1 / 365 / people.price[0] if profile.line_unit == "lcu_per_year" else 1.0
        equations.add_sum("mean_ppp", people, people.share, shown.get("Mean consumption"), unit)
        if "Lorenz curve" in book and len(set(people.draw)) == 1:
            for rank, share, *_ in book["Lorenz curve"].values:
                if isinstance(rank, float):
                    equations.add_share("Lorenz curve", people, people.between(0, rank), share, people.share)

    def _solved(self, where, equations):
        for own in equations.values():
            self.fitting |= own.fitting
            self.unfitting |= {(where, own.kind, name) for name in own.unfitting}
            for each in own.recovered()[:1]:
                what = f"{each.truth:.8g} as {each.guess:.8g}, to {each.error:.1e}, from {each.figures}"
                yield Leak(where, own.kind, f"seed {own.seed}: {what}")

    # What stands in the text as it is

    def _exact_sums(self, *further):
        """As the team sees them. Two releases' exact sums would differ by a household."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tables = self.workspace.estimates(), self.workspace.lineup(), self.workspace.totals()
        for table in tables:  # If all the poor are at the floor, the gaps say only what the rate does.
            are_at_floor = np.isclose(
                table.poverty_gap, table.headcount * (1 - FLOOR / table.poverty_line), 1e-9, 0
            )
            table.loc[
                are_at_floor, table.columns.intersection(["poverty_gap", "poverty_severity", "watts"])
            ] = 0
        sums = np.concatenate([table.filter(_SUMS.split()).to_numpy(float).ravel() for table in tables])
        sums = np.concatenate([sums, *(table.to_numpy(float).ravel() for table in further)])
        return np.array([each for each in sums[sums > 0] if last_digit(each) < 1e-10 * each])

    def _scanned(self, where, text, surveys=None, sums=()):
        """A value counts if 12 digits agree, or if it is roughly that of one of very few households."""
        if RARE_LABEL in text:
            yield Leak(where, "group of one", "its label")
        numbers = np.unique([float(each.replace(",", "")) for each in set(_NUMBER.findall(text))])
        numbers = np.r_[-1, numbers[np.isfinite(numbers)], 1e300]

        def found(values, tolerance):
            at = numbers.searchsorted(values)
            return values[np.minimum(numbers[at] - values, values - numbers[at - 1]) <= tolerance * values]

        for survey in surveys or self._surveys.values():
            tolerance = AMONG_FEW if survey.kind in VERY_FEW else 1e-12
            for value in found(self._secrets[survey.pip_id], tolerance)[:1]:
                yield Leak(where, survey.kind, f"{value} as it is")
        for value in found(np.asarray(sums), 1e-12)[:1]:
            yield Leak(where, "any", f"the exact sum {value}")


def _own_values(records):
    """Those that too few households share, in dollars a day and in local currency a day and a year."""
    own = records[(records.groupby("dollars").hhid.transform("nunique") < ENOUGH) & (records.dollars > 0)]
    return np.r_[own.dollars, own.dollars * own.price, own.dollars * own.price * 365]


def _lineup_in(world):
    for country in world["countries"].values():
        for row in country["rows"]:
            for line, (_, gap, severity, watts) in zip(LINES, row["poverty"], strict=True):
                figures = {"poverty_gap": gap, "poverty_severity": severity, "watts": watts}
                yield row | figures | {"reporting_level": row["level"], "poverty_line": line}


def _metadata_in(event):
    entries = json.loads(event)["dagster_event"]["event_specific_data"]["materialization"]["metadata_entries"]
    return {each["label"]: list(each["entry_data"].values())[-1] for each in entries}


def words_in(folder, words):
    """Which of them stand in which file."""
    texts = {path.name: " ".join(text_of(path).split()) for path in folder.iterdir()}
    return {(word, name) for word in words for name, text in texts.items() if word in text}
