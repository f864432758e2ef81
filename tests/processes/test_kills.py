"""A command is killed after its first write, then after its second, and so on to its end."""

import signal
from itertools import count

from .marked import exported, importing, marked


def kill_at_every_write(site, *command):
    before = site.manage("dumpdata", "flows_cms")
    for write in count(1):
        status = site.manage.kill_during(*command, after_write=write)
        if status != -signal.SIGKILL:
            break
        assert site.manage("dumpdata", "flows_cms") == before, f"killed after write {write}"
    assert status == 0
    assert write > 3


def test_a_killed_import_or_publish_leaves_the_old_state_whole(each_site):
    kill_at_every_write(each_site, *importing(each_site, "first"), "--publish")
    assert exported(each_site, "--at=production") == marked("first")

    kill_at_every_write(each_site, *importing(each_site, "second", size=5), "--replace")
    assert exported(each_site) == marked("second", size=5)

    kill_at_every_write(each_site, "flows_publish", "steps")
    assert exported(each_site, "--at=2") == marked("second", size=5)
    assert exported(each_site, "--at=production") == marked("second", size=5)

    kill_at_every_write(each_site, "flows_publish", "steps", "--at=1")
    assert exported(each_site, "--at=production") == marked("first")
