from django.urls import include, path

import reproof.celery  # noqa: F401  (makes the site's Celery app the current one)

urlpatterns = [path("", include("reviews.urls"))]
