"""From spaCy's dependency parse to the same binary trees that the grammar gives."""

from collections.abc import Iterator, Sequence
from typing import Any

from modeling import text
from modeling.grammar import categories as c
from modeling.grammar.bracketing import split
from modeling.grammar.categories import Category, Rule
from modeling.grammar.chart import glue, join
from modeling.grammar.tree import Node

# By relation: the construction, whether the dependent is its functor, and whether it becomes the head.
_RELATIONS = {
    "amod": ("adjective-noun", True, False),
    **dict.fromkeys(("compound", "nmod"), ("noun-noun", True, False)),
    **dict.fromkeys(("det", "predet", "nummod"), ("determiner-noun", True, False)),
    "poss": ("possessive", True, False),
    "pobj": ("preposition-noun", False, True),
    **dict.fromkeys(("prep", "dative"), ("attachment", True, False)),
    **dict.fromkeys(("nsubj", "nsubjpass", "expl"), (c.CLAUSE, False, False)),
    **dict.fromkeys(("relcl", "acl"), (c.CLAUSE, True, False)),
    "dobj": ("verb-object", False, False),
    "agent": ("subject-verb", False, False),
    **dict.fromkeys(("aux", "auxpass"), ("auxiliary", True, False)),
    **dict.fromkeys(("cc", "preconj"), ("conjunction", True, False)),
    **dict.fromkeys(("case", "mark"), ("marker", True, False)),
    **dict.fromkeys(("conj", "appos"), ("coordination", True, False)),
    **dict.fromkeys(("advmod", "prt", "npadvmod"), ("adverb", True, False)),
    "neg": ("negation", True, False),
}
_CATEGORIES = {"NOUN": c.N, "PROPN": c.N, "PRON": c.NP, "ADV": c.ADVERB, "ADP": c.PP, "DET": c.DETERMINER}


def parse(sentences: Sequence[str], nlp: Any) -> Iterator[Node]:
    from spacy.tokens import Doc

    docs = (Doc(nlp.vocab, words=_tokens(sentence)) for sentence in sentences)
    for doc in nlp.pipe(docs):
        roots = [token for token in doc if token.head.i == token.i]
        yield glue([node for root in roots if (node := _subtree(root))])


def _tokens(sentence: str) -> list[str]:
    """The grammar's words, with the punctuation between them that the parser leans on."""
    sentence, tokens, done = text.normalise(sentence), [], 0
    for match in text.WORD.finditer(sentence):
        tokens += [*sentence[done : match.start()].split(), *split(match[0])]
        done = match.end()
    return tokens + sentence[done:].split()


def _category(token: Any) -> Category:
    if token.pos_ in ("VERB", "AUX"):
        return c.PASSIVE if token.tag_ == "VBN" and not _is_perfect(token) else c.VP
    if token.pos_ == "ADJ":
        return c.ADJECTIVE if token.dep_ == "amod" else c.PREDICATE
    return _CATEGORIES.get(token.pos_) or Category(token.pos_)


def _is_perfect(token: Any) -> bool:
    relations = {child.dep_ for child in token.children}
    return "auxpass" not in relations and bool(relations & {"aux", "nsubj", "dobj"})


def _relation(head: Any, dependent: Any) -> tuple[str, bool, bool]:
    if head.lemma_ == "be" and dependent.dep_ in ("acomp", "attr"):
        return "copula", False, True
    if head.dep_ == "agent" and dependent.dep_ == "pobj":
        return "marker", False, True
    if dependent.lower_ in ("who", "which", "that") and head.dep_ == "relcl":
        return "marker", True, False
    return _RELATIONS.get(dependent.dep_, ("complement", False, False))


def _subtree(head: Any) -> Node | None:
    """A noun takes what precedes it first, and any other word what follows it; the nearest first."""
    before, after = list(head.lefts)[::-1], list(head.rights)
    if not text.is_word(head.text):
        nodes = [node for child in head.children if (node := _subtree(child))]
        return glue(nodes) if nodes else None
    category = _category(head)
    node = Node(category.name, head.text)
    for dependent in before + after if category is c.N else after + before:
        if other := _subtree(dependent):
            construction, acts, leads = _relation(head, dependent)
            side = int(dependent.i > head.i)
            if construction == c.CLAUSE and not acts:
                category = c.S
            elif construction in ("determiner-noun", "possessive"):
                category = c.NP
            rule = Rule(category, construction, side if acts else 1 - side, side if leads else 1 - side)
            node = join(rule, *((node, other) if side else (other, node)))
    return node
