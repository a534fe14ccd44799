"""The ready designs: a file for each, and one of the fillers, practice and checks that they share."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources
from typing import Any

from composes_web.errors import UserError
from composes_web.stimuli import Task
from judgments.design import defaults
from judgments.design.scales import Scale
from judgments.design.spec import MODEL_LABELLED, SOURCE, Design
from judgments.importing.stimuli import Stimuli, StimulusRow

NAMES = (
    *("generic-validity", "contradiction", "conceptual-anomaly", "novel-phrases", "adjective-order"),
    *("derived-words", "modifiers", "equal-overlap", "polysemy", "quantifiers", "lexical-inclusion"),
)
CREDIT = (
    "A language model wrote these stimuli and sorted their words into conditions. No people have normed "
    "them. The column expected_source marks each expected answer as rule-derived or model-labelled."
)


@dataclass(frozen=True)
class ReadyDesign:
    """Practice is (text, expected, feedback), and a check (text, expected)."""

    name: str
    title: str
    task: Task
    about: str
    prediction: str
    template: str
    fillers: str
    practice: list[list[str]]
    checks: list[list[str]]
    places: int = 0
    question: str = ""
    ends: tuple[str, ...] = ()
    instructions: str = ""

    def stimuli(self) -> Stimuli:
        from evaluation.generation.generator import generate

        stimuli = generate(self.template)
        fillers = [[line] for line in self.fillers.splitlines()]
        for role, rows in (("practice", self.practice), ("filler", fillers), ("check", self.checks)):
            stimuli.rows += [_row(f"{role}-{number}", role, *row) for number, row in enumerate(rows, 1)]
        return stimuli

    @property
    def layout(self) -> Design:
        return Design(fillers_first=2)

    @property
    def scale(self) -> Scale:
        usual = defaults.default_scale(self.task)
        return replace(usual, labels=tuple(self.ends) or usual.labels)

    @property
    def texts(self) -> dict[str, str]:
        """The study's own question and instructions, where the task's would not suit."""
        how = defaults.how_to_answer(self.scale.kind)
        own = {
            "question": self.question,
            "instructions": self.instructions and f"{self.instructions}\n\n{how}",
        }
        return {name: text for name, text in own.items() if text}


def _row(item: str, role: str, texts: str, expected: str = "", feedback: str = "") -> StimulusRow:
    text, _, text2 = texts.partition(" | ")
    extra = {SOURCE: MODEL_LABELLED} if expected else {}
    return StimulusRow(item, "", role, text, text2, expected=expected, feedback=feedback, extra=extra)


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def designs() -> dict[str, ReadyDesign]:
    padding, found = _read("padding"), {}
    for name in NAMES:
        own = _read(name)
        fields = padding[own.pop("padding")] | own
        found[name] = ReadyDesign(name=name, **fields | {"task": Task(fields["task"])})
    return found


def get_design(name: str) -> ReadyDesign:
    if name not in NAMES:
        raise UserError(f"There is no ready design “{name[:60]}”. Choose from: {', '.join(NAMES)}.")
    return designs()[name]
