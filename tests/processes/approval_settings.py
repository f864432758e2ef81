from project.settings import *  # noqa: F403
from project.settings import FLOWS_CMS

FLOWS_CMS["APPROVAL"] = ["demo"]
