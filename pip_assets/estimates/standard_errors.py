"""The standard errors of a table's domains, by whichever method the design calls for."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from pip_assets.estimates.design import Design
from pip_assets.estimates.distribution import Statistics
from pip_assets.estimates.intervals import Variances, intervals
from pip_assets.estimates.linearised import Linearised
from pip_assets.estimates.lines import AppliedLine
from pip_assets.estimates.replicates import Replicated, ReplicatedDraw, Replicates
from pip_assets.estimates.sample import Sample

AnyDesign = Design | Replicates
ByDraw = dict[str | None, list[Statistics]]  # A domain's figures in each draw, at each line.


class Draw(NamedTuple):
    """The whole survey, or one draw of an imputed one."""

    sample: Sample
    lines: list[AppliedLine]


class StandardErrors:
    """Takes every domain before it answers, so that replicate weights are read only once."""

    def __init__(self, design: AnyDesign, draws: Mapping[str | None, Draw]) -> None:
        self._design = design
        self._draws = {
            name: Linearised(design, *draw) if isinstance(design, Design) else ReplicatedDraw(design, *draw)
            for name, draw in draws.items()
        }
        self._figures: list[ByDraw] = []
        self._variances: list[Variances] = []
        self._waiting: list[Replicated] = []

    def add(self, domain: Sample, figures: ByDraw) -> None:
        self._figures.append(figures)
        for name, records in domain.split(domain.draws):
            if isinstance(draw := self._draws[name], Linearised):
                self._variances.append(draw.variances(records))
            else:
                self._waiting.append(Replicated(draw, records, figures[name]))

    def __iter__(self) -> Iterator[Statistics]:
        """For each domain in turn, its errors and intervals at each line."""
        design = self._design
        found = iter(design.variances(self._waiting) if isinstance(design, Replicates) else self._variances)
        for figures in self._figures:
            variances, degrees = zip(*islice(found, len(figures)), strict=True)
            by_line = zip(zip(*figures.values(), strict=True), zip(*variances, strict=True), strict=True)
            yield from (intervals(*of_line, min(degrees)) for of_line in by_line)
