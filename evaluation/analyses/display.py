"""Fits and power estimates as tables of text, for pages and commands alike. Loads no numeric library."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evaluation.findings.wording import MISSING, listed, number, pvalue, share, share_interval

Row = dict[str, Any]
FAMILY_NAMES = {"gaussian": "Linear", "binomial": "Binomial", "ordinal": "Ordinal"}
CODING_NOTES = {
    "treatment": "Factors are treatment-coded: each level is compared with the first.",
    "sum": "Factors are sum-coded: factor[level] is that level’s distance from the mean of all levels.",
}


@dataclass(frozen=True)
class Grid:
    """The first `labels` columns hold words, and the others figures."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    labels: int = 1

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.headings, *self.rows, strict=True)]
        pads = [str.ljust] * self.labels + [str.rjust] * (len(widths) - self.labels)
        lines = (
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
            for row in (self.headings, *self.rows)
        )
        return "\n".join(filter(None, [self.title, *lines, self.note]))


def figure(value: float | None) -> str:
    """Three decimals, unless the units make that too few or too many."""
    if value and not 0.001 <= abs(value) < 1e7:
        return f"{value:.2e}".replace("-", "−")
    return number(value, 3 if value is None or abs(value) < 100 else 1)


def _span(ends: Sequence[float] | None) -> str:
    return " to ".join(map(figure, ends)) if ends else MISSING


_FIGURES = {
    "estimate": ("Estimate", figure),
    "probability": ("Probability", lambda value: share(value, 1)),
    "se": ("SE", figure),
    "ci": ("95% interval", _span),
    "df": ("df", lambda value: number(value, 1)),
    "t": ("t", number),
    "z": ("z", number),
    "p": ("p", pvalue),
    "p_holm": ("p (Holm)", pvalue),
}


def _estimates(title: str, heading: str, names: Iterable[str], rows: list[Row], note: str = "") -> Grid:
    """Show whichever figures the rows have."""
    shown: dict[str, Any] = {
        key: entry for key, entry in _FIGURES.items() if any(row.get(key) is not None for row in rows)
    }
    cells = [
        [name, *(write(row[key]) for key, (_, write) in shown.items())]
        for name, row in zip(names, rows, strict=True)
    ]
    return Grid(title, [heading, *(name for name, _ in shown.values())], cells, note)


def description(fit: Row) -> str:
    kind = f"{FAMILY_NAMES[fit['family']]} {'mixed ' * bool(fit['random'])}model"
    link = {"gaussian": "", "binomial": " (logit link)", "ordinal": " (cumulative logit)"}[fit["family"]]
    groups = listed([f"{name} ({count:,})" for name, count in fit["levels"].items()])
    return (
        f"{kind}{link}, fitted by {fit['method']} to {fit['n']:,} rows{groups and f', grouped by {groups}'}."
    )


def main_grids(fit: Row) -> list[Grid]:
    note = f"Tests: {fit['test']}." * fit["converged"] + f" {CODING_NOTES[fit['coding']]}" * bool(
        fit["conditions"]
    )
    fixed, thresholds = fit["fixed"], fit["thresholds"] or []
    r_squared = fit["r_squared"]
    quality = [number(fit[key], 1) for key in ("loglik", "aic", "bic")]
    grids = [
        _estimates("Fixed effects", "Term", [row["term"] for row in fixed], fixed, note.strip()),
        _estimates("Thresholds", "Between", [row["term"] for row in thresholds], thresholds),
        _random_effects(fit),
        Grid(
            "Goodness of fit",
            ["Marginal R²", "Conditional R²", "Log-likelihood", "AIC", "BIC"],
            [[number(r_squared["marginal"], 3), number(r_squared["conditional"], 3), *quality]],
            "Marginal R² is the share of variance that the fixed effects explain; conditional R² adds the "
            "random ones.",
            labels=0,
        ),
    ]
    return [grid for grid in grids if grid.rows]


def _random_effects(fit: Row) -> Grid:
    rows = [
        [
            block["factor"],
            term,
            figure(block["sd"][index]),
            ", ".join(map(number, block["correlation"][index][:index])),
        ]
        for block in fit["random"]
        for index, term in enumerate(block["terms"])
    ]
    if fit["residual_sd"] is not None:
        rows.append(["Residual", "", figure(fit["residual_sd"]), ""])
    width = 4 if any(row[3] for row in rows) else 3
    headings = ["Group", "Effect", "SD", "Correlations with those above"]
    return Grid("Random effects", headings[:width], [row[:width] for row in rows], labels=2)


