"""The demo site. Everything that differs between machines comes from the environment."""

import os
from pathlib import Path

import dj_database_url

from .examples import handlers

VAR = Path(__file__).resolve().parent.parent / "var"
SECRET_KEY = os.environ.get("SECRET_KEY", "x")
DEBUG = bool(os.environ.get("DEBUG"))
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
DATABASES = {"default": dj_database_url.config(default=f"sqlite:///{VAR}/db.sqlite3")}
INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_jsonform",
    "flows_cms",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "project.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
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
STATIC_URL = "static/"
TIME_ZONE = "UTC"

FLOWS_CMS = {
    "BOTS": {
        "demo": {
            "HANDLERS": ["project.examples.handlers"],
            "SESSION_FACTS": list(handlers.SESSION_FACTS),
            "ACTION_TYPES": list(handlers.ACTION_TYPES),
        }
    }
}
