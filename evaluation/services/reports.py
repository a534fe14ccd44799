"""A run's report: everything in it as plain values, and those values as one HTML page."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone

from composes_web.errors import UserError
from evaluation.dashboards import people
from evaluation.dashboards import runs as dashboard
from evaluation.models import Run
from evaluation.plain import Row
from evaluation.reports import methods, run_tables
from evaluation.reports.tables import Table
from evaluation.services import analyses, runs

ASSETS = {
    "styles": "css/site.css",
    "own": "css/report.css",
    "plotly": "plotly/plotly.min.js",
    "charts": "js/charts.js",
}


def content(run: Run) -> Row:
    """It names no participant and holds no single rating, so it may be published."""
    if not run.result:
        raise UserError(f"{run} has no results yet.")
    study, analysis = run.study, analyses.default_of(run.study, run.fingerprint)
    design = analysis.result if analysis else None
    about = {
        "title": study.title,
        "credit": study.credit,
        "scale": str(study.scale),
        "design": str(study.design) if study.is_collected else "",
    }
    return {
        "study": about,
        "date": timezone.localdate().isoformat(),
        "stale": runs.is_stale(run),
        "result": run.result,
        "sample": run.sample,
        "analysis": design,
        "methods": methods.paragraph(about, run.result, design),
        "references": methods.references(run.result, design),
    }


def tables(report: Row) -> dict[str, Table]:
    return run_tables.all_tables(report["result"], report["analysis"])


def methods_text(report: Row) -> str:
    return "\n".join([report["methods"], "", *report["references"], ""])


def page(report: Row, *, inlined: bool = True) -> str:
    """With `inlined`, it carries its styles and the chart library, and so needs no site or network."""
    result = report["result"]
    context = report | dashboard.page(result, report["sample"]) | {"inlined": inlined}
    context["people"] = people.in_brief(result | result["human"])
    context["design"] = report["analysis"] and people.design(report["analysis"])
    if inlined:
        context["assets"] = {
            name: Path(str(finders.find(path))).read_text(encoding="utf-8") for name, path in ASSETS.items()
        }
    return render_to_string("evaluation/report.html", context)
