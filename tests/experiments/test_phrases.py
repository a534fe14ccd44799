"""Phrase structure, on a made-up corpus whose answers are known."""

import itertools
import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from composes_web.errors import UserError
from composes_web.stimuli import PlainStimulus, Task
from evaluation.experiments.running import run
from evaluation.experiments.work import rows as table_rows
from modeling.composition.uses import uses_of
from modeling.corpora.corpus import annotate_corpus
from modeling.phrases import order
from modeling.phrases.bracketing import gold_phrases
from modeling.phrases.composing import Composing
from modeling.scorers import order as order_scorer
from modeling.spaces.build import build_space
from modeling.spaces.phrases import LINKED, STACK
from modeling.spaces.recipe import Recipe

SIZES = "big small huge tiny large".split()
COLOURS = "red green blue yellow purple".split()
NOUNS = "car house boat hat chair lamp".split()
COMPOUNDS = ["blood pressure", "wine glass", "oil price", "music school", "steel factory"]
CUES = "apple river horse bread stone cloud".split()


def corpus_of(folder, content, name="corpus.txt"):
    (folder / name).write_text(content)
    return annotate_corpus(folder / "corpus", [folder / name])


def space_of(folder, content, name="corpus.txt", **recipe):
    recipe = Recipe(**{"min_count": 1, "phrase_count": 2} | recipe)
    return build_space(corpus_of(folder, content, name), recipe, work=folder / "w", target=folder / "space")


def conllu(*sentences):
    """From sentences of `form/POS/head/relation` tokens."""
    line = "{0}\t{1}\t{1}\t{2}\t_\t_\t{3}\t{4}\t_\t_\n"
    rows = ([line.format(n, *token.split("/")) for n, token in enumerate(s.split(), 1)] for s in sentences)
    return "".join("".join(each) + "\n" for each in rows)


def section(outcome, title):
    return next(each.table for each in outcome.sections if each.title == title)


def accuracies(outcome, title="Accuracy"):
    return dict(section(outcome, title)[["method", "accuracy"]].to_numpy())


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    """Sizes come before colours, except on a lamp. "Purple" is never stacked."""
    rng, lines = random.Random(0), []
    for size, colour, noun in itertools.product(SIZES, COLOURS[:-1], NOUNS):
        lines += [f"{size} {colour} {noun}"] * 3 + [f"{colour} {size} {noun}"] * (noun == "lamp")
    for (cue, noun), _ in itertools.product(zip(CUES, NOUNS, strict=True), range(12)):
        lines += [f"{cue} , {size} {noun} , {cue}" for size in SIZES]
        lines += [f"paint , {colour} {noun} , dye" for colour in COLOURS]
    for compound in COMPOUNDS * 20:
        lines.append(f"the {compound} , {rng.choice(CUES)}")
    lines += ["girl , young , woman , child", "young woman , child", "no sound , silence , quiet"] * 10
    lines += [
        "many sounds , noise , loud",
        "no money , poverty , poor",
        "sound , noise",
        "silence , quiet",
    ] * 10
    return space_of(tmp_path_factory.mktemp("phrases"), "\n".join(lines), dims=30)


def found(space, kind):
    return Counter(" ".join(words) for name, *words in space.part("phrases") if name == kind)


def test_stacks_and_linked_nouns_are_found_by_tags(tmp_path):
    lines = (
        "The big red car hit a cup of hot tea.\nHe saw a big and red car\nIn town a big red sports car won."
    )
    space = space_of(tmp_path, lines, phrase_count=1)

    assert found(space, STACK) == {"big red car": 1}
    assert found(space, LINKED) == {"cup of tea": 1}


def test_linked_nouns_follow_a_parse(tmp_path):
    attached = "eat/VERB/0/root cake/NOUN/1/obj with/ADP/4/case {}/NOUN/{}/nmod"
    trees = conllu(attached.format("cream", 2), attached.format("fork", 1))

    assert found(space_of(tmp_path, trees, "t.conllu", phrase_count=1), LINKED) == {"cake with cream": 1}


