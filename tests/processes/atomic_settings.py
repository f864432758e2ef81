"""A site of somebody's own: a transaction around each request, and SQLite as Django sets it up."""

from project.settings import *  # noqa: F403
from project.settings import DATABASES

DATABASES["default"]["ATOMIC_REQUESTS"] = True
DATABASES["default"]["OPTIONS"].pop("transaction_mode", None)
