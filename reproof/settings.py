"""Deployment comes from the environment (docs/operations.md); a challenge's policy lives in the database."""

import os
import secrets
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from reproof import environment, home, providers
from reproof.environment import env
from reviews.assistant.llm.endpoint import ModelEndpoint
from reviews.reports.pdf.keys import write_once

django_stubs_ext.monkeypatch()

# Folders and secrets.

DATA_DIR = home.data_folder()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
KEYS_DIR = home.keys_folder()
UPLOADS_DIR = DATA_DIR / "uploads"
_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates and static files inside the package. A checkout has them beside it.
ASSETS_DIR = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").exists() else _PACKAGE.parent

DEBUG = env.bool("REPROOF_DEBUG", default=False)
SECRET_KEY = env.str("REPROOF_SECRET_KEY", default="")
if not SECRET_KEY:  # the first start makes one, and later ones read it
    SECRET_KEY = write_once(KEYS_DIR / "secret", lambda: secrets.token_urlsafe(50).encode()).decode()

# The site's address, and how it is protected.

SITE_URL = env.str("REPROOF_URL", default="").rstrip("/")
_SITE_HOST = urlsplit(SITE_URL).hostname
_IS_HTTPS = SITE_URL.startswith("https://")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if _SITE_HOST:
    ALLOWED_HOSTS.append(_SITE_HOST)
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _IS_HTTPS
# An hour at first: browsers cannot be made to forget it, and the preload list takes no less than a year.
SECURE_HSTS_SECONDS = environment.read_whole_number("REPROOF_HSTS_SECONDS", default=3600) if _IS_HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# Behind two proxies the inner one often says "http", and believing it unasked would redirect for ever.
BELIEVES_FORWARDED_PROTO = environment.read_whole_number("REPROOF_PROXIES", default=0) > 0
# Cookies ignore ports, so the demo would otherwise sign people out of a real site on the same computer.
SESSION_COOKIE_NAME = "demo_sessionid" if env.bool("REPROOF_DEMO", default=False) else "sessionid"
CSRF_FAILURE_VIEW = "reviews.web.errors.form_expired"

# Apps, middleware and templates.

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.github",
    "allauth.socialaccount.providers.openid_connect",
    "workspaces",
    "reviews",
]
MIDDLEWARE = [
    "reproof.middleware.head_without_body",
    "reproof.health.answer_probes",
    "reproof.logs.log_requests",
    "reproof.middleware.BehindTlsMiddleware",
    "reproof.unavailable.OutageMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "reproof.middleware.add_security_headers",
    "reproof.drawing.share_page_budget",
    "reproof.storable_queries.make_queries_storable",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reproof.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "reviews.desk.turning.send_next_page",
    "reviews.web.repeats.OneEffectMiddleware",
]
MESSAGE_STORAGE = "reviews.web.repeats.RefusalNotingStorage"
ROOT_URLCONF = "reproof.urls"
WSGI_APPLICATION = "reproof.wsgi.application"
TIME_ZONE = "UTC"
USE_I18N = False
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "reviews.templatetags.forms",
                "reviews.templatetags.traces",
                "reviews.templatetags.reproof",
                "reviews.templatetags.rows",
            ],
        },
    }
]


# The database and files.

DATABASES = {"default": environment.read_database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
STORAGES = {
    "default": environment.read_storage(DATA_DIR / "store"),
    "uploads": environment.read_storage(UPLOADS_DIR),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "/static/"
STATICFILES_DIRS: list[Path | tuple[str, Path]] = [ASSETS_DIR / "static"]
_plotly = find_spec("plotly")
if _plotly and _plotly.origin:  # its package has the script that draws a submission's figures
    STATICFILES_DIRS.append(("plotly", Path(_plotly.origin).parent / "package_data"))
WHITENOISE_USE_FINDERS = True
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "reproof.receiving.NamelessFileUploadHandler",
]

# Signing in.

AUTH_USER_MODEL = "reviews.User"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "sesame.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
SESAME_ONE_TIME = True
SESAME_MAX_AGE = 24 * 3600
SESAME_TOKEN_NAME = "token"
PASSWORD_RESET_TIMEOUT = 2 * 3600

SOCIALACCOUNT_PROVIDERS = providers.providers_from_environment(env.ENVIRON)
SOCIALACCOUNT_ADAPTER = "reviews.accounts.views.providers.ProviderAdapter"
SOCIALACCOUNT_QUERY_EMAIL = True
ACCOUNT_ADAPTER = "reviews.accounts.views.providers.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"  # an address that is not proven is never kept
ACCOUNT_RATE_LIMITS = {"visitor": "60/m/ip", "password": "10/10m/key", "mail": "3/10m/key"}
ALLAUTH_TRUSTED_PROXY_COUNT = environment.read_whole_number("REPROOF_PROXIES", default=1 if _IS_HTTPS else 0)
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "reproof_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# The API.

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "Reproof",
    "DESCRIPTION": "Review the evidence that coding agents leave when they reproduce a paper.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": ["reviews.api.schema.tighten_schema"],
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}

# E-mail.

_mail_settings = environment.read_mail_settings()
globals().update(_mail_settings)  # EMAIL_BACKEND, EMAIL_HOST and so on
SENDS_MAIL = bool(_mail_settings)
DEFAULT_FROM_EMAIL = (
    env.str("REPROOF_EMAIL_FROM", default="") or f"Reproof <reproof@{_SITE_HOST or 'localhost'}>"
)
EMAIL_TIMEOUT = 20

# Jobs, and the model that some of them ask.

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", default="")
# A worker takes from all of these unless it is given -Q. Earlier releases sent their jobs to "celery".
CELERY_TASK_QUEUES = {name: {"routing_key": name} for name in ("imports", "reports", "celery")}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 3}
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_ACKS_LATE = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

HAS_LOCAL_RUNNER = env.bool(
    "REPROOF_LOCAL_RUNNER", default=True
)  # for reruns, while any challenge allows them

GIT_HOSTS = environment.read_git_hosts()

try:
    MODEL_ENDPOINT = ModelEndpoint.from_environment(os.environ)
except ValueError as error:
    raise ImproperlyConfigured(str(error)) from error

# Logging.

_LOG_FORMAT = environment.read_log_format()
_LOG_LEVEL = environment.read_log_level()
_FORMATTERS = {
    "plain": {
        "class": "reproof.logs.PlainFormatter",
        "format": "{asctime} {levelname} {name}: {message}",
        "style": "{",
    },
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": ["levelname", "name", "message"],
        "rename_fields": {"levelname": "level", "name": "logger"},
        "timestamp": "time",
    },
}
CELERY_WORKER_HIJACK_ROOT_LOGGER = _LOG_FORMAT == "plain"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": _FORMATTERS[_LOG_FORMAT]},
    "filters": {"request_id": {"()": "reproof.logs.RequestIdFilter"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": ["request_id"]}
    },
    "root": {"handlers": ["stderr"], "level": "ERROR" if _LOG_LEVEL == "ERROR" else "WARNING"},
    "loggers": {
        "reproof": {"level": _LOG_LEVEL},
        "reviews": {"level": _LOG_LEVEL},
        "workspaces": {"level": _LOG_LEVEL},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "dulwich": {"level": "ERROR"},  # it warns of every host that knows no filters
        "fontTools": {"level": "ERROR"},
        "weasyprint": {"propagate": False},  # reports collect its warnings themselves
    },
}
