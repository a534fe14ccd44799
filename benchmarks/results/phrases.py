"""The rows for phrase structure, generation and translation.

The lists in lists/ are model-labelled. No item was chosen by its score.
"""

import lzma
from functools import cache
from pathlib import Path

import builds
import pandas as pd
from builds import DATA

from evaluation.experiments.running import run
from modeling.corpora.annotated import read_conllu

LISTS = Path(__file__).parent / "lists"
NAMES = {"en": "english", "it": "italian"}


def space(language):
    return builds.space(builds.FULL if language == "en" else "italian")


def tables(name, language="en", **given):
    """The experiment's figures, and its sections' tables by title."""
    given |= {} if "source" in given else {"space": space(language)}
    outcome = run(name, cache=builds.trained(space(language)), **given)
    return outcome.figures, {section.title: section.table for section in outcome.sections}


def compared(table, column="accuracy", form="{:.1%}"):
    """The first method's figure, and then the others' with their names."""
    (_, ours), *others = table[["method", column]].dropna().to_numpy()
    named = [f"{name.lower().replace('pmi', 'PMI')} {form.format(value)}" for name, value in others]
    return form.format(ours), "; ".join(named)


def size(figures, table):
    return f"{len(table):,} items, {figures['coverage']:.0%} covered"


def order():
    ratings = pd.read_csv(DATA / "judgments/adjective-order/results.csv").query("item_type == 'test'")
    phrases = ratings.assign(phrase=ratings["adjectivestring"] + " " + ratings["scenario"])
    figures, found = tables("adjective-order", phrases=phrases[["phrase", "response"]])
    rated, data = found["Order in the ratings"], f"adjective-order ({size(figures, found['Each phrase'])})"
    yield "Adjective order", data, "Accuracy on 7 pairs", *compared(rated), ""
    yield "Adjective order", data, "ρ, means", *compared(rated, "ρ", "{:.2f}"), ""
    data = "The corpus's own phrases, cross-validated"
    yield "Adjective order", data, "Accuracy", *compared(found["Order in the corpus"]), ""
    flexible = compared(found["Flexible or rigid"], "balanced_accuracy")
    yield "Flexible or rigid order", data, "Balanced accuracy", *flexible, ""


def bracketing():
    figures, found = tables("bracketing", treebank=builds.corpus("treebank"))
    data = f"English Web Treebank ({size(figures, found['Each phrase'])}), cross-validated"
    published = "About 74%; PMI 81%; both 86%; majority 66% (other phrases, 2.8 billion tokens; not checked)"
    yield "Noun-phrase bracketing", data, "Accuracy", *compared(found["Accuracy"]), published


def bird(source):
    pairs = pd.read_csv(DATA / "judgments/bird/BiRD.txt", sep="\t", keep_default_na=False)
    pairs = pairs[(pairs["term2: unigram or bigram"] == "unigram") & (pairs["source"] == source)]
    return pairs.rename(columns={"term1": "phrase", "term2": "paraphrase"})[["phrase", "paraphrase", "pos"]]


def paraphrases():
    published = "171 (620 other phrases, 20,000 nouns, 2.8 billion tokens)"
    for source, name in ("WordNet_synonym", "synonyms"), ("PhraseTable_co-aligned", "co-aligned words"):
        figures, found = tables("paraphrases", phrases=bird(source))
        data = f"BiRD's {name} ({size(figures, found['Each phrase'])})"
        measure = f"Median rank among {figures['candidates']:,} nouns"
        yield (
            "Paraphrase retrieval",
            data,
            measure,
            *compared(found["Ranks"], "median_rank", "{:,.0f}"),
            published,
        )


def determiners():
    figures, found = tables("determiner-phrases", questions=LISTS / "determiners-model-labelled.csv")
    data = f"A model-labelled list, six choices ({size(figures, found['Each noun'])})"
    published = "40% (other items, 2.8 billion tokens)"
    yield "Determiner-phrase choice", data, "Accuracy", *compared(found["Accuracy"]), published


