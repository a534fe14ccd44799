import io
import itertools
import os
import random

import numpy as np
import pytest

from modeling.corpora.corpus import Annotation, annotate_corpus
from modeling.spaces.build import build_space
from modeling.spaces.recipe import Recipe
from modeling.spaces.store import write_space

TOPICS = [
    ("dog cat horse wolf", "hungry wild furry", "chased bit followed", "rabbit sheep mouse", "forest barn"),
    (
        "banker lawyer clerk judge",
        "rich honest busy",
        "signed wrote sent",
        "letter contract cheque",
        "office city",
    ),
]


@pytest.fixture(scope="session")
def story():
    """Documents on two topics, with words in known roles."""
    rng = random.Random(0)

    def sentence(topic):
        subject, adjective, verb, thing, place = (rng.choice(words.split()) for words in topic)
        return rng.choice(
            [
                f"The {adjective} {subject} {verb} a {thing} in the {place}.",
                f"Some {thing}s are {adjective}, near the {place}.".replace("mouses", "mice").replace(
                    "sheeps", "sheep"
                ),
            ]
        )

    documents = [[sentence(TOPICS[number % 2]) for _ in range(12)] for number in range(60)]
    return "\n\n".join(" ".join(document) for document in documents) + "\n"


@pytest.fixture
def story_file(story, tmp_path):
    (tmp_path / "story.txt").write_text(story)
    return tmp_path / "story.txt"


@pytest.fixture
def scratch(tmp_path):
    numbers = itertools.count()
    return lambda name="folder": tmp_path / f"{next(numbers)}-{name}"


@pytest.fixture
def corpus_of(scratch):
    def annotate(content, name="corpus.txt", **how):
        path = scratch(name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return annotate_corpus(scratch(), [path], Annotation(**how))

    return annotate


@pytest.fixture
def space_of(scratch):
    return lambda corpus, **recipe: build_space(corpus, Recipe(**recipe), work=scratch(), target=scratch())


@pytest.fixture
def toy(scratch):
    def make(language="en", **rows):
        return write_space(
            scratch(), words=list(rows), vectors=np.array(list(rows.values()), float), language=language
        )

    return make


@pytest.fixture
def composes(project):
    """Run a command in this process, and return its standard output."""
    from django.core.management import call_command

    def run(*arguments):
        call_command(*map(str, arguments), stdout=(out := io.StringIO()))
        return out.getvalue()

    return run


@pytest.fixture(scope="session")
def encoder(encoder_available):
    from modeling.encoder import load_encoder

    return load_encoder("Xenova/all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def spacy_model():
    if not (model := os.environ.get("COMPOSES_SPACY_MODEL")):
        pytest.skip("COMPOSES_SPACY_MODEL names no parser")
    return model


@pytest.fixture(scope="session")
def conllu():
    """From sentences written as `form/lemma/POS/head/relation[/features]` tokens."""

    def line(number, form, lemma, pos, head, relation, features="_"):
        return f"{number}\t{form}\t{lemma}\t{pos}\t_\t{features}\t{head}\t{relation}\t_\t_\n"

    def sentence(tokens):
        return "".join(line(n, *token.split("/")) for n, token in enumerate(tokens.split(), 1)) + "\n"

    return lambda *sentences: "".join(map(sentence, sentences))
