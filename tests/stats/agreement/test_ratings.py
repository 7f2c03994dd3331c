import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks import agreement_reference as reference
from benchmarks.agreement import flattened, one_sample, simulated
from niceai.stats.agreement import agreement, agreement_by_category, compare, means_over_categories
from niceai.stats.bootstrap import resample

SCALE = [1, 2, 3, 4, 5]
_ = np.nan

# Krippendorff, "Computing Krippendorff's alpha-reliability" (2011), also the example of irrCAC.
TWELVE_UNITS = np.array(
    [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, _, _, _],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, _, 3],
        [_, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, _],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, _],
    ]
).T


def agreed(ratings, scale=SCALE, **options):
    table = pd.DataFrame(ratings, dtype=float)
    return agreement(table, resample(range(len(table)), resamples=20), scale=scale, **options)


def values(estimates):
    return {name: estimate.value for name, estimate in estimates.items()}


def test_holmquist_gives_the_reference_figures(shared_data):
    found = agreed(pd.read_csv(shared_data / "reference/holmquist.csv", index_col="slide"))
    assert found.means["spearman"].text(".6f") == "0.727995 ± 0.077413"
    assert found.means["kendall"].text(".6f") == "0.664850 ± 0.075708"
    assert found.pairs["A", "B"]["weighted_kappa"].value == pytest.approx(0.778564, abs=5e-7)
    assert found.panel["fleiss_kappa"].value == pytest.approx(0.354335, abs=5e-7)
    assert found.panel["icc"].value == pytest.approx(0.648825, abs=5e-7)
    assert found.panel["ordinal_alpha"].value == pytest.approx(0.632815, abs=5e-7)
    assert found.panel["gwet_ac2"].value == pytest.approx(0.85175, abs=5e-6)


def test_missing_ratings_give_the_published_figures():
    ordinal, nominal = agreed(TWELVE_UNITS).panel, agreed(TWELVE_UNITS, nominal=True).panel
    assert ordinal["ordinal_alpha"].value == pytest.approx(0.815, abs=5e-4)
    assert ordinal["gwet_ac2"].value == pytest.approx(0.914, abs=5e-4)
    assert nominal["nominal_alpha"].value == pytest.approx(0.743, abs=5e-4)
    assert nominal["gwet_ac1"].value == pytest.approx(0.77544, abs=5e-6)
    assert nominal["fleiss_kappa"].value == pytest.approx(0.76117, abs=5e-6)
    assert (ordinal["ordinal_alpha"].n, ordinal["icc"].n) == (11, 8)


def test_icc_gives_the_figure_of_shrout_and_fleiss():
    judges = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert agreed(judges, range(1, 11)).panel["icc"].value == pytest.approx(0.29, abs=5e-3)


@pytest.mark.parametrize("readers", [2, 3, 7])
@pytest.mark.parametrize("seed", range(4))
def test_the_panel_matches_the_libraries(readers, seed):
    rng = np.random.default_rng(seed)
    ratings = (rng.integers(1, 6, (30, 1)) + rng.integers(-1, 3, (30, readers))).clip(1, 5)
    found = values(agreed(ratings).panel)
    assert found == pytest.approx(reference.panel(ratings, SCALE), abs=1e-12)
    friedman = stats.friedmanchisquare(*ratings).statistic
    assert found["kendall_w"] == pytest.approx(friedman / (readers * 29))

    holed = np.where(rng.random(ratings.shape) < 0.25, np.nan, ratings)
    for level in ("ordinal", "nominal"):
        alpha = agreed(holed, nominal=level == "nominal").panel[f"{level}_alpha"].value
        assert alpha == pytest.approx(krippendorff.alpha(holed.T, level_of_measurement=level))


