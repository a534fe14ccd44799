"""Researcher pages about participants, under /admin/."""

from django.urls import path

from judgments.views import rating_page, recruiter

urlpatterns = [
    path("studies/<int:pk>/recruiter/", recruiter.settings_page, name="study-recruiter"),
    path("studies/<int:pk>/preview/", rating_page.preview, name="study-preview"),
    path("studies/<int:pk>/preview/<slug:name>/", rating_page.preview_call),
]