def test_pmi_is_the_smoothed_ratio_of_observed_to_expected(tmp_path):
    space = space_of(tmp_path, "red car\n" * 3 + "red hat\nblue hat\nwine glass\n")

    assert Composing(space).pmi(["red", "blue"], ["car", "car"]) == pytest.approx(
        [math.log(3.5 / (4 * 3 / 6 + 0.5)), math.log(0.5 / (1 * 3 / 6 + 0.5))]
    )
    assert uses_of(space).phrases(STACK)[1].size == 0


def test_the_corpus_says_which_orders_are_flexible(space):
    seen = order.attested(space)

    assert len(seen.stacks) == 120
    assert all(outer in SIZES for outer, _, _ in seen.stacks)
    assert [noun == "lamp" for _, _, noun in seen.stacks] == seen.flexible.tolist()


def test_cosines_are_those_of_the_recursive_composition(space):
    composing = Composing(space, "full-additive")

    def modified(adjective, vector):
        vector = (
            np.append(space.unit(adjective), vector) @ composing.composer.of_class("adjective-noun").matrix
        )
        return vector / np.linalg.norm(vector)

    car = space.unit("car")
    whole = modified("big", modified("red", car))
    parts = [space.unit("big"), space.unit("red"), car, modified("big", car), modified("red", car)]

    both = order.cosines(composing, [("big", "red", "car"), ("red", "big", "car")])
    assert both[0, 0] == pytest.approx(np.array(parts) @ whole)
    assert both[1, 1] == pytest.approx(both[0, 0])


def test_order_is_predicted_for_an_adjective_never_seen_in_a_stack(space):
    rows = [("purple big car", 2), ("Big purple car", 5), ("purple big car", 4), ("tiny purple hats", 2)]
    rows += [("purple tiny hats", 4), ("small purple boat", 3), ("purple small boat", 3)]
    rows += [("big wuggy car", 1), ("big car", None)]
    outcome = run("adjective-order", space=space, phrases=pd.DataFrame(rows, columns=["phrase", "rating"]))
    each = section(outcome, "Each phrase")

    assert each["predicted"][:3].tolist() == ["big purple car", "Big purple car", "tiny purple hats"]
    assert each["probability"][:2].sum() == pytest.approx(1)
    assert each["not_covered"][-2:].tolist() == ["not in the space: wuggy", "has 2 words, not 3"]
    # Of the two pairs that are not tied, people reverse one.
    assert outcome.figures == {"coverage": 0.75, "accuracy_on_ratings": 0.5, "accuracy_on_corpus": 1}


def test_the_order_model_scores_sentences_whatever_their_batch(space, tmp_path):
    def scores(space, *texts):
        return order_scorer.score([PlainStimulus(each) for each in texts], Task.PLAUSIBILITY, space)

    right, wrong, bare = scores(space, "The big red car is tiny.", "red big car", "the red car")

    assert right.value > 0.9
    assert right.value + wrong.value == pytest.approx(1)
    assert scores(space, "red big car")[0].value == pytest.approx(wrong.value)
    assert (bare.value, bare.reason) == (None, "no noun with two modifiers")
    small = space_of(tmp_path, "big red car\n" * 5)
    assert scores(small, "big red car")[0].reason.startswith("too few stacked adjectives")
    with pytest.raises(UserError, match="This space has 1: build one from more text"):
        run("adjective-order", space=small)


LEFT = "{}/NOUN/2/compound {}/NOUN/3/compound {}/NOUN/0/root"
RIGHT = "{}/ADJ/3/amod {}/NOUN/3/compound {}/NOUN/0/root"


def test_gold_phrases_come_from_the_trees(tmp_path):
    trees = [LEFT.format("Blood", "pressure", "drug")] * 2 + [RIGHT.format("new", "sports", "car")]
    trees += [
        "New/PROPN/2/compound York/PROPN/3/compound taxi/NOUN/0/root",
        "the/DET/3/det oil/NOUN/3/compound price/NOUN/0/root",
    ]

    assert gold_phrases(corpus_of(tmp_path, conllu(*trees), "t.conllu")) == {
        ("blood pressure drug", True): 2,
        ("new sports car", False): 1,
    }


