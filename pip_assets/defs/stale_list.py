"""The page of `stale_surveys`: our plan, which is whole where Dagster's staleness stops at one step."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from pip_assets.defs import graph, history
from pip_assets.defs.checks import Check
from pip_assets.defs.metadata import old_and_new, table
from pip_assets.defs.outlook import PROBLEM, REMOVED, Outlook
from pip_assets.engine.step import WORLD, Key
from pip_assets.model.ids import is_survey_id
from pip_assets.model.nodes import digest
from pip_assets.model.wording import counted, some_of

CHECKS = {
    "up_to_date": "Nothing is out of date, apart from what failed and has not changed since.",
    "no_failures": "No survey or country failed at its last attempt, wherever that was made.",
}
_MOST_ROWS = 500

Row = tuple[str, ...]


class StaleList:
    def __init__(self, instance: dg.DagsterInstance, outlook: Outlook) -> None:
        if outlook.catalog and outlook.results.project.settings.source.type != "folder":
            outlook = Outlook(outlook.results)  # The list must not depend on who has asked the server.
        self._outlook = outlook
        self._to_fetch = set() if outlook.catalog else _files_seen_to_differ(instance, outlook)
        names = {*outlook.work, *outlook.retiring, *self._to_fetch}
        self.names = sorted(names, key=lambda name: (not is_survey_id(name), name))
        self.surveys = list(filter(is_survey_id, self.names))
        self._stale = [row for name in self.names for row in self._changes(name)]
        self._left_out = list(self._left_out_rows())

    @property
    def needs_source(self) -> bool:
        """If not, a revised table can be worked through while the source is down."""
        outlook = self._outlook
        stages = {node.stage for nodes in outlook.work.values() for node in nodes}
        return bool("acquire" in stages or self._to_fetch or outlook.retiring.keys() - outlook.listed)

    @property
    def version(self) -> str:
        return digest([self.summary, self._stale, self._left_out])

    @property
    def summary(self) -> str:
        if self._outlook.error:
            return f"Nothing can be planned. {self._outlook.error}"
        surveys, countries = self.surveys, len(set(self.names) - {*self.surveys, WORLD})
        parts = [f"{counted(len(surveys), 'survey')} ({some_of(surveys, 3)})"] if surveys else []
        parts += [counted(countries, "country", "countries")] if countries else []
        parts += ["the world"] if WORLD in self.names else []
        failed = {key for _, key in self._outlook.results.failures}
        also = f" {len(failed):,} failed: see left_out." if failed else ""
        if not parts:
            return f"Nothing is out of date.{also}"
        return f"Out of date: {', '.join(parts)}. Materialize {graph.STALE_SURVEYS} to rebuild them.{also}"

    def metadata(self) -> dict[str, Any]:
        return {
            "summary": self.summary,
            "stale_surveys": len(self.surveys),
            "stale": table(("name", "input", "old", "new", "reason", "assets"), self._stale[:_MOST_ROWS]),
            "left_out": table(("name", "status", "why"), self._left_out[:_MOST_ROWS]),
            "rows_not_shown": len(self._stale[_MOST_ROWS:]) + len(self._left_out[_MOST_ROWS:]),
            "version_id": self.version,
        }

    def checks(self) -> list[Check]:
        causes = dict.fromkeys(problem.message for problem in self._outlook.results.failures.values())
        return [
            Check("up_to_date", not (self.names or self._outlook.error), self.summary, severity="WARN"),
            Check("no_failures", not causes, some_of(causes, 20, "\n") or "Nothing has failed."),
        ]

    def _changes(self, name: str) -> Iterator[Row]:
        """A row for each changed input. What only follows from another change is left out."""
        if name in self._to_fetch:
            yield name, "the source's file", "", "", "dlw_changed", graph.ASSETS[0].name
        if name in self._outlook.retiring:
            yield name, self._outlook.retiring[name], "", "", "output_removed", "clean"
        nodes = self._outlook.work.get(name, [])
        reasons = list(dict.fromkeys(reason for node in nodes for reason in node.reasons))
        assets = ", ".join(dict.fromkeys(graph.BY_STEP[node.stage].name for node in nodes))
        for reason in [each for each in reasons if each.reason != "upstream_output_changed"] or reasons[:1]:
            yield name, reason.input, *old_and_new(reason), reason.reason, assets

    def _left_out_rows(self) -> Iterator[Row]:
        outlook = self._outlook
        project, state = outlook.results.project, outlook.results.state
        for (_, key), problem in outlook.results.failures.items():
            yield key or WORLD, "failed", problem.message
        withheld = {} if outlook.error else project.decisions(state).withheld(state)
        for name, why in sorted(withheld.items()):
            yield name, "invalid" if why.reason == "invalid" else "withheld", why.message
        # Reversed, so that the first step to skip a survey gives the reason.
        skips = {key or WORLD: why for (_, key), why in reversed(outlook.skips.items())} | outlook.left_out
        skips |= dict.fromkeys(outlook.removed, REMOVED)
        for name, skip in sorted(skips.items()):
            if name not in withheld and (graph.ASSETS[0].name, name) not in outlook.results.failures:
                yield name, skip.error_type, skip.message


def _files_seen_to_differ(instance: dg.DagsterInstance, outlook: Outlook) -> set[str]:
    """The files that were new, changed or gone when the source was last asked, going by our observations."""
    held = outlook.results.built(graph.ASSETS[0])
    keys = instance.get_dynamic_partitions(Key.SURVEY.value)
    return {
        str(key)
        for key, seen in history.observations(instance, graph.SOURCE_FILE, keys).items()
        if (
            seen.data_version != digest(held[key].inputs)
            if key in held
            else PROBLEM not in seen.metadata[str(key)]
        )
    }
