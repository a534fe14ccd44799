"""Researcher pages, under /admin/."""

from django.urls import path

from judgments.views import studies

urlpatterns = [
    path("studies/<int:pk>/", studies.overview, name="study"),
]
