"""A model's opinions and drafts."""

from django.urls import path

from reviews.views import assistant, drafts, judge_records

challenge = [
    path("model/", assistant.overview, name="model"),
    path("model/ask/", assistant.ask, name="model-ask"),
    path("opinions/load/", judge_records.load, name="opinions-load"),
]
paper = [
    path("drafts/", drafts.review, name="drafts"),
    path("drafts/ask/", assistant.ask_for_drafts, name="drafts-ask"),
]
site = [
    path("jobs/<int:pk>/stop/", assistant.stop, name="model-stop"),
    path("exchanges/<int:pk>/", assistant.exchange, name="exchange"),
]
