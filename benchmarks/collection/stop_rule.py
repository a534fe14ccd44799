"""The stop rule, replayed on the ten labels a pair of Snow et al. (2008), in random orders of arrival."""

import os
from pathlib import Path

import harness  # noqa: F401
import numpy as np
import pandas as pd

from judgments.aggregation.stopping import judge

CERTAINTY, ORDERS = 0.95, 20


def replay(labels: pd.DataFrame, gold: pd.Series, seed: int) -> tuple[float, float]:
    """People arrive one at a time and label their open pairs; the rule is applied after each."""
    people = [own for _, own in labels.groupby("person")]
    votes: list[tuple[int, str, str]] = []
    verdicts = {}
    for index in np.random.default_rng(seed).permutation(len(people)):
        own = people[index].itertuples(index=False, name=None)
        votes += [vote for vote in own if vote[0] not in verdicts or not verdicts[vote[0]].settled]
        verdicts = judge(votes, ["0", "1"], certainty=CERTAINTY)
    return float(np.mean([verdicts[pair].label == label for pair, label in gold.items()])), len(votes) / len(
        gold
    )


def main() -> None:
    path = Path(os.environ["COMPOSES_TEST_DATA"]) / "judgments/snow2008-rte/rte.standardized.tsv"
    table = pd.read_csv(path, sep="\t", dtype=str).set_axis(["id", "person", "pair", "label", "gold"], axis=1)
    gold = table.groupby("pair")["gold"].first()
    right = (table["label"] == table["gold"]).groupby(table["pair"]).mean()
    print(f"Ten-vote majority, ties as half: {(right > 0.5).mean() + (right == 0.5).mean() / 2:.1%}")
    runs = np.array([replay(table[["pair", "person", "label"]], gold, seed) for seed in range(ORDERS)])
    accuracy, cost = runs.T
    print(
        f"Stop rule at {CERTAINTY}, {ORDERS} orders: {accuracy.mean():.1%} ({accuracy.min():.1%} to "
        f"{accuracy.max():.1%}) with {cost.mean():.2f} labels a pair ({cost.min():.2f} to {cost.max():.2f})"
    )


if __name__ == "__main__":
    main()
