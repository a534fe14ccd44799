"""Researcher pages, under /admin/."""

from django.urls import path

from evaluation.models import Analysis, PowerAnalysis
from evaluation.views import across, analyses, datasets, experiments, human, publishing, reports, runs, unrated, uploads

urlpatterns = [
    path("datasets/", datasets.index, name="datasets"),
    path("datasets/<slug:name>/", datasets.show, name="dataset"),
    path("studies/<int:pk>/human/", human.show, name="human-results"),
    path("studies/<int:pk>/human/scores/", human.scores, name="human-scores"),
    path("studies/<int:pk>/runs/", runs.latest, name="study-runs"),
    path("studies/<int:pk>/runs/new/", runs.new, name="run-new"),
    path("score/", unrated.new, name="score"),
    path("score/<int:pk>/", unrated.show, name="scored"),
    path("score/<int:pk>/table/", unrated.table, name="scored-table"),
    path("studies/<int:pk>/changed/", human.changed, name="study-changed"),
    path("results/", across.show, name="across"),
    path("runs/new/", runs.choose_study, name="run-choose-study"),
    path("runs/<int:pk>/", runs.show, name="run"),
    path("runs/<int:pk>/repeat/", runs.repeat, name="run-repeat"),
    path("runs/<int:pk>/scores/", runs.scores, name="run-scores"),
    path("runs/<int:pk>/result/", runs.result, name="run-result"),
    path("runs/<int:pk>/report/", reports.show, name="run-report"),
    path("runs/<int:pk>/report/html/", reports.html, name="run-report-html"),
    path("runs/<int:pk>/report/archive/", reports.archive, name="run-archive"),
    path("runs/<int:pk>/report/tables/<slug:name>/", reports.table, name="run-table"),
    path("runs/<int:pk>/publish/", publishing.publish_run, name="run-publish"),
    path("studies/<int:pk>/publish/", publishing.manage, name="study-publish"),
    path("publications/<int:pk>/revoke/", publishing.revoke, name="publication-revoke"),
    path("experiments/", experiments.index, name="experiments"),
    path("experiments/new/<slug:name>/", experiments.new, name="experiment-new"),
    path("experiments/<int:pk>/", experiments.show, name="experiment-run"),
    path("experiments/<int:pk>/tables/<int:number>/", experiments.table, name="experiment-table"),
    path("experiments/<int:pk>/delete/", experiments.delete, name="experiment-delete"),
    path("uploads/", uploads.index, name="uploads"),
    path("uploads/<int:pk>/delete/", uploads.delete, name="upload-delete"),
    path("studies/<int:pk>/analysis/", analyses.analysis, name="analysis"),
    path("studies/<int:pk>/analysis/ratings/", analyses.ratings, name="analysis-ratings"),
    path("analyses/<int:pk>/effects/", analyses.effects, name="analysis-effects"),
    path("analyses/<int:pk>/result/", analyses.result, {"model": Analysis}, name="analysis-result"),
    path("analyses/<int:pk>/delete/", analyses.delete, {"model": Analysis}, name="analysis-delete"),
    path("studies/<int:pk>/power/", analyses.power, name="power"),
    path("power/<int:pk>/result/", analyses.result, {"model": PowerAnalysis}, name="power-result"),
    path("power/<int:pk>/delete/", analyses.delete, {"model": PowerAnalysis}, name="power-delete"),
]
