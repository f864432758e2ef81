import pytest

from flows_cms.core import FlowError
from flows_cms.core.format.placeholders import keys, render

STATE = {"name": "Ada", "order": {"size": 2, "extras": None}, "echo": r"{{ name }} \1"}


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("{{name}} and {{\n name }}", "Ada and Ada"),
        ("{{ order.size }} {{ order.extras }}", "2 None"),
        (r"\{{ missing }}", "{{ missing }}"),
        ("{{ echo }}", r"{{ name }} \1"),
        ("{{{ name }}}", "{Ada}"),
        ("{{ first-name }} {{ items.0 }} {{ prénom }} {name}", None),
    ],
)
def test_filling(text, filled):
    assert render(text, STATE) == (filled or text)


@pytest.mark.parametrize("key", ["missing", "order.colour", "name.upper"])
def test_a_missing_key_is_named(key):
    with pytest.raises(FlowError, match=key):
        render("{{ " + key + " }}", STATE)


def test_keys_come_once_each_in_order_without_the_escaped():
    assert keys(r"{{ b }} \{{ c }} {{ a.x }} {{b}}") == ["b", "a.x"]