def decomposition():
    reverse = bird("PhraseTable_co-aligned").query("pos == 'a-n'")
    reverse = reverse.rename(columns={"phrase": "paraphrase", "paraphrase": "phrase"})
    _, found = tables(
        "decomposition", phrases=pd.concat([reverse, pd.read_csv(LISTS / "prepositions-model-labelled.csv")])
    )
    for kind, scores in found["Held-out phrases"].groupby("output"):
        data = f"{scores['phrases'].iloc[0]:,} held-out {kind} phrases"
        yield (
            "Recovering a phrase from its vector",
            data,
            "Every word right",
            *compared(scores, "all_words_right"),
            "",
        )
    tasks = {
        "Noun to adjective-noun": "BiRD's co-aligned words, reversed",
        "Adjective-noun to noun-preposition-noun": "A model-labelled list",
    }
    for (task, data), (_, scores) in zip(
        tasks.items(), found["Your paraphrases"].groupby("output"), strict=True
    ):
        cells = [
            f"{row.all_words_right:.1%} ({row.rank_of_first:,.0f}, {row.rank_of_last:,.0f})"
            for row in scores.itertuples()
        ]
        figures = compared(scores.assign(cells=cells), "cells", "{}")
        measure = "Every word right (median ranks of the first and last)"
        yield task, f"{data} ({scores['phrases'].iloc[0]} covered items)", measure, *figures, ""


@cache
def lexicon():
    return pd.read_csv(DATA / "italian/en-it-lexicon.tsv.xz", sep="\t", keep_default_na=False)


def modified_nouns(language):
    """For each of the parallel sentences, its adjectives with their common nouns, in the sentence's order."""
    with lzma.open(DATA / f"italian/{language}_pud-ud-test.conllu.xz", "rt", encoding="utf-8") as lines:
        for sentence in filter(None, read_conllu(lines, language)):
            pairs = [
                (each, sentence[at + each.head])
                for at, each in enumerate(sentence)
                if each.relation == "amod"
            ]
            yield [(a, n) for a, n in pairs if (a.tag.pos, n.tag.pos) == ("ADJ", "NOUN")]


@cache
def parallel_phrases():
    """The phrases of two parallel sentences are aligned if the lexicon pairs both of their words."""
    listed = set(zip(lexicon()["english"], lexicon()["italian"], strict=True))

    def written(adjective, noun):
        return " ".join(
            each.lemma.lower() for each in ((adjective, noun) if adjective.head > 0 else (noun, adjective))
        )

    found = {
        (written(*english), written(*italian))
        for left, right in zip(modified_nouns("en"), modified_nouns("it"), strict=True)
        for english in left
        for italian in right
        if all((a.lemma.lower(), b.lemma.lower()) in listed for a, b in zip(english, italian, strict=True))
    }
    return pd.DataFrame(sorted(found), columns=["english", "italian"])


def translation():
    for source, target, published in ("en", "it", "21%; 45% at 9%"), ("it", "en", "32%; 52% at 16%"):
        sides = [NAMES[source], NAMES[target]]
        figures, found = tables(
            "translation",
            source,
            source=space(source),
            target=space(target),
            dictionary=lexicon()
            .query("sense_rank == 1")[[*sides, "pos"]]
            .set_axis(["source", "target", "class"], axis=1),
            phrases=parallel_phrases()[sides].set_axis(["phrase", "translation"], axis=1),
        )
        curve = found["Accuracy against coverage"]

        def surest(points):
            point = points[points["coverage"] >= 0.1].iloc[-1]
            return f"{points['accuracy'].iloc[0]:.1%}; {point['accuracy']:.0%} at {point['coverage']:.0%}"

        ours, by_word = (surest(points) for _, points in curve.groupby("method", sort=False))
        yield (
            f"Translation, {sides[0].title()} to {sides[1].title()}",
            f"Parallel UD's aligned phrases ({size(figures, found['Each phrase'])})",
            "Accuracy on all; on the surest tenth or more",
            ours,
            f"word by word {by_word}; chance 1 in {1 / figures['chance']:,.0f}",
            f"{published} (other phrases, 2.8 and 1.6 billion tokens)",
        )


def rows():
    for measure in (order, bracketing, paraphrases, determiners, decomposition, translation):
        yield from measure()
