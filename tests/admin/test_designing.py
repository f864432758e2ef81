"""What the map's script is told when its request is odd, repeated or large."""

import json
import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from flows_cms.models import Message

from ..drafts import reword
from .staff import everything_stored, url

NEW = {"source": "greet", "kind": "move", "name": "go", "description": "Now", "target": "sorry"}


def send(ada, flow, page, **fields):
    packed = SimpleUploadedFile("fields", json.dumps({"attempt": "1"} | fields).encode())
    return ada.client.post(url(f"flow_map_{page}", flow.pk), {"_fields": packed}).json()


def panel(ada, flow, name):
    return ada.client.get(url("flow_map_panel", flow.pk, node=name)).json()["html"]


def shown(html):
    return unescape(re.search('name="shown" value="(.*?)"', html)[1])


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        ("link", NEW | {"kind": ""}),
        ("link", NEW | {"kind": "other"}),
        ("link", NEW | {"kind": "resume"}),
        ("link", NEW | {"kind": "resume", "source": ""}),
        ("link", NEW | {"source": "address.return"}),
        ("link", NEW | {"target": "address.return"}),
        ("link", NEW | {"target": "nowhere"}),
        ("link", NEW | {"name": "a\nb"}),
        ("link", NEW | {"description": "\0"}),
        ("link", NEW | {"links": "unknown"}),
        ("link", {"remove": "yes"}),
        ("panel", {"shown": "garbled", "notes": "Hi"}),
        ("undo", {"step": "garbled"}),
    ],
)
def test_an_odd_request_is_explained_and_changes_nothing(ada, flow, page, fields):
    before = everything_stored()
    assert send(ada, flow, page, **fields)["errors"]
    assert everything_stored() == before


def test_words_typed_after_a_lost_answer_are_not_taken_for_the_same_step(ada, flow):
    base = shown(panel(ada, flow, "sorry"))
    first = send(ada, flow, "panel", shown=base, role_message="Be kind.")
    assert send(ada, flow, "panel", shown=base, role_message="Be kind.") == first
    later = send(ada, flow, "panel", shown=base, role_message="Be kind.", notes="More")
    assert later["step"] != first["step"]
    assert flow.nodes.get(name="sorry").notes == "More"


def test_an_untouched_text_stays_exact_and_a_huge_one_is_saved(ada, flow):
    reword(flow, "One\r\nTwo")
    base, text = shown(panel(ada, flow, "goodbye")), {"task_messages-0-content": "One\nTwo"}
    assert send(ada, flow, "panel", shown=base, notes="x " * 1_500_000, **text)["step"]
    assert Message.objects.get(node__name="goodbye").content == "One\r\nTwo"


def test_names_and_words_stay_text(ada, flow):
    markup = '<blink x="1">'
    names = dict.fromkeys(["node_name", "message", "name", "description"], markup)
    assert send(ada, flow, "link", **NEW | names | {"target": ""})["added"] == markup
    for page, query in (("drawing", {}), ("panel", {"node": markup}), ("link", {"source": markup})):
        answer = ada.client.get(url(f"flow_map_{page}", flow.pk, **query)).json()
        html = answer.get("html") or answer["canvas"] + answer["problems"]
        assert "&lt;blink" in html
        assert "<blink" not in html
