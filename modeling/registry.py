"""Every model that can score stimuli. Forms, commands and the docs' table all come from here.

A new model is a module in `modeling.scorers` and an entry below. Importing this loads no numeric library.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from composes_web.errors import UserError
from composes_web.stimuli import Task


@dataclass(frozen=True)
class Model:
    name: str
    summary: str
    module: str
    needs: Literal["space", "encoder"] | None
    measures: Mapping[Task, str]
    citation: str

    @property
    def tasks(self) -> tuple[Task, ...]:
        return tuple(task for task in Task if task in self.measures)

    @property
    def needs_space(self) -> bool:
        return self.needs == "space"

    def describe(self, task: Task) -> str:
        return self.measures[task]


def _measures_of_sums(vectors: str) -> dict[Task, str]:
    return {
        Task.PLAUSIBILITY: f"The length of the sum of {vectors}, corrected for the number of words.",
        Task.SIMILARITY: f"The cosine between the two texts' sums of {vectors}.",
        Task.ENTAILMENT: f"The share of the hypothesis's sum of {vectors} that the premise's sum contains.",
    }


_ENTRIES = [
    Model(
        name="additive",
        summary="Adds the unit-length vectors of a text's words.",
        module="modeling.scorers.additive",
        needs="space",
        measures=_measures_of_sums("word vectors"),
        citation="Mitchell and Lapata (2010), Composition in distributional models of semantics",
    ),
    Model(
        name="sif",
        summary="Adds word vectors with frequent words turned down, less the direction that all texts share.",
        module="modeling.scorers.sif",
        needs="space",
        measures=_measures_of_sums("frequency-weighted word vectors"),
        citation="Arora, Liang and Ma (2017), A simple but tough-to-beat baseline for sentence embeddings",
    ),
    Model(
        name="overlap",
        summary="Counts shared lemmas, and uses no vectors.",
        module="modeling.scorers.overlap",
        needs=None,
        measures={
            Task.SIMILARITY: "The lemmas in both texts, as a share of the lemmas in either.",
            Task.ENTAILMENT: "The share of the hypothesis's lemmas that the premise has too.",
        },
        citation="Jaccard (1912), The distribution of the flora in the alpine zone",
    ),
    Model(
        name="encoder",
        summary="Passes the whole text through a pretrained sentence encoder.",
        module="modeling.scorers.encoder",
        needs="encoder",
        measures={
            Task.PLAUSIBILITY: "The mean cosine between each content word and the text without that word.",
            Task.SIMILARITY: "The cosine between the two texts' sentence vectors.",
            Task.ENTAILMENT: "The mean cosine of each hypothesis token to its closest token in the premise.",
        },
        citation="Reimers and Gurevych (2019), Sentence-BERT",
    ),
]
MODELS: dict[str, Model] = {entry.name: entry for entry in _ENTRIES}


def get_model(name: str, task: Task) -> Model:
    if name in MODELS and task in MODELS[name].tasks:
        return MODELS[name]
    problem = f"“{name}” has no measure of {task}" if name in MODELS else f"There is no model “{name}”"
    choices = ", ".join(entry.name for entry in MODELS.values() if task in entry.tasks)
    raise UserError(f"{problem}. Choose from: {choices}.")