def test_every_interval_matches_a_loop_over_resampled_patients():
    tables = dict(list(simulated(45).items())[:2])
    draws = resample(np.arange(45) // 2, resamples=40)
    arrays = {category: table.to_numpy() for category, table in tables.items()}
    samples = [one_sample(arrays, np.arange(45).repeat(row)) for row in draws.weights.astype(int)]
    figures = flattened(agreement_by_category(tables, draws, scale=SCALE))
    assert figures.keys() == samples[0].keys()
    for key, found in figures.items():
        value, *drawn = (sample[key] for sample in samples)
        expected = [value, *np.quantile(drawn, [0.025, 0.975])]
        assert [found.value, found.low, found.high] == pytest.approx(expected, abs=1e-10), key


def test_pairs_of_a_large_panel_are_as_they_would_be_alone():
    # More pairs than are worked out at a time, and more cases in a cell than a byte can count.
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(1, 6, (400, 8)), columns=list("abcdefgh"), dtype=float)
    table = table.mask(rng.random(table.shape) < 0.1).assign(a=2.0, b=2.0)
    table.loc[:199, "g"] = table.loc[200:, "h"] = np.nan
    draws = resample(np.arange(400) // 2, resamples=30)
    found = agreement(table, draws, scale=SCALE)
    assert len(found.pairs) == 28
    for names, figures in found.pairs.items():
        for measure, alone in compare(*(table[n] for n in names), draws, names=names).items():
            assert vars(figures[measure]) == pytest.approx(vars(alone), abs=1e-12)
    assert found.pairs["g", "h"]["exact"].reason == "g and h share no case"
    assert means_over_categories({"only": table}, draws, scale=SCALE) == found.means


def test_a_mean_says_what_it_leaves_out():
    found = agreed({"a": [1, 2, 3, 4], "b": [1, 2, 4, 3], "c": [3, 3, 3, 3]})
    assert found.means["spearman"].text() == "0.800 (leaves out 2 undefined of 3)"
    assert found.pairs["a", "c"]["spearman"].reason == "c gave the same answer throughout"


def test_a_reader_with_no_ratings_does_not_empty_the_panel():
    two = {"a": [1, 2, 3, 4], "b": [1, 2, 4, 3]}
    assert agreed({**two, "c": [_] * 4}).panel == agreed(two).panel


@pytest.mark.parametrize(
    ("ratings", "reason"),
    [
        ({"a": [1, 2, 3]}, "it takes two readers"),
        ({"a": [1], "b": [2]}, "fewer than two cases"),
        ({"a": [1, 2, _, _], "b": [_, _, 3, 4]}, "fewer than two cases"),
        ({"a": [], "b": []}, "it takes two readers"),
    ],
)
def test_too_little_to_go_on_is_undefined(ratings, reason):
    found = agreed(ratings)
    assert all(e.value is None and reason in e.reason for e in found.panel.values())
    assert found.means["spearman"].text().startswith("undefined: ")


def test_one_grade_throughout_defines_only_gwets_coefficient():
    found = values(agreed([[4, 4, 4]] * 6).panel)
    assert found.pop("gwet_ac2") == 1
    assert set(found.values()) == {None}


def test_a_rating_off_the_scale_is_refused():
    with pytest.raises(ValueError, match=r"7\.0 is not on the scale"):
        agreed([[1, 7], [2, 3]])


tables = st.integers(2, 4).flatmap(
    lambda readers: st.lists(
        st.lists(st.sampled_from([*SCALE, _]), min_size=readers, max_size=readers),
        min_size=1,
        max_size=12,
    )
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(tables)
def test_figures_are_bounded_or_explained_and_ignore_the_order_of_everything(rows):
    ratings = np.array(rows)
    found = agreed(ratings)
    for estimate in [*found.panel.values(), *(e for p in found.pairs.values() for e in p.values())]:
        assert estimate.reason if estimate.value is None else estimate.value <= 1 + 1e-12
        assert estimate.reason if estimate.low is None else estimate.low <= estimate.high
    mirrored = agreed(6 - ratings[::-1, ::-1])
    assert values(mirrored.panel) == pytest.approx(values(found.panel), abs=1e-9)
    for measure, mean in found.means.items():
        assert mirrored.means[measure].estimate.value == pytest.approx(mean.estimate.value)
