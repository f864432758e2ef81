"""A flow as it is edited, with the values that turn it into what each variant is served."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from pydantic_core import from_json, to_json

from ..i18n import gettext as _
from ..problems import FlowError, Path
from . import placeholders
from .parts import ACTION_LISTS, Document, FlowDraft, document_nodes
from .served import MAX_BYTES, Served, to_served
from .values import NO_VALUES, ValueSet


class TooLarge(FlowError):
    def __init__(self) -> None:
        message = _("With its values filled in, the flow is larger than %d MB. Shorten them.")
        super().__init__(message % (MAX_BYTES // 1_000_000))


class Edition:
    """The whole content of a draft or a version. Wherever a variant is None, the defaults fill it.

    ``written`` is the editable form, with ``{{ name }}`` in it.
    """

    def __init__(self, written: Served, values: ValueSet = NO_VALUES) -> None:
        self.written, self.values = written, values

    @classmethod
    def of(cls, document: Document, values: ValueSet = NO_VALUES) -> Self:
        return cls(to_served(document), values)

    @cached_property
    def digest(self) -> str:
        """Stands for all that any variant is served. With no values it is the document's own."""
        if not self.values:
            return self.written.digest
        return sha256((self.written.digest + self.values.digest).encode()).hexdigest()

    def editable(self) -> Document:
        document: Document = from_json(self.written.body)
        return document

    def body(self, variant: str | None = None) -> bytes:
        """Exactly what a variant is served. Raises ``UnknownVariant`` or ``TooLarge``."""
        return self.fill(self.values.filled(variant))

    def document(self, variant: str | None = None) -> Document:
        """What a variant is served, as plain data."""
        document: Document = from_json(self.body(variant))
        return document

    def flow(self, variant: str | None = None) -> FlowDraft:
        """What a variant is served, for checks and rehearsals."""
        return FlowDraft.model_validate_json(self.body(variant))

    def fill(self, filled: Mapping[str, str]) -> bytes:
        """The body for one result of ``ValueSet.filled``."""
        between, names = self._template
        if not names:
            return between[0]
        escaped = self._escaped(filled)
        if not self._fits(escaped):
            raise TooLarge
        pieces = between * 2
        pieces[::2], pieces[1::2] = between, [*map(escaped.__getitem__, names), b""]
        return b"".join(pieces)

    def size(self) -> int:
        """About how many characters it has with the defaults filled in, up to the limit."""
        if not self.values:
            return len(self.written.body)
        filled = self.values.filled(None)
        added = sum(count * len(filled[name]) for name, count in self._counts.items())
        return min(self._bare_size + added, MAX_BYTES)

    def fits(self, filled: Mapping[str, str]) -> bool:
        return self._fits(self._escaped(filled))

    @cached_property
    def uses(self) -> list[tuple[Path, str]]:
        """Each text that has a value in it, with its path."""
        if not self.values.defaults:
            return []
        found = ((path, holder[path[-1]]) for path, holder in texts_with_braces(self.editable()))
        return [(path, text) for path, text in found if self.names_in(text)]

    @cached_property
    def used(self) -> set[str]:
        """The values that the flow needs, directly or through another value."""
        return self.values.reached_from(self._counts)

    def names_in(self, text: str) -> list[str]:
        return [key for key in placeholders.keys(text) if key in self.values.defaults]

    def _escaped(self, filled: Mapping[str, str]) -> dict[str, bytes]:
        # As the inside of a JSON string, whatever a value holds cannot end that string.
        return {name: to_json(filled[name])[1:-1] for name in self._counts}

    def _fits(self, escaped: Mapping[str, bytes]) -> bool:
        added = sum(count * len(escaped[name]) for name, count in self._counts.items())
        return not added or self._bare_size + added <= MAX_BYTES

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self._template[1])

    @cached_property
    def _bare_size(self) -> int:
        return sum(map(len, self._template[0]))

    @cached_property
    def _template(self) -> tuple[list[bytes], list[str]]:
        """The body, cut at each value, and the names at the cuts. Filling is then one join."""
        if not self.values.defaults:
            return [self.written.body.encode()], []
        # No text holds its own digest, so that is safe to cut at.
        document, mark = self.editable(), self.written.digest
        for path, holder in texts_with_braces(document):
            holder[path[-1]] = mark.join(placeholders.split(holder[path[-1]], self.values.defaults))
        pieces = to_json(document).split(mark.encode())
        return pieces[::2], [name.decode() for name in pieces[1::2]]


def texts_with_braces(document: Document) -> Iterator[tuple[Path, Any]]:
    """Each text that a value can fill and that has ``{{`` in it, as ``holder[path[-1]]``.

    That is every text but the names that hold the flow together.
    """
    for path, part, names in _parts(document):
        waiting: list[tuple[Path, Any]] = [((*path, name), part) for name in names if name in part]
        for inner, holder in waiting:
            value = holder[inner[-1]]
            if isinstance(value, str):
                if "{{" in value:
                    yield inner, holder
            elif isinstance(value, dict | list):
                steps = value if isinstance(value, dict) else range(len(value))
                waiting += (((*inner, step), value) for step in steps)


def _parts(document: Document) -> Iterator[tuple[Path, dict[str, Any], list[str]]]:
    of_function = ["description", "metadata"]
    for key, node in document_nodes(document):
        path = key.path
        yield path, node, ["role_message", "metadata"]
        for index, message in enumerate(node.get("task_messages", ())):
            yield (*path, "task_messages", index), message, ["content"]
        for when in ACTION_LISTS:
            for index, action in enumerate(node.get(when, ())):
                own = [name for name in action if name not in ("type", "handler")]
                yield (*path, when, index), action, own
        for index, function in enumerate(node.get("functions", ())):
            yield (*path, "functions", index), function, of_function
    for index, function in enumerate(document.get("global_functions", ())):
        yield ("global_functions", index), function, of_function


def with_values_renamed(document: Document, renames: Mapping[str, str]) -> Document:
    """A copy in which each ``{{ old }}`` is ``{{ new }}``."""
    copy: Document = json.loads(json.dumps(document))
    for path, holder in texts_with_braces(copy):
        holder[path[-1]] = placeholders.renamed(holder[path[-1]], renames)
    return copy
