"""Panels of the dashboards: a conclusion in a sentence, the chart that shows it, and its table."""

from dataclasses import dataclass

from evaluation import plots
from evaluation.analyses.display import Grid, figure
from evaluation.charts import COLOURS, SYMBOLS, Chart, chart, error_bars
from evaluation.findings.wording import (
    highest_and_lowest,
    interval,
    listed,
    number,
    ranked,
    share,
    share_interval,
)
from evaluation.reports import run_tables
from evaluation.reports.tables import Column, Row, Table, with_interval


@dataclass(frozen=True)
class Panel:
    title: str
    sentence: str
    chart: Chart | None
    grid: Grid
    wide: bool = False  # Whether the table goes under the chart.


def _dots(names: list[str], series: dict[str, list[Row]], *, label: str, x: str) -> Chart:
    """A row for each name, and in it an estimate with its interval for each series, the first in black."""
    traces = []
    palette = [COLOURS[-1], *COLOURS[:-1]] if len(series) > 1 else COLOURS
    for index, (name, rows) in enumerate(series.items()):
        known = [(place, row) for place, row in enumerate(rows) if row["estimate"] is not None]
        points, shift = [row["estimate"] for _, row in known], 0.7 * (index + 0.5) / len(series) - 0.35
        colour = palette[index % len(palette)]
        traces.append(
            {
                "name": name,
                "mode": "markers",
                "x": points,
                "y": [place + shift for place, _ in known],
                "error_x": error_bars(points, [row["ci"] for _, row in known]) | {"color": colour},
                "marker": {"size": 9, "color": colour, "symbol": SYMBOLS[index % len(SYMBOLS)]},
                "hovertemplate": "%{x:.3f}",
            }
        )
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plots.wrapped(name, 20) for name in names]}
    return chart(
        traces,
        label=label,
        x=x,
        height=130 + len(names) * (26 + 11 * len(series)),
        showlegend=len(series) > 1,
        xaxis={"rangemode": "tozero"},
        yaxis=ticks | {"range": [len(names) - 0.5, -0.5], "zeroline": False, "showgrid": False},
    )


def _extremes(names: list[str], values: list[float | None]) -> tuple[str, str]:
    known = [(value, name) for name, value in zip(names, values, strict=True) if value is not None]
    return min(known)[1], max(known)[1]


def by_condition(result: Row) -> list[Panel]:
    if not (series := run_tables.series(result)):
        return []
    found, (people, *models) = result["by_condition"], series
    conditions, effects = found["conditions"], found["effects"]
    low, high = _extremes(conditions, [mean["estimate"] for mean in people["means"]])

    def agrees(model: Row) -> bool:
        means = [mean["estimate"] for mean in model["means"]]
        known = sorted(round(mean, 6) for mean in means if mean is not None)
        return len(known) > 1 and known[-1] > known[-2] and _extremes(conditions, means)[1] == high

    alike = [model["name"] for model in models if agrees(model)]
    sentence = f"{people['name']} put “{high}” highest and “{low}” lowest. " + (
        f"It is also the highest for {listed(alike)}." if alike else "No model has the same one highest."
    )
    means = _dots(
        conditions,
        {each["name"]: each["means"] for each in series},
        label="Means by condition, for people and each model",
        x="Mean score, in SDs",
    )
    sizes = _dots(
        effects,
        {each["name"]: each["effects"] for each in series},
        label="Effects of the conditions, for people and each model",
        x="Effect, in SDs",
    )
    of_means = _side_by_side(run_tables.conditions(result), conditions, series, "means")
    of_effects = _side_by_side(run_tables.effects(result), effects, series, "effects")
    shared = _shared_effects(people, models)
    return [
        Panel("Results by condition", sentence, means, of_means, wide=True),
        Panel("Do the models show people’s effects?", shared, sizes, of_effects, wide=True),
    ]


