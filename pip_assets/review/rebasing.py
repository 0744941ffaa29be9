"""The step from what a release published to the same outputs in another PPP round, or with another floor."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from pip_assets.engine.basis import Basis
from pip_assets.engine.estimating import Estimator
from pip_assets.engine.sides import Side
from pip_assets.estimates.question import Question
from pip_assets.review.attribution import Rows
from pip_assets.review.changes import Cause, InputChange


@dataclass(frozen=True)
class Rebasing:
    side: Side
    published: Question
    asked: Question

    @classmethod
    def of(cls, side: Side, asked: Question) -> "Rebasing | None":
        """None when the side published nothing, or did so on the same terms."""
        own = side.question
        if own is None or (own.ppp_year, own.floor) == (asked.ppp_year, asked.floor):
            return None
        return cls(side, own if own.ppp_year != asked.ppp_year else replace(asked, floor=own.floor), asked)

    @property
    def cause(self) -> Cause:
        return "ppp" if self.published.ppp_year != self.asked.ppp_year else "code"

    def inputs(self) -> Iterator[InputChange]:
        old, new = self.published, self.asked
        for name, before, after in (
            ("PPP year", old.ppp_year, new.ppp_year),
            ("poverty line", old.lines[0].amount, new.lines[0].amount),
            ("floor", old.floor, new.floor),
        ):
            if before != after:
                yield InputChange(self.cause, name, before, after)

    def rows(self, basis: Basis) -> Rows:
        """As published, under the line that takes each one's place."""
        now = {
            old.amount: new.amount for old, new in zip(self.published.lines, self.asked.lines, strict=False)
        }
        rows = Estimator(self.published).rows(self.side, basis)
        return {(row.reporting_level, now[row.poverty_line]): row for row in rows if row.poverty_line in now}
