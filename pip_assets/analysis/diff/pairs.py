"""Matches each output of one snapshot with the one that takes its place in another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pip_assets.analysis.snapshots import Snapshot
from pip_assets.estimates.provenance import Provenance, Slot


class Pair(NamedTuple):
    """None stands for an output that the snapshot lacks, or that it alone withholds."""

    before: Provenance | None
    after: Provenance | None

    @property
    def is_rename(self) -> bool:
        return bool(self.before and self.after and self.before.slot != self.after.slot)


def pairs(old: Snapshot, new: Snapshot) -> list[Pair]:
    """One for each survey and welfare type, with its preferred output in each snapshot."""
    earlier, later = old.preferred(), new.preferred()
    renamed = dict(_renames(_only_in(earlier, later, new), _only_in(later, earlier, old)))
    earlier = {renamed.get(slot, slot): output for slot, output in earlier.items()}
    found = (_pair(old, new, earlier.get(slot), later.get(slot)) for slot in sorted({*earlier, *later}))
    return [pair for pair in found if any(pair)]


def _pair(old: Snapshot, new: Snapshot, before: Provenance | None, after: Provenance | None) -> Pair:
    if before and after:
        was_held, is_held = before.pip_id in old.withheld, after.pip_id in new.withheld
        if was_held == is_held:
            return Pair(before, after)
        return Pair(None, after) if was_held else Pair(before, None)
    # A release leaves out what it withholds, which the working state still has.
    output = before or after
    if output and output.pip_id in old.withheld and output.pip_id in new.withheld:
        return Pair(None, None)
    return Pair(before, after)


def _only_in(
    own: Mapping[Slot, Provenance], others: Mapping[Slot, Provenance], other: Snapshot
) -> list[Provenance]:
    return [each for slot, each in own.items() if slot not in others and each.pip_id not in other.withheld]


def _renames(gone: list[Provenance], come: list[Provenance]) -> Iterator[tuple[Slot, Slot]]:
    """Where several surveys share a year, only the same file tells which became which."""
    groups: defaultdict[object, tuple[list[Provenance], list[Provenance]]] = defaultdict(lambda: ([], []))
    for side, outputs in enumerate((gone, come)):
        for output in outputs:
            framework = output.framework
            key = output.survey.country_code, framework.reporting_year, framework.welfare_type
            groups[key][side].append(output)
    for olds, news in groups.values():
        for before in list(olds):
            same = [each for each in news if each.raw_sha256 == before.raw_sha256]
            if len(same) == 1:
                yield before.slot, same[0].slot
                olds.remove(before)
                news.remove(same[0])
        if len(olds) == len(news) == 1:
            yield olds[0].slot, news[0].slot
