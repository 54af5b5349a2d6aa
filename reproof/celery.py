"""The Celery app. With a broker, start workers with `celery -A reproof.celery worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reproof.settings")
app = Celery("reproof", include=["reviews.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