def condition_grids(fit: Row) -> list[Grid]:
    scale = {
        "gaussian": "",
        "binomial": " Estimates are log odds.",
        "ordinal": " Estimates are on the latent scale.",
    }
    grids = []
    for table in fit["conditions"]:
        means, contrasts = table["means"], table["contrasts"]
        note = f"Test of {table['term']}: {test_sentence(table['test'])}.{scale[fit['family']]}"
        pairs = [f"{row['first']} − {row['second']}" for row in contrasts]
        grids += [
            _estimates(
                f"Estimated means by {table['term']}",
                "Condition",
                [m["condition"] for m in means],
                means,
                note,
            ),
            _estimates(
                f"Contrasts by {table['term']}",
                "Difference",
                pairs,
                contrasts,
                "Holm’s correction covers this table’s p-values, not its intervals." * (len(pairs) > 1),
            ),
        ]
    return [grid for grid in grids if grid.rows]


def test_sentence(test: Row | None) -> str:
    if not test or test["p"] is None:
        return "not available"
    p = f"p {'' if test['p'] < 0.001 else '= '}{pvalue(test['p'])}"
    if "F" in test:
        return f"F({test['df']}, {number(test['df2'], 1)}) = {number(test['F'])}, {p}"
    return f"χ²({test['df']}) = {number(test['chi_square'])}, {p}"


def term_tests(fits: list[Row]) -> Grid:
    """Each factor's and interaction's test, with the fits side by side."""
    tests = [{table["term"]: table["test"] for table in fit["conditions"]} for fit in fits]
    return Grid(
        "Tests of the factors",
        ["Term", *(f"{FAMILY_NAMES[fit['family']]} model" for fit in fits)],
        [[term, *(_unbroken(test_sentence(each.get(term))) for each in tests)] for term in tests[0]],
        labels=1 + len(fits),
    )


def _unbroken(sentence: str) -> str:
    """Keep the p-value on one line."""
    statistic, comma, p = sentence.rpartition(", ")
    return statistic + comma + p.replace(" ", "\N{NO-BREAK SPACE}")


def comparison_grid(comparison: Row) -> Grid:
    rows = [
        [
            model["formula"],
            str(model["parameters"]),
            *(number(model[key], 1) for key in ("loglik", "aic", "bic")),
        ]
        for model in comparison["models"]
    ]
    note = " ".join(
        [
            f"Both are fitted by ML. Likelihood-ratio test: {test_sentence(comparison)}.",
            *comparison["warnings"],
        ]
    )
    return Grid("Comparison", ["Formula", "Parameters", "Log-likelihood", "AIC", "BIC"], rows, note)


def power_grid(result: Row) -> Grid:
    terms = result["terms"]
    failures = any(point["failed"] for point in result["points"])
    rows = [
        [
            f"{point['participants']:,}",
            f"{point['items']:,}",
            *(
                f"{share(point['terms'][t]['power'])} ({share_interval(point['terms'][t]['ci'])})"
                for t in terms
            ),
            *[str(point["failed"])] * failures,
        ]
        for point in result["points"]
    ]
    note = (
        f"The share of {result['simulations']:,} simulated studies in which the default analysis finds the "
        "effect at p < 0.05, with its 95% interval." + " A fit that failed counts as a miss." * failures
    )
    return Grid("Power", ["Participants", "Items", *terms, *["Failed fits"] * failures], rows, note, labels=0)


def fit_text(fit: Row) -> str:
    opening = [fit["formula"], description(fit), *(f"Warning: {warning}" for warning in fit["warnings"])]
    return "\n\n".join(["\n".join(opening), *map(str, main_grids(fit) + condition_grids(fit))])


def analysis_text(result: Row) -> str:
    parts = ["\n".join(result["conclusion"] + result["notes"])]
    for model in result["models"]:
        steps = [
            f"Step {count}. {step['reason']}\n  {step['formula']}\n  {step['outcome']}"
            for count, step in enumerate(model["steps"], 1)
        ]
        parts += ["\n".join(steps), fit_text(model["fit"])]
    if result["comparison"]:
        parts.append(str(comparison_grid(result["comparison"])))
    return "\n\n".join(filter(None, parts))


def power_text(result: Row) -> str:
    return "\n\n".join(["\n".join(result["conclusion"]), str(power_grid(result)), "\n".join(result["notes"])])
