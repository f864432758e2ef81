"""A bot's values and variants, and the rules that every set of them keeps."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple, Self

from pydantic_core import to_json

from ..i18n import gettext as _
from ..problems import FlowError, FlowProblem, Path, ProblemsError, did_you_mean
from .placeholders import split
from .served import MAX_BYTES
from .storable import name_fault, value_fault

MAX_VALUES = 500
MAX_VARIANTS = 5000
MAX_ALIASES = 100
MAX_NESTING = 20
MAX_FILLED = 1_000_000
"""The characters in all of one variant's values, once the values inside them are filled."""

MAX_FAULTS = 100

VALUES_FILE = "values.yaml"

DEFAULT = "default"
"""Stands in a spreadsheet for no variant, so no variant has this name."""

COLUMNS = ("variant", "aliases")
"""A spreadsheet's own columns, whose names no value has."""

_VALUE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")


class UnknownVariant(FlowError):
    def __init__(self, name: str, known: Collection[str]) -> None:
        super().__init__(_("There is no variant called '%s'.") % name + did_you_mean(name, known))


class Variant(NamedTuple):
    aliases: tuple[str, ...] = ()
    overrides: Mapping[str, str] = {}


@dataclass(frozen=True)
class ValueSet:
    """What ``values.yaml`` holds. It is never changed in place."""

    defaults: Mapping[str, str] = field(default_factory=dict)
    required: tuple[str, ...] = ()
    variants: Mapping[str, Variant] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.defaults or self.variants)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """From data that is known to have the shape which ``as_data`` gives."""
        variants = {
            name: Variant(tuple(each.get("aliases", ())), each.get("values", {}))
            for name, each in data.get("variants", {}).items()
        }
        return cls(data.get("values", {}), tuple(data.get("required", ())), variants)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.from_data(json.loads(text or "{}"))

    def as_data(self) -> dict[str, Any]:
        """The shape of ``values.yaml``, with nothing in it that is empty."""
        variants = {
            name: _filled_in(aliases=list(aliases), values=dict(overrides))
            for name, (aliases, overrides) in self.variants.items()
        }
        rest = _filled_in(required=list(self.required), variants=variants)
        return {"values": dict(self.defaults), **rest}

    @cached_property
    def text(self) -> str:
        """As JSON, or nothing for an empty set."""
        return to_json(self.as_data()).decode() if self else ""

    @cached_property
    def digest(self) -> str:
        """The same for sets that differ only in their order."""
        variants = [
            (name, sorted(aliases), sorted(overrides.items()))
            for name, (aliases, overrides) in sorted(self.variants.items())
        ]
        content = sorted(self.defaults.items()), sorted(self.required), variants
        return sha256(to_json(content)).hexdigest()

    @cached_property
    def answers_to(self) -> dict[str, str]:
        """The variant that each name and alias stands for."""
        return {
            each: name
            for name, variant in self.variants.items()
            for each in (name, *variant.aliases)
        }

    def variant_name(self, name_or_alias: str) -> str:
        if name_or_alias not in self.answers_to:
            raise UnknownVariant(name_or_alias, self.answers_to)
        return self.answers_to[name_or_alias]

    def overrides(self, variant: str | None) -> Mapping[str, str]:
        return {} if variant is None else self.variants[self.variant_name(variant)].overrides

    def filled(self, variant: str | None = None) -> dict[str, str]:
        """Every value of a variant, with the values inside it filled. Call-time keys are left."""
        own = self.overrides(variant)
        texts = {**self.defaults, **own}
        nested = {name: pieces for name, pieces in self._nested.items() if name not in own}
        if nested := nested | self._nested_in(own):
            _Filling(texts, nested).run()
        return texts

    @cached_property
    def _nested(self) -> dict[str, list[str]]:
        return self._nested_in(self.defaults)

    def _nested_in(self, texts: Mapping[str, str]) -> dict[str, list[str]]:
        """The texts that hold other values, split at them."""
        found = ((name, split(text, self.defaults)) for name, text in texts.items() if "{{" in text)
        return {name: pieces for name, pieces in found if len(pieces) > 1}

    @cached_property
    def inner(self) -> dict[str, set[str]]:
        """The values that each value holds, in its default or in any override."""
        found: dict[str, set[str]] = {}
        for texts in (self.defaults, *(variant.overrides for variant in self.variants.values())):
            for name, pieces in self._nested_in(texts).items():
                found.setdefault(name, set()).update(pieces[1::2])
        return found

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """These values and all that they hold, however deep."""
        found, waiting = set(), list(names)
        for name in waiting:
            if name not in found:
                found.add(name)
                waiting += self.inner.get(name, ())
        return found

    def lacking(self, variant: str) -> list[str]:
        """The required values of which a variant has none of its own."""
        own = self.variants[variant].overrides
        return [name for name in self.required if not own.get(name, "").strip()]

    def checked(self) -> Self:
        """Raises ``ProblemsError`` unless the set can be stored. Each path is into ``as_data``."""
        for stage in (_too_many, _bad_entries, _unfillable):
            if faults := [each for each, _n in zip(stage(self), range(MAX_FAULTS), strict=False)]:
                raise ProblemsError(
                    FlowProblem("invalid_values", message, path=path) for path, message in faults
                )
        return self


NO_VALUES = ValueSet()


