"""Reruns of submitted code."""

from django.urls import path

from reviews.reruns.views import planning, reruns

challenge_routes = [
    path("reruns/", reruns.list_reruns, name="reruns"),
    path("reruns/queue/", planning.plan_many_reruns, name="reruns-queue"),
    path("reruns/cancel/", reruns.cancel_all_reruns, name="reruns-cancel"),
]
case_routes = [
    path("rerun/", planning.plan_rerun, name="rerun-plan"),
    path("rerun/signal/", reruns.show_signal, name="rerun-signal"),
]
site_routes = [
    path("reruns/<int:pk>/", reruns.show_rerun, name="rerun"),
    path("reruns/<int:pk>/progress/", reruns.show_progress, name="rerun-progress"),
    path("reruns/<int:pk>/cancel/", reruns.cancel_rerun, name="rerun-cancel"),
]
