"""A space from another tool's file: vectors as they are, or counts to weigh and reduce."""

from pathlib import Path

from scipy import sparse

from composes_web.errors import UserError
from modeling.files import Progress, quiet
from modeling.spaces import tables
from modeling.spaces.formats import read_vectors
from modeling.spaces.recipe import AFTER_COUNTING, Recipe
from modeling.spaces.store import VectorSpace, write_space


def import_vectors(
    path: Path, target: Path, *, language: str = "en", progress: Progress = quiet
) -> VectorSpace:
    found = read_vectors(path, progress)
    parts = {"columns": found.columns} if found.columns else {}
    return write_space(target, words=found.words, vectors=found.vectors, language=language, parts=parts)


def import_counts(
    path: Path, target: Path, recipe: Recipe, *, language: str = "en", progress: Progress = quiet
) -> VectorSpace:
    found, recipe = read_vectors(path, progress), recipe.settled()
    counts = sparse.csr_array(found.vectors)
    if counts.data.min() < 0:
        raise UserError(f"{path.name} has negative values, so they are not counts. Import it as it is.")
    columns = found.columns or [f"column {number + 1}" for number in range(counts.shape[1])]
    table = tables.tabulate(counts, found.words, columns.__getitem__, recipe, len(columns))
    vectors, parts = tables.embed(table, recipe, progress)
    facts = {"recipe": {name: getattr(recipe, name) for name in AFTER_COUNTING}}
    return write_space(
        target, words=found.words, vectors=vectors, language=language, facts=facts, parts=parts
    )
