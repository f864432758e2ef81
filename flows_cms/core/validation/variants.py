"""The checks, for every variant of a flow.

Checking a thousand documents would take a thousand times as long. But no rule can tell "Leeds"
from "York": it sees in a text only a few traits, such as its placeholders and whether it is blank.
So variants whose values have the same traits are checked once, as a group.

Every trait that can cause an error is always followed. Traits that can only cause a warning are
followed for ``MAX_WORDINGS`` further groups, and the findings say if there were more.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cache

from ..format import placeholders
from ..format.editions import Edition, TooLarge
from ..format.parts import FlowDraft, NodeKey
from ..format.values import about_variants
from ..i18n import gettext as _
from ..manifest import Manifest
from ..problems import FlowProblem, Path, Problems
from . import check
from .findings import Findings
from .memory import CheckMemory
from .preflight.braces import OTHER_SYNTAX, broken_braces
from .preflight.mentions import cues
from .preflight.timing import FAREWELL

MAX_WORDINGS = 8

_OPEN_END = re.compile(r"(?:\\|\{|\{\{\s*+[\w.]*+\s*+\}?)\Z")
"""An end that the text after it could turn into a placeholder, or that escapes one."""

# Not an address or a link, which no prompt calls as a function.
_LIKE_CODE = re.compile(
    r"(?<![\w@/.=-])(?:[A-Za-z0-9]+_\w+|[a-z]{2,}[A-Z][a-z]\w*)\b(?![@/-]|\.\w)"
)
_WORD = re.compile(r"[\w-]+")


def check_edition(
    edition: Edition,
    manifest: Manifest | None,
    *,
    samples: Iterable[str] = (),
    memory: CheckMemory | None = None,
) -> Findings:
    """What ``check`` finds with the defaults, and what more it finds in any variant."""
    samples = list(samples)

    def check_variant(variant: str | None) -> Findings:
        if memory and variant is None:
            return memory.check(edition.body(), manifest, samples)
        return check(edition.flow(variant), manifest, samples=samples)

    if not edition.values:
        return check_variant(None)
    problems = [*_lacking(edition), *(_shadowing(edition, manifest) if manifest else ())]
    groups = _Groups(edition, manifest)
    if groups.too_large:
        message = about_variants(groups.too_large, str(TooLarge()))
        return Findings(problems=[FlowProblem("too_large", message), *problems], unchecked=[])

    found: dict[FlowProblem, list[str | None]] = defaultdict(list)
    for variants in groups.checked:
        findings = check_variant(variants[0])
        for problem in (*findings.problems, *findings.unchecked):
            found[problem] += variants
    unchecked = [problem for problem in found if problem.severity == "unchecked"]
    count = sum(map(len, groups.checked))
    problems += (
        each if len(variants) == count else _naming(variants, each)
        for each, variants in found.items()
        if each.severity != "unchecked"
    )
    if groups.unread:
        message = _("warnings on the wording of %d variants (their errors were checked)")
        unchecked.append(FlowProblem("wording", message % groups.unread, severity="unchecked"))
    return Findings(problems=problems, unchecked=unchecked)


def _naming(variants: list[str | None], problem: FlowProblem) -> FlowProblem:
    """A problem that only some variants have, with whose it is in front."""
    if None not in variants:
        return replace(problem, message=about_variants(variants, problem.message))
    if problem.severity != "error":
        # A warning that was accepted must not come back because a variant was added.
        return problem
    return replace(problem, message=_("With the default values: %s") % problem.message)


def _lacking(edition: Edition) -> Problems:
    variants = defaultdict(list)
    for variant in edition.values.variants if edition.values.required else ():
        for name in edition.values.lacking(variant):
            variants[name].append(variant)
    for name, without in variants.items():
        message = _("The value '%s' is required of every variant, and is not set. Fill it in.")
        yield FlowProblem("missing_value", about_variants(without, message % name))


def state_names(manifest: Manifest) -> set[str]:
    """The top-level keys that a bot is known to give a call."""
    written = (key for handler in manifest.handlers.values() for key in handler.writes.keys)
    return {key.partition(".")[0] for key in (*manifest.session_facts, *written)}


def shadow_warning(name: str) -> str:
    message = _(
        "'%(name)s' is both a value and a key that the bot sets during a call. The value fills "
        "{{ %(name)s }} first, so what the bot sets is never used there. Rename the value, unless "
        "that is what you want."
    )
    return message % {"name": name}


def _shadowing(edition: Edition, manifest: Manifest) -> Problems:
    for name in sorted(edition.used & state_names(manifest)):
        path = next((path for path, text in edition.uses if name in edition.names_in(text)), ())
        node = NodeKey.split(path)[0]
        message = shadow_warning(name)
        yield FlowProblem("shadowed_key", message, node and str(node), None, "warning", path)


class _Groups:
    """The variants, grouped by what the rules can see of them. The defaults are None."""

    def __init__(self, edition: Edition, manifest: Manifest | None) -> None:
        self._names = edition.values.defaults
        self._read_uses(edition)
        flow = FlowDraft.model_validate_json(edition.written.body)
        self._functions = {offer.function.name for offer in flow.offers()}
        self._functions.update(manifest.tools if manifest else ())
        self._descriptions = {_plain(offer.function.description or "") for offer in flow.offers()}
        self._faults, self._wording = cache(_faults), cache(self._wording_of)

        self.too_large: list[str | None] = []
        grouped: dict[Hashable, dict[Hashable, list[str | None]]] = defaultdict(dict)
        for variant in (None, *(edition.values.variants if edition.uses else ())):
            filled = edition.values.filled(variant)
            if edition.fits(filled):
                faults, wording = self._traits(filled)
                grouped[faults].setdefault(wording, []).append(variant)
            elif self.too_large != [None]:
                self.too_large.append(variant)

        self.checked: list[list[str | None]] = []
        self.unread, spare = 0, MAX_WORDINGS
        for by_wording in grouped.values():
            first, *others = by_wording.values()
            read, unread = others[:spare], [each for group in others[spare:] for each in group]
            self.checked += [first + unread, *read]
            self.unread, spare = self.unread + len(unread), spare - len(read)

    def _read_uses(self, edition: Edition) -> None:
        self._used: set[str] = set()
        self._prose: set[str] = set()
        self._bare: set[tuple[str, ...]] = set()
        """The values of each text that has nothing else, and is blank if they all are."""

        self._whole: dict[str, list[str]] = {}
        """Texts in which a value could join the braces around it."""

        self._described: set[str] = set()
        for path, text in edition.uses:
            pieces = placeholders.split(text, self._names)
            names = pieces[1::2]
            self._used.update(names)
            self._prose.update(names if _is_prose(path) else ())
            if not "".join(pieces[::2]).strip():
                self._bare.add(tuple(names))
                self._described.update(names if path[-1] == "description" else ())
            elif any(map(_OPEN_END.search, pieces[:-1:2])):
                self._whole[text] = pieces

    def _traits(self, filled: Mapping[str, str]) -> tuple[Hashable, Hashable]:
        """What can cause an error, and what can cause only a warning."""
        faults: list[Hashable] = [self._faults(filled[name]) for name in self._used]
        if None in faults:
            faults += (filled[name] for name in self._used)
        for names in self._bare:
            text = "".join(filled[name] for name in names)
            faults.append((not text, text.isspace()))
        for pieces in self._whole.values():
            text = "".join(filled[each] if at % 2 else each for at, each in enumerate(pieces))
            faults.append(tuple(placeholders.keys(text)))
        wording = [self._wording(filled[name]) for name in self._prose]
        described = [_plain(filled[name]) for name in self._described]
        wording += (
            each if each in self._descriptions else described.index(each) for each in described
        )
        return tuple(faults), tuple(wording)

    def _wording_of(self, text: str) -> Hashable:
        prose = placeholders.PLACEHOLDER.sub(" ", text)
        words = [*_LIKE_CODE.finditer(prose)]
        if not self._functions.isdisjoint(_WORD.findall(prose)):
            words += (match for match in _WORD.finditer(prose) if match[0] in self._functions)
        slips = (*broken_braces(prose), *(match[0] for match in OTHER_SYNTAX.finditer(prose)))
        return tuple(map(cues, words)), slips, bool(FAREWELL.search(prose))


def _faults(text: str) -> tuple[str, ...] | None:
    """The call-time keys in a value, or None if they depend on the text after it."""
    return None if _OPEN_END.search(text) else tuple(placeholders.keys(text))


def _is_prose(path: Path) -> bool:
    return "metadata" not in path and path[-1] in ("role_message", "content", "text", "description")


def _plain(description: str) -> str:
    return description.strip().casefold()
