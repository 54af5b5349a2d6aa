import os

from django.core.exceptions import ImproperlyConfigured
from django.core.wsgi import get_wsgi_application

from reproof import safety

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "reproof.settings")
application = get_wsgi_application()
if problems := safety.problems():
    raise ImproperlyConfigured(" ".join(problems))
