"""The rows for morphology."""

import builds
import numpy as np
import pandas as pd
from datasets import DATA
from scipy.stats import mannwhitneyu

from composes_web.stimuli import PlainStimulus, Task
from evaluation.experiments.running import run
from modeling.morphology import pairs, spelling
from modeling.registry.morphology import AFFIX_MEASURES
from modeling.scorers import affix

PUBLISHED = (
    "Function .54, full additive .56, stem .47, on other pairs and 2.8B tokens "
    "(Lazaridou et al. 2013; not re-checked)"
)


def paradigms():
    """A derivation's tag, such as SUBJECT, stands for its affix."""

    def lines(split, side):
        [path] = DATA.glob(f"derivational-paradigms/*.{split}.{side}")
        return pd.Series(path.read_text().splitlines()).str.replace(" ", "")

    def part(split):
        source = lines(split, "src").str.extract(r"(?P<stem>[^(]+).*\(\((?P<affix>[A-Z-]+)")
        return source.assign(derivative=lines(split, "trg"), split=split)

    return pd.concat(map(part, ["train", "test"]))


def segmented():
    """The derived words that are one stem and one of the affixes that the spelling rules know."""
    path = DATA / "morphology-segmentation/eng.word.dev.tsv.gz"
    words = pd.read_csv(
        path, sep="\t", names=["word", "parts", "kind"], dtype=str, quoting=3, na_filter=False
    )
    found = []
    for word, parts, _ in words[words["kind"] == "010"].to_numpy():
        first, _, second = parts.partition(" @@")
        if word.islower() and "@@" not in second:
            if first in spelling.PREFIXES:
                found.append((second, f"{first}-", word))
            elif second in spelling.SUFFIXES:
                found.append((first, f"-{second}", word))
    return pd.DataFrame(found, columns=pairs.Pair._fields)


def held_out(space, task, data, table):
    outcome = run("affixes", space=space, **({} if table is None else {"pairs": table}))
    methods = outcome.sections[0].table.set_index("method")
    cosine, rank, ours = methods["mean_cosine"], methods["median_rank"], methods.loc["function"]
    others = {"Stem": "bare stem", "addition": "addition", "separate function": "separate function"}
    return (
        task,
        f"{data}, {outcome.figures['held_out']:,} held-out pairs",
        "Mean cosine with the observed vector (median rank)",
        f"{cosine['function']:.3f} ({rank['function']}); beats the stem for {ours['nearer_than_stem']:.0%}",
        "; ".join(f"{name} {cosine[key]:.3f} ({rank[key]:.0f})" for name, key in others.items()),
        PUBLISHED,
    )


def novelty(space, task, gold):
    """Dictionary words that the space lacks, against the same stems and affixes paired at random."""
    real = gold[gold["stem"].isin(list(space.index)) & ~gold["derivative"].isin(list(space.index))]
    shuffled = real.assign(stem=np.random.default_rng(0).permutation(real["stem"]))
    listed = {pair[:2] for pair in [*gold.itertuples(index=False), *pairs.in_lexicon(space)]}
    shuffled = shuffled[[pair[:2] not in listed for pair in shuffled.itertuples(index=False)]]

    def values(rows, measure):
        stimuli = list(map(PlainStimulus, rows["stem"] + "+" + rows["affix"]))
        scores = affix.score(stimuli, Task.PLAUSIBILITY, space, measure=measure)
        return [score.value for score in scores if score.value is not None]

    areas = {}
    for measure in AFFIX_MEASURES:
        a, b = values(real, measure), values(shuffled, measure)
        areas[measure] = mannwhitneyu(a, b).statistic / (len(a) * len(b))
    data = f"SIGMORPHON 2022: {len(a):,} words that the space lacks, against {len(b):,} random pairings"
    ours = "; ".join(f"{measure} {area:.2f}" for measure, area in areas.items())
    return task, data, "Area under the ROC curve", ours, "Chance 0.50", "No public ratings were at hand"


def rows():
    space, gold = builds.space(builds.FULL), segmented()
    size = f"({space.manifest['tokens'] / 1e6:.0f}M tokens)"
    own = pd.DataFrame(pairs.observed(space, pairs.in_lexicon(space))).assign(split="train")
    yield held_out(space, f"Affixes from a table {size}", "Derivational paradigms, test split", paradigms())
    both = pd.concat([own, gold.assign(split="test")])
    yield held_out(space, f"Affixes from the vocabulary {size}", "SIGMORPHON 2022 segmentations", both)
    yield held_out(space, f"Affixes from the vocabulary {size}", "The space’s own pairs, five folds", None)
    yield novelty(space, f"Plausibility of novel forms, affix {size}", gold)
