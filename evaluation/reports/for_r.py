"""A fit as `replicate.R` reads it: a table of numbers, and a formula in which no user's text is left."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from evaluation.plain import Row
from evaluation.stats.mixed.formula import Term, Terms, parse
from evaluation.stats.mixed.syntax import Node

R_KEYWORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "true", "false"}
R_KEYWORDS |= {"null", "inf", "nan", "na"}


@dataclass(frozen=True)
class Refit:
    """`reported` has the `formula`, `family`, `method` and `coding` of a fit, and its `fixed` effects."""

    title: str
    frame: pd.DataFrame
    reported: Row
    factors: Collection[str] = ()

    def prepared(self) -> tuple[Row, pd.DataFrame]:
        """The entry of fits.json, and its table. A factor is numbered, and the entry names its levels."""
        formula = parse(self.reported["formula"])
        names = _safe_names(formula.columns)
        table, levels = {}, {}
        for name, safe in names.items():
            column = numbers = self.frame[name]
            if not is_numeric_dtype(column):
                column = column.replace("", None)
                distinct = column.dropna().unique().astype(object)
                numbers = column.map(
                    dict(zip(distinct, pd.to_numeric(distinct, errors="coerce"), strict=True))
                )
            if name in self.factors or is_bool_dtype(column) or numbers.count() < column.count():
                codes, found = pd.factorize(column, sort=True)
                table[safe], levels[safe] = pd.Series(codes + 1).where(codes >= 0), list(map(str, found))
            else:
                table[safe] = numbers.reset_index(drop=True)

        def term(nodes: Term) -> str:
            return ":".join(str(_renamed(node, names)) for node in nodes)

        def terms(some: Terms) -> str:
            return " + ".join([str(int(some.intercept)), *map(term, some.terms)])

        entry = {key: self.reported.get(key) for key in ("formula", "family", "method", "coding", "loglik")}
        return entry | {
            "title": self.title,
            "response": term((formula.response,)),
            "fixed": terms(formula.fixed),
            "random": [
                {"effects": terms(each.effects), "group": term(each.group), "split": each.split}
                for each in formula.random
            ],
            "columns": {safe: name for name, safe in names.items()},
            "levels": levels,
            "reported": [
                {key: row[key] for key in ("term", "estimate", "se")} for row in self.reported["fixed"]
            ],
        }, pd.DataFrame(table)


def _safe_names(columns: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in columns:
        safe = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40]
        while (
            not safe[:1].isalpha() or safe.lower().partition("_")[0] in R_KEYWORDS or safe in found.values()
        ):
            safe = f"x{safe}"
        found[name] = safe
    return found


def _renamed(node: Node, names: dict[str, str]) -> Node:
    if node.kind == "name":
        return replace(node, text=names[node.text])
    return replace(node, parts=tuple(_renamed(part, names) for part in node.parts))
