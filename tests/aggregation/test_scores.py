import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from judgments.aggregation.scores import choice_values, magnitude_scores, z_scores


def test_z_scores_are_taken_within_each_participant():
    z = z_scores(pd.Series([*"aaabbb", "c", None]), pd.Series([1, 2, 6, 0.1, 0.1, 0.1, 4, 5]))

    np.testing.assert_allclose(z[:3], stats.zscore([1, 2, 6], ddof=1))
    assert z[3:].isna().all()


@given(st.floats(0.01, 1000), st.floats(0.2, 3))
def test_magnitude_scores_ignore_a_participants_unit_and_exponent(unit, exponent):
    felt = np.array([1.0, 2.0, 5.0, 40.0])

    scores = magnitude_scores(pd.Series(list("aaaabbbb")), pd.Series([*felt, *(unit * felt**exponent)]))

    np.testing.assert_allclose(scores[:4], scores[4:], atol=1e-9)


def test_a_magnitude_of_zero_has_no_score():
    scores = magnitude_scores(pd.Series(list("aaa")), pd.Series([0, 10, 100]))

    np.testing.assert_allclose(scores, [np.nan, -(0.5**0.5), 0.5**0.5])


def test_best_worst_scores_are_best_minus_worst_over_appearances():
    shown = pd.Series(list("abcd" + "abce"))

    values = choice_values(shown, pd.Series(list("aaaabbbb")), pd.Series(list("ddddaaaa")))

    assert values.groupby(shown).mean().to_dict() == {"a": 0, "b": 0.5, "c": 0, "d": -1, "e": 0}


def test_forced_choice_scores_are_shares_won():
    shown = pd.Series(list("abab" + "ac"))

    values = choice_values(shown, pd.Series(list("aabbaa")))

    assert values.groupby(shown).mean().to_dict() == {"a": 2 / 3, "b": 0.5, "c": 0}
