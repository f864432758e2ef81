"""Translation for messages that are written where Django cannot be imported."""

from collections.abc import Callable

_translate: Callable[[str], str] = str


def gettext(message: str) -> str:
    return _translate(message)


def translate_with(translator: Callable[[str], str]) -> None:
    global _translate
    _translate = translator
