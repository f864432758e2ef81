from flows_cms.core import FlowConfig
from flows_cms.core.format.wording import words

from ..conftest import ORDERS


def test_words_are_prompts_speech_and_descriptions():
    orders = FlowConfig.from_file(ORDERS).document()
    found = [each.describe() for each in words(orders) if each.node.name in ("greet", "confirm")]
    assert found == [
        *("Role message", "Message 1"),
        *("Message 1", "Message 2", "Spoken text", "When to use 'start_again'"),
    ]
