"""Researcher pages about participants, under /admin/."""

from django.urls import path

from judgments.views import rating_page

urlpatterns = [
    path("studies/<int:pk>/preview/", rating_page.preview, name="study-preview"),
    path("studies/<int:pk>/preview/<slug:name>/", rating_page.preview_call),
]
