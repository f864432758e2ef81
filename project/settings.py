"""A site that is ready to deploy. docs/deployment.md lists the environment variables."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dj_database_url

from .environment import DATA_DIR, DEMO_SECRET, DEPLOYMENT_VARIABLES, switch
from .examples import handlers

# The demo's secret is never used for a site that has a database or a host name of its own.
DEMO = not any(map(os.environ.get, DEPLOYMENT_VARIABLES)) and DEMO_SECRET.exists()

SECRET_KEY = DEMO_SECRET.read_text() if DEMO else os.environ.get("SECRET_KEY", "")
if not SECRET_KEY:
    raise SystemExit(
        "SECRET_KEY is not set. Set it to 50 or more random characters (see docs/deployment.md), "
        "or run 'make demo' to try the site on this machine."
    )
DEBUG = switch("DEBUG", default=False)
ALLOWED_HOSTS = (os.environ.get("ALLOWED_HOSTS") or "127.0.0.1,localhost").replace(",", " ").split()

# gunicorn and uvicorn read X-Forwarded-Proto themselves, and only from proxies that they trust.
HTTPS = switch("HTTPS", default=not (DEMO or DEBUG))
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 3600 if HTTPS else 0

if not os.environ.get("DATABASE_URL"):
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
# Under ASGI each request has its own thread, so a connection that stayed open would be lost.
ASGI = switch("ASGI", default=False)
database = dj_database_url.parse(
    os.environ.get("DATABASE_URL") or f"sqlite:///{quote(str(DATA_DIR))}/db.sqlite3",
    conn_max_age=0 if ASGI else 600,
    conn_health_checks=True,
    # dumpdata and some of Django's forms use them, and a pooler such as PgBouncer loses them.
    disable_server_side_cursors=True,
)
options = database.setdefault("OPTIONS", {})
if database["ENGINE"] == "django.db.backends.sqlite3":
    # Bots read while someone writes, and writers queue up instead of failing half-way.
    options.update(init_command="PRAGMA journal_mode=WAL", transaction_mode="IMMEDIATE", timeout=20)
elif ASGI:
    from .pool import PooledConnection

    options["pool"] = {"min_size": 1, "max_size": 10, "connection_class": PooledConnection}
DATABASES = {"default": database}

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_jsonform",
    "flows_cms",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "project.urls"
WSGI_APPLICATION = "project.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [Path(__file__).parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# Failures are counted for a name and an address together. By name alone a stranger could lock
# anyone out, and by address alone one person could lock out their office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "project.logins.client_address"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_LOCKOUT_TEMPLATE = "locked_out.html"

TIME_ZONE = "UTC"

STATIC_URL = "static/"
STATIC_ROOT: Path | None = DATA_DIR / "static"
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"},
}

# With DEBUG off, Django's own default only sends errors by e-mail.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": [] if DEBUG else ["stderr"], "level": "WARNING"},
}

FLOWS_CMS: dict[str, Any] = {
    "BOTS": {
        "demo": {
            "HANDLERS": ["project.examples.handlers"],
            "SESSION_FACTS": handlers.SESSION_FACTS,
            "ACTION_TYPES": list(handlers.ACTION_TYPES),
            "GLOBAL_TOOLS": handlers.GLOBAL_TOOLS,
            "STATE_WRITES": handlers.STATE_WRITES,
        }
    }
}
_llm = {name: os.environ.get(f"OPENAI_{name}") for name in ("API_KEY", "BASE_URL", "MODEL")}
if _llm["API_KEY"] or _llm["BASE_URL"]:
    given = {name: value for name, value in _llm.items() if value}
    FLOWS_CMS["LLMS"] = {"default": {"MODEL": "gpt-4.1"} | given}
