"""Models by data sets: each model's newest result on each of a project's studies."""

from collections import Counter
from typing import Any

from composes_web.projects.models import Project
from evaluation.charts import Chart, chart
from evaluation.findings.wording import interval, listed, number, share, share_interval
from evaluation.models import Run
from evaluation.plots import wrapped
from evaluation.services import runs

Row = dict[str, Any]
EXPORTED = (
    "study",
    "run",
    "model",
    "measure",
    "value",
    "low",
    "high",
    "coverage",
    "simulated",
    "picked",
    "stale",
)


def results(project: Project) -> list[Row]:
    """A row for each study and model. Runs on other ratings than the study's newest run are passed over."""
    finished = Run.objects.filter(study__project=project, summary__isnull=False).defer(*Run.BULKY)
    newest: dict[int, tuple[str, bool]] = {}
    found: dict[tuple[int, str], Row] = {}
    for run in finished.select_related("study"):
        if run.study_id not in newest:
            newest[run.study_id] = run.fingerprint, runs.is_stale(run)
        fingerprint, stale = newest[run.study_id]
        about = {"study": run.study.slug, "title": run.study.title, "run": run.pk, "stale": stale}
        for entry in run.summary or [] if run.fingerprint == fingerprint else []:
            found.setdefault((run.study_id, entry["model"]), about | entry)
    return [found[key] for key in sorted(found)]


def summary(result: Row) -> list[Row]:
    """What a run keeps for this table. On another space, or on the test split, a model counts as another."""
    key, space, rows = result["measure"], result["run"]["space"], []
    for model in result["models"]:
        if model[key] is None:
            continue
        apart = [space] if model["uses_space"] and space != "default" else []
        if result["test_split_only"]:
            apart.append("test split")
        low, high = model[f"{key}_ci"] or (None, None)
        rows.append(
            {
                "model": f"{model['name']} ({', '.join(apart)})" if apart else model["name"],
                "measure": key,
                "value": model[key],
                "low": low,
                "high": high,
                "coverage": model["coverage"],
                "simulated": result["simulated"],
                "picked": bool(result["selection"]) and result["selection"]["method"] != "random",
            }
        )
    return rows


def board(rows: list[Row]) -> Row:
    studies = {row["study"]: row for row in rows}
    best = {slug: max(row["value"] for row in rows if row["study"] == slug) for slug in studies}
    cells = {(row["model"], row["study"]): _cell(row, best[row["study"]]) for row in rows}
    tried, leads = (
        Counter(row["model"] for row in rows),
        Counter(m for (m, _), c in cells.items() if c["best"]),
    )
    models = sorted(tried, key=lambda name: (-leads[name], -tried[name], name))
    table = [(name, [cells.get((name, slug)) for slug in studies]) for name in models]
    leaders = [name for name in models if leads[name] == leads[models[0]]]
    return {
        "sentence": f"{listed(leaders)} {'comes' if len(leaders) == 1 else 'each come'} first on "
        f"{leads[models[0]]} of the {len(studies)} data set{'s' * (len(studies) > 1)}.",
        "studies": list(studies.values()),
        "table": table,
        "chart": _heatmap(list(studies), table),
    }


def _cell(row: Row, best: float) -> Row:
    ends = None if row["low"] is None else (row["low"], row["high"])
    if row["measure"] == "accuracy":
        written = {"written": share(row["value"], 1), "interval": share_interval(ends)}
    else:
        written = {"written": number(row["value"]), "interval": interval(ends)}
    return row | written | {"best": row["value"] == best}


def _heatmap(studies: list[str], table: list[tuple[str, list[Row | None]]]) -> Chart:
    trace = {
        "type": "heatmap",
        "x": studies,
        "y": [wrapped(name, 28) for name, _ in table],
        "z": [[cell and cell["value"] for cell in cells] for _, cells in table],
        "text": [[cell["written"] if cell else "" for cell in cells] for _, cells in table],
        "texttemplate": "%{text}",
        "hoverinfo": "skip",
        "colorscale": [[0, "#eef5fa"], [1, "#005a8c"]],
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
    }
    axis = {"type": "category", "showgrid": False, "fixedrange": True}
    return chart(
        [trace],
        label="Models by data sets; darker is closer to people",
        height=110 + 36 * len(table),
        xaxis=axis | {"side": "top"},
        yaxis=axis | {"autorange": "reversed"},
    )
