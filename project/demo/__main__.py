import argparse
import os
import secrets
import socket
import sys

import django
from django.core.management import call_command

from ..environment import DATA_DIR, DEMO_SECRET, DEPLOYMENT_VARIABLES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m project.demo")
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_args().port
    try:
        # Listening from the start means that the URL works from the moment it is printed.
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot serve on port {port}: {error}. Choose another: make demo PORT=8001")

    # The demo must never add its admin to a real database that the shell happens to name.
    for name in (*DEPLOYMENT_VARIABLES, "HTTPS"):
        os.environ.pop(name, None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "project.settings"
    os.umask(0o077)
    DATA_DIR.mkdir(parents=True, exist_ok=True)
    if not DEMO_SECRET.exists():
        DEMO_SECRET.write_text(secrets.token_urlsafe(50))
    django.setup()
    call_command("migrate", verbosity=0)
    call_command("collectstatic", interactive=False, verbosity=0)

    from .content import prepare

    print(prepare(f"http://127.0.0.1:{listener.getsockname()[1]}"), flush=True)
    listener.set_inheritable(True)
    server = f"gunicorn project.wsgi --bind fd://{listener.fileno()} --threads 8"
    quiet = "--graceful-timeout 2 --log-level warning --no-control-socket"
    os.execv(sys.executable, [sys.executable, "-m", *server.split(), *quiet.split()])


main()