def _filled_in(**parts: Any) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part}


class _Unfillable(FlowError):
    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


class _Filling:
    """Fills the ``nested`` texts in place, innermost first, and stops before any grows too long."""

    def __init__(self, texts: dict[str, str], nested: dict[str, list[str]]) -> None:
        self.texts, self.nested = texts, nested
        self.room = MAX_FILLED

    def run(self) -> None:
        for name in list(self.nested):
            self._fill(name, ())

    def _fill(self, name: str, around: tuple[str, ...]) -> str:
        if name not in self.nested:
            return self.texts[name]
        if name in around:
            message = _("A value cannot hold itself: %s. Take one of them out.")
            raise _Unfillable(name, message % " → ".join([*around[around.index(name) :], name]))
        if len(around) == MAX_NESTING:
            message = _("Values can be nested at most %d deep. Write some of them out.")
            raise _Unfillable(around[0], message % MAX_NESTING)
        pieces = self.nested[name].copy()
        pieces[1::2] = [self._fill(inner, (*around, name)) for inner in pieces[1::2]]
        self.room -= sum(map(len, pieces))
        if self.room < 0:
            raise _Unfillable(name, _too_long())
        del self.nested[name]
        self.texts[name] = "".join(pieces)
        return self.texts[name]


def _too_long() -> str:
    message = _("Once filled, the values come to more than %d characters. Shorten them.")
    return message % MAX_FILLED


def value_name_fault(name: str) -> str | None:
    if name.lower() in COLUMNS:
        return _("'%s' is a column of the spreadsheet, so no value can have that name.") % name
    if not _VALUE_NAME.fullmatch(name):
        message = _(
            "'%s' cannot be the name of a value. Use up to 100 of A to Z, digits and _, and do "
            "not start with a digit."
        )
        return message % name[:200]
    return None


def variant_name_fault(name: str) -> str | None:
    """Why this cannot be a variant's name or alias, if it cannot."""
    if name.lower() == DEFAULT:
        return _("'%s' stands for the default values. Choose another name.") % name
    if re.search("[,;]", name):
        return _("'%s' has a comma or semicolon, which separate aliases. Remove it.") % name[:200]
    if name and not any(map(str.isalnum, name)):
        return _("'%s' has no letter or digit, so it cannot name a variant.") % name[:200]
    return name_fault(name)


Faults = Iterator[tuple[Path, str]]


def _too_many(values: ValueSet) -> Faults:
    if len(values.defaults) > MAX_VALUES:
        yield ("values",), _("A bot can have at most %d values.") % MAX_VALUES
    if len(values.variants) > MAX_VARIANTS:
        yield ("variants",), _("A bot can have at most %d variants.") % MAX_VARIANTS


def _bad_entries(values: ValueSet) -> Faults:
    for name, text in values.defaults.items():
        if fault := value_name_fault(name) or value_fault(text):
            yield ("values", name), fault
    for index, name in enumerate(values.required):
        if name not in values.defaults:
            yield ("required", index), unknown_value(name, values)
    owners: dict[str, str] = {}
    seen: set[str] = set()
    for variant, (aliases, overrides) in values.variants.items():
        path: Path = ("variants", variant)
        if len(aliases) > MAX_ALIASES:
            yield (*path, "aliases"), _("A variant can have at most %d aliases.") % MAX_ALIASES
        for index, name in enumerate((variant, *aliases)):
            fault = variant_name_fault(name)
            if not fault and (name in seen or owners.get(name.casefold(), variant) != variant):
                message = _("'%(name)s' already stands for the variant '%(owner)s'.")
                fault = message % {"name": name, "owner": owners[name.casefold()]}
            owners.setdefault(name.casefold(), variant)
            seen.add(name)
            if fault:
                yield (*path, "aliases", index - 1) if index else path, fault
        for name, text in overrides.items():
            known = name in values.defaults
            if fault := value_fault(text) if known else unknown_value(name, values):
                yield (*path, "values", name), about_variants([variant], fault)


def _unfillable(values: ValueSet) -> Faults:
    if len(values.text.encode()) > MAX_BYTES:
        yield (), _("A bot's values can take at most %d MB.") % (MAX_BYTES // 1_000_000)
        return
    for variant in (None, *values.variants):
        path: Path = () if variant is None else ("variants", variant)
        try:
            texts = values.filled(variant)
            if sum(map(len, texts.values())) > MAX_FILLED:
                raise _Unfillable(max(texts, key=lambda name: len(texts[name])), _too_long())
        except _Unfillable as error:
            yield (*path, "values", error.name), about_variants([variant], str(error))
            if variant is None:
                return


def unknown_value(name: str, values: ValueSet) -> str:
    return _("There is no value called '%s'.") % name + did_you_mean(name, values.defaults)


def about_variants(variants: list[Any], message: str) -> str:
    """The message with the variants that it holds for in front. None is the defaults."""
    if variants == [None]:
        return message
    names = ", ".join(f"'{name}'" for name in variants[:3])
    if len(variants) == 1:
        return _("Variant %(names)s: %(message)s") % {"names": names, "message": message}
    if len(variants) > 3:
        names = _("%(names)s and %(count)d more") % {"names": names, "count": len(variants) - 3}
    return _("Variants %(names)s: %(message)s") % {"names": names, "message": message}
