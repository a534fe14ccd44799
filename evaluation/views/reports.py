"""A run's Report page, and its downloads."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from composes_web.pages import page, render_page
from composes_web.projects import access, audit
from evaluation.models import Run
from evaluation.services import reports
from evaluation.views.downloads import download_table
from evaluation.views.runs import TAB


def attachment(pieces: Iterable[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return StreamingHttpResponse(pieces, content_type=content_type, headers=headers)


def _run(request: HttpRequest, pk: int) -> Run:
    return access.get_scoped(request, Run.objects.defer("scores", "memory").select_related("study"), pk=pk)


def _text(request: HttpRequest, run: Run, text: str, name: str, content_type: str) -> HttpResponseBase:
    study, name = run.study, f"run-{run.pk}-{name}"
    audit.record(
        project=study.project, actor=request.user, action="exported", subject=study.slug, detail=name
    )
    return attachment([text.encode()], f"{study.slug}-{name}", f"{content_type}; charset=utf-8")


@page
def show(request: HttpRequest, pk: int) -> HttpResponse:
    run = _run(request, pk)
    report = reports.content(run)
    context: dict[str, Any] = {
        "run": run,
        "stale": report["stale"],
        "report": report,
        "tables": reports.tables(report),
    }
    return render_page(
        request, "evaluation/run_report.html", str(run.study), study=run.study, tab=TAB, **context
    )


@page
def html(request: HttpRequest, pk: int) -> HttpResponseBase:
    return html_of(request, _run(request, pk))


def html_of(request: HttpRequest, run: Run) -> HttpResponseBase:
    return _text(request, run, reports.page(reports.content(run)), "report.html", "text/html")


@page
def table(request: HttpRequest, pk: int, name: str) -> HttpResponseBase:
    return table_of(request, _run(request, pk), name)


def table_of(request: HttpRequest, run: Run, name: str) -> HttpResponseBase:
    if not (found := reports.tables(reports.content(run)).get(name)):
        raise Http404
    if request.GET.get("format") == "tex":
        return _text(request, run, found.as_latex(), f"{name}.tex", "application/x-tex")
    return download_table(request, run.study, f"run-{run.pk}-{name}", found.as_data())


@page
def archive(request: HttpRequest, pk: int) -> HttpResponseBase:
    return archive_of(request, _run(request, pk), questionnaire="questionnaire" in request.GET)


def archive_of(request: HttpRequest, run: Run, *, questionnaire: bool) -> HttpResponseBase:
    from evaluation.services import replication

    pieces = replication.archive(run, questionnaire=questionnaire, actor=request.user)
    return attachment(pieces, f"{run.study.slug}-run-{run.pk}-replication.zip", "application/zip")
