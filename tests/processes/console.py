"""A process that runs one management command after another, to spare tests Django's start-up.

Each line in is a request and each line out is its result, both in JSON.
"""

import json
import os
import signal
import sys
from io import StringIO
from itertools import count

import django
from django.core.management import CommandError, call_command
from django.db import connection


def run(args):
    output = StringIO()
    try:
        call_command(*args, stdout=output, stderr=StringIO())
    except CommandError as error:
        return {"refusal": str(error)}
    return {"output": output.getvalue()}


def run_and_die(args, after_write):
    """Run in a child that is killed once it has made this many writes, if it gets that far."""
    writes = count(1)

    def watch(execute, sql, *rest):
        result = execute(sql, *rest)
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and next(writes) == after_write:
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    connection.close()
    if (child := os.fork()) == 0:
        with connection.execute_wrapper(watch):
            os._exit("refusal" in run(args))
    return {"status": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}


if __name__ == "__main__":
    django.setup()
    for line in sys.stdin:
        args, after_write = json.loads(line)
        print(json.dumps(run_and_die(args, after_write) if after_write else run(args)), flush=True)
