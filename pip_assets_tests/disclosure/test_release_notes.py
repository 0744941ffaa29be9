"""Release notes, laid beside the two releases, give no household's welfare away."""

from itertools import chain

import pytest
from msgspec.structs import replace

from pip_assets.release.notes import surveys
from pip_assets_tests.disclosure.lopsided import KINDS, VERY_FEW, LopsidedWorld
from pip_assets_tests.disclosure.outsider import Outsider, text_of
from pip_assets_tests.disclosure.subtractions import last_digit
from pip_assets_tests.support.command import command

FEW_KINDS = ["one dropped", "one revised", "most of the welfare", "level of one", VERY_FEW[0]]


class Reader(Outsider):
    def notes(self, prices):
        """Between a release and the next, in which `prices` multiply every CPI."""
        world, root = self._world, self._world.root
        leaks = list(self.release())
        [old] = self.workspace.releases()
        levels = self.workspace.estimates()[["pip_id", "reporting_level"]].itertuples(index=False)
        before, sums = {tuple(each): self._among(*each) for each in levels}, list(self._exact_sums())
        for ratios in world.tables.cpi.values():
            ratios[2017] *= prices
        world._write_tables("cpi")
        self.revise()
        leaks += self.release()
        # A lined-up gap is rightly exact if all the poor are at the floor. Another test scans public/.
        leaks = [leak for leak in leaks if not leak.what.startswith("the exact sum")]

        answers = [
            command(root, "release", "notes", old.name, "20230101", "--json", "--out", root / name)
            for name in ("notes.html", "notes.xlsx")
        ]
        for figure in answers[0].json["figures"]:
            level = figure["pip_id"], figure["reporting_level"]
            self._add_figure(figure, before[level], self._among(*level), prices)
        texts = answers[0].out, text_of(root / "notes.html"), text_of(root / "notes.xlsx")
        scans = (self._scanned("notes", text, sums=[*sums, *self._exact_sums()]) for text in texts)
        return [*leaks, *self._solved("notes", self._kept), *chain.from_iterable(scans)]

    def _add_figure(self, figure, before, after, prices):
        equations, measure = self._kept[figure["country_code"]], figure["measure"]
        if measure == "headcount":
            return
        for people, value in ((before, figure["old"]), (after, figure["new"])):
            if measure == "mean_ppp":
                unit = prices if people is after else 1.0
                equations.add_sum("notes' mean", people, people.share, value, unit)
            else:
                equations.add_estimate({"gini": value, "poverty_line": 1.0}, people, people)
        # Each cause is the mean of its effects before and after the other.
        mixed = (1 + 1 / prices) / 2
        weights = {"survey": (-mixed, mixed), "cpi": (mixed - 1, mixed - 1)}
        for cause, amount in figure["causes"].items() if measure == "mean_ppp" else ():
            terms = [(p.dollars, w * p.share) for p, w in zip((before, after), weights[cause], strict=True)]
            equations.add("notes' cause", terms, amount, last_digit(amount))


@pytest.mark.parametrize(
    ("seeds", "kinds", "prices"),
    [
        ([0], FEW_KINDS, 1.0731),
        pytest.param([0, 1], KINDS, 1.0731, marks=pytest.mark.thorough),
        pytest.param([2], KINDS, 1.0, marks=pytest.mark.thorough),
    ],
)
def test_no_household_is_recovered(tmp_path, seeds, kinds, prices):
    reader = Reader(LopsidedWorld(tmp_path, seeds, kinds))

    leaks = reader.notes(prices)

    assert not leaks, "\n".join(map(str, leaks))
    assert reader.fitting >= {"notes' mean", "notes' cause"}


def test_a_household_is_recovered_from_exact_causes(tmp_path, monkeypatch):
    def with_exact_causes(change, *sides, shown_change=surveys.shown_change):
        shown = shown_change(change, *sides)
        return shown and replace(shown, causes=change.causes)

    monkeypatch.setattr(surveys, "shown_change", with_exact_causes)

    leaks = Reader(LopsidedWorld(tmp_path, [0], ["one dropped"])).notes(1.0731)

    assert {leak.where for leak in leaks} == {"notes"}
