from copy import deepcopy

import pytest
from hypothesis import given, settings

from flows_cms.core import FlowConfig
from flows_cms.core.changes.diff import changes
from flows_cms.core.changes.search import LooseSearch, Search
from flows_cms.core.changes.snapshot import Snapshot
from flows_cms.core.format.wording import words

from ..conftest import ORDERS
from ..drafts import saying
from ..strategies import documents


@pytest.fixture
def orders():
    return FlowConfig.from_file(ORDERS).document()


def test_words_are_prompts_speech_and_descriptions(orders):
    found = [each.describe() for each in words(orders) if each.node.name in ("greet", "confirm")]
    assert found == [
        *("Role message", "Message 1"),
        *("Message 1", "Message 2", "Spoken text", "When to use 'start_again'"),
    ]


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
    assert len(search.hits(orders)) == count


def test_a_replacement_is_literal(orders):
    replaced = Search("One moment").replaced(orders, r"\1 \n")
    assert replaced["nodes"]["confirm"]["pre_actions"][0]["text"] == r"\1 \n, please."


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
    document = saying("Ask their name, then say {{ shop_name }} and {{name}}.")
    assert Search(text).replaced(document, "#") == saying(result)


def test_a_loose_search_ranks_by_the_words_in_common(orders):
    search = LooseSearch("So, one moment while I read your order back!")
    best = max(search.hits(orders), key=lambda hit: search.likeness(hit.text))
    assert best.node.name == "confirm"
    assert LooseSearch("a to be").hits(orders) == []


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
    replaced = Search("e").replaced(document, "#")
    assert Search("e").hits(replaced) == []
    assert all(c.only_rewords for c in changes(Snapshot.of(document), Snapshot.of(replaced)))
    assert document == original
