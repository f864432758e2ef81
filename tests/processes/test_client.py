"""The client against the real CMS."""

import asyncio

import pytest

from flows_cms.client import FlowClient, RefusedError

from .marked import importing


def test_only_the_word_of_the_cms_ends_a_copy(each_site):
    site = each_site
    site.manage(*importing(site, 1), "--publish")
    server = site.serve()
    cms = FlowClient(f"{server.url}/api/", site.key, site.folder / "cache", timeout=60)

    def refused():
        with pytest.raises(RefusedError) as caught:
            asyncio.run(cms.get("steps"))
        return caught.value.status, caught.value.code, caught.value.reason

    assert not asyncio.run(cms.get("steps")).stale
    site.manage("flows_unpublish", "steps")
    assert refused() == (404, "not_found", "not_published")
    site.manage("flows_publish", "steps")
    assert not asyncio.run(cms.get("steps")).stale

    site.manage("dumpdata", "flows_cms.apikey", "-o", keys := site.folder / "keys.json")
    site.manage("flush", "--no-input")
    assert asyncio.run(cms.get("steps")).stale
    site.manage("loaddata", keys)
    site.manage("flows_key", "revoke", "bot")
    assert refused() == (401, "unauthorized", "revoked_key")
