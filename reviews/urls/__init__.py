"""The site's routes, one module for each subject. A module's lists are named for what they lie below."""

from django.urls import include, path

from reviews.urls import accounts, assistant, desk, intake, organizing, papers, results

challenge = [
    *organizing.challenge,
    *intake.challenge,
    *papers.challenge,
    *assistant.challenge,
    *results.challenge,
]

urlpatterns = [
    path("cases/<int:pk>/", include([*desk.case, *organizing.case])),
    path("revisions/<int:pk>/", include(desk.revision)),
    path("challenges/<str:slug>/", include(challenge)),
    path("papers/<int:pk>/", include([*papers.paper, *assistant.paper, *results.paper])),
    *accounts.site,
    *organizing.site,
    *intake.site,
    *desk.site,
    *assistant.site,
    *results.site,
]
