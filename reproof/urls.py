"""The site's routes: the API under /api/, the demo's first page, and the other pages."""

from django.urls import include, path

import reproof.celery  # noqa: F401  (makes the site's Celery app the current one)
from reproof.demo.start_page import start_page

urlpatterns = [
    path("api/", include("reviews.api.urls")),
    path("demo/", start_page, name="demo-start"),
    path("", include("reviews.urls")),
]

handler400 = "reproof.unavailable.bad_request"
handler500 = "reproof.unavailable.server_error"
