import json
import re
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

from .deployment import EXAMPLES, ROOT, Endpoint, environment, python
from .staff import Staff


@contextmanager
def demo(env):
    """Runs what ``make demo`` does after installing, and gives what it printed."""
    command = [sys.executable, "-m", "project.demo", "--port=0"]
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := process.stdout.readline()):
                printed += line
            yield printed
        finally:
            process.terminate()


def follow_instructions(printed):
    """Log in and fetch a flow, with nothing but what the demo printed."""
    server = Endpoint(urlsplit(re.search(r"Admin: +(\S+)", printed)[1]).port)
    staff = Staff(server, re.search(r"Password: +(\S+)", printed)[1])
    assert "bike_hire" in staff.read("/admin/flows_cms/flow/")
    _curl, _flag, header, url = shlex.split(re.search(r"curl .*", printed)[0])
    response = server.request("GET", urlsplit(url).path, dict([header.split(": ")]))
    return json.loads(response.body)


def test_the_demo_works_as_printed_and_keeps_edits_when_run_again(tmp_path):
    env = environment(DATA_DIR=tmp_path / "new folder")

    def manage(*args):
        result = python("manage.py", *args, env=env)
        assert result.returncode == 0, result.stderr
        return result.stdout

    with demo(env | {"DATABASE_URL": f"sqlite:///{tmp_path}/real"}) as first:
        assert follow_instructions(first)["initial_node"] == "welcome"
    assert not (tmp_path / "real").exists()
    flows = json.loads(manage("dumpdata", "flows_cms.Flow"))
    samples = [json.loads(flow["fields"]["sample_values"]) for flow in flows]
    assert {values.get("repair.job") for values in samples} == {"brakes", None}
    assert "Sprocket Harbour" in manage("flows_export", "bike_hire", "--at=1", "--variant=harbour")

    other = EXAMPLES / "repair_status.yaml"
    manage("flows_import", other, "--slug=bike_repair", "--replace")
    manage("flows_publish", "bike_repair", "--override=Its scenarios are for the other flow.")
    manage("flows_key", "revoke", manage("flows_key", "list").split()[0])
    with demo(env) as second:
        assert follow_instructions(second)["initial_node"] == "ask_ticket"


def test_the_demo_says_when_its_port_is_taken(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = python("-m", "project.demo", "--port", port, env=environment(DATA_DIR=tmp_path))
    assert result.returncode == 1
    assert "Choose another: make demo PORT=" in result.stderr