def _side_by_side(table: Table, headings: list[str], series: list[Row], key: str) -> Grid:
    def cell(row: Row) -> str:
        written = number(row["estimate"]) + f" ({interval(row['ci'])})" * bool(row["ci"])
        verdict = f"{run_tables.VERDICTS[row['verdict']]}: " if "verdict" in row else ""
        return verdict + written.replace(" ", "\N{NO-BREAK SPACE}")

    rows = [[each["name"], *map(cell, each[key])] for each in series]
    return Grid(table.title, ["Scores of", *headings], rows, table.note)


def _shared_effects(people: Row, models: list[Row]) -> str:
    shown, tested = sum(effect["verdict"] == "shown" for effect in people["effects"]), len(people["effects"])
    if not shown:
        return f"{people['name']} show no reliable effect of the conditions, so there is none to match."
    by_count: dict[int, list[str]] = {}
    for model in models:
        by_count.setdefault(sum(e["verdict"] == "same" for e in model["effects"]), []).append(model["name"])
    parts = [
        f"{listed(names)} {'shows' if len(names) == 1 else 'show'} {count or 'none'}"
        for count, names in sorted(by_count.items(), reverse=True)
    ]
    reversers = [m["name"] for m in models if any(e["verdict"] == "opposite" for e in m["effects"])]
    sentence = f"{people['name']} show {shown} of the {tested} effect{'s' * (tested > 1)}. Of those, "
    return f"{sentence}{'; '.join(parts)}." + f" An effect is reversed in {listed(reversers)}." * bool(
        reversers
    )


def coefficients(result: Row) -> Row | None:
    if not (rows := run_tables.slopes(result).rows):
        return None
    rising = [row["model"] for row in rows if row["ci"] and row["ci"][0] > 0]
    falling = [row["model"] for row in rows if row["ci"] and row["ci"][1] < 0]
    trends = [
        f"Ratings {trend} reliably with the score of {listed(names)}."
        for trend, names in (("rise", rising), ("fall", falling))
        if names
    ]
    return {
        "sentence": " ".join(trends) or "No model’s score is shown to predict the ratings.",
        "chart": _dots(
            [row["model"] for row in rows],
            {"": list(rows)},
            label="The effect of each model’s score on the ratings, with its 95% interval",
            x="Effect of 1 SD of the score",
        ),
    }


def residuals(model: Row) -> Panel | None:
    if not (bins := model.get("residuals")):
        return None
    worst = max(bins, key=lambda row: abs(row["mean"]))
    means = [row["mean"] for row in bins]
    trace = {
        "mode": "markers",
        "x": [row["fitted"] for row in bins],
        "y": means,
        "error_y": error_bars(means, [(row["mean"] - row["sd"], row["mean"] + row["sd"]) for row in bins]),
        "marker": {"size": 9},
        "hovertemplate": "Fitted %{x:.3f}: %{y:.3f}<extra></extra>",
    }
    columns = [
        Column(*each, "figure") for each in (("Fitted", "fitted"), ("Mean residual", "mean"), ("SD", "sd"))
    ]
    note = "Ratings in bins of their fitted value, random effects included. A bar is one SD each way."
    return Panel(
        "Residuals",
        f"The fit misses most where it predicts about {number(worst['fitted'])}: there the ratings are "
        f"{figure(abs(worst['mean']))} {'higher' if worst['mean'] > 0 else 'lower'} on average.",
        chart([trace], label=f"Residuals of the fit for {model['name']}", x="Fitted value", y="Residual"),
        Table(f"Residuals for {model['name']}", [*columns, Column("Rows", "n", "count")], bins, note).grid,
    )


def model_sentence(result: Row, model: Row) -> str:
    key = result["measure"]
    if model[key] is None:
        return "It has no result: it covers too few stimuli, or its scores never vary."
    place = f"It ranks {ranked(result).index(model) + 1} of {len(result['models'])}"
    ends = model[f"{key}_ci"]
    if key == "accuracy":
        value, span = f"an accuracy of {share(model[key], 1)}", share_interval(ends)
    else:
        value, span = f"ρ = {number(model[key])}", interval(ends)
    return f"{place}, with {value}{f' ({span})' * bool(ends)}."


