import json

import pytest

from flows_cms.core import FlowError
from flows_cms.core.manifest import (
    MAX_MANIFEST_BYTES,
    Handler,
    Manifest,
    merge_manifests,
    parse_manifest,
)


def test_merging_offers_what_any_deployment_has_as_the_last_describes_it():
    old = Manifest(
        handlers={"a": Handler(), "b": Handler()}, session_facts=("x",), pipecat_version="1.19.0"
    )
    new = Manifest(
        handlers={"b": Handler(description="New")}, session_facts=("x", "y"), pipecat_version="1.9"
    )
    assert merge_manifests([old, new]) == Manifest(
        handlers={"a": Handler(), "b": Handler(description="New")},
        session_facts=("x", "y"),
        pipecat_version="1.19.0",
    )
    assert merge_manifests([]) == Manifest()


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "Invalid JSON"),
        (b"\xff", "Invalid JSON"),
        ("[]", "should be an object"),
        pytest.param('{"handlers":' + "[" * 9999, "Invalid JSON", id="deep"),
        ('{"handlers": {"a": {"hidden": "yes"}}}', "handlers.a.hidden"),
        (r'{"session_facts": ["\ud800"]}', "Invalid JSON"),
        ('{"session_facts": ["\ud800"]}', "Invalid JSON"),
        (r'{"handlers": {"a\u0000": {}}}', "NUL"),
        (r'{"session_facts": ["\\\u0000"]}', "NUL"),
        pytest.param(" " * MAX_MANIFEST_BYTES + "{}", "larger than 1,000,000 bytes", id="large"),
    ],
)
def test_a_manifest_that_is_invalid_or_cannot_be_stored_is_refused(data, reason):
    with pytest.raises(FlowError, match=reason):
        parse_manifest(data)


def test_text_that_only_looks_like_a_nul_is_kept():
    assert parse_manifest(json.dumps({"session_facts": [r"\u0000"]})).session_facts == (r"\u0000",)


def test_what_a_newer_bot_says_beyond_this_format_is_ignored():
    newer = {"colour": 1, "handlers": {"a": {"cost": [2], "writes": {"keys": ["k"], "how": {}}}}}
    assert parse_manifest(json.dumps(newer)).handlers["a"].writes.keys == ("k",)
