"""What the settings and the demo both need to know before Django starts."""

import os
from pathlib import Path

DATA_DIR = Path(os.environ.get("DATA_DIR") or Path(__file__).parent.parent / "var").resolve()
DEMO_SECRET = DATA_DIR / "demo-secret"
DEMO_KEY = DATA_DIR / "demo-key"
DEPLOYMENT_VARIABLES = ("SECRET_KEY", "DATABASE_URL", "ALLOWED_HOSTS")


def switch(name: str, *, default: bool) -> bool:
    """Read an on/off variable, and refuse a value that could be taken either way."""
    match os.environ.get(name, "").lower():
        case "":
            return default
        case "1" | "true" | "on":
            return True
        case "0" | "false" | "off":
            return False
    raise SystemExit(f"{name} is {os.environ[name]!r}. Set it to 1 or 0.")
