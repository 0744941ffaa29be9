"""Compares a release's published figures with figures in another PPP round, or with another floor."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from pip_assets.analysis.diff.attribution import Rows
from pip_assets.analysis.diff.changes import Cause, InputChange
from pip_assets.analysis.snapshots import Snapshot
from pip_assets.config.poverty_lines import paired_lines
from pip_assets.estimates.provenance import Provenance
from pip_assets.estimates.query import Query


@dataclass(frozen=True)
class Rebasing:
    snapshot: Snapshot
    published: Query
    asked: Query

    @classmethod
    def of(cls, snapshot: Snapshot, asked: Query) -> "Rebasing | None":
        """None when the snapshot published nothing, or did so on the same terms."""
        own = snapshot.query
        if own is None or (own.ppp_year, own.floor) == (asked.ppp_year, asked.floor):
            return None
        return cls(
            snapshot, own if own.ppp_year != asked.ppp_year else replace(asked, floor=own.floor), asked
        )

    @property
    def cause(self) -> Cause:
        return "ppp" if self.published.ppp_year != self.asked.ppp_year else "method"

    @property
    def successors(self) -> dict[float, float]:
        old, new = (tuple(line.amount for line in each.lines) for each in (self.published, self.asked))
        return dict(zip(*paired_lines(old, self.published.ppp_year, new, self.asked.ppp_year), strict=True))

    def inputs(self) -> Iterator[InputChange]:
        old, new = self.published, self.asked
        for name, before, after in (
            ("PPP year", old.ppp_year, new.ppp_year),
            ("poverty line", *next(iter(self.successors.items()))),
            ("floor", old.floor, new.floor),
        ):
            if before != after:
                yield InputChange(self.cause, name, before, after)

    def rows(self, output: Provenance) -> Rows:
        """As published, under the line that takes each one's place."""
        now = self.successors
        rows = self.snapshot.estimates(output, self.published)
        return {(row.reporting_level, now[row.poverty_line]): row for row in rows if row.poverty_line in now}
