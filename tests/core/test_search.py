from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flows_cms.core import FlowConfig
from flows_cms.core.changes.diff import changes
from flows_cms.core.changes.folding import plain
from flows_cms.core.changes.search import LooseSearch, Search
from flows_cms.core.changes.snapshot import Snapshot
from flows_cms.core.changes.substitution import keeping_breaks, spliced, with_texts

from ..conftest import ORDERS
from ..strategies import documents


@pytest.fixture
def orders():
    return FlowConfig.from_file(ORDERS).document()


def hashed(search, text):
    return spliced(text, ((span, "#") for span in search.spans(text)))


@pytest.mark.parametrize(
    ("search", "count"),
    [
        (Search("greet THE caller. Ask"), 1),
        (Search("greet", match_case=True), 0),
        (Search("check_stock"), 0),
        (Search("orders"), 0),
        (Search(".*"), 0),
        (Search(""), 0),
    ],
)
def test_a_search_is_literal_ignores_wrapping_and_sees_only_words(orders, search, count):
    assert len(search.texts(orders)) == count


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("name", "Ask their #, then say {{ shop_name }} and {{name}}."),
        ("shop_name", "Ask their name, then say {{ # }} and {{name}}."),
        ("{{ shop", "Ask their name, then say #_name }} and {{name}}."),
        ("say {{ shop_name }}", "Ask their name, then # and {{name}}."),
    ],
)
def test_a_replacement_cuts_into_a_placeholder_only_when_asked_to(text, result):
    written = "Ask their name, then say {{ shop_name }} and {{name}}."
    assert hashed(Search(text), written) == result


def test_a_loose_search_ranks_by_the_words_in_common(orders):
    search = LooseSearch("So, one moment while I read your order back!")
    best = max(search.texts(orders), key=lambda hit: search.likeness(hit.text))
    assert best.node.name == "confirm"
    assert LooseSearch("a to be").texts(orders) == []


@pytest.mark.parametrize(
    ("heard", "prompt"),
    [
        ("आपकी किस्त बाकी है", "बताइए कि किस्त कब देनी है।"),
        ("请问送货地址是哪里", "询问顾客的送货地址。"),
    ],
)
def test_a_loose_search_works_in_other_scripts(heard, prompt):
    assert LooseSearch(heard).likeness(prompt) > LooseSearch(heard).likeness("Say hello.")


@settings(max_examples=40)
@given(documents())
def test_replacing_words_changes_neither_the_structure_nor_the_original(document):
    original = deepcopy(document)
    texts = {each.path: hashed(Search("e"), each.text) for each in Search("e").texts(document)}
    replaced = with_texts(document, texts)
    assert Search("e").texts(replaced) == []
    assert all(c.only_rewords for c in changes(Snapshot.of(document), Snapshot.of(replaced)))
    assert document == original


@pytest.mark.parametrize(
    ("sought", "text", "result"),
    [
        ('we\'re "open"', "We\u2019re \u201copen\u201d.", "#."),
        ("we\u2019re", "we're", "#"),
        ("cafe", "Café, cafe\u0301 or CAFE", "#, # or #"),
        ("Łódź", "in lodz.", "in #."),
        ("strasse", "Straße 5", "# 5"),
        ("s", "ß", "ß"),
        ("istanbul", "İstanbul", "#"),
        ("مرحبا", "مَرْحَبًا!", "#!"),
        ("जरूर", "\u095bरूर और ज\u093cरूर", "# और #"),
        ("कल", "काल, कुल, कल", "काल, कुल, #"),
        ("かき", "かぎ がき かき\u3099 かき", "かぎ がき かき\u3099 #"),
        ("ガス", "カ\u3099ス ｶﾞｽ カス", "# # カス"),
        ("id", "\uff29\uff24を", "#を"),
        ("하", "한 하", "한 #"),
        ("\u0301", "é", "é"),
    ],
)
def test_finding_overlooks_quotes_and_accents_but_not_what_makes_another_letter(
    sought, text, result
):
    assert hashed(Search(sought), text) == result


@pytest.mark.parametrize(
    ("sought", "text", "result"),
    [
        (
            "ID",
            "Ride with your ID, user_id or ID's twin.",
            "Ride with your #, user_id or #'s twin.",
        ),
        ("a a", "ba a a", "ba #"),
        ("el", "él y el, e\u0301l", "él y #, e\u0301l"),
        ("café", "cafe\u0301 cafe", "# cafe"),
        ("cafe", "cafe\u0301 cafe", "cafe\u0301 #"),
        ("$5", "a$5, $50", "a#, $50"),
        ("राम", "राम, आराम, रामू, श्रीराम।", "#, आराम, रामू, श्रीराम।"),
        ("予約", "ご予約を承ります", "ご#を承ります"),
        ("ID", "会員IDを、VIDEO", "会員#を、VIDEO"),
        ("カード", "カードとカードローン", "#とカードローン"),
        ("地址", "送货地址是", "送货#是"),
        ("ก", "กิน กา", "กิน #า"),
    ],
)
def test_replacing_takes_whole_words_with_the_same_accents(sought, text, result):
    assert hashed(Search(sought, match_accents=True, whole_words=True), text) == result


@pytest.mark.parametrize(
    ("found", "replacement", "result"),
    [
        ("brief.\n\nAsk", "short. Ask", "short.\n\nAsk"),
        ("Be brief.\n\nAsk them", "Be very brief. Ask", "Be very brief.\n\nAsk"),
        ("Be very brief.\n\nAsk", "Be brief. Then ask", "Be brief.\n\nThen ask"),
        ("one\n- two\n- three", "1 - 2 - 3", "1\n- 2\n- 3"),
        ("the\ncaller", "them", "them"),
        ("end.\n\nStart", "over", "over\n\n"),
        ("\n\nplease", "do so", "\n\ndo so"),
        ("Now.\n\n", "", "\n\n"),
    ],
)
def test_a_replacement_keeps_the_breaks_that_it_spans(found, replacement, result):
    assert keeping_breaks(found, replacement) == result


TRICKY = st.text(
    "aeEé\u0301ßsİı'\u2019\u00b4 \n\u00a0\u200dかが\u3099ｶﾞक\u093c\u093fσςΣ\u0345", max_size=6
)


@settings(max_examples=300)
@given(TRICKY, TRICKY, TRICKY, st.tuples(st.booleans(), st.booleans(), st.booleans()))
def test_whatever_is_found_is_also_in_the_plain_text(before, sought, after, options):
    text, end = before + sought.upper() + after + sought, 0
    for span in Search(sought, *options).spans(text):
        assert end <= span.start < span.end <= len(text)
        assert plain(sought, keep_case=options[0]) in plain(text, keep_case=options[0])
        end = span.end
