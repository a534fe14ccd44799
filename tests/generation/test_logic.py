"""Rule-derived labels, against every model of a small world."""

from itertools import product

import pytest

from evaluation.generation import logic

# Each determiner's readings, from how many of the noun's members satisfy the predicate and how many do not.
GROUPS = {
    "all, every, each": [lambda yes, no: no == 0],
    "not all, not every": [lambda yes, no: no > 0],
    "some, a, an": [lambda yes, no: yes > 0],
    "several, at least 2, more than one": [lambda yes, no: yes >= 2],
    "at most one, fewer than 2": [lambda yes, no: yes < 2],
    "no": [lambda yes, no: yes == 0],
    "most": [lambda yes, no: yes > no],
    "both": [lambda yes, no: (yes, no) == (2, 0)],
    "exactly 2": [lambda yes, no: yes == 2],
    "many": [lambda yes, no: yes >= 3, lambda yes, no: yes > no / 2],
    "few": [lambda yes, no: yes < 3, lambda yes, no: yes <= no / 2],
}
READINGS = {name: readings for names, readings in GROUPS.items() for name in names.split(", ")}


def checked(truths):
    """The label for pairs of truth values, one pair for each model."""
    seconds = {second for first, second in truths if first}
    return "neutral" if len(seconds) == 2 else "entailment" if True in seconds else "contradiction"


def swapped(holds, position, change):
    """`b` counts what the specific word covers, and `c` what only the general one does."""
    for b_yes, b_no, c_yes, c_no in product(range(5), repeat=4):
        if position == "noun":
            specific, general = (b_yes, b_no), (b_yes + c_yes, b_no + c_no)
        else:
            specific, general = (b_yes, c_yes + c_no), (b_yes + c_yes, c_no)
        if sum(specific):
            yield (holds(*specific), holds(*general))[:: 1 if change == "general" else -1]


@pytest.mark.parametrize("determiner", READINGS)
def test_a_swapped_word_gets_the_label_that_holds_in_every_model(determiner):
    for position in logic.POSITIONS:
        found = {
            change: {checked(swapped(holds, position, change)) for holds in READINGS[determiner]}
            for change in logic.CHANGES
        }
        ambiguous = any(len(labels) > 1 for labels in found.values())
        for change, labels in found.items():
            assert logic.word_swapped(determiner, position, change) == ("" if ambiguous else min(labels))


def test_a_swapped_determiner_gets_the_label_that_holds_in_every_model():
    worlds = [counts for counts in product(range(8), repeat=2) if sum(counts)]
    unlabelled = set()
    for first, second in product(["all", "every", "most", "many", "some", "no", "not all"], repeat=2):
        readings = zip(READINGS[first], READINGS[second], strict=True) if first == second else None
        labels = {
            checked((one(*world), other(*world)) for world in worlds)
            for one, other in readings or product(READINGS[first], READINGS[second])
        }
        if label := logic.determiner_swapped(first, second):
            assert {label} == labels, (first, second)
        else:
            unlabelled.add(frozenset((first, second)))

    assert unlabelled == {frozenset((word, "many")) for word in ("all", "every", "most")}
