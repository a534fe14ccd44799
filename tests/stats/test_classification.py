import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.stats import classification
from evaluation.stats.folds import plan_folds, templates


def unsplit(item, template):
    return plan_folds(item, template, [""] * len(item), np.zeros(len(item), dtype=int))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=80))
def test_folds_test_each_stimulus_once_and_share_no_item_or_template(rows):
    item, template = np.array(rows).T

    folds = unsplit(item, template)

    assert sorted(np.concatenate([test for _, test in folds.parts])) == list(range(len(rows)))
    assert folds.by_template == (len(set(template)) >= 5)
    for train, test in folds.parts:
        assert not set(item[train]) & set(item[test])
        assert not (folds.by_template and set(template[train]) & set(template[test]))


def test_a_training_split_is_used_when_there_is_one():
    [(train, test)] = plan_folds(
        range(4), range(4), ["test", "train", "dev", "train"], np.zeros(4, dtype=int)
    ).parts

    assert (train.tolist(), test.tolist()) == ([1, 3], [0])


def test_a_template_is_what_the_two_sides_do_not_share():
    codes = templates(["All dogs bark", "some cats", "no cats"], ["some dogs bark.", "all cats", "all cats"])

    assert codes.tolist() == [0, 0, 1]


def test_no_quantifier_pair_of_baroni2012_is_on_both_sides_of_a_fold(shared_data):
    path = shared_data / "judgments/baroni2012/q1n__q2n.pairs"
    table = pd.read_csv(path, sep="\t", names=["left", "right", "label"])
    quantifiers = (table["left"].str.split("_").str[0] + table["right"].str.split("_").str[0]).to_numpy()

    folds = unsplit(table.index, templates(table["left"], table["right"]))

    assert len(set(quantifiers)) == 30
    assert len(set(folds.cluster)) <= 30
    for train, test in folds.parts:
        assert not set(quantifiers[train]) & set(quantifiers[test])


def test_thresholds_come_from_the_training_split_alone():
    scores, label = np.tile([0.0, 1.0, 2.0], 40), np.tile([1, 2, 0], 40)
    label[90:] = 1
    scores[-1] = np.nan
    folds = plan_folds(range(120), range(120), ["train"] * 90 + ["test"] * 30, label)

    predicted = classification.predicted_labels(classification.threshold_predictions(scores, label, 3, folds))

    assert predicted.tolist() == [-1] * 90 + [1, 2, 0] * 9 + [1, 2, -1]


def test_the_baselines_find_the_majority_and_a_giveaway_word():
    label = np.tile([0, 0, 1], 30)
    hypotheses = [f"{'nobody' if code else 'somebody'} w{i}" for i, code in enumerate(label)]
    folds = unsplit(range(90), range(90))

    majority = classification.majority_predictions(label, 2, folds)
    blind = classification.hypothesis_only_predictions(hypotheses, label, 2, folds)

    assert classification.predicted_labels(majority).tolist() == [0] * 90
    assert classification.predicted_labels(blind).tolist() == label.tolist()


def test_metrics_by_hand():
    label = np.array([0, 0, 1, 1, 2])

    metrics = classification.label_metrics(np.array([0, 1, 1, 1, 0]), label, 3)

    assert metrics.confusion == [[1, 1, 0], [0, 2, 0], [1, 0, 0]]
    assert (metrics.accuracy, metrics.macro_f1) == pytest.approx((0.6, (0.5 + 0.8 + 0) / 3))
    assert classification.average_precision(np.array([5, 3, 4, 2, 1]), label) == pytest.approx(
        (1 + 2 / 3) / 2
    )


def test_divergence_runs_from_people_to_the_model():
    p, q = np.array([[4, 2, 1, 1]]) / 8, np.array([[2, 1, 1, 4]]) / 8

    assert classification.divergences(p, q)[0] == pytest.approx(0.5)
    assert classification.divergences(q, p)[0] == pytest.approx(0.625)
    assert classification.divergences(np.array([[1.0, 0]]), np.array([[0, 1.0]]))[1] == pytest.approx(1)
