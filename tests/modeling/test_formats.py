import gzip
import json
import pickle

import numpy as np
import pytest
from gensim.models import KeyedVectors

from composes_web.errors import UserError
from modeling.spaces.explore import explore
from modeling.spaces.exporting import write_vectors
from modeling.spaces.importing import import_file
from modeling.spaces.recipe import Recipe
from modeling.spaces.store import VectorSpace, dense, write_space

WORDS = ["dog", "café", "1", "nan", '"', "#", "null"]
VECTORS = np.random.default_rng(0).normal(size=(7, 4)).astype(np.float32)
CELLS = "car red 5\ncar blue 1\n\nbook\treadable\t6\nbook red 3\n"


@pytest.fixture
def load(scratch):
    def run(name, content, recipe=None, **beside):
        (folder := scratch()).mkdir()
        for ending, labels in beside.items():
            (folder / f"a.{ending}").write_text(labels)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return import_file(folder / name, scratch(), recipe)

    return run


def table(space):
    return dict(zip(space.words, dense(space.vectors).tolist(), strict=True))


@pytest.mark.parametrize(
    "name", ["a.txt", "a.bin", "a.vec", "a.glove", "a.dm", "a.sm", "a.txt.gz", "a.sm.gz", "a.bin.xz"]
)
def test_an_export_reads_back_exactly(scratch, name):
    space = write_space(scratch(), words=WORDS, vectors=VECTORS, parts={"columns": list("dcba")})
    write_vectors(space, path := scratch(name))

    assert table(import_file(path, scratch())) == table(space)


@pytest.mark.parametrize(
    ("name", "binary", "header"), [("a.txt", False, True), ("a.bin", True, True), ("a.glove", False, False)]
)
def test_gensim_reads_our_files_and_we_read_its(scratch, name, binary, header):
    write_vectors(write_space(scratch(), words=WORDS, vectors=VECTORS), ours := scratch(name))

    loaded = KeyedVectors.load_word2vec_format(str(ours), binary=binary, no_header=not header)
    assert loaded.index_to_key == WORDS
    assert np.array_equal(loaded.vectors, VECTORS)
    loaded.save_word2vec_format(str(theirs := scratch(name)), binary=binary, write_header=header)
    assert table(import_file(theirs, scratch())) == dict(zip(WORDS, VECTORS.tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "2 2\ndog 1 2 \ncafé 3 4e0 \n",
        "\n\ndog\t1\t2\n\ncafé   3  4\ndog 9 9",
        "2 2\r\ndog 1 2\r\ncafé 3 4\r\n".encode("utf-8-sig"),
        "dog 1 2\ncafé 3 4\n".encode("utf-16"),
        "dog 1 2\ncafe\u0301 3 4\n",
    ],
    ids=range(5),
)
def test_text_vectors_read_the_same_however_they_were_saved(load, content):
    assert table(load("a.txt", content)) == {"dog": [1, 2], "café": [3, 4]}


def test_glove_words_may_hold_spaces(load):
    assert list(table(load("a.txt", "dog 1 2\nat name@domain.com 3 4\n. . . 5 6\n"))) == [
        "dog",
        "at name@domain.com",
        ". . .",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "is empty"),
        ("a.txt", "dog 1 2\ncat 1\n", "Line 2 of a.txt should be a word and 2 numbers"),
        ("a.txt", "dog 1 2\n\ncat 1 2 3\n", "Line 3 of a.txt should be a word and 2 numbers"),
        ("a.txt", "dog 1,5 2,5\n", "points as decimal marks"),
        ("a.txt", "dog,1,2\n", "Line 1 of a.txt"),
        ("a.txt", "dog 1 nan\n", "“dog” has a value that is not finite"),
        ("a.txt", "3 2\ndog 1 2\n", "promises 3 words but holds 1"),
        ("a.txt", "dog 0 0\n", "holds no vectors"),
        ("a.txt", "999999999999 300\n", "over the limit"),
        ("a.bin", b"2 2\ndog " + bytes(8) + b"\ncat \0", "does not hold the 2 binary vectors"),
        ("a.bin", (793712314).to_bytes(4, "little"), "whole fastText model"),
        ("a.w2v", b"1 2\ndog " + bytes(8), "End its name with .bin"),
        ("a.pkl", b"(dp0", "pickle.*as .dm or .sm"),
        ("a.txt.gz", gzip.compress(pickle.dumps({})), "pickle"),
        ("a.sm", "car red 5\ncar blue\n", "Line 2 of a.sm should be a row, a column and a number"),
        ("a.sm", "car red inf\n", "Line 1 of a.sm"),
        ("a.sm", "", "holds no"),
    ],
    ids=range(17),
)
def test_bad_files_get_a_message(load, name, content, message):
    with pytest.raises(UserError, match=message):
        load(name, content)


def test_dissects_check_case(load):
    """The figures come from running DISSECT: PPMI without smoothing, then U times S."""
    space = load("a.sm", CELLS, Recipe(smoothing=1, exponent=1, dims=2))

    assert np.abs(space.vectors) == pytest.approx(np.array([(1.0191962, 0), (0, 0.5108256)]), abs=1e-6)
    assert explore(space, "car").contexts == [
        ("blue", pytest.approx(np.log(15 / 6)), 1),
        ("red", pytest.approx(np.log(5 * 15 / 6 / 8)), 5),
    ]


def test_dissects_labels_order_and_filter(load):
    assert table(load("a.sm", CELLS + "car red 2 ignored\n")) == {"car": [7, 1, 0], "book": [3, 0, 6]}
    listed = load("a.sm", CELLS, rows="pen\nbook 12\n", cols="readable\n\nred\n")
    assert list(table(listed).items()) == [("pen", [0, 0]), ("book", [6, 3])]
    assert table(load("a.dm", "car 1 2\nbook 3 4\n", rows="book\npen\n")) == {"book": [3, 4], "pen": [0, 0]}
    with pytest.raises(UserError, match=r"has 2 columns, but its \.cols file names 1"):
        load("a.dm", "car 1 2\n", cols="red\n")


def test_a_reduced_space_has_no_sparse_form(load, scratch):
    with pytest.raises(UserError, match=r"cannot be written as \.sm"):
        write_vectors(load("a.sm", CELLS, Recipe()), scratch("a.sm"))


def test_a_space_from_a_later_release_is_refused(toy):
    manifest = toy(dog=(1, 0)).folder / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))

    with pytest.raises(UserError, match="newer COMPOSES"):
        VectorSpace(manifest.parent)
