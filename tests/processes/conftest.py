from .deployment import deploy, deployments, each_site, site  # noqa: F401
