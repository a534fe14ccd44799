"""A derivation, written out for people."""

from typing import Any

from modeling.grammar.categories import EMPTY, LEARNED
from modeling.grammar.tree import Node


def formula(node: Node) -> str:
    """Functions in capitals: "Some cats are ugly" is ARE_UGLY(SOME(cats))."""
    if not node.children:
        return node.word
    functor, argument = node.children[node.functor], node.children[1 - node.functor]
    if node.construction in EMPTY:
        return formula(argument)
    if node.construction in LEARNED:
        return f"{_as_function(functor)}({formula(argument)})"
    return " + ".join(map(formula, node.children))


def _as_function(node: Node) -> str:
    if not node.children:
        return node.word.upper()
    if node.construction in ("copula", "auxiliary"):
        return "_".join(map(_as_function, node.children))
    return formula(node) if node.construction in (*LEARNED, *EMPTY) else f"({formula(node)})"


def as_json(node: Node) -> dict[str, Any]:
    shown = {"word": node.word, "category": node.category, "construction": node.construction}
    return shown | {"children": list(map(as_json, node.children))}
