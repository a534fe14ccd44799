import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats import inter_rater

from evaluation.stats.ceilings import leave_one_out, leave_one_out_accuracy, split_half
from judgments.aggregation.agreement import fleiss_kappa, icc, krippendorff_alpha


def long(wide):
    cells = pd.DataFrame(wide, dtype=float).stack().dropna()
    return cells.index.get_level_values(0), cells.to_numpy()


@pytest.mark.parametrize(("level", "expected"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_alpha_matches_krippendorffs_worked_example(level, expected):
    # Krippendorff (2011), "Computing Krippendorff's alpha-reliability": four observers, with gaps.
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    wide = np.transpose([[np.nan if value == "." else int(value) for value in row] for row in observers])

    assert krippendorff_alpha(*long(wide), level=level) == pytest.approx(expected, abs=5e-4)


def test_icc_matches_shrout_and_fleiss():
    wide = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]

    assert icc(*long(wide)) == pytest.approx((0.17, 0.44), abs=5e-3)


def test_fleiss_kappa_matches_statsmodels():
    rng = np.random.default_rng(0)
    wide = np.where(rng.random((60, 5)) < 0.6, rng.integers(3, size=(60, 1)), rng.integers(3, size=(60, 5)))

    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(wide)[0])
    assert fleiss_kappa(*long(wide)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("stimulus", "value"), [([], []), ([1, 2, 3], [1, 2, 3]), ([1, 1, 2, 2], [4, 4, 4, 4])]
)
def test_agreement_is_undefined_without_repeats_or_variation(stimulus, value):
    figures = [krippendorff_alpha(stimulus, value, level="interval"), fleiss_kappa(stimulus, value)]

    assert np.isnan([*figures, *icc(stimulus, value), split_half(stimulus, value).ceiling]).all()


def test_the_ceiling_is_what_the_true_values_reach():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=3000)
    wide = truth[:, None] + 2 * rng.normal(size=(3000, 8))

    reached = stats.spearmanr(truth, wide.mean(axis=1)).statistic
    assert split_half(*long(wide)).ceiling == pytest.approx(reached, abs=0.015)


def test_leave_one_out_equals_the_obvious_loop():
    stimulus, person, value = np.random.default_rng(0).integers([30, 5, 7], size=(120, 3)).T

    found = leave_one_out(stimulus, person, value)

    for me in range(5):
        others = pd.Series(value[person != me]).groupby(stimulus[person != me]).mean()
        expected = stats.spearmanr(
            value[person == me], others.reindex(stimulus[person == me]), nan_policy="omit"
        )
        assert found[me] == pytest.approx(expected.statistic)


def test_leave_one_out_matches_the_known_figure_for_gs2011(shared_data):
    table = pd.read_csv(shared_data / "judgments/gs2011/GS2011data.txt", sep=" ")
    stimulus = table.groupby(["verb", "subject", "object", "landmark"]).ngroup()

    assert leave_one_out(stimulus, table["participant"], table["input"]).mean() == pytest.approx(
        0.74, abs=5e-3
    )


def test_one_label_against_the_others_majority():
    # Each "a" of the first stimulus meets a tie, its "b" a majority against; the second is unanimous.
    assert leave_one_out_accuracy([1, 1, 1, 2, 2, 3], list("aabbba")) == (0.5 + 0.5 + 0 + 2) / 5
