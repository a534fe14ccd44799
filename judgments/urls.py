"""Researcher pages, under /admin/."""

from django.urls import include, path

urlpatterns = [
    path("", include("judgments.views.table_urls")),
    path("", include("judgments.views.study_urls")),
]
