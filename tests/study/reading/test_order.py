import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from niceai.study.reading import order

ALIASES = [f"P{number:04}" for number in range(540)]


def test_each_reader_has_an_order_of_their_own_whatever_the_order_of_import():
    one, other = order.seeded("reader-1", ALIASES), order.seeded("reader-2", ALIASES)
    assert sorted(one) == ALIASES
    assert one == order.seeded("reader-1", ALIASES[::-1])
    for unrelated in (other, ALIASES):
        assert abs(spearmanr([int(a[1:]) for a in one], [int(a[1:]) for a in unrelated])[0]) < 0.15


@pytest.mark.parametrize(
    ("cases", "share", "repeats", "between"),
    [
        (540, 0.1, 54, 135),
        (540, 0.5, 270, 135),
        (30, 0.1, 3, 10),
        (12, 0.5, 2, 10),
        (10, 0.5, 0, 0),
    ],
)
def test_repeats_come_well_after_their_first_showing(cases, share, repeats, between):
    chosen = order.repeats(ALIASES[:cases], round(share * cases))
    assert len(dict(chosen)) == len(chosen) == repeats
    for alias, follows in chosen:
        assert ALIASES.index(follows) - ALIASES.index(alias) >= between


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.integers(1, 5), max_size=40), st.sets(st.integers(1, 4), min_size=1))
def test_sharing_out(held_by, readers):
    holders = dict(zip(ALIASES, held_by, strict=False))
    levelled = order.share_out(holders, readers, level=True)
    assert levelled.keys() == holders.keys()
    loads = [list(levelled.values()).count(reader) for reader in readers]
    assert sum(loads) == len(holders)
    assert max(loads) - min(loads) <= 1
    assert order.share_out(levelled, readers, level=True) == levelled

    topped_up = order.share_out(holders, readers, level=False)
    assert set(topped_up.values()) <= readers
    assert all(topped_up[alias] == held for alias, held in holders.items() if held in readers)
