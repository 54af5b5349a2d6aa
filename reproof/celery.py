"""The Celery app. With a broker, start workers with `celery -A reproof.celery worker`."""

import os

from celery import Celery, signals

from reproof import runner

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reproof.settings")
app = Celery("reproof", include=["reviews.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()  # for threads too, which do not inherit the current app
signals.worker_ready.connect(lambda **_: runner.start_upkeep(), weak=False)