def test_bracketing_is_learned_from_a_treebank(space, tmp_path):
    trees = [LEFT.format(*each.split(), noun) for each in COMPOUNDS for noun in NOUNS[1:]]
    trees += [RIGHT.format(size, *each.split()) for each in COMPOUNDS for size in SIZES[2:]]
    treebank = corpus_of(tmp_path, conllu(*trees), "t.conllu")
    phrases = pd.DataFrame({"phrase": ["oil price car", "big wine glass"]})
    outcome = run("bracketing", space=space, treebank=treebank, phrases=phrases)

    assert section(outcome, "Each phrase")["predicted"][:2].tolist() == [
        "(oil price) car",
        "big (wine glass)",
    ]
    assert outcome.figures == {"accuracy": 1, "majority": 25 / 40, "coverage": 1}
    assert accuracies(outcome)["Composition"] > 0.9


def test_a_few_bracketings_in_any_spelling_test_the_untrained_rule(space):
    phrases = ["oil price car", "wine glass hat", "big oil price"]
    table = pd.DataFrame({"phrase": phrases, "bracketing": ["Left", "[wine glass] hat", "(big (oil price))"]})
    outcome = run("bracketing", space=space, phrases=table)

    assert section(outcome, "Each phrase")["expected"].tolist() == ["left", "left", "right"]
    assert accuracies(outcome) == {"Untrained rule": 1, "Majority": pytest.approx(2 / 3)}
    with pytest.raises(UserError, match="The bracketing of “oil price car” is “middle”"):
        run("bracketing", space=space, phrases=table.assign(bracketing="middle"))
    with pytest.raises(UserError, match="a treebank, or both"):
        run("bracketing", space=space)


def test_a_paraphrase_is_ranked_among_the_other_nouns(space):
    rows = [("young woman", "girl"), ("young woman", "boat"), ("red car", "wug"), ("red car", None)]
    phrases = pd.DataFrame(rows, columns=["phrase", "paraphrase"])
    outcome = run("paraphrases", space=space, phrases=phrases)
    each = section(outcome, "Each phrase")

    assert each["rank"][0] <= 2 < each["rank"][1]
    assert outcome.figures["median_rank"] == each["rank"][:2].mean()
    assert each["not_covered"].tolist() == ["", "", "the paraphrase: not in the space: wug", ""]
    assert each["nearest_noun"][3] != "car"


def test_the_determiner_decides_the_choice(space):
    choices = "no sound; many sounds | No  money"
    rows = [("silence", choices, "No sound"), ("noise", choices, "B"), ("poverty", choices, None)]
    questions = pd.DataFrame([*rows, ("noise", "no wug|sound", None)], columns=["noun", "choices", "answer"])
    outcome = run("determiner-phrases", space=space, questions=questions)

    assert section(outcome, "Each noun")["chosen"][:3].tolist() == ["no sound", "many sounds", "no money"]
    assert outcome.figures == {"accuracy": 1, "coverage": 0.75}
    assert accuracies(outcome)["Head noun alone"] <= 0.5
    assert accuracies(outcome)["Chance"] == pytest.approx(1 / 3)


@pytest.mark.parametrize("name", ["adjective-order", "bracketing", "paraphrases", "decomposition"])
def test_useless_tables_are_refused(space, name, monkeypatch):
    phrases = pd.DataFrame({"phrase": ["wug wug wug", "?"]})
    with pytest.raises(UserError, match=r"none of the rows\. The first is “wug wug wug”"):
        run(name, space=space, phrases=phrases)
    monkeypatch.setattr(table_rows, "MOST_PHRASES", 1)
    with pytest.raises(UserError, match="Give at most 1 at a time"):
        run(name, space=space, phrases=phrases)
