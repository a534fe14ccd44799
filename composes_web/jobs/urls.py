from django.urls import path

from composes_web.jobs import views

urlpatterns = [
    path("job/<int:pk>/", views.detail, name="job"),
    path("job/<int:pk>/progress/", views.progress, name="job-progress"),
    path("job/<int:pk>/change/", views.change, name="job-change"),
]
