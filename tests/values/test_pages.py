"""The pages of values and variants, and of releasing flows together."""

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from flows_cms.models import Label, LabelMove, ValueEdit, values_of
from flows_cms.operations import seal
from flows_cms.publishing import publish

from ..admin.staff import Staff, url
from ..drafts import saying, store
from .conftest import CLINICS, said

HOURS, YORK = "text:default:hours:", "text:override:hours:york"


@pytest.fixture
def ada(booking):
    return Staff("ada")


def value(name="hours"):
    return url("values_value", "shop", value=name)


def variant(name="york"):
    return url("values_variant", "shop", variant=name)


def test_an_untouched_page_saves_nothing(ada):
    for path in (value("legal"), variant("leeds")):
        assert "nothing new to save" in ada.open(path).submit().text
    assert not ValueEdit.objects.exists()


def test_a_value_and_a_variant_are_added(ada):
    ada.open(url("values_value", "shop")).submit({"new": "desk", "text:default::": "a\r\nb"})
    typed = {"new": "São: Paulo", "text:aliases::": "+55; 11", "blank:override:desk:": "on"}
    assert "Variant: São: Paulo" in ada.open(url("values_variant", "shop")).submit(typed).text
    assert (values_of("shop").filled()["desk"], values_of("shop").filled("+55")["desk"]) == (
        "a\nb",
        "",
    )
    again = ada.open(url("values_value", "shop")).submit({"new": "desk", "text:default::": "Mine"})
    assert "already a value" in again.text
    assert again.fields["text:default::"] == "Mine"


def test_a_clash_shows_both_texts_and_can_be_saved_over(ada):
    first, second = ada.open(value()), ada.open(variant())
    first.submit({YORK: "8 to noon"})
    refused = second.submit({YORK: "8 to six", "text:override:voice:york": "cy"})
    assert (refused.fields[YORK], "noon" in refused.text) == ("8 to six", True)
    refused.submit()
    assert values_of("shop").overrides("york") == {
        "clinic": "Smiles York",
        "hours": "8 to six",
        "voice": "cy",
    }


def test_text_stays_on_the_page_when_its_variant_has_gone(ada):
    page = ada.open(value())
    ada.open(url("values_delete", "shop", variant="york")).submit()
    assert page.submit({YORK: "Typed with care"}).fields[YORK] == "Typed with care"


def test_a_cycle_is_refused_with_its_text_kept(ada):
    page = ada.open(value("clinic")).submit({"text:default:clinic:": "{{ legal }}"})
    assert "cannot hold itself" in page.text
    assert values_of("shop") == CLINICS


def test_an_outdated_override_is_flagged_until_it_is_confirmed(ada):
    page = ada.open(value()).submit({HOURS: "9 to 7"})
    assert "The default has changed" in page.text
    assert "1 to check" in ada.open(url("values", "shop")).text
    ada.open(value()).submit({HOURS: "9 to 8"})
    page = page.submit({"confirm:override:hours:york": seal("9 to 7")})
    assert "has changed again" in page.text
    assert seal("9 to 8") in page.html
    page = page.submit({"confirm:override:hours:york": seal("9 to 8")})
    assert "The default has changed" not in page.text


def test_a_box_that_looks_empty_takes_the_default(ada):
    ada.open(value()).submit({YORK: " \r\n"})
    assert values_of("shop").filled("york")["hours"] == "9 to 5"


def test_a_variants_history_follows_its_rename_and_not_its_old_name(ada):
    ada.open(value()).submit({YORK: "8 to noon"})
    ada.open(url("values_rename", "shop", variant="york")).submit(new="yk")
    history = ada.open(url("values_history", "shop", variant="yk"))
    (undo,) = (link for link in history.links if "undo" in link)
    ada.open(undo).submit()
    assert values_of("shop").variants["yk"] == (("york",), CLINICS.overrides("york"))
    ada.open(variant("yk")).submit({"text:aliases::yk": ""})
    ada.open(url("values_variant", "shop")).submit(new="york")
    assert "noon" not in ada.open(url("values_history", "shop", variant="york")).text


def test_a_mistyped_bot_is_not_given_values(ada):
    for name in ("values_make", "values_import"):
        assert ada.client.post(url(name, "shpo"), {"name": "a", "text": "b"}).status_code == 404


def test_a_values_page_lists_its_uses_and_its_history_survives_a_rename(ada, billing):
    assert "The value legal billing › only" in ada.open(value("clinic")).text
    ada.open(value()).submit({YORK: "8 to noon"})
    ada.open(url("values_rename", "shop", value="hours")).submit(new="times")
    history = ada.open(url("values_history", "shop", value="times"))
    ada.open(next(link for link in history.links if "undo" in link)).submit()
    assert values_of("shop").filled("york")["times"] == "8 to 4"


