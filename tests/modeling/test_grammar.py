import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modeling.grammar import Parser, derive
from modeling.grammar.display import formula


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Some cats are ugly", "ARE_UGLY(SOME(cats))"),
        ("pandas eat bamboo", "EAT(bamboo)(pandas)"),
        ("bamboo eats pandas", "EATS(pandas)(bamboo)"),
        ("lice on dogs", "lice + ON(dogs)"),
        ("lice and dogs", "lice + dogs"),
        ("every big red car", "EVERY(BIG(RED(car)))"),
        ("old wine glass", "OLD(WINE(glass))"),
        ("The fire glows.", "GLOWS(THE(fire))"),
        ("Dogs might bark", "MIGHT_BARK(Dogs)"),
        ("The dog doesn't bark", "DOES_(n't + bark)(THE(dog))"),
        ("very hungry wolves", "(very + hungry)(wolves)"),
        ("cats, dogs and mice sleep", "SLEEP(cats + dogs + mice)"),
        ("men who play chess", "PLAY(chess)(men)"),
    ],
)
def test_the_fragment_gives_each_text_its_meaning(text, expected):
    derivation = derive(text)

    assert (formula(derivation.tree), derivation.backoff) == (expected, "")


def roles(node):
    found = {role for child in node.children for role in roles(child)}
    if node.construction in ("subject-verb", "verb-object"):
        found.add((node.construction, node.children[1 - node.functor].head_leaf.word))
    return found


def test_a_passive_keeps_who_did_what():
    expected = {("subject-verb", "wolf"), ("verb-object", "sheep")}

    assert roles(derive("The wolf chased the sheep.").tree) == expected
    assert roles(derive("The sheep has been chased by the wolf.").tree) == expected


@pytest.mark.parametrize(
    ("text", "bracketing", "expected"),
    [
        ("old men and women", "(old men) and women", "OLD(men) + women"),
        ("old men and women", "old [men and women]", "OLD(men + women)"),
        ("red wine glass", "(red wine) glass", "RED(wine)(glass)"),
        ("tax charge", "tax/V charge/N", "TAX(charge)"),
    ],
)
def test_a_bracketing_decides(text, bracketing, expected):
    assert formula(derive(text, bracketing).tree) == expected


@pytest.mark.parametrize(
    "bracketing", ["Pat ((might kiss) Sandy)", "((Pat might) kiss) Sandy", "(Pat (might kiss)) Sandy"]
)
def test_function_composition_agrees_with_application(bracketing):
    assert derive("Pat might kiss Sandy", bracketing) == derive(
        "Pat might kiss Sandy", "Pat (might (kiss Sandy))"
    )


@pytest.mark.parametrize(
    ("bracketing", "problem"),
    [("(old car", "open"), ("old) car", "never opened"), ("(new car)", "not the text's")],
)
def test_a_faulty_bracketing_names_its_fault(bracketing, problem):
    assert problem in derive("old car", bracketing).problem


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from("the dog dogs eats is not old and on by because chased who wug 3".split()),
        min_size=1,
        max_size=8,
    ),
    st.integers(0, 7),
    st.integers(1, 8),
)
def test_every_text_gets_a_tree_of_its_own_words(words, start, width):
    bracketed = [*words[:start], "(", *words[start : start + width], ")", *words[start + width :]]

    for bracketing in ("", " ".join(bracketed)):
        assert derive(" ".join(words), bracketing).tree.text.split() == words


def test_a_dependency_parse_covers_what_the_grammar_does_not(spacy_model):
    side = ("The wolf left because the sheep was bitten by a dog.", "")

    assert Parser("grammar", spacy_model).derive_all([side])[side].backoff
    found = Parser("auto", spacy_model).derive_all([side])[side]
    assert (found.route, found.backoff, found.tree.text) == ("dependency", "", side[0][:-1])
    assert roles(found.tree) == {("subject-verb", "wolf"), ("subject-verb", "dog"), ("verb-object", "sheep")}
