from ..receiver import SECRET, receiving
from .deployment import PATIENCE, python
from .marked import importing
from .staff import Staff, publish_page


def test_a_receiver_that_hangs_holds_up_neither_a_publish_nor_another_receiver(each_site):
    site = each_site
    site.manage(*importing(site, "start"))
    with receiving() as hung, receiving() as healthy:
        hung.answering.clear()
        hooks = {
            "DJANGO_SETTINGS_MODULE": "tests.processes.webhook_settings",
            "HOOK_URLS": f"{hung.url} {healthy.url}",
            "HOOK_SECRET": SECRET,
        }
        command = python("manage.py", "flows_publish", "steps", "--label=a", env=site.env | hooks)
        assert command.returncode == 0
        staff, page = Staff(site.serve(**hooks)), publish_page(site, "steps")
        assert staff.submit(page, staff.open(page)).status == 302
        while healthy.arrived.get(timeout=PATIENCE)["data"]["label"] != "production":
            pass
        assert hung.events == []
        assert [row["position"] for row in site.rows("Delivery")].count(0) == 2
