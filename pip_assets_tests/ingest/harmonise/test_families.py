import re

import pytest

from pip_assets.ingest.harmonise.families import replicate_families


def numbered(form, count):
    return [form.format(n) for n in range(1, count + 1)]


@pytest.mark.parametrize(
    ("form", "count"),
    [("WGTP{}", 80), ("wt1b{}", 999), ("WTREP{:02}", 44), ("bsw{}", 500), ("rep_{}", 4), ("pond{}_hh", 20)],
)
def test_replicates_are_known_by_their_names(form, count):
    names = numbered(form, count)
    (family,) = replicate_families(["hhid", "wgtp", *reversed(names)])
    assert family.columns == tuple(names)
    assert all(re.fullmatch(family.pattern, name, re.IGNORECASE) for name in names)


@pytest.mark.parametrize(
    ("form", "count"), [("item{}", 40), ("weight{}", 4), ("wt20{}0", 9), ("repair{}", 9)]
)
def test_other_numbered_columns_are_not_replicates(form, count):
    assert replicate_families(numbered(form, count)) == []


def test_a_label_tells_where_the_name_does_not():
    names = numbered("v{}", 6)
    assert replicate_families(names, dict.fromkeys(names, "Replicate weight")) != []


def test_the_persons_and_the_households_replicates_are_two_families():
    families = replicate_families([*numbered("wgtp{}", 80), *numbered("pwgtp{}", 80)])
    assert [family.stem for family in families] == ["wgtp", "pwgtp"]
