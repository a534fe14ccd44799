"""How the public data sets are imported."""

SETS = {
    "ml2010": (
        "ml2010/ml2010-trials.tsv",
        "similarity",
        ("{phrase1_word1} {phrase1_word2}", "{phrase2_word1} {phrase2_word2}"),
        "--rating rating --participant participant --condition type",
    ),
    "gs2011": (
        "gs2011/GS2011data.txt",
        "similarity",
        ("{subject} {verb} {object}", "{subject} {landmark} {object}"),
        "--rating input --participant participant",
    ),
    "events-adapt": (
        "events-adapt/clean_EventsAdapt_human_dat.csv.gz",
        "plausibility",
        ("{Sentence}",),
        "--rating Score --participant WorkerId --item ItemNum --condition Plausibility --condition Voice",
    ),
    "sick": (
        "sick/SICK.txt.gz",
        "similarity",
        ("{sentence_A}", "{sentence_B}"),
        "--rating relatedness_score",
    ),
    "sick-labels": (
        "sick/SICK.txt.gz",
        "entailment",
        ("{sentence_A}", "{sentence_B}"),
        "--rating entailment_label",
    ),
}


def import_published(site, shared_data, slug):
    path, task, texts, options = SETS[slug]
    templates = [part for pair in zip(("--text", "--text2"), texts, strict=False) for part in pair]
    site.run(
        "ratings",
        "import",
        slug,
        shared_data / "judgments" / path,
        "--task",
        task,
        *templates,
        *options.split(),
    )
