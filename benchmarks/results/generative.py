"""The rows for language-model semantics."""

import builds
import datasets
import numpy as np
import pandas as pd

from composes_web.stimuli import PlainStimulus, Task
from evaluation.experiments.running import run
from evaluation.stats.correlations import spearman
from modeling.generative import language_model
from modeling.scorers.generative import context_kl, sentence_probability

KINDS = ("markov", "head-modifier")
NONE = "None recoverable from Shan’s talk"


def corpus(kind):
    """Parsing is slow, so the head-modifier model gets three of the ten files."""
    return builds.corpus(builds.PARSED if kind == "head-modifier" else builds.FULL)


def named(task, kind):
    return f"{task}, {kind} model ({corpus(kind).manifest['tokens'] / 1e6:.0f}M tokens)"


def scores(scorer, task, rows, kind, source, **settings):
    stimuli = [PlainStimulus(*texts) for texts in rows.filter(["text", "text2"]).to_numpy()]
    found = scorer(stimuli, task, source, kind=kind, cache=builds.trained(source), **settings)
    return np.array([score.value for score in found], float)


def sampling(kind):
    given = {"phrase": "red car", "other": "vehicle", "samples": 20_000, "kind": kind}
    figures = run("contexts", corpus=corpus(kind), cache=builds.trained(corpus(kind)), **given).figures
    sampled = f"Sampled: {figures['sampled']:.3f} ± {figures['standard_error']:.3f}"
    yield named("Exact KL", kind), "“red car” from “vehicle”", "Bits", f"{figures['exact']:.3f}", sampled, ""


def bless(kind):
    pairs = datasets.DATA / "bless/BLESS.txt"
    outcome = run(
        "divergence", corpus=corpus(kind), pairs=pairs, kind=kind, cache=builds.trained(corpus(kind))
    )
    forward, reverse, frequency = (each.table.set_index(["first", "second"]) for each in outcome.sections[:3])
    data = f"BLESS, {outcome.figures['pairs']:,} noun pairs ({outcome.figures['coverage']:.0%})"

    def effect(table, relations):
        row = table.loc[relations]
        return f"{row['effect_size']:.2f}" + " (p ≥ .01)" * (not row["significant"])

    compared = [("coord", "random-n"), ("hyper", "random-n"), ("mero", "random-n"), ("coord", "hyper")]
    for relations in compared[:1] if kind == "bag-of-words" else compared:
        ours = f"{effect(forward, relations)}; reversed {effect(reverse, relations)}"
        measure = f"U/(n₁n₂), {' against '.join(relations)}"
        baseline = f"Frequency {effect(frequency, relations)}"
        yield named("KL(relatum ‖ concept)", kind), data, measure, ours, baseline, NONE


def entailment(kind):
    from sklearn.metrics import average_precision_score

    model = language_model(corpus(kind), kind, builds.trained(corpus(kind)))
    sets = {
        "noun pairs": ("positive-examples.txtinput", "negative-examples.txtinput"),
        "adjective-noun and noun": ("posInput", "negativeInput__random1246"),
    }
    for name, files in sets.items():
        rows = datasets.baroni(*files)
        values = scores(context_kl, Task.ENTAILMENT, rows, kind, corpus(kind))
        covered = ~np.isnan(values)
        entails = rows["label"][covered] == 0
        heads = rows[covered][["text", "text2"]].map(lambda text: model.read(text).labels[-1])
        shares = heads.map(model.share)
        frequency = average_precision_score(entails, shares["text2"] / shares["text"])
        same = average_precision_score(entails, heads["text2"] == heads["text"])
        yield (
            named("context-kl", kind),
            f"Baroni et al. 2012, {name}",
            "Average precision",
            f"{average_precision_score(entails, values[covered]):.2f} (covers {covered.mean():.0%})",
            f"Frequency ratio {frequency:.2f}; same last word {same:.2f}; chance {entails.mean():.2f}",
            "",
        )


def plausibility(kind):
    lau = pd.read_csv(datasets.DATA / "lau2020/context-none-ratings.csv")
    sets = {
        "Lau et al. 2020, no context": lau.rename(columns={"sentence": "text", "mean-ratings": "mean"}),
        "EventsAdapt": datasets.events_adapt().groupby("text")["rating"].mean().reset_index(name="mean"),
        "Vecchi et al. 2016": datasets.vecchi(),
    }
    for name, rows in sets.items():
        raw, slor, bag = (
            scores(sentence_probability, Task.PLAUSIBILITY, rows, each, corpus(kind), slor=corrected)
            for each, corrected in [(kind, False), (kind, True), ("bag-of-words", False)]
        )
        covered = ~np.isnan(raw)
        raw, slor, bag = (
            spearman(each[covered], rows["mean"].to_numpy()[covered]) for each in (raw, slor, bag)
        )
        ours = f"{raw:.2f}; with slor {slor:.2f} (covers {covered.mean():.0%})"
        yield named("sentence-probability", kind), name, "ρ, means", ours, f"Bag of words {bag:.2f}", ""


def rows():
    yield from bless("bag-of-words")
    for measure in (sampling, bless, entailment, plausibility):
        for kind in KINDS:
            yield from measure(kind)
