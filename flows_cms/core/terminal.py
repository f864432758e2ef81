"""Text that is safe to print."""


def printable(text: str, keep: str = "") -> str:
    """The text with each unprintable character spelt out as an escape, except those in ``keep``.

    What staff type must not move a terminal's cursor or forge a line of a log.
    """
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)
