"""A study's Human results page."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from composes_web.errors import UserError
from composes_web.pages import page, render_page
from composes_web.projects import access
from evaluation import dashboard
from evaluation.services import runs
from evaluation.views.downloads import download_table
from judgments.models import Study


@page
def show(request: HttpRequest, pk: int) -> HttpResponse:
    from evaluation.services import human_results

    study, context = access.get_scoped(request, Study, pk=pk), {}
    if runs.has_data(study):
        try:
            stored = human_results.current(study)
            context = {"job": stored.job, **(dashboard.of_people(stored.result) if stored.result else {})}
        except UserError as error:
            context = {"problem": str(error)}
    return render_page(request, "evaluation/human.html", str(study), study=study, **context)


@page
def scores(request: HttpRequest, pk: int) -> HttpResponseBase:
    from evaluation.findings.people import stimulus_table
    from evaluation.services import human
    from evaluation.services.tables import as_json

    study = access.get_scoped(request, Study, pk=pk)
    return download_table(request, study, "human-scores", as_json(stimulus_table(human.load(study))))
