"""Morphology."""

from evaluation.experiments.entry import Column, Experiment, Table
from modeling.registry.entry import Parameter
from modeling.registry.morphology import CITATION

_PAIRS = """teach,teacher write,writer read,reader play,player sing,singer work,worker lead,leader
    dark,darkness weak,weakness happy,happiness ill,illness aware,awareness thick,thickness sad,sadness
    art,artist novel,novelist tour,tourist guitar,guitarist journal,journalist piano,pianist cycle,cyclist
    accept,acceptable rely,reliable profit,profitable predict,predictable port,portable note,notable"""

EXPERIMENTS = [
    Experiment(
        name="affixes",
        title="Affixes as functions",
        summary="Learn affixes from pairs of words, test them on held-out pairs, and score novel forms.",
        citation=f"Lazaridou, Marelli, Zamparelli and Baroni (2013); {CITATION}",
        function="evaluation.experiments.work.morphology.affixes",
        family="Morphology",
        tables=(
            Table(
                "pairs",
                "Leave it out to use the pairs that English spelling finds in the space. A blank affix is "
                "read from the spelling. Rows whose split is “test” are held out; without any, each row is "
                "in turn.",
                (
                    Column("stem", ("base",)),
                    Column("derivative", ("derived", "derived word", "word")),
                    Column("affix", required=False),
                    Column("split", required=False),
                ),
                example="\n".join(["stem,derivative", *_PAIRS.split()]),
                required=False,
            ),
            Table(
                "forms",
                "Novel words to score, as they are spelt or as “stem + affix”.",
                (Column("text", ("form", "word")),),
                example="text\nsketchable\nwindowable\nbanjoist\nwindowist\nblueness\nchairness",
                required=False,
            ),
        ),
        parameters=(Parameter("seed", "For the folds.", 0, limits=(0, 10**6)),),
    )
]