def test_a_spreadsheet_is_previewed_and_imported_as_it_was_seen(ada):
    def upload(content):
        return ada.open(url("values_import", "shop")).submit(
            upload=SimpleUploadedFile("v.csv", content)
        )

    assert "line 3" in upload(b"variant,hours\nyork,1\nyork,2").text
    preview = upload(b"variant;hours\r\nyork;late\r\nhull;early\r\n")
    assert ("New variants: 1" in preview.text, values_of("shop")) == (True, CLINICS)
    ada.open(value()).submit({YORK: "8 to noon"})
    again = preview.submit()
    assert "last edited by ada" in again.text
    again.submit()
    assert values_of("shop").filled("york")["hours"] == "late"


def test_a_manager_sees_and_changes_only_their_values(ada, booking):
    ada.open(variant()).submit({"text:override:clinic:york": "Secret York"})
    mo = Staff("mo", "view_nothing")
    given = {"holder": f"user:{User.objects.get(username='mo').pk}", "names": "hours"}
    managers = ada.open(url("values_managers", "shop", variant="york")).submit(given)
    page = mo.open(url("botvalues_changelist")).submit({YORK: "8 to noon"})
    history = mo.open(url("values_history", "shop", variant="york"))
    for seen in (page, history, mo.open("/admin/")):
        assert not [word for word in ("Smiles", "Secret", "leeds", "booking") if word in seen.html]
    assert values_of("shop").filled("york")["hours"] == "8 to noon"
    ada.open(value()).submit({"text:required:hours:": "on"})
    assert "required of every site" in page.submit({YORK: ""}).text
    undo = mo.open(next(link for link in history.links if "undo" in link))
    assert "leeds" not in undo.html
    undo.submit()
    assert values_of("shop").filled("york")["hours"] == "8 to 4"
    others = [url(f"values{name}", "shop") for name in ("", "_export", "_history", "_import")]
    for path in (*others, value(), variant("leeds"), url("flow_change", booking.pk)):
        assert mo.client.get(path).status_code in (403, 404), path
    forged = {"base:default:hours:": '"9 to 5"', HOURS: "Mine"}
    assert mo.client.post(variant(), forged).status_code == 404
    managers.submit(given, names=None)
    assert mo.client.get(variant()).status_code == 403


def test_a_change_is_reviewed_once_and_goes_live_and_back_without_the_drafts(
    ada, booking, billing, fetch
):
    publish(booking), publish(billing)
    store(saying("Half written"), "booking")
    ada.open(value()).submit({HOURS: "9 to 7"})
    page = ada.open(next(link for link in ada.open(url("values", "shop")).links if "group" in link))
    assert page.text.count("'hours', the default") == 1
    assert "by ada Variants affected leeds To check 1 variant" in page.text
    assert "Flows that use these booking Given" in page.text
    assert "Half written" not in page.text
    page.submit(note="Later")
    assert said(fetch("?variant=leeds").json()).endswith("9 to 7.")
    assert "already on production" in page.submit().text
    history = ada.open(url("flow_history", booking.pk, tab="moves"))
    ada.open(next(link for link in history.links if "step=" in link)).submit()
    assert set(Label.objects.values_list("version__number", flat=True)) == {1}


def test_one_flow_with_an_error_stops_the_flows_chosen_in_the_list(ada, booking, billing):
    store(saying("{{ nobody }}"), "billing")
    chosen = {"action": "publish_selected", "_selected_action": [booking.pk, billing.pk]}
    page = ada.open(url("flow_changelist")).submit(chosen)
    assert "stops the release" in page.text
    assert "These cannot go live: billing" in page.submit().text
    assert not LabelMove.objects.exists()


def test_only_the_flows_that_a_value_touches_show_as_changed(ada, booking, billing):
    publish(booking), publish(billing)

    def changed():
        text = ada.open(url("flow_changelist", status="changed")).text
        marked = ada.open(url("flow_changelist")).html.count('fc-changed">Unpublished changes')
        found = [slug for slug in ("billing", "booking") if slug in text]
        assert marked == len(found)
        return found

    ada.open(value()).submit({HOURS: "9 to 7"})
    assert changed() == ["booking"]
    assert "'hours'" in ada.open(url("flow_compare", booking.pk, old="production")).text
    # No flow uses it, so it is there for the bot's code, which gets it with any flow.
    ada.open(value("voice")).submit({"text:default:voice:": "cy"})
    assert changed() == ["billing", "booking"]


def test_find_looks_inside_values_and_can_replace_there(ada):
    assert "'clinic' for 'york' Smiles York" in ada.open(url("flow_find", q="smiles york")).text
    page = ada.open(url("flow_find", q="Smiles", replacement="Grins", preview=1))
    ada.open(next(link for link in page.links if "/replace/" in link)).submit()
    assert values_of("shop").filled("leeds")["legal"] == "Grins Leeds is insured."


def test_a_rehearsal_is_of_any_variant_and_a_version_has_its_own_values(ada, booking):
    publish(booking)
    ada.open(value()).submit({YORK: "8 to noon"})
    page = ada.open(url("flow_rehearse", booking.pk))
    assert "Bright Smiles is insured. Open 9 to 5." in page.text
    assert "Smiles York is insured. Open 8 to noon." in page.submit(variant="york").text
    assert "Open 8 to 4." in ada.open(url("flow_rehearse", booking.pk, at=1, variant="york")).text
