import os

from project.settings import *  # noqa: F403
from project.settings import FLOWS_CMS

FLOWS_CMS["WEBHOOKS"] = [
    {"URL": url, "SECRET": os.environ["HOOK_SECRET"]} for url in os.environ["HOOK_URLS"].split()
]
