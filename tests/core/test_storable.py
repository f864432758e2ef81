import datetime

import pytest

from flows_cms.core import FlowError
from flows_cms.core.format.storable import name_fault, parse_json, value_fault


@pytest.mark.parametrize("name", ["", " ", " a", "a\xa0", "a\nb", "a\x1bb", "\ud800", "x" * 201])
def test_names_that_a_form_would_change_are_refused(name):
    assert name_fault(name).endswith(".")


@pytest.mark.parametrize("name", ["no", "two words", "नमस्ते", "می‌خواهم", "x" * 200])
def test_names_may_be_in_any_script(name):
    assert name_fault(name) is None


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("a\0", "NUL"),
        ({"\udc00": 1}, "surrogate"),
        ([{"a": float("inf")}], "infinity"),
        ({1: "a"}, "Keys must be text"),
        ([datetime.date(2025, 1, 2)], "date"),
        ([10**4300], "digits"),
    ],
)
def test_values_that_json_would_change_are_refused(value, words):
    assert words in value_fault(value)


def test_json_keeps_its_order_and_number_types():
    value = parse_json('{"b": 1.0, "a": [12345678901234567890, null]}')
    assert repr(value) == "{'b': 1.0, 'a': [12345678901234567890, None]}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"a": 1, "a": 2}', "'a' is given twice"),
        ("NaN", "NaN"),
        ("1e999", "infinity"),
        ("[1,\nx]", "line 2, column 1"),
        ("[" * 51 + "]" * 51, "50 levels"),
        pytest.param("[" * 100_000, "50 levels", id="past-the-stack"),
        pytest.param("9" * 5000, "digits", id="long-integer"),
    ],
)
def test_bad_json_is_explained(text, words):
    with pytest.raises(FlowError, match=words):
        parse_json(text)
