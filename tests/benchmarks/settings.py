"""The deployed site, with the baselines beside it."""

from project.settings import *  # noqa: F403
from project.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "rest_framework.authtoken", "tests.benchmarks"]
ROOT_URLCONF = "tests.benchmarks.baselines"
FLOWS_CMS = {
    "BOTS": {"bench": {"HANDLERS": ["tests.benchmarks.handlers"], "SESSION_FACTS": ["caller"]}}
}
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
}
