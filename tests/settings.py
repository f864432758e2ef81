"""The suite runs on SQLite, or on the PostgreSQL that DATABASE_URL names."""

import os

os.environ.update(SECRET_KEY="only-for-tests", HTTPS="0", DEBUG="0")
os.environ.pop("OPENAI_API_KEY", None)
os.environ.pop("OPENAI_BASE_URL", None)

from project.settings import *  # noqa: F403
from project.settings import DATABASES, STORAGES

ALLOWED_HOSTS = ["*"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

# A connection left open by a live server's thread would stop the test database being dropped.
DATABASES["default"]["CONN_MAX_AGE"] = 0

# Static files come straight from the apps, with no collectstatic.
STATIC_ROOT = None
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
WHITENOISE_USE_FINDERS = WHITENOISE_AUTOREFRESH = True
