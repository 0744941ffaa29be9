"""Rival weights, and what weights add up to."""

import pyreadstat
import pytest

from pip_assets.ingest.harmonise.harmonise import examine
from pip_assets_tests.ingest.doubts.surveys import (
    PER_HOUSEHOLD,
    PERSONS,
    asked,
    examined,
    homes,
    persons,
    settled,
)
from pip_assets_tests.support.delivered_survey import describe, load_dataset

HOMES = homes()
IS_SILENT = HOMES.code % 20 == 0  # Too few zeros to be asked about without a weight that leaves them out.
SILENT = HOMES.assign(spend=HOMES.spend.mask(IS_SILENT, 0))


@pytest.mark.parametrize("name", ["pondih", "WT_INCOME", "fex_ing", "peso2"])
def test_zeros_that_another_weight_leaves_out_stop(tmp_path, name):
    frame = SILENT.assign(**{name: (HOMES.wt * 1.05).mask(IS_SILENT, 0)})
    (doubt,) = examined(tmp_path, frame).doubts
    assert f"`weight.column: {name}`" in str(doubt)
    assert asked(tmp_path, frame, weight={"column": name, "per": "household"}) == []
    assert asked(tmp_path, frame, welfare=PER_HOUSEHOLD | {"real_values": 0}) == []
    assert asked(tmp_path, frame, confirmed="weight") == ["weight.column"]
    assert asked(tmp_path, SILENT) == []


def test_a_weight_is_found_by_its_label(tmp_path):
    frame = SILENT.assign(v12=HOMES.wt.mask(IS_SILENT, 0))
    pyreadstat.write_dta(frame, tmp_path / "hh.dta", column_labels={"v12": "Household weight for income"})
    describe(tmp_path, current_file="hh.dta", columns=None)
    assert [doubt.key for doubt in examine(tmp_path, load_dataset(tmp_path, "lcs")).doubts] == [
        "weight.column"
    ]


def test_a_named_weight_stands_beside_others_and_replicates(tmp_path):
    replicates = {f"wt{n}": HOMES.wt.mask(HOMES.code % 20 == n % 20, 0) for n in range(1, 21)}
    assert asked(tmp_path, SILENT.assign(wt_panel=HOMES.wt * 1.3, **replicates)) == ["design.replicates"]


def test_each_unnamed_weight_is_offered_with_its_people(tmp_path):
    frame = HOMES.assign(size=2, wt=10, wt_panel=HOMES.code % 2 * 10 + 20)
    (doubt,) = examined(tmp_path, frame, weight=None).doubts
    assert [answer.gives.split()[0] for answer in doubt.answers] == ["6,000", "15,000", "600"]
    assert asked(tmp_path, frame, weight=None, confirmed=["weight"]) == []


@pytest.mark.parametrize(
    ("column", "wrong", "right"), [("popwt", "household", "person"), ("wt", "person", "household")]
)
def test_a_weight_that_is_another_times_the_size_shows_its_unit(tmp_path, column, wrong, right):
    frame = HOMES.assign(popwt=(HOMES.wt * HOMES["size"]).round(1))
    assert asked(tmp_path, frame, weight={"column": column, "per": wrong}) == ["weight.per"]
    table = settled(tmp_path, frame, weight={"column": column, "per": right})
    assert table.weight.sum() == pytest.approx(frame.popwt.sum(), rel=1e-4)


def test_a_lone_weight_in_proportion_to_the_size_counts_people(tmp_path):
    frame = HOMES.assign(wt=HOMES.wt * HOMES["size"])
    assert asked(tmp_path, frame) == ["weight.per"]
    assert asked(tmp_path, frame, confirmed="weight") == []


def test_a_weight_for_all_members_on_each_member_s_row_stops(tmp_path):
    frame = persons(HOMES.assign(popwt=HOMES.wt * HOMES["size"]))
    assert asked(tmp_path, frame, weight={"column": "popwt", "per": "person"}, **PERSONS) == ["weight.column"]
    assert asked(tmp_path, frame, **PERSONS) == []


def test_stacked_weights_stop_with_the_people_of_each_answer(tmp_path):
    quarters = [homes(seed=n).assign(code=HOMES.code + 1000 * n, size=2, wt=10) for n in range(4)]
    (doubt,) = examined(tmp_path, quarters).doubts
    assert {a.setting: a.gives.split()[0] for a in doubt.answers} == {
        "weight.stacked: average": "6,000",
        "weight.stacked: add": "24,000",
    }
