"""Each test tries the subtractions itself, on the groups that are left."""

from itertools import combinations

import numpy as np
import pytest

from pip_assets.disclosure.crossed import Breakdown, crossed_blanks
from pip_assets.disclosure.policy import Policy


def blanks(*columns, households=None, least=10):
    households = np.arange(len(columns[0])) if households is None else households
    return crossed_blanks([Breakdown(np.array(each), ()) for each in columns], households, Policy(least))


def fewest_isolated(columns, blank, households=None, least=10):
    """The households of the smallest set of cells that some sum of the shown rows rests on, if too few."""
    households = np.arange(len(columns[0])) if households is None else households
    rows = [np.ones(len(households))]
    rows += [each == g for each, own in zip(columns, blank, strict=True) for g in set(each) - own]
    cells, of_record = np.unique(np.array(rows, float).T, axis=0, return_inverse=True)
    members = [set(households[of_record.ravel() == at]) for at in range(len(cells))]
    small, rank = [at for at, own in enumerate(members) if len(own) < least], np.linalg.matrix_rank(cells)
    found = []
    for chosen in (each for size in range(1, least + 2) for each in combinations(small, size)):
        count = len(set().union(*(members[at] for at in chosen)))
        # Without these cells a sum that was not zero is zero.
        if count < least and np.linalg.matrix_rank(np.delete(cells, chosen, axis=0)) < rank:
            found.append(count)
    return min(found, default=None)


def districts(moved):
    """Four regions of three districts, but some households of district 2 are in the next region."""
    district = np.repeat(np.arange(12), [40, 30, 50, 60, 20, 40, 45, 45, 45, 45, 45, 45])
    region = district // 3
    region[np.flatnonzero(district == 2)[:moved]] = 1
    return region, district


@pytest.mark.parametrize("moved", [0, 10, 11])
def test_districts_within_regions_or_well_across_them_are_all_shown(moved):
    assert blanks(*districts(moved)) == [set(), set()]


@pytest.mark.parametrize("moved", [1, 3, 9])
def test_a_region_less_its_districts(moved):
    columns = districts(moved)
    assert fewest_isolated(columns, [set(), set()]) == moved
    found = blanks(*columns)
    assert found == [set(), {2, 4}]  # The one that straddles, and the smallest across the border.
    assert fewest_isolated(columns, found) is None


def test_the_blank_groups_together_are_a_row_too():
    region, district = districts(3)
    tables = [Breakdown(region, {0, 2}), Breakdown(district, {6, 0})]
    assert fewest_isolated((region, district), [{0, 2}, {6, 0}]) == 3
    more = crossed_blanks(tables, np.arange(len(region)), Policy(10))
    assert fewest_isolated((region, district), [{0, 2} | more[0], {6, 0} | more[1]]) is None


def test_three_tables_can_give_away_what_no_two_do():
    """The towns are the capital and the mines, and two more households."""
    place = np.arange(600) % 6
    capital, mines, towns = place == 0, place == 1, (place <= 1) | (np.isin(np.arange(600), [2, 3]))
    columns = [each.astype(int) for each in (capital, mines, towns)]
    assert all(blanks(*pair) == [set(), set()] for pair in combinations(columns, 2))
    assert fewest_isolated(columns, [set()] * 3) == 2
    assert fewest_isolated(columns, blanks(*columns)) is None


def test_households_count_and_not_their_members():
    region, district = (each.repeat(6) for each in districts(3))
    households = np.arange(len(region)) // 6
    assert blanks(region, district, households=households) == [set(), {2, 4}]
    sex, is_old = np.arange(len(region)) % 2, (np.arange(len(region)) % 240 == 0).astype(int)
    assert blanks(region, sex, is_old, households=households) == [set()] * 3


def test_a_minimum_of_one_turns_it_off():
    assert blanks(*districts(3), least=1) == [set(), set()]


@pytest.mark.parametrize("seed", range(60))
def test_nothing_is_left_to_subtract_in_columns_that_are_nearly_alike(seed):
    random = np.random.default_rng(seed)
    households = np.arange(160).repeat(1 + seed % 2)
    columns = [random.integers(0, 4 - at % 2, 8)[households % 8] for at in range(2 + seed % 3)]
    for column in columns:
        column[random.choice(len(column), 2)] = random.choice(column, 2)
    found = blanks(*columns, households=households, least=4)
    assert fewest_isolated(columns, found, households, 4) is None
    assert all(len(own) != 1 for own in found)  # The total would give a single blank back.
    if len(columns) == 2 and not seed % 2:
        assert any(found) == (fewest_isolated(columns, [set(), set()], least=4) is not None)
