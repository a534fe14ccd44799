"""Multiple-choice synonyms."""

from typing import Any

import pandas as pd

from composes_web.errors import UserError
from evaluation.experiments.entry import Outcome, Section
from evaluation.experiments.work.questions import choose, distractors, spelled_out
from evaluation.experiments.work.rows import covering, split_covered
from modeling.lexical.words import Words
from modeling.spaces.store import VectorSpace


def synonyms(*, space: VectorSpace, questions: pd.DataFrame, **_: Any) -> Outcome:
    offered = distractors(questions)
    table = questions[["word"]].assign(answer=list(map(spelled_out, questions["answer"], offered)))
    choices = []
    for word, answer, others in zip(table["word"], table["answer"], offered, strict=True):
        if not (wrong := [each for each in dict.fromkeys(others) if each.lower() != answer.lower()]):
            raise UserError(f"“{word}” has no wrong choices. Give them in a column named distractors.")
        choices.append([word, answer, *wrong])
    words = Words(space, (text for texts in choices for text in texts))
    covered, missed = split_covered(table, [words.obstacle(texts) for texts in choices])
    answers = pd.DataFrame(
        choose(rest, words.cosines(word, rest))
        for word, *rest in choices
        if not words.obstacle([word, *rest])
    )
    accuracy, chance = answers["credit"].mean(), answers.pop("chance").mean()
    return Outcome(
        f"The space answers {accuracy:.1%} rightly, against {chance:.1%} by chance. "
        + covering(covered, table, "questions"),
        {"accuracy": accuracy, "chance": chance, "coverage": len(covered) / len(table)},
        [Section("Answers", covered.join(answers), "Choices that tie share the credit."), *missed],
    )
