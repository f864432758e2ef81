"""Importing through the admin."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from flows_cms.drafts.exporting import export
from flows_cms.models import Flow, KeptDraft, Node

from ..conftest import ORDERS
from ..drafts import exported, reword
from .staff import everything_stored, url

INCLUDING = b"""\
initial_node: a
nodes:
  a:
    role_message: !include prompts/role.txt
    task_messages: []
"""


def upload(staff, *files, **fields):
    sent = [SimpleUploadedFile(name, content) for name, content in files]
    return staff.open(url("flow_import")).submit(upload=sent, **fields)


def test_an_import_is_previewed_and_written_only_when_confirmed(ada):
    preview = upload(ada, ("Orders.YML", ORDERS.read_text().encode("utf-16")))
    assert "This creates the flow “Orders”" in preview.text
    assert "Thank the caller." in preview.text
    assert not Flow.objects.exists()
    assert preview.submit().saved
    assert Node.objects.get(name="greet").notes == "Keep the greeting short."


def test_pasted_text_replaces_a_draft_which_is_kept(ada, flow):
    text = export(flow).replace("Thank the caller.", "Thank them.")
    preview = ada.open(url("flow_import", flow=flow.pk)).submit(text=text)
    assert "<ins>them</ins>" in preview.html
    preview.submit()
    assert export(flow) == text
    assert "Thank the caller." in KeptDraft.objects.get().changes.get().old


def test_a_draft_that_changed_after_the_preview_is_previewed_again(ada, flow):
    preview = ada.open(url("flow_import", flow=flow.pk)).submit(text=export(flow))
    reword(flow, "Meanwhile.")
    again = preview.submit()
    assert "<del>Meanwhile</del>" in again.html
    assert "Meanwhile." in export(flow)


def test_includes_come_from_files_sent_together_or_from_a_zip(ada):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("zipped/flow.yaml", INCLUDING)
        zipped.writestr("zipped/prompts/role.txt", "Be kind.")
    upload(ada, ("all.zip", archive.getvalue())).submit()
    upload(ada, ("loose.yaml", INCLUDING), ("role.txt", b"Be kind.")).submit()
    roles = {flow.slug: exported(flow)["nodes"]["a"]["role_message"] for flow in Flow.objects.all()}
    assert roles == {"zipped": "Be kind.", "loose": "Be kind."}


def test_missing_tools_are_listed_and_need_a_deliberate_yes(ada):
    preview = upload(ada, ("a.yaml", ORDERS.read_bytes().replace(b"place_order", b"take_money")))
    assert "take_money" in preview.text.partition("What the bot lacks")[2]
    assert not preview.submit().saved
    assert preview.submit(anyway="on").saved


def test_a_bad_file_names_its_line_and_pasted_text_is_kept(ada):
    text = "initial_node: a\nnodes:\n  a:\n    task_mesages: []\n"
    page = ada.open(url("flow_import")).submit(text=text, slug="a")
    assert "line 4" in page.text
    assert page.fields["text"] == text.replace("\n", "\r\n")
    assert "Either choose a file" in ada.open(url("flow_import")).submit().text
    assert (
        "give the flow a slug" in ada.open(url("flow_import")).submit(text=ORDERS.read_text()).text
    )


def test_a_prompt_writer_imports_words_but_not_routing(writer, flow):
    page, text = writer.open(url("flow_import", flow=flow.pk)), export(flow)
    before = everything_stored()
    assert "only wording" in page.submit(text=text.replace("default: greet", "default: sorry")).text
    assert "Only a flow designer" in page.submit(text=text, slug="another").text
    assert everything_stored() == before
    assert page.submit(text=text.replace("Thank the caller.", "Thanks.")).submit().saved
    assert "Thanks." in export(flow)


def test_a_bad_target_does_not_hide_an_unknown_tool(ada):
    text = ORDERS.read_text().replace("place_order", "place_ordr").replace(": sorry", ": sory")
    page = ada.open(url("flow_import")).submit(text=text)
    assert "Did you mean 'sorry'?" in page.text
    assert "Did you mean 'place_order'?" in page.text


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (
            {"upload": [SimpleUploadedFile(f"{n}.txt", b"Hello.") for n in range(101)]},
            "more than 100 files",
        ),
        ({"text": "x" * 3_000_000}, "too large"),
    ],
)
def test_a_request_past_djangos_limits_is_explained_without_scripts(ada, fields, reason):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = ada.client.cookies
    ada.open(url("flow_import"))
    response = browser.post(url("flow_import"), fields)
    assert response.status_code == 400
    assert reason in response.content.decode()
    assert browser.post(url("flow_import"), {"text": "nodes: {}"}).status_code == 403
