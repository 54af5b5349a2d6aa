"""The site's routes, one module for each subject.

A module's lists are named for what they lie below: `challenge_routes` below "challenges/SLUG/", `case_routes`
below "cases/ID/", and so on. `site_routes` lie below the root.
"""

from django.urls import include, path

from reviews.urls import accounts, assistant, desk, intake, organizing, papers, reruns, results

challenge_routes = [
    *organizing.challenge_routes,
    *intake.challenge_routes,
    *papers.challenge_routes,
    *assistant.challenge_routes,
    *results.challenge_routes,
    *reruns.challenge_routes,
]
case_routes = [*desk.case_routes, *organizing.case_routes, *reruns.case_routes]
paper_routes = [*papers.paper_routes, *assistant.paper_routes, *results.paper_routes]

urlpatterns = [
    path("cases/<int:pk>/", include(case_routes)),
    path("revisions/<int:pk>/", include(desk.revision_routes)),
    path("challenges/<str:slug>/", include(challenge_routes)),
    path("papers/<int:pk>/", include(paper_routes)),
    *accounts.site_routes,
    *organizing.site_routes,
    *intake.site_routes,
    *desk.site_routes,
    *assistant.site_routes,
    *results.site_routes,
    *reruns.site_routes,
]
