import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgments.aggregation.labels import dawid_skene, majority_vote, vote_counts

ratings = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4), st.sampled_from("abc")), min_size=1)


def test_votes_are_counted_under_every_label_of_the_scale():
    counts = vote_counts([7, 7, 7, 2], ["no", "yes", "yes", "no"], labels=["yes", "maybe", "no"])

    assert counts.to_dict("index") == {2: {"yes": 0, "maybe": 0, "no": 1}, 7: {"yes": 2, "maybe": 0, "no": 1}}


def test_a_label_off_the_scale_is_refused():
    with pytest.raises(ValueError, match="perhaps"):
        vote_counts([1], ["perhaps"], labels=["yes", "no"])


def test_a_tied_vote_has_no_label_unless_the_tie_break_favours_a_tied_one():
    counts = pd.DataFrame([[3, 1, 0], [2, 2, 0], [1, 1, 0]], columns=list("abc"))
    support = pd.DataFrame([[0, 1, 0], [0.1, 0.2, 0.7], [0.5, 0.5, 0]], columns=list("abc"))

    assert majority_vote(counts).fillna("-").tolist() == ["a", "-", "-"]
    assert majority_vote(counts, tie_break=support).fillna("-").tolist() == ["a", "b", "-"]


@given(ratings)
def test_the_posterior_follows_from_the_reported_confusion_matrices(rows):
    result = dawid_skene(*map(list, zip(*rows, strict=True)), labels=list("abc"))

    for stimulus, posterior in result.posterior.iterrows():
        expected = result.prior.to_numpy().copy()
        for _, person, label in (row for row in rows if row[0] == stimulus):
            expected *= result.confusion[result.participants.get_loc(person), :, "abc".index(label)]
        np.testing.assert_allclose(posterior, expected / expected.sum(), atol=1e-9)
    np.testing.assert_allclose(result.confusion.sum(axis=2), 1)


def test_dawid_skene_recovers_each_participants_accuracy():
    rng = np.random.default_rng(1)
    truth, skill = rng.integers(3, size=2000), np.array([0.95, 0.9, 0.7, 0.34, 0.34])
    stimulus, person = np.divmod(np.arange(10_000), 5)
    wrong = (truth[stimulus] + rng.integers(1, 3, size=10_000)) % 3

    result = dawid_skene(
        stimulus, person, np.where(rng.random(10_000) < skill[person], truth[stimulus], wrong)
    )

    assert result.converged
    np.testing.assert_allclose(result.accuracy, skill, atol=0.03)


def test_dawid_skene_beats_the_majority_on_snow_et_al(shared_data):
    table = pd.read_csv(shared_data / "judgments/snow2008-rte/rte.standardized.tsv", sep="\t")
    gold = table.groupby("orig_id")["gold"].first()

    majority = majority_vote(vote_counts(table["orig_id"], table["response"]))
    inferred = dawid_skene(table["orig_id"], table["!amt_worker_ids"], table["response"]).labels

    assert (majority == gold).mean() + majority.isna().mean() / 2 == pytest.approx(0.897, abs=5e-4)
    assert (inferred == gold).mean() > 0.92