def distribution(result: Row) -> Panel:
    found = result["distribution"]
    values, counts = found["values"], found["counts"]
    stepped = all(isinstance(value, str) or value % 1 == 0 for value in values)
    names = [v if isinstance(v, str) else number(v, 0) if stepped else f"about {number(v)}" for v in values]
    rows = [{"value": v, "count": n, "share": n / sum(counts)} for v, n in zip(names, counts, strict=True)]
    top = max(rows, key=lambda row: row["count"])
    columns = [Column("Value", "value"), Column(found["of"].title(), "count", "count")]
    return Panel(
        "Distribution",
        f"The commonest value is {top['value']}, for {share(top['share'])} of the {found['of']}.",
        plots.distribution(result),
        Table("Distribution", [*columns, Column("Share", "share", "share")], rows).grid,
    )


def conditions(result: Row) -> Panel | None:
    if not (rows := result["conditions"]):
        return None
    columns = [
        Column("Condition", "condition"),
        *with_interval(result["score_name"], "mean", "short"),
        Column("Stimuli", "stimuli", "count"),
    ]
    note = "Each stimulus counts once, and the intervals resample items. They do not test the differences."
    return Panel(
        "Conditions",
        highest_and_lowest({row["condition"]: row["mean"] for row in rows}),
        plots.conditions(result),
        Table("Means of the conditions", columns, rows, note).grid,
    )


def interaction(result: Row) -> Panel | None:
    if not (found := result["interaction"]):
        return None
    first, *others = found["factors"]
    rows = [
        cell | {"across": cell["levels"][0], "line": ", ".join(cell["levels"][1:])}
        for cell in found["cells"]
        if cell["estimate"] is not None
    ]
    traces, spreads = [], {}
    for index, line in enumerate(dict.fromkeys(row["line"] for row in rows)):
        own = [row for row in rows if row["line"] == line]
        means = [row["estimate"] for row in own]
        spreads[line] = means[-1] - means[0]
        traces.append(
            {
                "name": line,
                "mode": "lines+markers",
                "x": [row["across"] for row in own],
                "y": means,
                "error_y": error_bars(means, [row["ci"] for row in own]),
                "marker": {"size": 9, "symbol": SYMBOLS[index % len(SYMBOLS)]},
            }
        )
    rest, (least, most) = ", ".join(others), _extremes(list(spreads), list(spreads.values()))
    columns = [Column(first, "across"), Column(rest, "line")]
    note = "Parallel lines mean no interaction. The design’s mixed model tests it."
    return Panel(
        "Interaction",
        f"As {first} goes from “{rows[0]['across']}” to “{rows[-1]['across']}”, the mean changes by "
        f"{number(spreads[most])} where {rest} is “{most}”, and by {number(spreads[least])} where it is "
        f"“{least}”.",
        chart(
            traces,
            label=f"Means by {listed(found['factors'])}, with 95% intervals",
            x=first,
            y=result["score_name"],
            showlegend=True,
            xaxis={"type": "category"},
        ),
        Table("Interaction", [*columns, *with_interval("Mean", "estimate", "short")], rows, note).grid,
    )


def participants(result: Row) -> Panel | None:
    if not (found := result["consistency"]):
        return None
    edges, counts = found["edges"], found["counts"]
    bins = [
        {"range": interval(edges[index : index + 2], 1), "middle": edges[index] + 0.05, "count": count}
        for index, count in enumerate(counts)
        if count
    ]
    against = "the share of the others who gave the first label" if result["labels"] else "the others’ mean"
    trace = {"type": "bar", "x": [b["middle"] for b in bins], "y": [b["count"] for b in bins], "width": 0.09}
    columns = [Column("Spearman’s ρ", "range"), Column("Participants", "count", "count")]
    return Panel(
        "Participants",
        f"The median participant correlates with the others at ρ = {number(found['median'])}, and the "
        f"lowest at {number(found['lowest'])}.",
        chart(
            [trace],
            label="How closely each participant follows the others",
            x="Spearman’s ρ with the others",
            y="Participants",
            height=280,
            xaxis={"range": [min(0, bins[0]["middle"] - 0.1), 1]},
        ),
        Table("Participants", columns, bins, f"Each one’s answers against {against}.").grid,
    )
