"""Researcher pages, under /admin/."""

from django.urls import path

from evaluation.views import human, runs

urlpatterns = [
    path("studies/<int:pk>/human/", human.show, name="human-results"),
    path("studies/<int:pk>/human/scores/", human.scores, name="human-scores"),
    path("studies/<int:pk>/runs/", runs.latest, name="study-runs"),
    path("studies/<int:pk>/runs/new/", runs.new, name="run-new"),
    path("runs/new/", runs.choose_study, name="run-choose-study"),
    path("runs/<int:pk>/", runs.show, name="run"),
    path("runs/<int:pk>/repeat/", runs.repeat, name="run-repeat"),
    path("runs/<int:pk>/scores/", runs.scores, name="run-scores"),
    path("runs/<int:pk>/result/", runs.result, name="run-result"),
]
