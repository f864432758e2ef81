"""The suite runs on SQLite, or on the PostgreSQL that DATABASE_URL names."""

import os

os.environ.setdefault("SECRET_KEY", "only-for-tests")

from project.settings import *  # noqa: F403

ALLOWED_HOSTS = ["*"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
