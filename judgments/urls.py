"""Researcher pages, under /admin/."""

from django.urls import include, path

from judgments.views import studies

urlpatterns = [
    path("", include("judgments.views.table_urls")),
    path("studies/<int:pk>/", studies.overview, name="study"),
]
